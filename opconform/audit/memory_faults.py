"""Faults in the use of memory: strides, offsets, and what a call leaves behind."""

from collections.abc import Callable, Iterator
from math import prod
from typing import Any

import numpy as np

from opconform.audit.call import Answer, Call, Results
from opconform.audit.fault import Fault, Inject, length, unforgiving
from opconform.case import Case
from opconform.dtypes import Array

Strides = tuple[int, ...]
# The offset and strides that a kernel uses, in elements, given a tensor's shape and its true ones.
Addressing = Callable[[tuple[int, ...], int, Strides], tuple[int, Strides]]


def _located(x: Array) -> tuple[Array, int]:
    """The flat buffer that holds `x`, and the offset of its first element there."""
    buffer = x
    while isinstance(buffer.base, np.ndarray):
        buffer = buffer.base
    return buffer.reshape(-1), (x.ctypes.data - buffer.ctypes.data) // x.itemsize


def _dense(shape: tuple[int, ...], inner: int = 1) -> Strides:
    return tuple(inner * prod(shape[axis + 1 :]) for axis in range(len(shape)))


def _addressed(addressing: Addressing, which: slice) -> Inject:
    def misread(x: Array) -> Array:
        buffer, offset = _located(x)
        offset, strides = addressing(x.shape, offset, tuple(stride // x.itemsize for stride in x.strides))
        grid: Any = np.indices(x.shape, sparse=True)
        at = offset + sum(i * stride for i, stride in zip(grid, strides, strict=True))
        return np.asarray(buffer.take(at, mode="wrap"))

    def inject(call: Call) -> Results:
        tensors = list(call.tensors)
        tensors[which] = map(misread, tensors[which])
        return call.right(tensors)

    return unforgiving(inject)


def _contiguous(shape: tuple[int, ...], offset: int, strides: Strides) -> tuple[int, Strides]:
    return offset, _dense(shape)


def _gapless_is_contiguous(shape: tuple[int, ...], offset: int, strides: Strides) -> tuple[int, Strides]:
    span = 1 + sum((n - 1) * stride for n, stride in zip(shape, strides, strict=True))
    return offset, _dense(shape) if span == prod(shape) else strides


_ADDRESSINGS: dict[str, Addressing] = {
    "takes the inner stride for 1": lambda shape, at, s: (at, (*s[:-1], 1)[: len(s)]),
    "ignores outer strides": lambda shape, at, s: (at, _dense(shape, s[-1] if s else 1)),
    "ignores gaps between rows": lambda shape, at, s: (at, _dense(shape) if s[-1:] == (1,) else s),
    "takes a gapless layout for row-major": _gapless_is_contiguous,
    "drops the sign of strides": lambda shape, at, s: (at, tuple(map(abs, s))),
    "takes a zero stride for 1": lambda shape, at, s: (at, tuple(stride or 1 for stride in s)),
    "rounds the offset down to a vector": lambda shape, at, s: (at - at % 4 * (s == _dense(shape)), s),
}


def _layouts() -> Iterator[Fault]:
    def layout(name: str, inject: Inject, past: int = 0) -> Fault:
        def when(case: Case) -> bool:
            return any(length(case.tensors[i]) >= past for i in case.layouts)

        return Fault("layout", name, ("layout",), inject, when)

    for name, which in (("first", slice(1)), ("second", slice(1, 2)), ("third", slice(2, 3))):
        yield layout(f"ignores the strides of the {name} input", _addressed(_contiguous, which))
    yield layout("ignores strides on its vector path", _addressed(_contiguous, slice(None)), 32)
    for name, addressing in _ADDRESSINGS.items():
        yield layout(name, _addressed(addressing, slice(None)))


def _scribbling(tensor: int, place: Callable[[Array], int]) -> Inject:
    """Right results, and one flipped bit at `place(x)` elements from the start of an input."""

    def inject(call: Call) -> Results:
        results, x = call.right(), call.tensors[tensor]
        buffer, offset = _located(x)
        buffer.view(np.uint8)[(offset + place(x)) * x.itemsize] ^= 1
        return results

    return inject


def _reusing(past: int) -> Fault:
    """Keeps its output buffers, if one has more than `past` elements."""

    def large(results: Results) -> bool:
        return any(y.size > past for y in results)

    def inject(call: Call) -> Results:
        results = call.right()
        kept: Results = call.memory.setdefault(tuple(y.shape for y in results), results)
        for buffer, y in zip(kept, results, strict=True) if large(results) else ():
            buffer[...] = y
        return kept if large(results) else results

    def harms(answer: Answer) -> bool:
        return large(answer.results) and _depends_on(slice(None))(answer)

    name = "reuses a large output buffer" if past else "reuses its output buffer"
    return Fault("state", name, ("state",), inject, lambda case: case.later, harms=harms)


def _caching(key: Callable[[Array], Any], tensor: int) -> Inject:
    """Keeps a packed copy of one input, and uses it again whenever `key` is the same."""

    def inject(call: Call) -> Results:
        tensors = list(call.tensors)
        # Holding the input itself keeps its address from being used again.
        x = tensors[tensor]
        tensors[tensor], _ = call.memory.setdefault(key(x), (x.copy(), x))
        return call.right(tensors)

    return inject


def _depends_on(which: slice) -> Callable[[Answer], bool]:
    def harms(answer: Answer) -> bool:
        tensors = list(answer.case.tensors)
        tensors[which] = (answer.case.later or tensors)[which]
        return answer.rejects(Call(answer, tensors).right())

    return harms


def _states() -> Iterator[Fault]:
    def state(name: str, inject: Inject, harms: Callable[[Answer], Any], past: int = 0) -> Fault:
        def when(case: Case) -> bool:
            return (
                bool(case.tensors)
                and not case.layouts
                and all(x.size > past for x in case.tensors[:1])
                and case.tensors[-1].size > 0
            )

        return Fault("state", name, ("state",), inject, when, harms=harms)

    def always(answer: Answer) -> bool:
        return True

    yield state("changes its first input", _scribbling(0, lambda x: 0), always)
    yield state("changes its last input", _scribbling(-1, lambda x: x.size - 1), always)
    yield state("changes a large input", _scribbling(0, lambda x: x.size // 2), always, 4096)
    yield state("writes past a buffer", _scribbling(0, lambda x: x.size + 3), always)
    yield state("writes before a buffer", _scribbling(-1, lambda x: -1), always)
    yield from map(_reusing, (0, 1024))
    for name, key in (("shape", lambda x: x.shape), ("address", lambda x: x.ctypes.data)):
        yield state(f"caches its first input by {name}", _caching(key, 0), _depends_on(slice(1)))
        yield state(f"caches its last input by {name}", _caching(key, -1), _depends_on(slice(-1, None)))


FAULTS = (*_layouts(), *_states())
