# make bench      measure ekstagd beside its peers; BENCH="quiet --no-terraform" picks parts, BENCH=--help lists them

BENCH_TOOLS ?= $(BUILD)/bench-tools
TEST_PACKAGES += time

.PHONY: bench

bench: $(BENCH_TOOLS)/bin/terraform | $(AFTER_DEPS)
	@$(MAKE) -s -j$(JOBS) all
	@EKSTAGD=$(abspath $(BUILD))/ekstagd PYTHONPATH=test $(PYTHON) -m bench --tools $(BENCH_TOOLS) $(BENCH)

$(BENCH_TOOLS)/bin/terraform:
	@command -v micromamba >/dev/null || { echo "make bench needs micromamba, to install the peers" >&2; false; }
	micromamba create --quiet --yes --prefix $(abspath $(BENCH_TOOLS)) --channel conda-forge \
		python boto3 terraform terraform-provider-aws >&2
