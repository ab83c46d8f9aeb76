# make deps-image   install the Debian packages that image and test-image need
# make image        build the OCI archive build/ekstagd-VERSION.oci.tar, with buildah and no registry
# make test-image   run that image against the stand-in; needs root

IMAGE = $(BUILD)/ekstagd-$(VERSION)$(CROSS_ARCH:%=-%).oci.tar
IMAGE_DIR = $(abspath $(SHIPPED_BUILD))/image
BUILDAH = $(CROSS_ENV) buildah --storage-driver vfs --root "$(IMAGE_DIR)/storage" --runroot "$(IMAGE_DIR)/run"

.PHONY: deps-image image image-root test-image

deps-image: deps
	$(APT_GET) install -y --no-install-recommends buildah iproute2 procps

$(OBJECTS) image-root: | $(filter deps-image,$(MAKECMDGOALS))

image-root: shipped-program
	rm -rf "$(IMAGE_DIR)/root"
	$(CROSS_ENV) deploy/image/stage.sh $(SHIPPED_BUILD)/ekstagd "$(IMAGE_DIR)/root"

# The root that was staged here takes the place of the Containerfile's stage of that name, so no base image is needed.
image: image-root
	$(BUILDAH) build --quiet --pull-never --isolation chroot --build-context root="$(IMAGE_DIR)/root" \
		$(CROSS_ARCH:%=--arch %) $(CROSS_BUILDAH_FLAGS) \
		--label org.opencontainers.image.version=$(VERSION) --tag ekstagd:$(VERSION) deploy/image
	rm -f $(IMAGE)
	$(BUILDAH) push --quiet $(CROSS_BUILDAH_FLAGS) ekstagd:$(VERSION) oci-archive:$(IMAGE):ekstagd:$(VERSION)
	$(BUILDAH) rmi ekstagd:$(VERSION) >/dev/null

test-image: image
	EKSTAGD_IMAGE="$(abspath $(IMAGE))" $(ISOLATED_PYTEST) test/deploy/in_image.py
