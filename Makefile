# `make` builds the extension and installs nothing. The included files add the other targets.
BUILD ?= build
CFLAGS ?= -O2 -g
# CHOLMOD and Scotch are linked in privately. The shared CHOLMOD would load a BLAS with threads.
CHOLMOD_CFLAGS ?= -isystem /usr/include/suitesparse -isystem /usr/include/scotch
CHOLMOD_LIBS ?= -l:libcholmod.a -l:libamd.a -l:libsuitesparseconfig.a -l:libscotch.a
LDLIBS ?= -l:libgfortran.so.5
# OpenBLAS without threads, linked in privately; see core/base/lapack.c.
BLAS ?= /usr/lib/$(shell $(CC) -print-multiarch)/openblas-serial/libopenblas.a
BLAS_REPLACED = blas_memory_alloc blas_memory_free gotoblas_dynamic_quit \
	dgemm_small_matrix_permit_SKYLAKEX dgemm_small_matrix_permit_COOPERLAKE
PRIVATE_LIBS = $(CHOLMOD_LIBS) $(BLAS_REPLACED:%=-Wl,--wrap=%) $(BLAS)
JOBS ?= $(shell nproc)

BUILD_PACKAGES = gcc libc6-dev libsqlite3-dev libsuitesparse-dev libscotch-dev \
	libopenblas-serial-dev libxxhash-dev libstb-dev
WARNINGS = -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wformat=2
SOURCE_FLAGS = -std=c11 -D_GNU_SOURCE -I. $(CHOLMOD_CFLAGS) $(WARNINGS)
COMPILE = $(CC) $(SOURCE_FLAGS) -fPIC -fvisibility=hidden -fno-math-errno -pthread -MMD -MP \
	$(CPPFLAGS) $(CFLAGS)

# Kernels are compiled once per instruction set, those in lanes/ also once per shape of panel.
# core/simd/dispatch.c picks at run time.
ISAS = portable $(if $(findstring x86_64,$(shell $(CC) -dumpmachine 2>/dev/null)),avx2 avx512)
ISA_FLAGS_avx2 = -mavx2 -mfma -mf16c
ISA_FLAGS_avx512 = -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vnni -mfma
SHAPES = plain scalar single block panel narrow
in_lanes = $(1:%=core/simd/lanes/%.c)
KERNELS_plain = $(wildcard core/simd/kernels/*.c)
KERNELS_scalar = $(call in_lanes,strips)
KERNELS_single = $(call in_lanes,gradients panel product)
KERNELS_block = $(call in_lanes,blocks panel strips)
KERNELS_panel = $(call in_lanes,gradients panel product strips)
KERNELS_narrow = $(call in_lanes,gradients)
KERNEL_SOURCES = $(KERNELS_plain) $(wildcard core/simd/lanes/*.c)
CORE_SOURCES = $(wildcard core/*/*.c)
EXT_SOURCES = $(wildcard ext/*.c ext/*/*.c)
CORE_OBJECTS = $(CORE_SOURCES:%.c=$(BUILD)/obj/%.o) \
	$(foreach isa,$(ISAS),$(foreach shape,$(SHAPES), \
	$(KERNELS_$(shape):%.c=$(BUILD)/obj/%.$(shape).$(isa).o)))
OBJECTS = $(CORE_OBJECTS) $(EXT_SOURCES:%.c=$(BUILD)/obj/%.o)

.PHONY: all setup clean
all: $(BUILD)/diffusion.so

# nodelete: a thread that outlives its call would crash once its code was unmapped.
# soname: the name under which ldconfig lists the installed library.
$(BUILD)/diffusion.so: $(OBJECTS)
	$(CC) -shared -pthread -Wl,-z,nodelete -Wl,-soname,diffusion.so $(CFLAGS) $(LDFLAGS) -o $@ $^ \
		$(PRIVATE_LIBS) -Wl,--exclude-libs,ALL $(LDLIBS) -lm

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

define kernel_rule
$(BUILD)/obj/%.$(2).$(1).o: %.c
	@mkdir -p $$(@D)
	$$(COMPILE) -ffp-contract=fast -DDIF_ISA=$(1) -DDIF_SHAPE=$(2) -DDIF_SHAPE_$(2) \
		-f$(if $(filter scalar,$(2)),no-)tree-vectorize $$(ISA_FLAGS_$(1)) -c -o $$@ $$<
endef
$(foreach isa,$(ISAS),$(foreach shape,$(SHAPES),$(eval $(call kernel_rule,$(isa),$(shape)))))

# Installs what the build needs, then builds.
setup:
	@scripts/need-packages $(BUILD_PACKAGES)
	@$(MAKE) --no-print-directory -s -j$(JOBS) all

clean:
	rm -rf $(BUILD)

include $(wildcard sql/*.mk tests/*.mk bench/*.mk bindings/*.mk)
-include $(OBJECTS:.o=.d)
