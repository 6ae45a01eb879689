PYTHON ?= python$(shell cat .python-version)
DATA ?= ../shared/data
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: demo test bench settings

demo: .venv/.installed
	$(BIN)/python examples/demo.py

test: .venv/.installed-api,test,tune
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/pytest --numprocesses 2 --dist loadfile

bench: .venv/.installed-bench
	$(BIN)/python -m benchmarks.goals --data $(DATA)

settings: .venv/.installed
	$(BIN)/python docs/settings.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: setup.py constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/.installed-%: setup.py constraints.txt | $(BIN)/python
	$(INSTALL) '.[$*]'
	touch $@
