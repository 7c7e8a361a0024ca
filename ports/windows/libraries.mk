# Builds, from Debian's source packages in $(SOURCES), the libraries that diffusion.dll contains and
# the programs that test it. ports/ports.mk runs it in an empty folder, which is kept from then on.
HERE := $(dir $(lastword $(MAKEFILE_LIST)))
ROOT := $(HERE)../..
MINGW = x86_64-w64-mingw32
CC = $(MINGW)-gcc-posix
FC = $(MINGW)-gfortran-posix
AR = $(MINGW)-ar
# LEAN leaves out most of windows.h, which makes a small file compile ten times as fast.
LEAN = -DWIN32_LEAN_AND_MEAN -DNOGDI -DNOUSER -D_X86INTRIN_H_INCLUDED
CFLAGS = -O2 -w -D_UCRT -DNDEBUG
DEBIAN = /usr/lib/$(shell gcc -print-multiarch)

.PHONY: libraries programs
.DELETE_ON_ERROR:
libraries: libmsvcrt.a libmath.a libcholmod.a libscotch.a liblapack.a libopenblas.a libcsv.a
programs: sqlite3.exe tclsqlite3.o libtcl.a

lib%.a:
	rm -f $@
	$(AR) rcs $@ $^

# $(call linked_from,ARCHIVE,SYMBOLS): the members of one of Debian's archives that the symbols need.
linked_from = $(basename $(shell ld -r -t -t -o linked.o $(addprefix -u ,$(2)) $(1) | grep -o '\w*\.o$$'))

# The compilers link with -lmsvcrt, which then finds the Universal C Runtime that Python and Node use.
libmsvcrt.a:
	ln -sf /usr/$(MINGW)/lib/libucrt.a $@

# That runtime's mathematics. MinGW would link its own, much of it for the slow x87 unit.
MATH = acos acosh asin asinh atan atan2 atanh ceil cos cosh exp exp2 expf expm1 floor fma fmax fmin \
	fmod ldexp log log10 log1p log2 logf lround lroundf pow powf round sin sinh sqrt strtod tan tanh \
	trunc
libmath.a:
	printf '%s\n' 'LIBRARY ucrtbase.dll' EXPORTS $(MATH) >math.def
	$(MINGW)-dlltool -d math.def -l $@

# CHOLMOD's symbolic analysis, and AMD.
SUITESPARSE = $(SOURCES)/suitesparse
CHOLMOD = aat amd analyze band change_factor common copy etree factor memory postorder \
	rowcolcounts sparse super_symbolic transpose
vpath %.c $(addprefix $(SUITESPARSE)/,CHOLMOD/Core CHOLMOD/Cholesky CHOLMOD/Supernodal AMD/Source \
	SuiteSparse_config)
libcholmod.a: $(patsubst %,cholmod/%.o,$(CHOLMOD:%=cholmod_%) amd_2 amd_postorder amd_post_tree \
	SuiteSparse_config)
cholmod/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -DNPARTITION -DNTIMER \
		$(patsubst %,-I$(SUITESPARSE)/%,CHOLMOD/Include AMD/Include SuiteSparse_config) -c -o $@ $<

