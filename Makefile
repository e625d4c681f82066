PYTHON ?= python3
RECIPE ?= fast
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: install train-ntn train-hyper tensorboard bench test lint

install: $(INSTALLED)

$(INSTALLED): setup.py
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@

train-ntn: $(INSTALLED)
	$(BIN)/kgkeras train "$(or $(DATASET),wordnet)" --model ntn --recipe $(RECIPE) $(ARGS)

train-hyper: $(INSTALLED)
	$(BIN)/kgkeras train "$(or $(DATASET),wn18rr)" --model hyper-plus --recipe $(RECIPE) $(ARGS)

tensorboard: $(INSTALLED)
	$(BIN)/tensorboard --logdir runs $(ARGS)

bench: $(INSTALLED)
	$(BIN)/python -m experiments.benchmarks.exact_rate $(DATASET)

test: $(INSTALLED)
	$(BIN)/pytest $(ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
