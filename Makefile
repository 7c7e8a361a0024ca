# `make` builds the extension and installs nothing. The included files add the other targets.
BUILD ?= build
CFLAGS ?= -O2 -g
CACHE ?= $(abspath $(BUILD))/cache

# The source is C23, for GCC 16 or Clang 22. Where `cc` is an older GCC, as on a stock Debian,
# `make setup` installs that Clang.
GCC_VERSION := $(shell $(CC) -dM -E - </dev/null 2>/dev/null | \
	awk '/__clang__/ { clang = 1 } / __GNUC__ / { gcc = $$3 } END { print clang ? 99 : gcc + 0 }')
ifeq ($(origin CC) $(shell test $(GCC_VERSION) -lt 16 && echo old),default old)
CC = clang-22
endif

# The settings here are Linux's. Another system's come first, and replace them.
MACHINE := $(shell $(CC) -dumpmachine 2>/dev/null)
PROCESSOR = $(firstword $(subst -, ,$(MACHINE)))
SYSTEM = $(if $(findstring -w64-,$(MACHINE)),windows,$(if $(findstring apple,$(MACHINE)),macos,linux))
include $(wildcard ports/$(SYSTEM)/settings.mk)

SUFFIX ?= so
LIBRARY = $(BUILD)/diffusion.$(SUFFIX)
# nodelete: a thread that outlives its call would crash once its code was unmapped.
# soname: the name under which ldconfig lists the installed library.
SHARED_FLAGS ?= -shared -Wl,-z,nodelete -Wl,-soname,diffusion.so -Wl,--exclude-libs,ALL
# CHOLMOD and Scotch are linked in privately. The shared CHOLMOD would load a BLAS with threads.
CHOLMOD_CFLAGS ?= -isystem /usr/include/suitesparse -isystem /usr/include/scotch
CHOLMOD_LIBS ?= -l:libcholmod.a -l:libamd.a -l:libsuitesparseconfig.a $(BUILD)/libscotch.a
SCOTCH ?= $(firstword $(wildcard $(patsubst -L%,%/libscotch.a,$(filter -L%,$(LDFLAGS)))) \
	$(shell $(CC) -print-file-name=libscotch.a))
# OpenBLAS without threads, linked in privately; see core/base/lapack.c.
BLAS ?= /usr/lib/$(PROCESSOR)-linux-gnu/openblas-serial/libopenblas.a
BLAS_REPLACED ?= blas_memory_alloc blas_memory_free gotoblas_dynamic_quit \
	dgemm_small_matrix_permit_SKYLAKEX dgemm_small_matrix_permit_COOPERLAKE
# For gzip and for quoted fields; see ext/read.
READER_LIBS ?= -l:libz.a -l:libcsv.a
PRIVATE_LIBS = $(READER_LIBS) $(CHOLMOD_LIBS) $(BLAS_REPLACED:%=-Wl,--wrap=%) $(BLAS)
JOBS ?= $(shell nproc 2>/dev/null || sysctl -n hw.ncpu)

BUILD_PACKAGES = $(filter clang-22,$(CC)) libc6-dev libsqlite3-dev libsuitesparse-dev libscotch-dev \
	libopenblas-serial-dev libxxhash-dev libstb-dev zlib1g-dev libcsv-dev
WARNINGS = -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wformat=2
SOURCE_FLAGS = -std=c23 -D_GNU_SOURCE -I. $(CHOLMOD_CFLAGS) $(WARNINGS) $(SYSTEM_FLAGS)
COMPILE = $(CC) $(SOURCE_FLAGS) -fPIC -fvisibility=hidden -fno-math-errno -pthread -MMD -MP \
	$(CPPFLAGS) $(CFLAGS)

