PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
INSTALLED = $(VENV)/.installed
FRAMEWORKS ?= mindspore torch jax onnxruntime
OTHERS = $(filter-out mindspore,$(FRAMEWORKS))
# MindSpore has no build for a later Python. The variable lets pyenv look past .python-version.
MINDSPORE_PYTHON ?= PYENV_VERSION=3.12 python3.12
INSTALL = pip install --quiet --disable-pip-version-check --editable
PYTEST = pytest -n auto --dist worksteal

.PHONY: run test lint audit bench docs frameworks gate-others gate-mindspore test-frameworks

# The level 0 gate. ARGS goes to the command: make run ARGS="--op relu".
run: $(INSTALLED)
	$(BIN)/opconform run --backend numpy --backend numba $(ARGS)

# The harness's own tests, and the gate under pytest.
test: $(INSTALLED)
	$(BIN)/$(PYTEST) $(ARGS)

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
frameworks: $(if $(OTHERS),gate-others) $(if $(filter mindspore,$(FRAMEWORKS)),gate-mindspore)

gate-others: .venv-frameworks/.installed
	$(<D)/bin/opconform run $(OTHERS:%=--backend %) --out conformance-report/frameworks $(ARGS)

gate-mindspore: .venv-mindspore/.installed
	$(<D)/bin/opconform run --backend mindspore --out conformance-report/mindspore $(ARGS)

# The harness's own tests that need a framework, which `make test` skips.
test-frameworks: .venv-frameworks/.installed .venv-mindspore/.installed
	.venv-frameworks/bin/$(PYTEST) tests/frameworks tests/containers tests/test_docs.py $(ARGS)
	.venv-mindspore/bin/$(PYTEST) tests/frameworks/test_mindspore.py $(ARGS)

.venv-frameworks/.installed: pyproject.toml frameworks.txt
	test -x $(@D)/bin/pip || $(PYTHON) -m venv $(@D)
	$(@D)/bin/$(INSTALL) ".[torch,jax,onnxruntime]" triton --constraint frameworks.txt
	touch $@

.venv-mindspore/.installed: pyproject.toml frameworks.txt
	test -x $(@D)/bin/pip || $(MINDSPORE_PYTHON) -m venv $(@D)
	$(@D)/bin/$(INSTALL) ".[mindspore]" --constraint frameworks.txt
	touch $@

$(INSTALLED): pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/$(INSTALL) ".[dev]"
	touch $@
