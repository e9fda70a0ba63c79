PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint benchmarks

demo: $(VENV)/.has-core
	$(BIN)/python -m experiments.mnist_cca --flagfile=experiments/flags/quick.cfg

test: $(VENV)/.has-test
	$(BIN)/python -m pytest -q -n 2 --dist loadfile

lint: $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: $(VENV)/.has-bench
	$(BIN)/python -m experiments.benchmarks --out=runs/benchmarks.json

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit("bnn_jax needs Python 3.11 or newer: make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv $(VENV) || { rm -f $@; exit 1; }

$(VENV)/.has-%: requirements.txt setup.cfg | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.$(if $(filter-out core,$*),[$*])'
	touch $@
