# One target for each step of the workflow. docs/command-line.md is the manual.

define USAGE
make demo         compare one normal with a mixture of two, in a report; needs no compiler
make test         install CmdStan, and test both engines
make test-quick   run the tests that need no compiler
make tutorials    run the notebooks in tutorials/
make lint         ruff, mypy and import-linter
make bench        time it beside cmdstanpy, stanli and nutpie; BENCH=--help shows the options

make STEP MODEL=stan_models/mixture.stan DATA=data/bimodal.csv SET="K=2" RUN=two
                  STEP is one of: $(STEPS)
make STEP RUN=two the same, with the settings that the run last had
make compare RUNS="one two"
                  or report, agreement, or bayes-factor

Other settings: $(filter-out MODEL DATA SET,$(SETTINGS)) IC RESULTS
endef

.DEFAULT_GOAL := help
.DELETE_ON_ERROR:
.SUFFIXES:
MAKEFLAGS += --no-print-directory

# Steps that print a report on a fit, and those of them that fail when their check does.
CHECKS = diagnose sensitivity evidence
REPORTS = summary pvalue loo-pit waic loo kfold $(CHECKS)
STEPS = compile prior sample ppc optimize sbc $(REPORTS)
JOINT_TEXTS = compare agreement bayes-factor
JOINT_STEPS = $(JOINT_TEXTS) report
.PHONY: $(STEPS) $(JOINT_STEPS) demo test test-quick tutorials lint bench help FORCE

help:
	@:$(info $(USAGE))

# ---- Setting up

VENV = .venv
# h5py and orjson have no builds for a later Python yet.
PYTHON = python$(shell cat .python-version)
WORKFLOW = $(VENV)/bin/stan-workflow
# Whoever names their own command has installed it.
INSTALLED = $(if $(filter file,$(origin WORKFLOW)),$(VENV)/.installed)

$(VENV)/.installed: pyproject.toml
	@$(VENV)/bin/python -m pip --version >/dev/null 2>&1 || $(PYTHON) -m venv $(VENV) || \
		{ echo "Install $(PYTHON), or name it as PYTHON=/path/to/python" >&2; exit 1; }
	$(VENV)/bin/python -m pip install --quiet --disable-pip-version-check --editable .
	@touch $@

$(VENV)/.installed-dev: $(VENV)/.installed
	$(VENV)/bin/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@

$(VENV)/.installed-bench: $(VENV)/.installed
	$(VENV)/bin/python -m pip install --quiet --disable-pip-version-check --editable '.[bench]'
	@touch $@

PYTEST = $(VENV)/bin/python -m pytest --numprocesses auto --maxprocesses 4

test: $(VENV)/.installed-dev
	$(WORKFLOW) install
	$(PYTEST)

test-quick: $(VENV)/.installed-dev
	$(PYTEST) -m 'not cmdstan'

tutorials: $(VENV)/.installed-dev
	$(VENV)/bin/python -m pytest tutorials

lint: $(VENV)/.installed-dev
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

bench: $(VENV)/.installed-bench
	$(WORKFLOW) install
	$(VENV)/bin/python -m benchmarks $(BENCH)

# ---- Settings: each is kept in a file that is rewritten, and so makes steps stale, only when it changes

RESULTS = results
RUNS =
IC = loo

SETTINGS = MODEL DATA SET ENGINE METHOD SEED SCALE MODEL_OPTIONS DATA_OPTIONS PRIOR_OPTIONS SAMPLE_OPTIONS \
	PLOT_OPTIONS LOO_OPTIONS KFOLD_OPTIONS SBC_OPTIONS
$(foreach name,$(SETTINGS),$(eval $(name) =))
ENGINE = auto
SEED = 1
SCALE = log
RUN = $(basename $(notdir $(MODEL)))
OUT := $(RESULTS)/$(RUN)

quoted = '$(subst ','\'',$1)'
differ = $(subst x$1,,x$2)$(subst x$2,,x$1)
kept = $(shell cat $1 2>/dev/null)
settings = $(addprefix $(OUT)/settings/,$1)
# A failed check is shown and not kept, so that it fails again the next time.
CHECKED = > $@ || { cat $@; exit 1; }

# $(call keep,FILE) is the rule for a file that holds the variable of the same name.
define keep
$1: $$(if $$(wildcard $1),$$(if $$(call differ,$$(call kept,$1),$$($(notdir $1))),FORCE),FORCE)
	@mkdir -p $$(@D) && printf '%s\n' $$(call quoted,$$($(notdir $1))) > $$@
endef

# Without MODEL=, a run goes on with the settings that it had. Those on the command line still win.
ifeq ($(MODEL),)
$(foreach file,$(wildcard $(call settings,$(SETTINGS))),$(eval $(notdir $(file)) := $$(call kept,$(file))))
endif

# ---- The steps of one run

ifeq ($(MODEL),)
$(STEPS):
	$(error $(if $(RUN),There is no run $(RUN) in $(RESULTS). )Name the program, as in: make $@ MODEL=model.stan)
else

$(foreach file,$(call settings,$(SETTINGS)),$(eval $(call keep,$(file))))

PROGRAM = $(MODEL) --engine $(ENGINE) $(MODEL_OPTIONS)
INPUTS = $(addprefix --data ,$(DATA)) $(foreach pair,$(SET),--set $(call quoted,$(pair))) $(DATA_OPTIONS) \
	$(addprefix --seed ,$(SEED))
