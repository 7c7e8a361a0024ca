# Windows and macOS, as far as Debian can build and test them; see docs/install.md. Downloads and
# libraries are kept in $(CACHE). Remove a folder there to have it made again.

# Debian's MinGW-w64 GCC builds the libraries. It is too old for our source, which Clang builds.
MINGW_PACKAGES = clang-22 gcc-mingw-w64-x86-64-posix gfortran-mingw-w64-x86-64-posix \
	libz-mingw-w64-dev liblapack3 dpkg-dev bison flex
WINDOWS = $(BUILD)/windows
FOR_WINDOWS = --no-print-directory -s -j$(JOBS) BUILD=$(WINDOWS) CACHE=$(CACHE) \
	CC='clang-22 --target=x86_64-w64-mingw32' CFLAGS='-O2 -Werror'
IN_CACHE = --no-print-directory -s -j$(JOBS) -C $(CACHE)/windows SOURCES=$(CACHE)/sources \
	-f $(CURDIR)/ports/windows/libraries.mk
WITH_WINE = ports/windows/with-wine $(CACHE) $(WINDOWS)
ZIG = ZIG_GLOBAL_CACHE_DIR=$(CACHE)/zig ZIG_LOCAL_CACHE_DIR=$(CACHE)/zig $(CACHE)/tools/bin/zig

# Cross-compilers see these of Debian's headers, and no others.
PORTABLE_HEADERS = sqlite3.h sqlite3ext.h xxhash.h csv.h zlib.h zconf.h

# The suites that are left out elsewhere than on Linux, because they run on its tools or fixture.
LINUX_SUITES = crashes docs faults-% host-limits limits progress
PORTABLE_SUITES = $(filter-out $(LINUX_SUITES),$(basename $(notdir $(wildcard tests/*.test))))

.PHONY: portable-headers port-tools windows windows-programs windows-packages test-windows \
	wine-suites linux-with-wine-suites bench-ports check-macos lint-workflow test-macos

portable-headers:
	@scripts/need-packages $(BUILD_PACKAGES)
	@mkdir -p $(CACHE)/include
	@ln -sf $(wildcard $(PORTABLE_HEADERS:%=/usr/include/%)) $(CACHE)/include

windows: portable-headers
	@scripts/need-packages $(MINGW_PACKAGES)
	@scripts/need-sources $(CACHE)/sources suitesparse scotch openblas lapack libcsv
	@mkdir -p $(CACHE)/windows/include
	@ln -sf /usr/include/stb $(CACHE)/windows/include
	@$(MAKE) $(IN_CACHE) libraries
	@$(MAKE) $(FOR_WINDOWS) all

# What tests the DLL, also on Windows itself: the sqlite3 shell, the fixture with Tcl's library, and
# the list of suites.
windows-programs: windows
	@scripts/need-packages $(TEST_PACKAGES) wine wine64 unzip
	@scripts/need-sources $(CACHE)/sources sqlite3 tcl8.6
	@$(MAKE) $(IN_CACHE) programs
	@$(MAKE) $(FOR_WINDOWS) $(WINDOWS)/testfixture.exe
	@cp -u $(CACHE)/windows/sqlite3.exe $(WINDOWS)
	@cp -ruT $(CACHE)/sources/tcl8.6/library $(WINDOWS)/library
	@echo $(PORTABLE_SUITES) >$(WINDOWS)/suites.txt

windows-packages: windows
	@$(MAKE) $(FOR_WINDOWS) -j1 wheel npm

test-windows: windows-programs windows-packages setup
	@$(WITH_WINE) $(MAKE) --no-print-directory -j1 -k wine-suites linux-with-wine-suites

wine-suites:
	@DIFFUSION_EXTENSION=$(WINDOWS)/diffusion.dll \
		DIFFUSION_TCLSH='env TCL_LIBRARY=$(abspath $(WINDOWS))/library wine $(WINDOWS)/testfixture.exe' \
		tclsh tests/run.tcl $(patsubst %,'%',$(or $(SUITES),$(PORTABLE_SUITES)))

# These run on Linux, and start Windows programs.
linux-with-wine-suites:
	@DIFFUSION_EXTENSION=$(LIBRARY) tclsh tests/run.tcl tests/windows/*.test

bench-ports: windows-programs bundle fashion-mnist
	@$(WITH_WINE) tclsh ports/timing.tcl $(BUILD)

port-tools:
	@scripts/need-conda $(CACHE)/tools zig actionlint

# Compiles and links by the rules that a Mac uses, with Zig's copy of Apple's headers. Homebrew's
# libraries are not here, so their symbols stay undefined. Unlike Clang, Zig must be told that
# AVX-512 has vectors of 512 bits.
ZIG_FLAGS_x86_64 = -mcpu=baseline+evex512
check-macos: portable-headers port-tools
	@$(foreach processor,aarch64 x86_64,$(MAKE) --no-print-directory -s -j$(JOBS) \
		BUILD=$(BUILD)/macos-$(processor) SYSTEM=macos \
		CC='$(ZIG) cc -target $(processor)-macos.13.3 $(ZIG_FLAGS_$(processor))' \
		CFLAGS='-O0 -g0 -fno-sanitize=all -Werror' BREW=$(CACHE) \
		CHOLMOD_CFLAGS='$(CHOLMOD_CFLAGS)' PRIVATE_LIBS=-Wl,-undefined,dynamic_lookup \
		TCL_CFLAGS='$(TCL_CFLAGS)' all fixture-objects &&) true

lint-workflow: port-tools
	@$(CACHE)/tools/bin/actionlint .github/workflows/*.yml

# For a Mac. There Tcl has a copy of SQLite to itself, and a process must not load us into two, so
# the suites in which the fixture opens connections are left out as well.
MACOS_SUITES = $(filter-out $(basename $(notdir $(shell grep -l in_threads tests/*.test))), \
	$(PORTABLE_SUITES))
test-macos:
	@$(MAKE) --no-print-directory test SUITES='$(or $(SUITES),$(MACOS_SUITES))'
