# `make test` runs every suite, and `make test SUITES='keys search-*'` those named.
TEST_PACKAGES = tcl libsqlite3-tcl sqlite3 procps qemu-user
LINT_PACKAGES = git clang-format-22 clang-tidy-22 flake8 mypy python3-numpy

project_files = $(wildcard $(shell git ls-files --cached --others --exclude-standard $(1)))
LINT_C = $(call project_files,'*.c')
LINT_PYTHON = $(call project_files,'*.py')
TYPED_PYTHON = $(call project_files,'*.py' ':!:tests/*' ':!:*/tests/*' ':!:*/test_*.py')
ONE_VARIANT = -DDIF_ISA=portable -DDIF_SHAPE=panel "-DDIF_COMPILED_LOOPS=LOOPS(panel,VARIANT(panel,panel,portable))"

.PHONY: test lint lint-format lint-tidy lint-warnings lint-python

test: setup
	@scripts/need-packages $(TEST_PACKAGES)
	@DIFFUSION_EXTENSION=$(LIBRARY) tclsh tests/run.tcl $(SUITES:%='%')

lint:
	@scripts/need-packages $(BUILD_PACKAGES) $(LINT_PACKAGES)
	@$(MAKE) --no-print-directory -k lint-format lint-warnings lint-python lint-tidy

lint-format:
	@clang-format-22 --dry-run --Werror $(call project_files,'*.c' '*.h') </dev/null

# `make lint-tidy LINT_C=core/graph/paths.c` checks one file.
lint-tidy:
	@echo $(LINT_C) | xargs -r -n 1 -P $(JOBS) sh -c \
		'clang-tidy-22 --quiet "$$0" -- $(SOURCE_FLAGS) $(ONE_VARIANT) -fno-caret-diagnostics'

# The extension for every instruction set, then the C files that are not part of it.
lint-warnings:
	@$(MAKE) --no-print-directory -s -j$(JOBS) BUILD=$(BUILD)/strict CFLAGS='-O2 -Werror' all \
		$(patsubst %.c,$(BUILD)/strict/obj/%.o,$(filter-out $(LOOP_SOURCES),$(LINT_C)))

# mypy takes one folder at a time, since scripts in different folders may share a name.
lint-python:
	@$(if $(LINT_PYTHON),flake8 $(LINT_PYTHON))
	@$(foreach folder,$(sort $(dir $(TYPED_PYTHON))),mypy --no-error-summary \
		$(foreach file,$(TYPED_PYTHON),$(if $(filter $(folder),$(dir $(file))),$(file))) &&) true
