"""Faults that depend on a length, a position, an empty axis or broadcasting."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from opconform.audit.call import Answer, Call, Results
from opconform.audit.fault import Fault, When, data, length, longer_than, rows, writes
from opconform.audit.witnesses import broadcasts, is_elementwise, spiking
from opconform.case import Case
from opconform.dtypes import Array

SIZE, POSITION = "size-dependent path", "position"


def _skipping(group: str, name: str, past: int, where: Callable[[int], Any]) -> Fault:
    """In inputs whose longest axis passes `past`, the elements at `where(length)` are not read."""

    def inject(call: Call) -> Results:
        def skip(x: Array) -> Array:
            along = rows(x)
            at = np.zeros(along.shape[-1], bool)
            at[where(at.size)] = True
            # A second copy of another element leaves a maximum as if the skipped ones were not there.
            along[..., at] = 0 if call.op.accuracy.accumulates else along[..., [int(at.argmin())]]
            return x

        long = [i for i in call.case.data if length(call.tensors[i]) > past]
        # Doing the same to every operand of a comparison would keep equal ones equal.
        return call.reading(skip, long[:1] if is_elementwise(call.op, call.case.dtype.name) else long)

    aspects = ("large",) if past > 1 else ("values",)
    return Fault(group, name, aspects, inject, longer_than(past), paints=spiking(where, past))


def _unwritten_tail(y: Array) -> Array:
    y.reshape(-1)[y.size // 16 * 16 or y.size :] = 0
    return y


def _wrong(name: str, when: When, aspect: str = "large") -> Fault:
    return Fault(SIZE, f"is wrong {name}", (aspect,), Call.spoiled, when)


def _past_256(which: str, axis: int, *, gradient: bool) -> Fault:
    """A gradient's inputs are those of its forward: the lengths of `dy` follow from them."""

    def when(case: Case) -> bool:
        slots = case.form.positional[gradient:]
        inputs = [i for slot in slots for i in ([slot] if isinstance(slot, int) else slot)]
        chosen = inputs[:1] if which == "first" else inputs[1:][-1:]
        shape = case.tensors[chosen[0]].shape if chosen else ()
        return -len(shape) <= axis < len(shape) and shape[axis] > 256

    fault = _wrong(f"once axis {axis} of the {which} input passes 256", when)
    return replace(fault, suits=lambda op, dtype: (op.forward is not None) == gradient)


def _sizes() -> Iterator[Fault]:
    yield _skipping(SIZE, "drops a vector tail", 8, lambda n: slice(n - n % 8, n))
    yield _skipping(SIZE, "drops a partial tile of 128", 128, lambda n: slice(n - n % 128, n))
    yield _skipping(SIZE, "drops the last of each block of 256", 255, lambda n: slice(255, n, 256))
    yield _skipping(SIZE, "ignores elements past 4096", 4096, lambda n: slice(4096, n))
    # Level 0 promises 2**17 for the inputs of a forward. Under a stride, `dy` is shorter than that.
    unsigned = _skipping(SIZE, "counts in 16 bits", 2**16, lambda n: slice(2**16, n))
    yield replace(unsigned, suits=lambda op, dtype: op.forward is None)
    yield _skipping(SIZE, "counts in 15 bits", 2**15, lambda n: slice(2**15, n))
    yield Fault(SIZE, "leaves an output's tail unwritten", ("large",), writes(_unwritten_tail, "biufc"))
    yield _wrong("at whole tiles of 256", lambda c: any(length(x) % 256 == 0 < x.size for x in c.tensors))
    yield _wrong("one short of a tile of 64", lambda c: any(length(x) % 64 == 63 for x in c.tensors))
    yield _wrong(
        "when two axes both pass 16", lambda c: any(sum(n > 16 for n in x.shape) > 1 for x in c.tensors)
    )
    yield _wrong("past 32 inputs", lambda case: len(case.tensors) > 32)
    yield _wrong("on a single element", lambda case: any(x.size == 1 for x in case.tensors), "values")
    yield _wrong("past rank 3", lambda case: any(x.ndim > 3 and x.size for x in case.tensors), "values")
    for which, axis, gradient in product(("first", "last"), (0, 1, -2, -1), (False, True)):
        yield _past_256(which, axis, gradient=gradient)


def _positions() -> Iterator[Fault]:
    yield _skipping(POSITION, "skips the first element", 1, lambda n: 0)
    yield _skipping(POSITION, "skips the last element", 1, lambda n: n - 1)
    yield _skipping(POSITION, "skips the first of a long row", 500, lambda n: 0)
    yield _skipping(POSITION, "skips the last of a long row", 500, lambda n: n - 1)
    yield _skipping(POSITION, "skips the middle of a long row", 1000, lambda n: n // 2)
    yield _skipping(POSITION, "skips a late term", 1000, lambda n: n - 2)
    yield _skipping(POSITION, "skips the first of a second block", 1024, lambda n: 1024)


def _has_empty(case: Case) -> bool:
    return any(not x.size for x in case.tensors)


def _has_output(answer: Answer) -> bool:
    return any(y.size for y in answer.results)


def _empties() -> Iterator[Fault]:
    def empty(name: str, inject: Callable[[Call], Results], **fields: Any) -> Fault:
        return Fault("empty", name, ("empty",), inject, _has_empty, **fields)

    def unwritten(call: Call) -> Results:
        return [np.empty(y.shape, y.dtype) for y in call.answer.results]

    yield empty("never writes the output", unwritten, harms=_has_output)
    yield empty("returns zeros for an empty input", writes(np.zeros_like, "biufc"))
    yield empty("loses the shape of an empty output", writes(lambda y: y if y.size else y.ravel(), "biufc"))


def _batched(change: Callable[[Array, tuple[int, ...], tuple[int, ...]], Array]) -> Callable[[Call], Results]:
    """`change(x, batch, core)` for each operand. Matrices broadcast in all axes but their last two."""

    def inject(call: Call) -> Results:
        for core in (0, 2):
            cuts = [max(x.ndim - core, 0) for x in call.tensors]
            try:
                batch = np.broadcast_shapes(*(x.shape[:n] for x, n in zip(call.tensors, cuts, strict=True)))
            except ValueError:
                continue
            return call.right(
                [change(x, batch, x.shape[n:]) for x, n in zip(call.tensors, cuts, strict=True)]
            )
        return call.right()

    return inject


def _first_sets_shape(call: Call) -> Results:
    first = call.tensors[0]
    return call.writing(lambda y: np.resize(y, first.shape) if 0 < first.size < y.size else y)


def _scalar_only(x: Array, batch: tuple[int, ...], core: tuple[int, ...]) -> Array:
    smaller = 0 < x.size < np.prod(batch + core)
    return np.broadcast_to(x[(slice(1),) * (x.ndim - len(core))], x.shape) if smaller else x


def _broadcasts() -> Iterator[Fault]:
    def differ(case: Case) -> bool:
        return len({x.shape for x in case.tensors}) > 1 and all(x.size for x in data(case))

    for name, inject in (
        ("tiles in place of broadcasting", _batched(lambda x, batch, core: np.resize(x, batch + core))),
        ("takes a smaller operand for a scalar", _batched(_scalar_only)),
        ("takes its shape from the first operand", _first_sets_shape),
    ):
        yield Fault("broadcasting", name, ("broadcast",), inject, differ, suits=broadcasts)


FAULTS = (*_sizes(), *_positions(), *_empties(), *_broadcasts())
