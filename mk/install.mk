# make install    install the program, its unit, a sample configuration, the manual and bash completion; needs lowdown
# make uninstall  remove all that but the configuration

BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
UNITDIR ?= $(PREFIX)/lib/systemd/system
# A private prefix holds its own configuration, so installing there needs no root.
SYSCONFDIR ?= $(if $(filter /usr /usr/local,$(PREFIX:/=)),,$(PREFIX))/etc

TEST_PACKAGES += lowdown python3-yaml
CI_PACKAGES += bash-completion mandoc systemd

INSTALLED_PROGRAM = $(DESTDIR)$(BINDIR)/ekstagd
INSTALLED_UNIT = $(DESTDIR)$(UNITDIR)/ekstagd.service
INSTALLED_CONFIG = $(DESTDIR)$(SYSCONFDIR)/ekstagd/ekstagd.yaml
INSTALLED_MAN5 = $(DESTDIR)$(DATADIR)/man/man5/ekstagd.yaml.5
INSTALLED_MAN8 = $(DESTDIR)$(DATADIR)/man/man8/ekstagd.8
INSTALLED_COMPLETION = $(DESTDIR)$(DATADIR)/bash-completion/completions/ekstagd
INSTALLED_DOCS = $(DESTDIR)$(DATADIR)/doc/ekstagd

DOC_FILES = $(wildcard README.md CHANGELOG.md docs/*.md) $(shell find conf -type f)

# $(call install_relocated,FROM,TO): the sources name the package's paths, and TO names this installation's.
install_relocated = install -D -m 644 $(1) "$(2)" && sed -i -e 's|/usr/bin/ekstagd|$(BINDIR)/ekstagd|' \
	-e 's|/etc/ekstagd/|$(SYSCONFDIR)/ekstagd/|' -e 's|/usr/share/doc/|$(DATADIR)/doc/|' "$(2)"

render_man_page = mkdir -p $(@D) && deploy/man/render.sh $(@F) '$(1)' $(VERSION) <$< >$@

.PHONY: install uninstall

$(BUILD)/man/ekstagd.8: docs/commands.md deploy/man/render.sh | $(AFTER_DEPS)
	$(call render_man_page,keep the right tags on what an EKS cluster runs)

$(BUILD)/man/ekstagd.yaml.5: docs/configuration.md deploy/man/render.sh | $(AFTER_DEPS)
	$(call render_man_page,configuration of ekstagd)

install: all $(BUILD)/man/ekstagd.8 $(BUILD)/man/ekstagd.yaml.5
	install -D -m 755 $(BUILD)/ekstagd "$(INSTALLED_PROGRAM)"
	install -D -m 644 deploy/completion/ekstagd.bash "$(INSTALLED_COMPLETION)"
	$(call install_relocated,systemd/ekstagd.service,$(INSTALLED_UNIT))
	$(call install_relocated,$(BUILD)/man/ekstagd.yaml.5,$(INSTALLED_MAN5))
	$(call install_relocated,$(BUILD)/man/ekstagd.8,$(INSTALLED_MAN8))
	for file in $(DOC_FILES); do install -D -m 644 $$file "$(INSTALLED_DOCS)/$$file" || exit; done
	test -e "$(INSTALLED_CONFIG)" || test -L "$(INSTALLED_CONFIG)" || \
		install -D -m 644 conf/ekstagd.yaml "$(INSTALLED_CONFIG)"

uninstall:
	rm -f "$(INSTALLED_PROGRAM)" "$(INSTALLED_COMPLETION)" "$(INSTALLED_UNIT)" "$(INSTALLED_MAN5)" "$(INSTALLED_MAN8)"
	rm -rf "$(INSTALLED_DOCS)"