# Scotch without threads. Debian's scotch.h serves, since no structure is larger on Windows. GCC
# must not turn a malloc into a calloc, which core/solve/dissection.c does not replace.
SCOTCH = $(SOURCES)/scotch/src/libscotch
SCOTCH_CALLS = $(shell grep -oh 'SCOTCH_[a-z][A-Za-z]*' $(ROOT)/core/solve/*.c)
vpath %.c $(SCOTCH) scotch
libscotch.a: $(patsubst %,scotch/%.o,$(call linked_from,$(DEBIAN)/libscotch.a,$(SCOTCH_CALLS)))
scotch/%.o: %.c | scotch/parser_yy.c
	$(CC) $(CFLAGS) $(LEAN) -fno-builtin-malloc -DCOMMON_OS_WINDOWS -DCOMMON_RANDOM_FIXED_SEED \
		-DSCOTCH_RENAME -DSCOTCH_VERSION_NUM=7 -DSCOTCH_RELEASE_NUM=0 -DSCOTCH_PATCHLEVEL_NUM=3 \
		-Iscotch -I$(SCOTCH) -I/usr/include/scotch -c -o $@ $<
scotch/parser_yy.c:
	@mkdir -p $(@D)
	bison -Wnone -pscotchyy --defines=scotch/parser_ly.h -o $@ $(SCOTCH)/parser_yy.y
scotch/parser_ll.c: | scotch/parser_yy.c
	flex -Pscotchyy -o$@ $(SCOTCH)/parser_ll.l
scotch/parser_yy.o: scotch/parser_yy.c
scotch/parser_ll.o: scotch/parser_ll.c

# The routines of core/base/lapack.h, and those that they call.
LAPACK = $(SOURCES)/lapack
LAPACK_CALLS = $(shell sed -n 's/^[a-z]* \([a-z0-9]*_\)[^a-z].*/\1/p' $(ROOT)/core/base/lapack.h)
LAPACK_NEEDED = $(call linked_from,$(DEBIAN)/openblas-serial/libopenblas.a,$(LAPACK_CALLS))
LAPACK_ROUTINES = $(basename $(notdir $(wildcard $(LAPACK)/SRC/[di]*))) dlamch
FORTRAN = $(FC) -O2 -frecursive -Jlapack -c -o $@ $<
vpath %.f $(LAPACK)/SRC $(LAPACK)/INSTALL
liblapack.a: $(patsubst %,lapack/%.o,$(filter $(LAPACK_ROUTINES),$(LAPACK_NEEDED)) la_xisnan)
lapack/%.o: %.f | lapack/la_xisnan.o
	$(FORTRAN)
lapack/%.o: $(LAPACK)/SRC/%.f90 | lapack/la_xisnan.o
	$(FORTRAN)
lapack/la_xisnan.o: $(LAPACK)/SRC/la_xisnan.F90 | lapack/la_constants.o
	$(FORTRAN)
lapack/la_constants.o: $(LAPACK)/SRC/la_constants.f90
	@mkdir -p $(@D)
	$(FORTRAN)

# For SSE3 and AVX2, chosen at run time. It does not build with doubles alone. GCC assumes a stack
# aligned for AVX, which on Windows it is not, so the assembler makes every move an unaligned one.
libopenblas.a: | numbered-gcc numbered-gfortran
	[ -d openblas ] || cp -r $(SOURCES)/openblas openblas
	+$(MAKE) -C openblas libs CC=$(CURDIR)/numbered-gcc FC=$(CURDIR)/numbered-gfortran AR=$(AR) \
		RANLIB=$(MINGW)-ranlib HOSTCC=gcc BINARY=64 TARGET=PRESCOTT \
		DYNAMIC_ARCH=1 DYNAMIC_LIST=HASWELL BUILD_SINGLE=1 BUILD_DOUBLE=1 \
		SMALL_MATRIX_OPT=0 USE_THREAD=0 NO_LAPACK=1 NO_CBLAS=1 NO_PARALLEL_MAKE=1 \
		COMMON_OPT='$(CFLAGS) $(LEAN) -Wa,-muse-unaligned-vector-move' >openblas.log 2>&1 || \
		{ tail openblas.log; false; }
	cp openblas/libopenblas.a $@

# Debian's compilers give their version as "12-posix". OpenBLAS takes that for one without AVX2.
numbered-%:
	printf '%s\n' '#!/bin/sh' 'case "$$*" in *-dumpversion*) exec echo 12.2.0 ;; esac' \
		'exec $(MINGW)-$*-posix "$$@"' >$@
	chmod +x $@

libcsv.a: libcsv.o
libcsv.o:
	$(CC) $(CFLAGS) -c -o $@ $(SOURCES)/libcsv/libcsv.c

# SQLite as one file, its shell and its Tcl binding.
SQLITE_FLAGS = $(CFLAGS) -O1 -DSQLITE_ENABLE_MATH_FUNCTIONS -DSQLITE_ENABLE_DBSTAT_VTAB -Isqlite
sqlite/sqlite3.c:
	@mkdir -p $(@D)
	+cd sqlite && $(SOURCES)/sqlite3/configure -q --disable-tcl >/dev/null && \
		$(MAKE) sqlite3.c shell.c BCC=gcc >/dev/null
sqlite3.o: sqlite/sqlite3.c
	$(CC) $(SQLITE_FLAGS) -c -o $@ $<
tclsqlite3.o: sqlite/sqlite3.c
	$(CC) $(SQLITE_FLAGS) -DSTATIC_BUILD -I$(SOURCES)/tcl8.6/generic -c -o $@ \
		$(SOURCES)/sqlite3/src/tclsqlite.c
sqlite3.exe: sqlite3.o libmsvcrt.a
	$(CC) $(SQLITE_FLAGS) -s -L. -Wl,--stack,0x100000 -o $@ sqlite/shell.c sqlite3.o

libtcl.a:
	@mkdir -p tcl
	+cd tcl && CC=$(CC) $(SOURCES)/tcl8.6/win/configure -q --build=$$(gcc -dumpmachine) \
		--host=$(MINGW) --enable-64bit \
		--disable-shared >/dev/null && \
		$(MAKE) libtcl86.a ZLIB_OBJS= CFLAGS_OPTIMIZE='-O1 -w -D_UCRT -D_X86INTRIN_H_INCLUDED' >/dev/null
	cp tcl/libtcl86.a $@