INPUT_FILES = $(OUT)/compile.txt $(DATA) $(call settings,DATA SET DATA_OPTIONS SEED)

compile optimize sbc $(REPORTS): %: $(OUT)/%.txt
	@cat $<
prior ppc: %: $(OUT)/%.html
	@echo "Open $< in a browser."
sample: $(OUT)/fit.nc
	@:

$(OUT)/compile.txt: $(MODEL) $(call settings,MODEL ENGINE MODEL_OPTIONS) | $(INSTALLED)
	$(WORKFLOW) compile $(PROGRAM) --depfile $@.d > $@
-include $(OUT)/compile.txt.d

$(OUT)/prior.nc: $(INPUT_FILES) $(call settings,PRIOR_OPTIONS)
	$(WORKFLOW) prior $(PROGRAM) $(INPUTS) $(PRIOR_OPTIONS) --output $@

$(OUT)/fit.nc: $(INPUT_FILES) $(call settings,METHOD SAMPLE_OPTIONS)
	$(WORKFLOW) sample $(PROGRAM) $(INPUTS) $(addprefix --method ,$(METHOD)) $(SAMPLE_OPTIONS) --output $@

$(OUT)/optimize.txt: $(INPUT_FILES)
	$(WORKFLOW) optimize $(PROGRAM) $(INPUTS) > $@

$(OUT)/sbc.txt: $(INPUT_FILES) $(call settings,SBC_OPTIONS)
	$(WORKFLOW) sbc $(PROGRAM) $(INPUTS) $(SBC_OPTIONS) $(CHECKED)

$(OUT)/prior.html: $(OUT)/prior.nc $(call settings,PLOT_OPTIONS)
	$(WORKFLOW) ppc $< $(PLOT_OPTIONS) --output $@

$(OUT)/ppc.html: $(OUT)/fit.nc $(call settings,PLOT_OPTIONS)
	$(WORKFLOW) ppc $< $(PLOT_OPTIONS) --output $@

$(OUT)/summary.txt $(OUT)/pvalue.txt: $(OUT)/%.txt: $(OUT)/fit.nc
	$(WORKFLOW) $* $< > $@

$(OUT)/loo-pit.txt: $(OUT)/fit.nc
	$(WORKFLOW) loo-pit $< $(addprefix --seed ,$(SEED)) > $@

$(CHECKS:%=$(OUT)/%.txt): $(OUT)/%.txt: $(OUT)/fit.nc
	$(WORKFLOW) $* $< $(CHECKED)

$(OUT)/waic.txt: $(OUT)/fit.nc $(call settings,SCALE)
	$(WORKFLOW) waic $< --scale $(SCALE) > $@

$(OUT)/loo.txt: $(OUT)/fit.nc $(call settings,SCALE LOO_OPTIONS)
	$(WORKFLOW) loo $< --scale $(SCALE) $(LOO_OPTIONS) > $@

$(OUT)/kfold.txt: $(OUT)/fit.nc $(call settings,SCALE KFOLD_OPTIONS)
	$(WORKFLOW) kfold $< --scale $(SCALE) $(KFOLD_OPTIONS) > $@

endif

# ---- Several runs

ifneq ($(RUN),)
$(JOINT_STEPS):
	$(error $@ takes runs that exist, and neither MODEL= nor RUN=, as in: make $@ RUNS="one two")
else ifeq ($(RUNS),)
$(JOINT_STEPS):
	$(error Name the runs to compare, as in: make $@ RUNS="one two")
else

FITS = $(RUNS:%=$(RESULTS)/%/fit.nc)
COMPARE_SETTINGS = $(addprefix $(RESULTS)/.compare/,RUNS IC SCALE)
$(foreach file,$(COMPARE_SETTINGS),$(eval $(call keep,$(file))))

NAMED_FITS = $(join $(addsuffix =,$(RUNS)),$(FITS))

$(JOINT_TEXTS): %: $(RESULTS)/%.txt
	@cat $<
report: $(RESULTS)/report.html
	@echo "Open $< in a browser."

# A report of failed checks is kept, since it says what failed.
$(RESULTS)/report.html: $(FITS) $(RESULTS)/.compare/RUNS
	$(WORKFLOW) report $(NAMED_FITS) --output $@ || test $$? -eq 1

$(RESULTS)/compare.txt: $(FITS) $(COMPARE_SETTINGS)
	$(WORKFLOW) compare $(NAMED_FITS) --ic $(IC) --scale $(SCALE) > $@

$(RESULTS)/agreement.txt $(RESULTS)/bayes-factor.txt: $(RESULTS)/%.txt: $(FITS) $(RESULTS)/.compare/RUNS
	$(WORKFLOW) $* $(NAMED_FITS) $(CHECKED)

# Only a run's own settings can tell whether its fit is stale.
$(FITS): $(RESULTS)/%/fit.nc: FORCE | $(INSTALLED)
	@$(MAKE) sample RUN=$*

endif

DEMO = sample DATA=data/bimodal.csv ENGINE=embedded

demo: | $(INSTALLED)
	@$(MAKE) $(DEMO) RUN=normal MODEL=stan_models/normal.stan
	@$(MAKE) $(DEMO) RUN=mixture MODEL=stan_models/mixture.stan SET=K=2
	@$(MAKE) compare report RUNS="normal mixture"
