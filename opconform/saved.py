"""A failing case as an `.npz` file. It holds the arrays themselves, and loads without pickle."""

import io
import json
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from opconform import names
from opconform.case import Case, Form, Regime, Validity
from opconform.cell import Cell
from opconform.dtypes import Array
from opconform.errors import UsageError
from opconform.inputs import layouts

FORMAT_VERSION = 1
# Unpacked. The largest generated case takes a quarter of this.
MAX_BYTES = 2**30
MAX_HEADER_BYTES = 2**22


class _Header(msgspec.Struct):
    format_version: int
    backend: str
    source: str
    platform: str
    mode: str
    op: str
    dtype: str
    aspect: str
    positional: tuple[int | tuple[int, ...], ...]
    keywords: dict[str, int]
    attrs: dict[str, Any]
    # NumPy's file format has no bfloat16, so each tensor's dtype is named here.
    dtypes: list[str]
    data: tuple[int, ...]
    layouts: dict[int, str]
    validity: Validity
    regime: Regime
    later: bool


@dataclass(frozen=True)
class SavedCase:
    backend: str
    source: str
    platform: str
    mode: str
    op: str
    dtype: str
    case: Case


def _encode(value: Any) -> Any:
    return {"complex": [value.real, value.imag]} if isinstance(value, complex) else str(value)


def _decode(value: Any) -> Any:
    if isinstance(value, dict):
        return complex(*value["complex"])
    return tuple(map(_decode, value)) if isinstance(value, list) else value


def _storable(tensor: Array) -> Array:
    return tensor.view(np.uint16) if tensor.dtype.name == "bfloat16" else tensor


def dump(cell: Cell, case: Case) -> bytes:
    header = _Header(
        FORMAT_VERSION,
        cell.backend.name,
        cell.backend.source,
        cell.platform,
        cell.mode,
        cell.op.name,
        cell.dtype,
        case.aspect,
        *case.form,
        [tensor.dtype.name for tensor in case.tensors],
        case.data,
        case.layouts,
        case.validity,
        case.regime,
        case.later is not None,
    )
    text = json.dumps(msgspec.structs.asdict(header), default=_encode)
    arrays: dict[str, Any] = {"header": np.frombuffer(text.encode(), np.uint8)}
    for prefix, tensors in (("input", case.tensors), ("later", case.later or [])):
        arrays |= {f"{prefix}{i}": _storable(tensor) for i, tensor in enumerate(tensors)}
    stream = io.BytesIO()
    np.savez_compressed(stream, **arrays)
    return stream.getvalue()


def load(path: str | Path) -> SavedCase:
    try:
        with zipfile.ZipFile(path) as archive:
            sizes = {member.filename: member.file_size for member in archive.infolist()}
        if sum(sizes.values()) > MAX_BYTES or sizes.get("header.npy", 0) > MAX_HEADER_BYTES:
            raise UsageError(
                f"{path} unpacks to more than the {MAX_BYTES >> 20} MiB that a saved case may take."
            )
        with np.load(path, allow_pickle=False) as arrays:
            return _read(path, arrays)
    except UsageError:
        raise
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror or error}.") from error
    except Exception as error:
        raise UsageError(f"{path} is not a saved case, or is damaged ({error}).") from error


def _read(path: str | Path, arrays: Any) -> SavedCase:
    fields = json.loads(arrays["header"].tobytes())
    if fields["format_version"] > FORMAT_VERSION:
        raise UsageError(
            f"{path} was saved by a newer opconform (format {fields['format_version']}). Upgrade to read it."
        )
    h = msgspec.convert(fields, _Header, str_keys=True)
    dtypes = [np.dtype(names.match("dtype", name, names.DTYPES)) for name in h.dtypes]

    def tensors(prefix: str) -> list[Array]:
        return [arrays[f"{prefix}{i}"].view(dtype) for i, dtype in enumerate(dtypes)]

    form = Form(h.positional, h.keywords, {name: _decode(value) for name, value in h.attrs.items()})
    form.arguments(dtypes)
    names.match_all("layout", h.layouts.values(), [*layouts.LAYOUTS, layouts.SCALAR])
    aspect, dtype = (
        names.match("aspect", h.aspect, names.ASPECTS),
        names.match("dtype", h.dtype, names.DTYPES),
    )
    later = tensors("later") if h.later else None
    case = Case(
        aspect, np.dtype(dtype), form, tensors("input"), h.data, h.layouts, h.validity, h.regime, later
    )
    return SavedCase(h.backend, h.source, h.platform, h.mode, h.op, dtype, case)
