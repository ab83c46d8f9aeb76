# make lint       check formatting and includes, and run the linters and the strict compile
# make format     format the C files

CI_PACKAGES += clang-format clang-tidy shellcheck flake8

C_FILES = $(shell find src include test -name '*.[ch]')
SHELL_FILES = $(shell grep -rlE --exclude='*.py' --exclude='*.c' --exclude-dir=corpus --exclude-dir=__pycache__ \
	'^\#!/(usr/)?bin/(env )?(ba)?sh|^\# shellcheck shell=' .ci deploy test 2>/dev/null)
TIDY_STAMPS = $(patsubst %.c,$(BUILD)/tidy/%.ok,$(filter %.c,$(C_FILES)))

# How far the static analyzer follows each function. Its own default, 225000, alone takes as long as CI may.
ANALYZER_NODES ?= 30000

.PHONY: lint lint-format lint-includes lint-types lint-tidy lint-shell lint-python format

lint:
	@$(MAKE) -s -k -j$(JOBS) lint-format lint-includes lint-types lint-shell lint-python lint-tidy

lint-format:
	clang-format --dry-run --Werror $(C_FILES)

lint-includes:
	$(PYTHON) test/lint/includes.py .

lint-types:
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -Wconversion -Werror -fsyntax-only $(SOURCES)

lint-tidy: $(TIDY_STAMPS)

$(BUILD)/tidy/%.ok: %.c .clang-tidy $(filter %.h,$(C_FILES))
	@mkdir -p $(@D)
	clang-tidy --quiet $< -- $(filter-out $(FORTIFY),$(ALL_CPPFLAGS)) -Itest -std=gnu11 \
		-Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_NODES) 2>$@.log || { cat $@.log; false; }
	@touch $@

lint-shell:
	shellcheck $(SHELL_FILES)

lint-python:
	flake8

format:
	clang-format -i $(C_FILES)
