# make promtool   unpack promtool, with which "make test" checks the metrics and the alert rules

CI_PACKAGES += jq

# Debian has it only in the package of the Prometheus server, and installing that would start the server.
TOOLS := $(abspath $(BUILD))/tools

.PHONY: promtool

promtool: $(TOOLS)/promtool

$(TOOLS)/promtool: | $(AFTER_DEPS)
	@mkdir -p $(@D)
	cd $(@D) && apt-get -qq download prometheus && \
		dpkg-deb --fsys-tarfile prometheus_*.deb | tar -x --strip-components=3 ./usr/bin/promtool && rm prometheus_*.deb

test: export PATH := $(PATH):$(TOOLS)
test: $(if $(WITH_CI),promtool)
