# `make wheel` and `make npm` leave self-contained packages in $(BUILD)/dist; see docs/install.md.
BUNDLE = $(BUILD)/bundle
DIST = $(BUILD)/dist
PYTHON ?= /usr/bin/python3
WHEEL_PACKAGES = python3-pip python3-setuptools python3-wheel

.PHONY: bundle wheel npm
bundle: setup
	@scripts/need-packages patchelf
	@$(MAKE) --no-print-directory -s $(BUNDLE)/diffusion.so

$(BUNDLE)/diffusion.so: $(BUILD)/diffusion.so $(wildcard bindings/bundle/*)
	rm -rf $(BUNDLE)
	bindings/bundle/gather $< $(BUNDLE)
	$(CC) $(SOURCE_FLAGS) -O2 -s -fPIC -shared -o $@ bindings/bundle/loader.c -ldl

wheel: bundle
	@scripts/need-packages $(WHEEL_PACKAGES)
	@rm -f $(DIST)/*.whl
	@DIFFUSION_BUNDLE=$(abspath $(BUNDLE)) \
		$(PYTHON) -m pip wheel -q --no-index --no-deps --no-build-isolation -w $(DIST) .
	@ls $(DIST)/*.whl

npm: bundle
	@rm -rf $(BUILD)/npm $(DIST)/*.tgz
	@mkdir -p $(DIST)
	@cp -r bindings/node $(BUILD)/npm
	@cp -r $(BUNDLE) $(BUILD)/npm/native
	@cd $(BUILD)/npm && npm pkg set version=$(VERSION) "cpu[]=$$(node -p process.arch)" && \
		npm pack --silent --pack-destination $(abspath $(DIST)) >/dev/null
	@ls $(DIST)/*.tgz
