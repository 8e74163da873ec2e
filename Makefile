PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
INSTALLED = $(VENV)/.installed

.PHONY: run test lint audit bench

# The level 0 gate. ARGS goes to the command: make run ARGS="--op relu".
run: $(INSTALLED)
	$(BIN)/opconform run --backend numpy --backend numba $(ARGS)

# The harness's own tests, and the gate under pytest.
test: $(INSTALLED)
	$(BIN)/pytest -n auto --dist worksteal $(ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

audit: $(INSTALLED)
	$(BIN)/python -m opconform.audit $(ARGS)

bench: $(INSTALLED)
	set -e; for script in benchmarks/*.py; do echo "$$script"; $(BIN)/python "$$script"; done

$(INSTALLED): pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[dev]"
	touch $@
