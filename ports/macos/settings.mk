# How the Makefile builds diffusion.dylib, with Homebrew's libraries; see docs/install.md.
SUFFIX = dylib
BREW ?= $(shell brew --prefix)
BREW := $(BREW)
# Apple's Clang is behind on C23.
ifeq ($(origin CC),default)
CC = $(BREW)/opt/llvm/bin/clang
endif
# Apple's own SQLite headers leave out the loading of extensions. Its stdio.h deprecates sprintf.
SYSTEM_FLAGS = -isystem $(BREW)/opt/sqlite/include -isystem $(BREW)/include $(ACCELERATE_NAMES) \
	-Wno-deprecated-declarations
SHARED_FLAGS = -dynamiclib -install_name @rpath/diffusion.dylib
CHOLMOD_CFLAGS ?= -isystem $(BREW)/include/suitesparse
CHOLMOD_LIBS ?= -L$(BREW)/lib -lcholmod -lscotch -lscotcherr
READER_LIBS ?= -lz -lcsv
BLAS ?= -framework Accelerate
BLAS_REPLACED =

# Under the usual names, Accelerate has the LAPACK of 2009. Since macOS 13.3 it has a recent one,
# in which dgemm_ is dgemm$NEWLAPACK.
ACCELERATE_NAMES = $(if $(findstring Accelerate,$(BLAS)),-mmacosx-version-min=13.3 \
	$(foreach name,$(LAPACK_ROUTINES),'-D$(name)_=$(name)$$NEWLAPACK'))
LAPACK_ROUTINES := $(shell sed -n 's/^[a-z]* \([a-z0-9]*\)_[^a-z].*/\1/p' core/base/lapack.h)

TCL_CFLAGS ?= -isystem $(BREW)/opt/tcl-tk@8/include/tcl-tk
FIXTURE_LIBS ?= -L$(BREW)/opt/tcl-tk@8/lib -ltcl8.6 -L$(BREW)/opt/sqlite/lib -lsqlite3

# The packages hold only our code, and load Homebrew's libraries.
PYTHON ?= python3
COMPILED_IN =
WHEEL_PLATFORM = macosx_$(shell sw_vers -productVersion | cut -d. -f1)_0_$(shell uname -m)
NPM_PLATFORM = 'os[]=darwin' "cpu[]=$$(node -p process.arch)"
