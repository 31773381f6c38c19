PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test test-slow test-slurm lint

run: .venv/installed
	$(BIN)/snakemake --cores all --resources gpu=1

test: .venv/installed
	$(BIN)/pytest -q -n 2 --dist loadscope -m 'not slurm and not slow'

test-slow: .venv/installed
	$(BIN)/pytest -q -n 2 -m slow

test-slurm: .venv/installed
	$(BIN)/pytest -q -rs -m slurm

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

.venv/installed: pyproject.toml envs/constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install $(PIP_OPTIONS) --constraint envs/constraints.txt --editable '.[dev]'
	$(BIN)/python -m compileall -q src
	touch $@
