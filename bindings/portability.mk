# `make test-portability` runs the suites on other compilers, libraries and processors. Each of its
# three targets builds in a folder of its own, and takes SUITES.
CONDA = $(abspath $(BUILD))/conda/environment
CONDA_HEADERS = $(CONDA)/include/suitesparse $(CONDA)/include /usr/include/scotch
ARM = $(abspath $(BUILD))/aarch64/debian/root
ARM_LIBRARIES = $(ARM)/lib/aarch64-linux-gnu:$(ARM)/usr/lib/aarch64-linux-gnu
ARM_PATH = $(ARM_LIBRARIES):$(ARM)/usr/lib/aarch64-linux-gnu/openblas-serial
# An OPENBLAS_CORETYPE would name one of the host's processors.
ARM_TCLSH = qemu-aarch64 -L $(ARM) -U OPENBLAS_CORETYPE -E LD_LIBRARY_PATH=$(ARM_PATH) \
	$(ARM)/usr/bin/tclsh8.6
# The numerical suites that start no other program.
ARM_SUITES = classify distances eigen examples-* explain kernel* knn neighbors node-kernels paths \
	resistance search-* signals smooth solvers spread stability superposition

.PHONY: test-portability test-clang test-conda test-aarch64
test-portability:
	@$(MAKE) --no-print-directory -j1 test-clang test-conda test-aarch64

test-clang:
	@scripts/need-packages clang-22
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/clang CC=clang-22 CFLAGS='-O2 -Werror' test

# Debian's Tcl binding and the shell find conda-forge's SQLite in a folder that holds nothing else.
# conda-forge has CHOLMOD only as a shared library, so it gets a BLAS that starts no threads.
test-conda:
	@scripts/need-conda $(CONDA) sqlite 'suitesparse>=7' 'libblas=*=*netlib'
	@mkdir -p $(CONDA)/sqlite-only
	@ln -sf ../bin/sqlite3 ../lib/libsqlite3.so.0 $(CONDA)/sqlite-only
	@export PATH=$(CONDA)/sqlite-only:$$PATH LD_LIBRARY_PATH=$(CONDA)/sqlite-only; \
		$(MAKE) --no-print-directory BUILD=$(BUILD)/conda CFLAGS='-O2 -Werror' \
		CHOLMOD_CFLAGS='$(addprefix -isystem ,$(CONDA_HEADERS))' \
		CHOLMOD_LIBS='$(CONDA)/lib/libcholmod.so $(BUILD)/conda/libscotch.a' \
		LDFLAGS='-L$(CONDA)/lib -Wl,-rpath,$(CONDA)/lib' test

# The libraries' headers are the same on both processors, so the host's serve.
test-aarch64:
	@scripts/need-packages $(BUILD_PACKAGES) tcl clang-22 binutils-aarch64-linux-gnu \
		libgcc-12-dev-arm64-cross libc6-dev-arm64-cross qemu-user
	@bindings/unpack-arm64 $(dir $(ARM)) tcl8.6 libsqlite3-tcl libsuitesparse-dev libscotch-dev \
		libopenblas-serial-dev zlib1g-dev libcsv-dev
	@$(MAKE) --no-print-directory -s -j$(JOBS) BUILD=$(BUILD)/aarch64 \
		CC='clang-22 --target=aarch64-linux-gnu' CFLAGS='-O2 -Werror' \
		LDFLAGS='-Wl,--sysroot=$(ARM) $(addprefix -L,$(subst :, ,$(ARM_PATH)))' \
		BLAS=$(ARM)/usr/lib/aarch64-linux-gnu/openblas-serial/libopenblas.a all
	@DIFFUSION_EXTENSION=$(BUILD)/aarch64/diffusion.so DIFFUSION_TIMEOUT=3600 \
		DIFFUSION_TCLSH='$(ARM_TCLSH)' tclsh tests/run.tcl $(patsubst %,'%',$(or $(SUITES),$(ARM_SUITES)))
