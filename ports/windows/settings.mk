# How the Makefile builds diffusion.dll with MinGW-w64. `make windows` prepares $(CACHE).
SUFFIX = dll
LIBRARIES = $(CACHE)/windows
# Clang would guess these folders from the first MinGW-w64 GCC on the path, which may be ccache.
MINGW_ROOT = --sysroot=/usr/x86_64-w64-mingw32
MINGW_GCC := $(dir $(shell x86_64-w64-mingw32-gcc-posix -print-libgcc-file-name))
SYSTEM_FLAGS = $(MINGW_ROOT) -D_UCRT -isystem $(CACHE)/include -isystem $(LIBRARIES)/include
override LDFLAGS += $(MINGW_ROOT) -B$(MINGW_GCC) -L$(MINGW_GCC) -L$(LIBRARIES) -static -s
SHARED_FLAGS = -shared ports/windows/diffusion.def
SCOTCH = $(LIBRARIES)/libscotch.a
CHOLMOD_LIBS = $(LIBRARIES)/libcholmod.a $(BUILD)/libscotch.a
BLAS = $(LIBRARIES)/liblapack.a $(LIBRARIES)/libopenblas.a
READER_LIBS = -lz $(LIBRARIES)/libcsv.a
LDLIBS = -lmath

# The fixture holds Tcl and SQLite. It has 1 MB of stack, like most Windows programs.
TCL_CFLAGS = -DSTATIC_BUILD -isystem $(CACHE)/sources/tcl8.6/generic
FIXTURE_LIBS = -Wl,--stack,0x100000 \
	$(addprefix $(LIBRARIES)/,tclsqlite3.o sqlite3.o libtcl.a) -lz -lnetapi32 -luserenv -lws2_32
EXE = .exe

# Most sources are those of the Linux packages. MinGW-w64 and GCC add their start-up code.
COMPILED_IN = $(filter-out zlib1g-dev,$(LINKED_PACKAGES)) libz-mingw-w64-dev liblapack3 \
	mingw-w64-common gcc-mingw-w64-base
WHEEL_PLATFORM = win_amd64
NPM_PLATFORM = 'os[]=win32' 'cpu[]=x64'
