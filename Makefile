# TensorFlow has no build for a later Python yet.
PYTHON ?= python$(shell cat .python-version)
RECIPE ?= fast
BIN := .venv/bin
INSTALLED := .venv/installed
PEERS ?= .venv-peers

.PHONY: install lock train-ntn train-hyper tune-ntn tune-hyper tensorboard bench bench-learning bench-serve bench-commands reproduce ablation test lint

install: $(INSTALLED)

$(INSTALLED): setup.py constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

# Moves to the latest releases. Then raise the bounds in setup.py to match, and run the tests.
lock:
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	$(BIN)/pip freeze --exclude-editable > constraints.txt

train-ntn: $(INSTALLED)
	$(BIN)/kgkeras train "$(or $(DATASET),wordnet)" --model ntn --recipe $(RECIPE) $(ARGS)

train-hyper: $(INSTALLED)
	$(BIN)/kgkeras train "$(or $(DATASET),wn18rr)" --model hyper-plus --recipe $(RECIPE) $(ARGS)

tune-ntn: $(INSTALLED)
	$(BIN)/kgkeras tune "$(or $(DATASET),wordnet)" --model ntn --recipe $(RECIPE) $(ARGS)

tune-hyper: $(INSTALLED)
	$(BIN)/kgkeras tune "$(or $(DATASET),wn18rr)" --model hyper-plus --recipe $(RECIPE) $(ARGS)

tensorboard: $(INSTALLED)
	$(BIN)/tensorboard --logdir runs $(ARGS)

$(PEERS)/installed: experiments/benchmarks/peers/requirements.txt
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/pip install --quiet --requirement $<
	touch $@

bench: $(INSTALLED) $(PEERS)/installed
	$(BIN)/python -m experiments.benchmarks.speed $(PEERS)/bin/python $(ARGS)

bench-learning: $(INSTALLED) $(PEERS)/installed
	$(BIN)/python -m experiments.benchmarks.learning $(PEERS)/bin/python $(ARGS)

bench-serve: $(INSTALLED)
	$(BIN)/python -m experiments.benchmarks.serving "$(RUN)" $(ARGS)

bench-commands: $(INSTALLED)
	$(BIN)/python -m experiments.benchmarks.commands "$(or $(DATASET),kinship)" $(ARGS)

reproduce: $(INSTALLED)
	$(BIN)/kgkeras reproduce "$(or $(TABLE),ntn)" --recipe $(RECIPE) $(ARGS)

ablation: $(INSTALLED)
	$(BIN)/python -m experiments.benchmarks.ablation "$(RUN)" $(ARGS)

test: $(INSTALLED)
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
