# make deb image ARCH=arm64   cross-build those. The compiler, qemu, buildah and the libraries are Debian's packages,
#                             unpacked under build/arm64/; the host's own packages do not change.
# make test-arm64             run that package's program, and the image's, under qemu against the stand-in

HOST_ARCH = $(shell dpkg --print-architecture)
# Other tools put an ARCH of their own in the environment.
CROSS_ARCH := $(if $(filter command line,$(origin ARCH)),$(filter-out $(HOST_ARCH),$(ARCH)))

.PHONY: shipped-program test-arm64

ifeq ($(CROSS_ARCH),)
SHIPPED_BUILD = $(BUILD)

shipped-program: all
else ifeq ($(CROSS_ARCH),arm64)
SHIPPED_BUILD = $(BUILD)/arm64
SYSROOT = $(abspath $(SHIPPED_BUILD))/sysroot
CROSS_TOOLS = $(abspath $(SHIPPED_BUILD))/tools
CROSS_LIBRARIES = $(SYSROOT)/lib/aarch64-linux-gnu:$(SYSROOT)/usr/lib/aarch64-linux-gnu

CROSS_ENV = PATH="$(CROSS_TOOLS)/usr/bin:$$PATH" LD_LIBRARY_PATH="$(CROSS_TOOLS)/usr/lib/$(shell cc -dumpmachine)" \
	SYSROOT="$(SYSROOT)" LIBRARY_DIRECTORIES="$(CROSS_LIBRARIES)" DEB_HOST_ARCH=arm64 STRIP=aarch64-linux-gnu-strip \
	EMULATOR=qemu-aarch64-static
CROSS_FLAGS = ARCH= BUILD=$(SHIPPED_BUILD) CC="aarch64-linux-gnu-gcc --sysroot=$(SYSROOT)" AR=aarch64-linux-gnu-ar \
	LDFLAGS="-Wl,-rpath-link,$(CROSS_LIBRARIES) $(LDFLAGS)"
CROSS_BUILDAH_FLAGS = --signature-policy "$(CROSS_TOOLS)/etc/containers/policy.json"

$(SYSROOT)/.unpacked:
	deploy/cross/unpack.sh arm64 $(@D) libc6-dev $(filter %-dev,$(BUILD_PACKAGES))

$(CROSS_TOOLS)/.unpacked:
	deploy/cross/unpack.sh $(HOST_ARCH) $(@D) gcc-aarch64-linux-gnu binutils-aarch64-linux-gnu qemu-user-static \
		buildah golang-github-containers-common

shipped-program: $(SYSROOT)/.unpacked $(CROSS_TOOLS)/.unpacked
	$(CROSS_ENV) $(MAKE) -s -j$(JOBS) $(CROSS_FLAGS) all
else
$(error ARCH must be arm64, or that of this machine)
endif

test-arm64:
	$(MAKE) -s deb image ARCH=arm64
	EKSTAGD_BUILD="$(abspath $(BUILD))" $(PYTHON) -B -m pytest $(PYTEST_FLAGS) test/deploy/on_arm64.py
