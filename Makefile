# Every target sets up what it needs in $(VENV). docs/pipeline.md explains the pipeline.

PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: help demo boost-demo test test-lowest fuzz lint docs figures bench experiments models metrics clean
.DELETE_ON_ERROR:
.SUFFIXES:

help:
	@echo 'make demo         train and test on pendigits'
	@echo 'make boost-demo   boost trees on two observables, and plot the overtraining check'
	@echo 'make test         run the tests'
	@echo 'make test-lowest  run them on the lowest versions that pyproject.toml allows'
	@echo 'make fuzz         fuzz the parsers [DURATION=300 for each]'
	@echo 'make lint         run ruff, mypy and the import check'
	@echo 'make docs         regenerate the command reference, the chart and the outputs of the examples'
	@echo 'make metrics      train and test on every data file [DATA=folder CONFIGS=files FLAGS=... OUT=folder]'
	@echo 'make figures      redraw the experiments of the original article [PUBLISHED=folder]'
	@echo 'make experiments  rerun a table of published errors [PUBLISHED=folder]'
	@echo 'make bench        time rfcli beside its peers [SETS=names]'

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	@touch $@

# Each extra waits for the one before it, so that `make -j` never runs two pips at once.
$(VENV)/plot-installed: $(VENV)/installed
$(VENV)/dev-installed: $(VENV)/plot-installed
$(VENV)/bench-installed $(VENV)/fuzz-installed: $(VENV)/dev-installed
$(VENV)/plot-installed $(addprefix $(VENV)/,$(addsuffix -installed,dev bench fuzz)): $(VENV)/%-installed:
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[$*]'
	@touch $@

demo: $(VENV)/installed
	$(BIN)/rf-train -p 0 -c configs/classification.xml -d DataSet/Classification/pendigits.tra -o model.xml
	$(BIN)/rf-test -p 0 -c model.xml -d DataSet/Classification/pendigits.tes -o predictions.out

EVENTS := DataSet/Classification/two_observables.csv

boost-demo: $(VENV)/plot-installed
	@mkdir -p build
	$(BIN)/rf-train -c configs/tmva.xml --trees 100 -d $(EVENTS) --holdout 0.5 -o build/bdt.rf
	$(BIN)/rf-analyze overtraining -c build/bdt.rf -d $(EVENTS) --plot build/bdt.png

PARALLEL := --numprocesses auto --maxprocesses 4

# The tests start hundreds of commands, which need the bytecode even where Python writes none.
test: $(VENV)/dev-installed
	$(BIN)/python -m compileall -q rfcli
	$(BIN)/python -m pytest $(PARALLEL)

# An environment of its own, in which each >= of pyproject.toml is an ==.
LOWEST := $(VENV)-lowest

$(LOWEST)/installed: pyproject.toml
	$(PYTHON) -m venv --clear $(LOWEST)
	grep -oE '[a-z-]+>=[0-9.]+(,<0[0-9.]+)?"' pyproject.toml | sed -E 's/>=/==/; s/(,.*)?"//' > $(LOWEST)/floors.txt
	$(LOWEST)/bin/python -m pip install --quiet --disable-pip-version-check \
		--constraint $(LOWEST)/floors.txt --editable '.[dev]'
	@touch $@

test-lowest: $(LOWEST)/installed
	$(LOWEST)/bin/python -m pytest $(PARALLEL)

DURATION ?= 300

fuzz: $(VENV)/fuzz-installed
	for target in table model native settings expression; do \
		$(BIN)/python tests/fuzz/fuzz.py $$target -max_total_time=$(DURATION) || exit; done
	@! ls build/fuzz/found | grep .

lint: $(VENV)/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/plot-installed
	$(BIN)/python docs/chart.py
	$(BIN)/python docs/reference.py > docs/commands.md
	$(BIN)/python docs/outputs.py

PUBLISHED ?= $(if $(RFCLI_SHARED),$(RFCLI_SHARED),../shared)/data

figures: $(VENV)/plot-installed
	$(BIN)/python docs/figures.py --data '$(PUBLISHED)'

experiments: $(VENV)/installed
	$(BIN)/python benchmarks/published.py '$(PUBLISHED)'

