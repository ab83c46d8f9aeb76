# make test-organization   follow docs/organizations.md against moto, which it installs with micromamba

MOTO_TOOLS ?= $(BUILD)/moto-tools

.PHONY: test-organization

test-organization: all $(MOTO_TOOLS)/bin/moto_server
	PATH="$(abspath $(MOTO_TOOLS))/bin:$$PATH" EKSTAGD=$(abspath $(BUILD))/ekstagd TEST_NO_SKIPS=1 \
		$(PYTHON) -B -m pytest $(PYTEST_FLAGS) test/deploy/with_stack_set.py

$(MOTO_TOOLS)/bin/moto_server:
	@command -v micromamba >/dev/null || { echo "make test-organization needs micromamba" >&2; false; }
	micromamba create --quiet --yes --prefix $(abspath $(MOTO_TOOLS)) --channel conda-forge moto flask flask-cors
