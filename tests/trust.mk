# The tests of robustness that go beyond `make test`; docs/testing.md describes them.
FIXTURE_PACKAGES = tcl-dev locales
TCL_CFLAGS ?= -isystem /usr/include/tcl
TCL_LIBS ?= -ltcl
FIXTURE_LIBS ?= $(TCL_LIBS) -lsqlite3
FIXTURE_SOURCES = $(wildcard $(if $(filter linux,$(SYSTEM)),tests/fixture/*.c,tests/fixture/main.c \
	tests/fixture/threads.c))
SOURCE_FLAGS += $(TCL_CFLAGS)
LINT_PACKAGES += tcl-dev
SANITIZE = -O1 -g -fno-omit-frame-pointer -fno-sanitize-recover=all
# Without these the inner loops keep their sums in checked memory, and run six times slower.
SANITIZED_LOOPS = -O2 -fno-sanitize-address-use-after-scope

FUZZERS = blob options read shadow
FUZZ_SECONDS ?= 600
FUZZ_FLAGS = -max_len=256 -timeout=60 -print_final_stats=1 -verbosity=0 -print_funcs=0

LONG_SUITES = model crashes faults-* long-calls
THREADED_SUITES = multigrid threads search-loads search-variants smooth
NEWER_SQLITE = $(abspath $(BUILD))/newer

.PHONY: fixture fixture-objects test-long test-asan test-tsan test-newer coverage fuzzers fuzz fuzz-short

# $(call variant,FOLDER,CFLAGS,TARGETS) builds in a folder of its own under $(BUILD).
variant = $(MAKE) --no-print-directory -s -j$(JOBS) BUILD=$(BUILD)/$(1) CFLAGS='$(2)' $(3)

fixture-objects: $(FIXTURE_SOURCES:%.c=$(BUILD)/obj/%.o)
$(BUILD)/testfixture$(EXE): $(FIXTURE_SOURCES:%.c=$(BUILD)/obj/%.o)
	$(CC) -pthread $(CFLAGS) $(LDFLAGS) -o $@ $^ $(FIXTURE_LIBS)

# The allocator is called before a sanitizer has started.
$(BUILD)/obj/tests/fixture/allocator.o: override CFLAGS += -fno-sanitize=all

fixture: setup
	@scripts/need-packages $(FIXTURE_PACKAGES)
	@$(MAKE) --no-print-directory -s $(BUILD)/testfixture

test: fixture

test-long:
	@DIFFUSION_LONG=1 DIFFUSION_TIMEOUT=7200 \
		$(MAKE) --no-print-directory test SUITES='$(or $(SUITES),$(LONG_SUITES))'

# $(call instrumented,FOLDER,CFLAGS,RUNTIME,SUITES) runs suites on a build of its own. A sanitizer's
# RUNTIME must be the first library of any process that loads the extension.
instrumented = $(call variant,$(1),$(2),fixture) && \
	scripts/need-packages $(TEST_PACKAGES) && \
	DIFFUSION_INSTRUMENTED=1 DIFFUSION_TIMEOUT=1200 DIFFUSION_EXTENSION=$(BUILD)/$(1)/diffusion.so \
	$(if $(3),DIFFUSION_RUNTIME=$$($(CC) -print-file-name=$(3)) PATH=$(CURDIR)/tests/sanitized:$$PATH) \
	$(BUILD)/$(1)/testfixture tests/run.tcl $(patsubst %,'%',$(or $(SUITES),$(4)))

test-asan: export LOOP_FLAGS = $(SANITIZED_LOOPS)
test-tsan: export LOOP_FLAGS = -O2
test-asan: export UBSAN_OPTIONS = print_stacktrace=1
test-asan: export LSAN_OPTIONS = print_suppressions=0:suppressions=$(CURDIR)/tests/sanitized/leaks.supp
test-asan:
	@+$(call instrumented,asan,$(SANITIZE) -fsanitize=address -fsanitize=undefined,libasan.so)

test-tsan:
	@+$(call instrumented,tsan,$(SANITIZE) -fsanitize=thread,libtsan.so,$(THREADED_SUITES))

coverage:
	@rm -f $$(find $(BUILD)/coverage -name '*.gcda' 2>/dev/null)
	@+$(call instrumented,coverage,-O1 --coverage)
	@tclsh tests/coverage.tcl $(BUILD)/coverage

# The very same binary in conda-forge's SQLite, whose PRAGMA integrity_check reaches virtual tables.
test-newer: fixture
	@scripts/need-conda $(NEWER_SQLITE) 'sqlite>=3.44'
	@mkdir -p $(NEWER_SQLITE)/sqlite-only
	@ln -sf ../bin/sqlite3 ../lib/libsqlite3.so.0 $(NEWER_SQLITE)/sqlite-only
	@PATH=$(NEWER_SQLITE)/sqlite-only:$$PATH LD_LIBRARY_PATH=$(NEWER_SQLITE)/sqlite-only \
		DIFFUSION_NEWER_SQLITE=1 $(MAKE) --no-print-directory test

$(FUZZERS:%=$(BUILD)/fuzz-%): $(BUILD)/fuzz-%: $(BUILD)/obj/tests/fuzz/%.o \
		$(BUILD)/obj/tests/fuzz/harness.o $(OBJECTS)
	$(CC) -pthread $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(PRIVATE_LIBS) $(LDLIBS) -lsqlite3 -lm

# Inner loops get no coverage counters: those would slow them down and guide nothing.
$(patsubst %.c,$(BUILD)/obj/%.o,$(EXT_SOURCES) $(filter core/search/% core/filter/%,$(CORE_SOURCES))): \
	CPPFLAGS += $(GUIDANCE)

fuzzers:
	@scripts/need-packages $(BUILD_PACKAGES) clang-22 libclang-rt-22-dev
	@+$(call variant,fuzz,$(SANITIZE) -fsanitize=address -fsanitize=undefined, \
		CC=clang-22 GUIDANCE=-fsanitize=fuzzer-no-link $(FUZZERS:%=$(BUILD)/fuzz/fuzz-%))

# $(call run_fuzzer,NAME,FLAGS) leaves an input that fails in $(BUILD)/fuzz.
run_fuzzer = echo "Fuzzing $(1)" && $(BUILD)/fuzz/fuzz-$(1) $(FUZZ_FLAGS) $(2) \
	-artifact_prefix=$(BUILD)/fuzz/$(1)- $(addprefix -dict=,$(wildcard tests/fuzz/$(1).dict))

# Each run goes on from the inputs that earlier ones found.
fuzz: fuzzers
	@mkdir -p $(FUZZERS:%=$(BUILD)/fuzz/corpus/%)
	@$(foreach name,$(FUZZERS),$(call run_fuzzer,$(name),-max_total_time=$(FUZZ_SECONDS) \
		$(BUILD)/fuzz/corpus/$(name)) &&) true

fuzz-short: fuzzers
	@$(foreach name,$(FUZZERS),$(call run_fuzzer,$(name),-seed=1 -runs=3000 -len_control=0) &&) true
