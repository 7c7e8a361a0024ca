# make bench [ROWS='knn* classify'] [DATA=dir] [BENCH_FLAGS=--ours]; see docs/benchmarks.md.
BENCH_DIR ?= $(BUILD)/bench

BENCH_PYTHON = set -f; env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE BENCH_DIR=$(BENCH_DIR) \
	DATA=$(DATA) EXTENSION=$(BUILD)/diffusion.so PYTHONPATH=bindings/python \
	$(BENCH_DIR)/conda/bin/python

.PHONY: bench bench-sweep bench-peers
bench-peers: setup
	@scripts/need-packages sqlite3 time dataset-fashion-mnist
	@bench/install-peers $(BENCH_DIR)

bench: bench-peers
	@$(BENCH_PYTHON) -m bench $(BENCH_FLAGS) $(ROWS)

bench-sweep: bench-peers
	@$(BENCH_PYTHON) -m bench.sweep $(ROWS)
