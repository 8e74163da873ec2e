"""Inputs of operators that ask what is zero, or look values up. Random values give one answer throughout."""

from functools import cache, lru_cache, partial

import numpy as np

from opconform import dtypes as dt
from opconform.dtypes import Array
from opconform.families.axes import RANKS, any_shape
from opconform.inputs.draft import Draft, Tensor, call
from opconform.inputs.shapes import SHORT
from opconform.inputs.source import Family, Source
from opconform.reference.rows import Axes, comparable, from_rows, to_rows

LONE_ZERO, LONE_NONZERO, SOME_ZEROS = "one zero in a row", "one non-zero in a row", "a third are zero"


def _modulo(values: Array, n: int) -> Array:
    """NumPy has a vector loop for `//` by one integer, and none for `%`."""
    return np.asarray(values - values // n * n)


def _one_part(values: Array, turn: Array) -> Array:
    """Complex values that are in turn real, imaginary and neither. Each counts as not zero."""
    if values.dtype.kind != "c":
        return values
    values, turn = values.copy(), _modulo(turn, 3)
    values.imag[(turn == 0) & np.isfinite(values.imag)] = 0
    values.real[(turn == 1) & np.isfinite(values.real)] = 0
    return values


def _with_zeros(manner: str, axis: Axes, x: Array) -> Array:
    """The lone element takes the place of a row's largest, so a fill decides where it lies."""
    if not x.size:
        return x
    rows = to_rows(x, axis)
    zero = np.zeros((), x.dtype)
    row = np.arange(rows[..., 0].size).reshape(*rows.shape[:-1], 1)
    place = np.arange(rows.shape[-1])
    rows = _one_part(rows, row // 2 + place)
    if manner == SOME_ZEROS:
        # The data turn the pattern, so that two calls find as many zeros but in other places.
        turned = _modulo(place + (rows.real > 0).sum(-1, keepdims=True), len(place))
        scrambled = _modulo((row * 131 + turned) * 40503, 65521)
        return from_rows(np.where(_modulo(scrambled, 3) == 1, zero, rows), x, axis)
    sizes = rows ^ (manner == LONE_ZERO) if x.dtype.kind == "b" else abs(comparable(rows) * 1.0)
    # Every third row has no lone element, so that both answers occur.
    lone = (place == sizes.argmax(-1, keepdims=True)) & (row % 3 != 1)
    if manner == LONE_NONZERO:
        return from_rows(np.where(lone, rows, zero), x, axis)
    filled = np.where((rows == 0) & rows.any(-1, keepdims=True), np.ones((), x.dtype), rows)
    return from_rows(np.where(lone & np.isfinite(sizes), zero, filled), x, axis)


@cache
def truths(inner: Family, *manners: str) -> Family:
    """`inner`, a family of one tensor, with zeros put in by one of `manners` (mostly the first) or none."""

    def family(s: Source) -> Draft:
        draft = inner(s)
        if manner := s.pick("zeros put in", (None, *manners), usual=1):
            adjust = partial(_with_zeros, manner, draft.form.attrs.get("axis"))
            draft.tensors[0] = draft.tensors[0]._replace(adjust=adjust)
        return draft

    return family


@cache
def with_axes() -> Family:
    """One tensor that is not 0-d, and no attribute."""
    return lambda s: call(Tensor(any_shape(s, RANKS)))


def _ranks(x: Array) -> Array:
    order = np.argsort(comparable(x), axis=None)
    return np.asarray(np.argsort(order) + order[:1] % 61).reshape(x.shape)


@cache
def multiset() -> Family:
    """One tensor whose distinct values decide the shape of the result."""

    def family(s: Source) -> Draft:
        # Two calls must give results of one shape, or a buffer that is kept for each shape never shows.
        return call(Tensor(any_shape(s), adjust=_ranks if s.aspect == "state" else None))

    return family


def _plant(queries: Array, members: Array) -> None:
    """A third of the queries become members, from the last down to the first. Another third just miss."""
    if queries.size < 2 or not members.size:
        return
    for offset in (0, 1):
        at = np.arange(queries.size - 1 - offset, -1, -3)
        planted = members.ravel()[np.linspace(members.size - 1, 0, len(at)).astype(int)]
        if dt.is_inexact(queries.dtype):
            # A special value among the queries is what its case is about.
            queries.put(at, np.where(np.isfinite(own := queries.take(at)), planted, own))
            return
        queries.put(at, planted ^ offset)


@lru_cache(maxsize=16)
def _shuffle(length: int) -> Array:
    return np.random.default_rng(length).permutation(length)


def _ascending(x: Array) -> Array:
    """Libraries differ on where NaN sorts, so a table that holds one is not sorted for all of them."""
    return np.sort(np.where(x != x, 0, comparable(x)))


def _shuffled(x: Array) -> Array:
    ascending = _ascending(x)
    shuffled = np.empty_like(ascending)
    shuffled[_shuffle(len(x))] = ascending
    return shuffled


@cache
def lookup() -> Family:
    """A 1-D table that is sorted, or has a `sorter`; values of any shape to look up; and `side`."""

    def family(s: Source) -> Draft:
        queries, side = Tensor(any_shape(s)), s.attr("side", ("left", "right"))
        # Mostly both are long together: a search is deep in the table, and vectorised over the values.
        if (
            s.pick("table", ("of its own length", "as long as a row of values"), usual=1)
            == "of its own length"
        ):
            length = s.size("length of the table", long=True)
        else:
            length = max([SHORT, *queries.shape[-1:]])
        if s.given("sorter"):
            dtype = s.pick("dtype of sorter", ("int64", "int32"))
            sorter = Tensor((length,), make=lambda _: _shuffle(length).astype(dtype))
            draft = call(Tensor((length,), adjust=_shuffled), queries, side=side, sorter=sorter)
        else:
            draft = call(Tensor((length,), adjust=_ascending), queries, side=side)
        return draft.set(lead=1, avoid=lambda tensors: _plant(tensors[1], tensors[0]))

    return family


def _meet(tensors: list[Array]) -> None:
    """The last member is the only one of its value, so that losing it shows."""
    queries, members = tensors
    if members.size > 1:
        last = members.flat[-1]
        members[members == last] ^= 1
        members.flat[-1] = last
    _plant(queries, members)


@cache
def membership() -> Family:
    """Integers of any shape, a set to look them up in, and `invert`."""

    def family(s: Source) -> Draft:
        queries = any_shape(s)
        rank = s.pick("rank of the set", (1, 2, 0))
        rows = (s.size("rows of the set"),) if rank == 2 else ()
        members = (*rows, s.size("length of the set", long=True)) if rank else ()
        draft = call(Tensor(queries), Tensor(members), invert=s.attr("invert", (False, True)))
        return draft.set(avoid=_meet, promotes=True)

    return family
