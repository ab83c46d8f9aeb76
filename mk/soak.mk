# make soak       run the daemon through SOAK_PASSES troubled passes, and check that its memory and descriptors stay flat

SOAK_PASSES ?= 10000

.PHONY: soak

# The normal build: a sanitizer holds on to freed memory. A hang lasts a minute.
soak: all
	@EKSTAGD=$(abspath $(BUILD))/ekstagd TEST_DEADLINE=300 PYTHONPATH=test \
		$(PYTHON) -m soak --passes $(SOAK_PASSES) $(SOAK_FLAGS)
