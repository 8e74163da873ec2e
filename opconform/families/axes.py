"""Tensors of any rank, and operators that work along some of their axes."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from opconform.inputs.draft import Draft, Shape, Tensor, call
from opconform.inputs.shapes import SHORT
from opconform.inputs.source import Family, Source
from opconform.reference.rows import Axes, count, reduced_shape

RANKS = (1, 2, 3, 4, 5)
# The last axis, the first, and inner ones counted from either end.
AXES = (-1, 0, 1, -2, 2)
SEVERAL_AXES = ((0, 2), (-1, 0), (1,), ())
# What a caller may ask a sum or a product to be held in, beside the dtype of its terms.
WIDER = {
    **dict.fromkeys(("int8", "int16", "uint8", "uint16"), "int32"),
    **dict.fromkeys(("int32", "int64", "uint64", "float32"), "float64"),
    **dict.fromkeys(("float16", "bfloat16"), "float32"),
    "uint32": "int64",
    "complex64": "complex128",
}


def leading(s: Source, count: int, name: str = "batch") -> Shape:
    """`count` sizes. They are numbered from the last, so that each keeps its name at a lower rank."""
    return tuple(s.size(f"{name} length" + (f" {i}" if i > 1 else "")) for i in range(count, 0, -1))


def any_shape(s: Source, ranks: Sequence[int] = (*RANKS, 0)) -> Shape:
    """A shape whose last axis is the long one."""
    rank = s.rank(ranks)
    return (*leading(s, rank - 1, "outer"), s.size("length", long=True)) if rank else ()


def around(s: Source, axis: Any, name: str, *, empty: bool = True, least: int = 1) -> Tensor:
    """A tensor that has `axis`: one, a tuple, or None for all. The last of those is the long size `name`."""
    axes = () if axis is None else (axis,) if isinstance(axis, int) else tuple(axis)
    needed = max((a + 1 if a >= 0 else -a for a in axes), default=0)
    ranks = [r for r in (*RANKS, 0) if r >= needed and len({a % r for a in axes}) == len(axes)]
    # An axis named from the far end is most telling with others on both sides of it.
    rank = s.rank(ranks, usual=max(2, needed + (len(axes) == 1 and needed > 1)))
    if rank < needed or len({a % rank for a in axes}) < len(axes):
        s.reject()
    working = list(range(rank)) if axis is None else sorted(a % rank for a in axes)
    shape = list(leading(s, rank - len(working), "other"))
    for place, a in enumerate(working):
        further = len(working) - place
        size_name = name if further == 1 else f"{name} {further}"
        shape.insert(a, s.size(size_name, long=further == 1, empty=empty, least=least if further == 1 else 1))
    return Tensor(tuple(shape), axis=working[-1] if working else -1)


@cache
def along(*, empty: bool = True) -> Family:
    """One tensor and one `axis`. `empty` says whether that axis may have length 0."""

    def family(s: Source) -> Draft:
        axis = s.attr("axis", AXES)
        return call(around(s, axis, "length of the axis", empty=empty), axis=axis)

    return family


@cache
def ordering(*, stable: bool) -> Family:
    """One tensor, `axis`, `descending` and `stable`, which picks the algorithm. Most cases have this one."""

    def family(s: Source) -> Draft:
        draft = along()(s)
        draft.form.attrs["descending"] = s.attr("descending", (False, True))
        draft.form.attrs["stable"] = s.attr("stable", (True, False), usual=int(not stable))
        return draft

    return family


def _result(x: Tensor, axis: Axes, keepdims: bool) -> Shape:
    return reduced_shape(np.broadcast_to(0, x.shape), axis, keepdims)


@cache
def reduction(*, empty: bool = True, several: bool = True) -> Family:
    """One tensor, `axis` and `keepdims`. `several` says whether `axis` may be a tuple."""
    axes = (None, *AXES, *(SEVERAL_AXES if several else ()))

    def family(s: Source) -> Draft:
        axis = s.attr("axis", axes, usual=1)
        x = around(s, axis, "reduced length", empty=empty)
        keepdims = s.attr("keepdims", (False, True))
        return call(x, axis=axis, keepdims=keepdims).set(result=_result(x, axis, keepdims))

    return family


@cache
def moments() -> Family:
    """A reduction with a `correction` to its count. The last one leaves a short row no degree of freedom."""

    def family(s: Source) -> Draft:
        draft = reduction()(s)
        correction = draft.form.attrs["correction"] = s.attr("correction", (0.0, 1.0, 0.5, float(SHORT)))
        n = count(np.broadcast_to(0, draft.tensors[0].shape), draft.form.attrs["axis"])
        # That answer does not depend on the data, so one aspect asks for it and a failure has one name.
        if 1 < n <= correction and s.aspect != "values":
            s.reject()
        return draft

    return family


@cache
def scan() -> Family:
    """One tensor, `axis` and `include_initial`. Only a 1-D tensor goes with `axis=None`."""

    def family(s: Source) -> Draft:
        axis = s.attr("axis", (*AXES, None))
        if axis is None and not s.supports_rank(1):
            s.reject()
        name = "length of the axis"
        x = Tensor((s.size(name, long=True),), 0) if axis is None else around(s, axis, name)
        initial = s.attr("include_initial", (False, True))
        result = tuple(n + (initial and a == x.axis) for a, n in enumerate(x.shape))
        return call(x, axis=axis, include_initial=initial).set(result=result)

    return family


@cache
def with_dtype(inner: Family) -> Family:
    """`inner`, and a `dtype` to accumulate in: none, that of the input, or a wider one."""

    def family(s: Source) -> Draft:
        draft, own = inner(s), s.dtype.name
        draft.form.attrs["dtype"] = s.attr("dtype", tuple(dict.fromkeys((None, own, WIDER.get(own, own)))))
        return draft

    return family


@cache
def differences() -> Family:
    """One tensor, `axis`, the order `n`, and tensors to `prepend` and `append` along that axis."""

    def family(s: Source) -> Draft:
        axis, n = s.attr("axis", AXES), s.attr("n", (1, 2, 3, 0))
        x = around(s, axis, "length of the axis")
        ends = {
            name: x._replace(shape=(*x.shape[: x.axis], s.size(f"length of {name}"), *x.shape[x.axis + 1 :]))
            for name in ("prepend", "append")
            if s.given(name)
        }
        # With n = 0, NumPy, PyTorch and JAX leave the ends out, and the standard's shape has them.
        if (ends and n == 0) or n > sum(one.shape[x.axis] for one in (x, *ends.values())):
            s.reject()
        return call(x, axis=axis, n=n, **ends)

    return family


@cache
def selection() -> Family:
    """One tensor, `axis`, `largest`, and `k` from none of that axis to all of it."""

    def family(s: Source) -> Draft:
        axis = s.attr("axis", AXES)
        x = around(s, axis, "length of the axis")
        n = x.shape[x.axis]
        counts = {"some": None, "one": 1, "half": (n + 1) // 2, "all": n}

        def share() -> int:
            named = counts[s.pick("number taken", tuple(counts))]
            return min(n, s.size("k") if named is None else named)

        if (k := s.derived("k", share)) > n:
            s.reject()
        result = tuple(k if a == x.axis else length for a, length in enumerate(x.shape))
        return call(x, k=k, axis=axis, largest=s.attr("largest", (True, False))).set(result=result)

    return family
