"""The script itself: the failing inputs, the call, and an assertion on what was wrong."""

import textwrap
from collections.abc import Iterator
from typing import Any

import numpy as np

from opconform import dtypes as dt
from opconform.case import Case
from opconform.dtypes import Array
from opconform.inputs import layouts
from opconform.judge.verdict import Expectation, Mismatch
from opconform.reports.text import printable
from opconform.reproducer import transfers
from opconform.reproducer.excerpt import Excerpt
from opconform.reproducer.syntax import UncopyableError
from opconform.rig import Rig
from opconform.trial import DIRTY_BLOCKS, held_dtypes

# Larger arrays are read from the saved case.
WRITTEN_OUT = 96
RESERVED = ("Path", "call", "get", "jax", "kernel", "main", "mindspore", "ml_dtypes", "put", "sys", "xp")
HEADER = '''"""Shows one failure of a kernel. It needs NumPy and the kernel's own packages.

For as long as the failure stands, it does not reach its last line.
"""'''


class _Writer:
    def __init__(self, rig: Rig, case: Case, mismatch: Mismatch) -> None:
        self.rig, self.case, self.mismatch = rig, case, mismatch
        self.excerpt = Excerpt(RESERVED)
        self.inputs = [f"in{i}" for i in range(len(case.tensors))]
        valid = case.validity != "invalid"
        self.expectation = Expectation(rig.cell.op, case, rig.trial.profile) if valid else None

    def array(self, values: Array, saved_as: str) -> str:
        name, flat = values.dtype.name, values.ravel()
        if name in dt.FLOATS and dt.has_payload(flat).any():
            return f"{self.array(values.view(f'u{values.itemsize}'), saved_as)}.view({name!r})"
        listed = (flat.astype(np.float64) if dt.kind(values.dtype) == "f" else flat)[:WRITTEN_OUT].tolist()
        if flat.size and flat.tobytes() == flat[:1].tobytes() * flat.size:
            return f"np.full({values.shape}, {self.excerpt.expression(listed[0])}, {name!r})"
        if flat.size <= WRITTEN_OUT:
            shaped = f".reshape({values.shape})" * (values.ndim != 1)
            return f"np.array({self.excerpt.expression(listed)}, {name!r}){shaped}"
        self.excerpt.imports["from pathlib import Path"] = None
        return f"np.load(Path(__file__).with_suffix('.npz'))[{saved_as!r}].view({name!r})"

    def place(self, i: int) -> Iterator[str]:
        values, layout, name = self.case.tensors[i], self.case.layouts.get(i), self.inputs[i]
        written = self.array(values, f"input{i}")
        watched = self.mismatch.stage == "inputs"
        if layout == layouts.SCALAR:
            yield f"{name} = {self.excerpt.expression(values.item())}"
        elif not (self.rig.trial.is_view(self.case, layout) and (layout or watched)):
            yield f"{name} = " + f"memory{i} = " * watched + f"put({written})"
        else:
            view = layouts.view_of(layout, values.shape)
            band = self.excerpt.expression(layouts.buffer(values, view)[0].item())

            def taken(xp: str) -> str:
                source = f"{xp}.reshape(memory{i}[{view.start}:{view.stop}], {view.stored})"
                source += f"[{view.cut}]" if view.cut else ""
                return (
                    f"{xp}.moveaxis({source}, {view.axes}, {(*range(values.ndim),)})" if view.axes else source
                )

            yield f"# {layout or 'contiguous'}, inside a larger buffer"
            yield f"memory{i} = np.full({view.stop + layouts.GUARD}, {band}, {values.dtype.name!r})"
            yield f"{taken('np')}[...] = {written}" + (
                f"[{(*map(slice, view.stored),)}]" if view.broadcast else ""
            )
            yield f"memory{i} = put(memory{i})"
            yield f"{name} = " + (
                f"xp.broadcast_to({taken('xp')}, {view.broadcast})" if view.broadcast else taken("xp")
            )
            if not view.writeable:
                yield f"{name}.flags.writeable = False"

    def call(self) -> Iterator[str]:
        kernel, form = self.rig.kernel, self.case.form
        values = self.rig.cell.op.signature.defaults | form.attrs
        arguments = [
            self.inputs[slot] if isinstance(slot, int) else f"[{', '.join(self.inputs[i] for i in slot)}]"
            for slot in form.positional
        ]
        for name in kernel.binding.passed:
            given = name in form.keywords
            spelled = self.inputs[form.keywords[name]] if given else self.excerpt.expression(values[name])
            arguments.append(f"{name}={spelled}")
        yield f"def call({', '.join(self.inputs)}):\n    return kernel({', '.join(arguments)})"
        if self.rig.cell.mode == "compiled" and not kernel.names_modes:
            yield f"call = {transfers.compiled(self.rig.trial.device, 'call')}"

    def main(self) -> Iterator[str]:
        case, stage, inputs = self.case, self.mismatch.stage, ", ".join(self.inputs)
        for i in range(len(case.tensors)):
            yield from self.place(i)
        if self.expectation is None:
            yield f"try:\n    call({inputs})\nexcept Exception:\n    return"
            yield "raise AssertionError('The invalid input was accepted.')"
            return
        outputs = self.expectation.outputs
        if case.aspect == "empty":
            junk = f"np.full({outputs.each[0].value.shape}, 7, {outputs.each[0].dtype.name!r})"
            yield "# Junk in freed memory shows an output that is never written."
            yield f"[{transfers.allocated(self.rig.trial.device, junk)} for _ in range({DIRTY_BLOCKS})]"
        if stage == "inputs":
            held = ", ".join(f"memory{i}" for i in range(len(case.tensors)))
            state = f"[(one.shape, get(one).tobytes()) for one in [{held}, {inputs}]]"
            yield from (
                f"before = {state}",
                f"call({inputs})",
                f"assert before == {state}, 'The inputs changed.'",
            )
            return
        yield f"result = call({inputs})"
        later = [f"put({self.array(values, f'later{i}')})" for i, values in enumerate(case.later or [])]
        if stage == "in place":
            yield from (f"{name}[...] = {other}" for name, other in zip(self.inputs, later, strict=True))
            yield f"result = call({inputs})"
        elif stage != "first":
            yield "result = " * (stage == "second") + f"call({', '.join(later)})"
        yield f"assert isinstance(result, (tuple, list)) == {outputs.many}, type(result)"
        yield f"got = [get(one) for one in {'result' if outputs.many else '[result]'}]"
        if self.mismatch.got is None:
            for position, one in enumerate(outputs.each):
                dtypes = [one.dtype.name, *(["int32"] if one.is_index else [])]
                yield f"assert got[{position}].dtype.name in {dtypes}, got[{position}].dtype"
                yield f"assert got[{position}].shape == {one.value.shape}, got[{position}].shape"
        else:
            yield from self.assertion()

    def assertion(self) -> Iterator[str]:
        mismatch, spell = self.mismatch, self.excerpt.expression
        if mismatch.claim:
            yield "# These outputs lack the property named above."
            for position, output in enumerate(mismatch.outputs):
                yield f"seen{position} = {self.array(output.ravel()[-WRITTEN_OUT:], '')}"
            same = (
                f"np.array_equal(got[{i}].ravel()[-{WRITTEN_OUT}:], seen{i}, equal_nan=True)"
                for i in range(len(mismatch.outputs))
            )
            yield f"assert not all([{', '.join(same)}]), got"
            return
        assert mismatch.got is not None and mismatch.expected is not None and mismatch.wrong is not None
        at, dtype, expected = mismatch.wrong[:1], mismatch.got.dtype, mismatch.expected
        v = expected.value.ravel()[at]
        e: Any = 0 if expected.allowance is None else expected.allowance(at)
        number = {"f": "float", "c": "complex"}.get(dt.kind(dtype), "int")
        index = tuple(map(int, np.unravel_index(at[0], mismatch.got.shape)))
        yield f"value = {number}(got[{mismatch.output}][{index}])"

        def end(values: Array) -> str:
            held = dt.round_to(values, dtype)[0]
            return spell(
                complex(held) if number == "complex" else float(held) if number == "float" else int(held)
            )

        if mismatch.aspect == "zeros":
            holds = f"repr(value) == repr({end(v)})"
        elif number == "complex":
            parts = f"[value.real, value.imag], [({end(v)}).real, ({end(v)}).imag]"
            allowed = float(np.max(e + dt.format_of(dtype).ulp(v) * (e > 0))) if np.isfinite(v[0]) else 0
            holds = f"np.allclose({parts}, rtol=0, atol={spell(allowed)}, equal_nan=True)"
        elif number == "int" or not np.any(e):
            holds = "np.isnan(value)" if number == "float" and np.isnan(float(v[0])) else f"value == {end(v)}"
        else:
            holds = f"{end(v - e)} <= value <= {end(v + e)}"
        yield f"assert {holds}, value"