# Each NAME_loops.c is compiled for every instruction set, and for each of its SHAPES_NAME: `panel`
# unless they are given here. core/simd/dispatch.c gets the list, and picks at run time.
ISAS = portable $(if $(findstring x86_64,$(MACHINE)),avx2 avx512)
ISA_FLAGS_avx2 = -mavx2 -mfma -mf16c
ISA_FLAGS_avx512 = -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vnni -mfma
SHAPES_bicgstab = single panel
SHAPES_block = block
SHAPES_coupling = scalar panel
SHAPES_lu = scalar panel
SHAPES_panel = single block panel
SHAPES_pcg = single panel float32
SHAPES_product = single panel float32
SHAPES_supernode = scalar block panel

LOOP_SOURCES = $(wildcard core/*/*_loops.c)
loops_name = $(patsubst %_loops.c,%,$(notdir $(1)))
shapes_of = $(or $(SHAPES_$(call loops_name,$(1))),panel)
# $(call each_variant,SOURCE,FUNCTION) calls FUNCTION with the source, each shape and each set.
each_variant = $(foreach shape,$(call shapes_of,$(1)),$(foreach isa,$(ISAS),$(call $(2),$(1),$(shape),$(isa))))
variant_object = $(BUILD)/obj/$(1:.c=).$(2).$(3).o
variant_entry = VARIANT($(call loops_name,$(1)),$(2),$(3))
COMPILED_LOOPS = '-DDIF_COMPILED_LOOPS=$(foreach source,$(LOOP_SOURCES), \
	LOOPS($(call loops_name,$(source)),$(call each_variant,$(source),variant_entry)))'

CORE_SOURCES = $(filter-out $(LOOP_SOURCES),$(wildcard core/*/*.c))
EXT_SOURCES = $(wildcard ext/*.c ext/*/*.c)
CORE_OBJECTS = $(CORE_SOURCES:%.c=$(BUILD)/obj/%.o) \
	$(foreach source,$(LOOP_SOURCES),$(call each_variant,$(source),variant_object))
OBJECTS = $(CORE_OBJECTS) $(EXT_SOURCES:%.c=$(BUILD)/obj/%.o)

.PHONY: all setup clean
all: $(LIBRARY)

LINK = $(CC) $(SHARED_FLAGS) -pthread $(CFLAGS) $(LDFLAGS) -o $@ $(OBJECTS) $(PRIVATE_LIBS) \
	$(LDLIBS) -lm
$(LIBRARY): $(OBJECTS)
	$(LINK)

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

# Scotch gets an allocator of ours; see core/solve/dissection.c.
$(BUILD)/obj/core/solve/dissection.o: | $(filter $(BUILD)/%,$(CHOLMOD_LIBS))
$(BUILD)/libscotch.a:
	@mkdir -p $(@D)
	$(shell $(CC) -print-prog-name=objcopy) \
		$(foreach name,malloc realloc free,--redefine-sym $(name)=dif_scotch_$(name)) $(SCOTCH) $@

$(BUILD)/obj/core/simd/dispatch.o: override CPPFLAGS += $(COMPILED_LOOPS)
$(BUILD)/obj/core/simd/dispatch.o: Makefile $(LOOP_SOURCES)

define variant_rule
$(call variant_object,$(1),$(2),$(3)): $(1)
	@mkdir -p $$(@D)
	$$(COMPILE) -ffp-contract=fast -DDIF_ISA=$(3) -DDIF_SHAPE=$(2) -DDIF_SHAPE_$(2) \
		-f$(if $(filter scalar,$(2)),no-)tree-vectorize $$(ISA_FLAGS_$(3)) $$(LOOP_FLAGS) -c -o $$@ $$<
endef
add_variant_rule = $(eval $(variant_rule))
$(foreach source,$(LOOP_SOURCES),$(call each_variant,$(source),add_variant_rule))

# Installs what the build needs, then builds.
setup:
	@scripts/need-packages $(BUILD_PACKAGES)
	@$(MAKE) --no-print-directory -s -j$(JOBS) all

clean:
	rm -rf $(BUILD)

include $(wildcard sql/*.mk tests/*.mk bench/*.mk bindings/*.mk ports/*.mk)
-include $(OBJECTS:.o=.d)
