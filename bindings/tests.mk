# `make test-bindings` tries the packages as users get them; PYTEST_FLAGS='-k shards' picks tests.
TOOLS = $(abspath $(BUILD))/bindings
BINDING_TEST_PACKAGES = bubblewrap g++ git pkg-config python3-venv r-cran-rsqlite

.PHONY: test-bindings
test-bindings: wheel npm
	@scripts/need-packages $(TEST_PACKAGES) $(BINDING_TEST_PACKAGES)
	@$(MAKE) --no-print-directory -s -j$(JOBS) static
	@bindings/install-test-tools $(TOOLS)
	@$(TOOLS)/conda/bin/python -m pip install -q --root-user-action=ignore --no-index \
		--force-reinstall $(DIST)/*.whl
	@DIFFUSION_BUILD=$(BUILD) DIFFUSION_SYSROOT=$(SYSROOT) $(TOOLS)/conda/bin/python -m pytest -q \
		-p no:cacheprovider bindings/tests $(PYTEST_FLAGS)
