# `make install`, `make uninstall` and `make static`, for Linux; see docs/install.md.
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
OBJCOPY ?= objcopy
VERSION = $(shell sed -n 's/.*DIFFUSION_VERSION "\(.*\)"/\1/p' ext/host/connection.h)

STATIC_OBJECTS = $(EXT_SOURCES:%.c=$(BUILD)/obj/%.static.o)
# ldconfig looks only at files named lib*, and lists each under its soname, diffusion.so.
LOADABLE = libdiffusion-loadable.so
REFRESH_CACHE = $(if $(DESTDIR),true,[ "$$(id -u)" -ne 0 ] || PATH="$$PATH:/sbin" ldconfig)

.PHONY: static install uninstall
static: $(BUILD)/libdiffusion.a

$(BUILD)/obj/%.static.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -DSQLITE_CORE -c -o $@ $<

# One object in which only the entry point is global, so no name can clash with the application's.
$(BUILD)/libdiffusion.a: $(CORE_OBJECTS) $(STATIC_OBJECTS)
	$(CC) -r -nostdlib -o $(BUILD)/obj/diffusion.o $^ $(PRIVATE_LIBS)
	$(OBJCOPY) --keep-global-symbol=sqlite3_diffusion_init $(BUILD)/obj/diffusion.o
	$(AR) rcs $@ $(BUILD)/obj/diffusion.o

install: all static
	install -D -m 755 $(BUILD)/diffusion.so '$(DESTDIR)$(LIBDIR)/$(LOADABLE)'
	ln -sf $(LOADABLE) '$(DESTDIR)$(LIBDIR)/diffusion.so'
	install -m 644 $(BUILD)/libdiffusion.a '$(DESTDIR)$(LIBDIR)'
	install -D -m 644 -t '$(DESTDIR)$(INCLUDEDIR)' bindings/c/sqlite-diffusion.h
	printf '%s\n' 'Name: sqlite-diffusion' 'Description: Signals on graphs for SQLite' \
		'Version: $(VERSION)' 'Cflags: -I"$(INCLUDEDIR)"' \
		'Libs: -L"$(LIBDIR)" -ldiffusion $(LDLIBS) -lm -pthread' | \
		install -D -m 644 /dev/stdin '$(DESTDIR)$(LIBDIR)/pkgconfig/sqlite-diffusion.pc'
	@$(REFRESH_CACHE)
	@[ -n '$(DESTDIR)' ] || PATH="$$PATH:/sbin" ldconfig -p | grep -qF '$(LIBDIR)/diffusion.so' || \
		echo 'For `.load diffusion` to work, add $(LIBDIR) to LD_LIBRARY_PATH.'

uninstall:
	rm -f '$(DESTDIR)$(INCLUDEDIR)/sqlite-diffusion.h' $(patsubst %,'$(DESTDIR)$(LIBDIR)/%', \
		$(LOADABLE) diffusion.so libdiffusion.a pkgconfig/sqlite-diffusion.pc)
	@$(REFRESH_CACHE)

-include $(STATIC_OBJECTS:.o=.d)
