# `make wheel` and `make npm` leave packages in $(BUILD)/dist; see docs/install.md.
BUNDLE = $(BUILD)/bundle
DIST = $(BUILD)/dist
PYTHON ?= /usr/bin/python3
WHEEL_PACKAGES = python3-pip python3-setuptools python3-wheel
LINKED_PACKAGES = $(filter-out clang-22 libc6-dev libsqlite3-dev,$(BUILD_PACKAGES))

# As in the Makefile, these are Linux's settings unless another system's came first.
COMPILED_IN ?= $(LINKED_PACKAGES)
NPM_PLATFORM ?= 'os[]=linux' 'libc[]=glibc' "cpu[]=$$(node -p process.arch)"
# The tag is read from the binary: the newest version of glibc that one of its symbols needs.
WHEEL_PLATFORM ?= manylinux_$(subst .,_,$(shell { echo GLIBC_$(OLDEST_GLIBC); objdump -p $(BUNDLE)/*.so; } | \
	grep -oP 'GLIBC_\K2\.\d+' | sort -V | tail -1))_$(PROCESSOR)

# The packages have the same objects as `make`, linked against conda-forge's copy of an old glibc.
# Without micromamba they get this system's.
OLDEST_GLIBC = 2.28
ifeq ($(SYSTEM),linux)
SYSROOT = $(if $(shell command -v micromamba),$(CACHE)/glibc/$(PROCESSOR)-conda-linux-gnu/sysroot)
OLD_GLIBC_FLAGS = $(if $(SYSROOT),--sysroot=$(SYSROOT) -B$(SYSROOT)/usr/lib64 -L$(SYSROOT)/usr/lib64 \
	-L/usr/lib/$(PROCESSOR)-linux-gnu)
$(BUNDLE)/diffusion.so: override LDFLAGS += -s -static-libgcc -Wl,-z,defs $(OLD_GLIBC_FLAGS)
endif

.PHONY: bundle wheel npm
bundle: setup
	@$(if $(SYSROOT),scripts/need-conda $(CACHE)/glibc \
		sysroot_linux-$(subst x86_,,$(PROCESSOR))=$(OLDEST_GLIBC))
	@rm -rf $(BUNDLE)
	@bindings/bundle/gather $(BUNDLE)/licenses $(COMPILED_IN)
	@$(MAKE) --no-print-directory -s $(BUNDLE)/diffusion.$(SUFFIX)

$(BUNDLE)/diffusion.$(SUFFIX): $(OBJECTS)
	$(LINK)

wheel: bundle
	@scripts/need-packages $(WHEEL_PACKAGES)
	@rm -f $(DIST)/*.whl
	@DIFFUSION_BUNDLE=$(abspath $(BUNDLE)) DIFFUSION_PLATFORM=$(WHEEL_PLATFORM) \
		$(PYTHON) -m pip wheel -q --no-index --no-deps --no-build-isolation -w $(DIST) .
	@ls $(DIST)/*.whl

npm: bundle
	@rm -rf $(BUILD)/npm $(DIST)/*.tgz
	@mkdir -p $(DIST)
	@cp -r bindings/node $(BUILD)/npm
	@cp -r $(BUNDLE) $(BUILD)/npm/native
	@cd $(BUILD)/npm && npm pkg set version=$(VERSION) $(NPM_PLATFORM) && \
		npm pack --silent --pack-destination $(abspath $(DIST)) >/dev/null
	@ls $(DIST)/*.tgz
