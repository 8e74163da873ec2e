"""An array API namespace as a backend."""

import sys
import textwrap

import pytest

from opconform import catalogue
from opconform.backends.array_api import for_namespace
from opconform.cell import Cell, Options
from opconform.errors import UsageError
from opconform.gate.loading import load
from opconform.runner import run_cell


@pytest.fixture
def namespace(tmp_path, monkeypatch):
    """Makes a module `own_namespace` from its source."""
    monkeypatch.syspath_prepend(tmp_path)
    yield lambda source: (tmp_path / "own_namespace.py").write_text(textwrap.dedent(source))
    sys.modules.pop("own_namespace", None)


def run(backend, op, dtype="int16"):
    cell = Cell(backend, backend.platforms[0], "eager", catalogue.resolve(op), dtype)
    return cell.settled() or run_cell(cell, Options()).result


@pytest.mark.parametrize("module", ["array_api_strict", "numpy", "array_api_compat.numpy"])
@pytest.mark.parametrize("op", ["add", "max", "eye", "linalg.outer"])
def test_a_conforming_namespace_passes(module, op):
    result = run(load(f"array-api:{module}"), op)
    assert result.status == "pass", result.failures


def test_only_the_standard_is_claimed():
    backend = for_namespace("array_api_strict")
    assert {"sum", "linalg.qr", "fft.rfft"} <= set(backend.ops)
    assert run(backend, "relu", "float32").status == "unsupported"
    assert run(backend, "add", "float16").status == "unsupported"


def test_the_namespaces_own_functions_are_called_and_the_missing_ones_unsupported(namespace):
    namespace("""
        from numpy import asarray, float32, int16, negative, permute_dims, reshape
        from numpy import subtract as add
        __array_api_version__ = "2022.12"
    """)
    backend = for_namespace("own_namespace")
    statuses = {op: run(backend, op).status for op in ("negative", "add", "multiply", "linalg.outer")}
    assert statuses == {
        "negative": "pass",
        "add": "fail",
        "multiply": "unsupported",
        "linalg.outer": "unsupported",
    }
    assert run(backend, "negative", "int8").status == "unsupported"
    # It has no broadcast_to to make a zero stride with.
    assert {"sliced", "zero-stride"} & set(backend.devices[0].layouts) == {"sliced"}


def test_immutable_arrays_are_not_written_to(namespace):
    namespace("""
        import numpy
        from numpy import float32, int16, negative, reshape
        __array_api_version__ = "2022.12"

        def asarray(values, **keywords):
            array = numpy.array(values)
            array.flags.writeable = False
            return array
    """)
    result = run(for_namespace("own_namespace"), "negative")
    assert (result.status, result.aspects["state"]) == ("pass", "pass")


@pytest.mark.parametrize(
    ("module", "message"),
    [
        ("no_such_module", "no module 'no_such_module'"),
        ("numpy.no_such_part", "no module 'numpy.no_such_part'"),
        ("json", "not an array API namespace: it has no asarray"),
        ("", "takes the name of a module"),
        (".numpy", "takes the name of a module"),
    ],
)
def test_what_is_no_namespace_is_a_usage_error(module, message):
    with pytest.raises(UsageError, match=message):
        load(f"array-api:{module}")


def test_an_asarray_alone_makes_no_namespace(namespace):
    namespace("asarray = float")
    with pytest.raises(UsageError, match="no __array_api_version__"):
        load("array-api:own_namespace")


def test_a_namespace_that_fails_to_import_shows_its_own_error(namespace):
    namespace("import its_missing_dependency")
    with pytest.raises(UsageError, match=r"(?s)failed to import.*its_missing_dependency"):
        load("array-api:own_namespace")


def test_a_namespace_takes_the_known_failures_of_its_name():
    assert for_namespace("array_api_strict").known.name == "array_api_strict.toml"
    assert for_namespace("numpy").known.name == "numpy.toml"
    assert for_namespace("array_api_compat.numpy").known is None