def script(rig: Rig, case: Case, mismatch: Mismatch, message: str) -> str:
    """Arrays that are too large to write out are read from the `.npz` file of the same name."""
    writer = _Writer(rig, case, mismatch)
    try:
        kernel = f"kernel = {writer.excerpt.expression(rig.kernel.function)}"
    except (UncopyableError, SyntaxError, RecursionError, ValueError) as error:
        writer.excerpt = Excerpt(RESERVED)
        kernel = f"raise SystemExit({f'Set `kernel` on this line. It could not be copied, since {error}.'!r})"
    body = [
        *writer.call(),
        "def main():\n" + textwrap.indent("\n".join(writer.main()), "    "),
        "main()\nprint('The failure is gone.')",
    ]
    excerpt = writer.excerpt
    if any("'bfloat16'" in block for block in body):
        excerpt.imports["import ml_dtypes"] = None
    paths = ["import sys", *(f"sys.path.append({folder!r})" for folder in excerpt.folders)]
    comment = "\n".join(f"# {line}" for line in printable(f"{rig.cell.id}\n{message}").splitlines())
    imports = "\n".join([*(paths if excerpt.folders else []), *excerpt.imports])
    with rig.trial.device.holding(held_dtypes(case, writer.expectation)):
        top = "\n\n".join([HEADER, comment, imports, transfers.transfer(rig.trial.device, not case.tensors)])
    return "\n\n\n".join([top, *excerpt.blocks, kernel, *body]) + "\n"
