# make deb            build build/ekstagd_VERSION_ARCH.deb
# make deps-systemd   install the Debian packages that test-systemd needs
# make test-systemd   install that package under a private systemd, and run the service there; needs root

DEB_MAINTAINER ?= ekstagd maintainers <maintainers@ekstagd.invalid>
DEB_ARCH = $(or $(CROSS_ARCH),$(HOST_ARCH))
DEB = $(BUILD)/ekstagd_$(VERSION)_$(DEB_ARCH).deb
DEB_ROOT = $(abspath $(SHIPPED_BUILD))/deb/debian/ekstagd

# Runs tests that have a network of their own, with nothing on it but loopback.
ISOLATED_PYTEST = unshare --net sh -c 'ip link set lo up && exec "$$@"' - $(PYTHON) -B -m pytest $(PYTEST_FLAGS)

.PHONY: deb deps-systemd test-systemd

deb: shipped-program
	rm -rf $(SHIPPED_BUILD)/deb
	$(CROSS_ENV) $(MAKE) -s $(CROSS_FLAGS) install DESTDIR="$(DEB_ROOT)" PREFIX=/usr
	$(CROSS_ENV) deploy/debian/build.sh $(SHIPPED_BUILD)/deb $(VERSION) "$(DEB_MAINTAINER)" $(DEB)

deps-systemd: deps
	$(APT_GET) install -y --no-install-recommends iproute2 procps systemd

$(OBJECTS) deb: | $(filter deps-systemd,$(MAKECMDGOALS))

test-systemd: deb
	EKSTAGD_DEB="$(abspath $(DEB))" $(ISOLATED_PYTEST) test/deploy/under_systemd.py
