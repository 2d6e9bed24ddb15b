PYTHON ?= python3
BIN := .venv/bin
PYTEST_FLAGS ?= -n auto --dist loadfile

.PHONY: demo test test-lowest neighbours lint example

# The tests fill every core already. Without bytecode, each process that they start would compile the package anew.
test test-lowest: export OMP_NUM_THREADS = 1
test test-lowest: export OPENBLAS_NUM_THREADS = 1
test test-lowest: export PYTHONDONTWRITEBYTECODE =

demo: .venv/.installed
	$(BIN)/reportgen build sample_data/churn.csv

test: .venv/.installed-dev
	$(BIN)/pytest -q $(PYTEST_FLAGS)

# Every floor in pyproject.toml, pinned. Old releases use what their own dependencies have since deprecated.
test-lowest:
	$(PYTHON) -m venv --clear .venv-lowest
	sed -nE 's/.*"([a-z0-9-]+)(\[[a-z,]+\])?>=([0-9.]+)".*/\1==\3/p' pyproject.toml > .venv-lowest/floors.txt
	.venv-lowest/bin/python -m pip install --quiet --constraint .venv-lowest/floors.txt --editable '.[dev]'
	.venv-lowest/bin/pytest -q -W ignore::DeprecationWarning $(PYTEST_FLAGS)

neighbours: .venv/.installed-dev
	$(BIN)/python scripts/neighbours.py

# The last line fails on any function with a cyclomatic complexity over 20.
lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/radon cc --min D --show-complexity reportgen | (! grep .)

# Needs Pango, and pdftoppm from poppler.
example: .venv/.installed
	$(BIN)/python scripts/make_pictures.py
	$(BIN)/reportgen schema > docs/result.schema.json

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ .venv/.installed