bench: $(VENV)/bench-installed
	$(BIN)/python benchmarks/peers.py --data '$(PUBLISHED)' $(SETS)
	$(BIN)/python benchmarks/stand_in.py
	$(BIN)/python benchmarks/tables.py --data '$(PUBLISHED)'
	$(BIN)/python benchmarks/reading.py --data '$(PUBLISHED)'
	$(BIN)/python benchmarks/commands.py --data '$(PUBLISHED)'
	$(BIN)/python benchmarks/large.py --data '$(PUBLISHED)'
	$(BIN)/python benchmarks/events.py
	$(BIN)/python benchmarks/one_row.py --data '$(PUBLISHED)'
	$(BIN)/python benchmarks/model_files.py --data '$(PUBLISHED)'
	$(BIN)/python benchmarks/scaling.py --data '$(PUBLISHED)'
	$(BIN)/python benchmarks/cores.py
	$(BIN)/python benchmarks/boosting.py --data '$(PUBLISHED)'
	$(BIN)/python benchmarks/boosting_scale.py
	$(BIN)/python benchmarks/gradient.py
	$(BIN)/python benchmarks/defaults.py --data '$(PUBLISHED)'
	$(BIN)/python benchmarks/analyses.py --data '$(PUBLISHED)'
	$(BIN)/python benchmarks/cluster.py --data '$(PUBLISHED)'
	$(BIN)/python benchmarks/exports.py --data '$(PUBLISHED)'
	$(BIN)/python benchmarks/probabilities.py --data '$(PUBLISHED)'
	$(BIN)/python benchmarks/intervals.py --data '$(PUBLISHED)'
	$(BIN)/python benchmarks/significance.py

# The pipeline: data and config -> model -> metrics.

DATA ?= DataSet
CONFIGS ?= configs/default.xml
FLAGS ?=
OUT ?= build

data := $(DATA:%/=%)
training_endings := .tra .tra.gz .data .data.gz
test_endings := .tes .tes.gz
# The data files with these endings, as names below $(data) without the ending.
stems = $(sort $(foreach ending,$1,$(patsubst $(data)/%$(ending),%,$(shell find -L '$(data)' -type f -name '*$(ending)'))))
trained := $(call stems,$(training_endings))
tested := $(filter $(trained),$(call stems,$(test_endings)))

folder = $(OUT)/$(basename $(notdir $1))
for_each_config = $(foreach config,$(CONFIGS),$(addprefix $(call folder,$(config))/,$1))
# Make cannot see that a variable has changed, so a file is named after their values.
stamp = $(call folder,$1)/.settings-$(firstword $(shell echo '$(abspath $(data) $1) $(FLAGS)' | cksum))

# Arguments: a config, its folder, its stamp, an ending.
define train_rule
$2/%.model $2/%.train.json: $(data)/%$4 $1 $3 | $(VENV)/installed
	@mkdir -p $$(@D)
	$(BIN)/rf-train -c $1 -d $$< -o $2/$$*.model $(FLAGS) --json > $2/$$*.train.part
	@cat $2/$$*.train.part > $2/$$*.train.json && rm $2/$$*.train.part
endef

define test_rule
$2/%.test.json: $(data)/%$4 $2/%.model | $(VENV)/installed
	$(BIN)/rf-test -c $2/$$*.model -d $$< --json > $$@
endef

define config_rules
$3:
	@mkdir -p $2 && rm -f $2/.settings-* && touch $$@
$(foreach ending,$(training_endings),$(eval $(call train_rule,$1,$2,$3,$(ending))))
$(foreach ending,$(test_endings),$(eval $(call test_rule,$1,$2,$3,$(ending))))
endef

$(foreach config,$(CONFIGS),$(eval $(call config_rules,$(config),$(call folder,$(config)),$(call stamp,$(config)))))

models: $(call for_each_config,$(trained:=.model))
	$(if $(trained),,$(error $(DATA) has no files that end in $(training_endings)))

show_errors := import json, sys; [print(f"{path}:\"{key}\": {value}") for path in sys.argv[1:] \
	for key, value in json.load(open(path)).items() if key in ("oob_error", "oob_mse", "error_rate", "mse")]

metrics: models $(call for_each_config,$(trained:=.train.json) $(tested:=.test.json))
	@$(BIN)/python -c '$(show_errors)' $(filter %.json,$^)

clean:
	rm -f model.xml predictions.out
	rm -rf build
