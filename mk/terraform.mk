# make test-terraform   apply the module in deploy/terraform, and follow docs/terraform.md, against moto; installs
#                       Terraform and moto with micromamba

TERRAFORM_TOOLS ?= $(BUILD)/terraform-tools

.PHONY: test-terraform

test-terraform: all $(TERRAFORM_TOOLS)/bin/terraform
	$(call test_with_tools,$(TERRAFORM_TOOLS),test/deploy/with_terraform.py test/deploy/beside_terraform.py)

$(TERRAFORM_TOOLS)/bin/terraform:
	$(call install_tools,$(TERRAFORM_TOOLS),terraform terraform-provider-aws moto flask flask-cors jsonpath-ng)
