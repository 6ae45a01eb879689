PYTHON ?= python3
DATA ?= ../shared/data
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
SPEED := startup ready_speed glimpse_speed depth_speed input_speed video_speed matching_speed \
	gallery_speed serving_speed api_speed interface_speed scaling scenes_speed

.PHONY: demo test bench

demo: .venv/.installed
	$(BIN)/python examples/demo.py

test: .venv/.installed-api,test,tune
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/pytest --numprocesses 2 --dist loadfile

bench: .venv/.installed-api,test,bench
	for name in $(SPEED); do $(BIN)/python -m benchmarks.$$name --data $(DATA) || exit; done

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: setup.py constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/.installed-%: setup.py constraints.txt | $(BIN)/python
	$(INSTALL) '.[$*]'
	touch $@
