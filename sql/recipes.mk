# `make demo` classifies Fashion-MNIST, and `make papers DATA=folder` runs the experiments of
# docs/papers.md. sql/README.md lists the recipes.
FASHION_MNIST ?= /usr/share/datasets/fashion-mnist
IDX_FILES = train-images-idx3-ubyte train-labels-idx1-ubyte \
	t10k-images-idx3-ubyte t10k-labels-idx1-ubyte
EXPERIMENTS = figure1 tumours digits-3-5 digits-3-8 digits-5-8 digits-ten tuning cora power-grid
UNPACKED = $(BUILD)/data

# $(call set,NAME,TEXT) and $(call load_graph,FILE) are arguments for the shell.
RECIPE_SHELL = sqlite3 -init /dev/null -batch -bail -box -cmd '.load $(BUILD)/diffusion' :memory:
set = ".parameter set :$(1) \"'$(2)'\""
edges_in = diff_read_edges(readfile('$(1)'))
load_graph = "CREATE VIRTUAL TABLE graph USING diff_edges; INSERT INTO graph SELECT * FROM $(call edges_in,$(1))"

.PHONY: recipe-setup fashion-mnist demo papers $(EXPERIMENTS:%=papers-%)

recipe-setup: setup
	@scripts/need-packages sqlite3

define unpack
@mkdir -p $(@D)
@gzip -dc $< >$@.part && mv $@.part $@
endef

# Not under $(BUILD): the images tutorial names this folder.
build/fashion-mnist/%: $(FASHION_MNIST)/%.gz
	$(unpack)

# A second make unpacks, since the package's files may not exist when this one starts.
fashion-mnist:
	@scripts/need-packages dataset-fashion-mnist
	@$(MAKE) --no-print-directory -s $(IDX_FILES:%=build/fashion-mnist/%)

# Packages are installed one set at a time, also under -j.
demo: recipe-setup
	@$(MAKE) --no-print-directory fashion-mnist
	@$(RECIPE_SHELL) $(call set,folder,build/fashion-mnist) $(call set,svg,$(BUILD)/map.svg) \
		'.read sql/demo.sql'

ifneq ($(filter papers%,$(MAKECMDGOALS)),)
ifeq ($(wildcard $(DATA)),)
$(error Set DATA to the folder of data files that docs/papers.md describes)
endif
endif

$(UNPACKED)/%: $(DATA)/%.gz
	$(unpack)

papers: $(EXPERIMENTS:%=papers-%)
$(EXPERIMENTS:%=papers-%): recipe-setup

papers-figure1:
	@echo 'Figure 1, and its stability'
	@$(RECIPE_SHELL) '.import --csv $(DATA)/figure1/edges.csv edges' \
		'.read sql/papers/figure1.sql' '.read sql/papers/stability.sql'

papers-tumours: $(addprefix $(UNPACKED)/ucec/,network_pid.csv mutations.csv labels.csv)
	@echo 'Tumour histology'
	@$(RECIPE_SHELL) '.import --csv $(UNPACKED)/ucec/network_pid.csv network' \
		'.import --csv $(UNPACKED)/ucec/mutations.csv mutations' \
		'.import --csv $(UNPACKED)/ucec/labels.csv labels' '.read sql/papers/tumours.sql'

papers-digits-3-5: DIGITS = [3,5]
papers-digits-3-8: DIGITS = [3,8]
papers-digits-5-8: DIGITS = [5,8]
papers-digits-ten: DIGITS = [0,1,2,3,4,5,6,7,8,9]
papers-digits-ten: SIZES = '.parameter set :train 8600' '.parameter set :test 1400'
$(filter papers-digits-%,$(EXPERIMENTS:%=papers-%)): $(IDX_FILES:%=$(UNPACKED)/mnist/%)
	@echo 'Digits $(DIGITS)'
	@$(RECIPE_SHELL) $(call set,folder,$(UNPACKED)/mnist) '.read sql/images/load.sql' \
		$(call set,digits,$(DIGITS)) $(SIZES) '.read sql/papers/digits.sql'

papers-tuning: $(IDX_FILES:%=$(UNPACKED)/mnist/%)
	@echo 'Tuning on all of MNIST'
	@$(RECIPE_SHELL) $(call set,folder,$(UNPACKED)/mnist) '.read sql/images/load.sql' \
		'.read sql/papers/tuning.sql'

papers-cora:
	@echo 'Label spreading on Cora'
	@$(RECIPE_SHELL) $(call load_graph,$(DATA)/graphs/cora_edgelist.txt.gz) \
		'CREATE TABLE labels(node, label)' \
		"INSERT INTO labels SELECT src, dst FROM $(call edges_in,$(DATA)/graphs/cora_labels.txt.gz)" \
		'.read sql/nodes/spread-labels.sql'

papers-power-grid:
	@echo 'Resistance against geodesic on the US power network'
	@$(RECIPE_SHELL) $(call load_graph,$(DATA)/graphs/bcspwr10.mtx.gz) \
		'.read sql/nodes/resistance.sql'
