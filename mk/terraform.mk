# make test-terraform   apply the module in deploy/terraform to moto; installs both with micromamba

TERRAFORM_TOOLS ?= $(BUILD)/terraform-tools

.PHONY: test-terraform

test-terraform: all $(TERRAFORM_TOOLS)/bin/terraform
	PATH="$(abspath $(TERRAFORM_TOOLS))/bin:$$PATH" EKSTAGD=$(abspath $(BUILD))/ekstagd TEST_NO_SKIPS=1 \
		$(PYTHON) -B -m pytest $(PYTEST_FLAGS) test/deploy/with_terraform.py

$(TERRAFORM_TOOLS)/bin/terraform:
	@command -v micromamba >/dev/null || { echo "make test-terraform needs micromamba" >&2; false; }
	micromamba create --quiet --yes --prefix $(abspath $(TERRAFORM_TOOLS)) --channel conda-forge \
		terraform terraform-provider-aws moto flask flask-cors jsonpath-ng
