PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
INSTALLED = $(VENV)/.installed
FRAMEWORKS ?= mindspore torch jax onnxruntime
FRAMEWORK_VENV ?= .venv-frameworks

.PHONY: run test lint audit bench docs frameworks test-frameworks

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

docs: $(INSTALLED)
	$(BIN)/python docs/generate.py

# The gates of the pinned frameworks: make frameworks FRAMEWORKS=torch ARGS="--op relu".
frameworks: $(FRAMEWORK_VENV)/.installed
	$(FRAMEWORK_VENV)/bin/opconform run $(FRAMEWORKS:%=--backend %) $(ARGS)

# The harness's own tests that need a framework, which `make test` skips.
test-frameworks: $(FRAMEWORK_VENV)/.installed
	$(FRAMEWORK_VENV)/bin/pytest -n auto --dist worksteal tests/frameworks tests/containers tests/test_docs.py $(ARGS)

$(FRAMEWORK_VENV)/.installed: pyproject.toml frameworks.txt
	test -x $(@D)/bin/pip || $(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --requirement frameworks.txt --editable .
	touch $@

$(INSTALLED): pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[dev]"
	touch $@
