# make bench [ROWS='knn* classify'] [DATA=dir] [BENCH_FLAGS=--ours]; see docs/benchmarks.md.
BENCH_DIR ?= $(BUILD)/bench

.PHONY: bench
bench: setup
	@scripts/need-packages sqlite3 time dataset-fashion-mnist
	@bench/install-peers $(BENCH_DIR)
	@set -f; env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE BENCH_DIR=$(BENCH_DIR) DATA=$(DATA) \
		EXTENSION=$(BUILD)/diffusion.so PYTHONPATH=bindings/python \
		$(BENCH_DIR)/conda/bin/python -m bench $(BENCH_FLAGS) $(ROWS)
