"""The inputs of normalisations, attention and rotary embeddings."""

from functools import cache, partial

import numpy as np

from opconform.dtypes import Array
from opconform.families.axes import leading
from opconform.inputs.draft import Draft, Shape, Tensor, call
from opconform.inputs.source import Family, Source

# Past one tile of 128 queries by 128 keys. The scores grow with the square of it.
_LONGEST_SQUARE = 2**7 + 3
# Only the plainest call climbs the whole ladder of keys: the others cost several times as much for each.
_LONGEST_WITH_OPTIONS = 2**12 + 3


def _rarely_given(s: Source, name: str) -> bool:
    """For an optional tensor whose absence is the harder case, or the one with a fast path."""
    return bool(s.derived(name, lambda: s.pick(name, (False, True))))


def _affine(s: Source, channels: int) -> dict[str, Tensor]:
    return {name: Tensor((channels,)) for name in ("weight", "bias") if s.given(name)}


def _spatial(s: Source, rank: int) -> Shape:
    return (*leading(s, rank - 3, "spatial"), s.size("length", long=True)) if rank > 2 else ()


@cache
def batch_statistics() -> Family:
    """(batch, channels, ...), and for each channel a weight, a bias and perhaps its statistics."""

    def family(s: Source) -> Draft:
        rank = s.rank((2, 3, 4, 5), usual=3)
        shape = s.size("batch size", long=rank == 2), s.size("number of channels"), *_spatial(s, rank)
        given = _rarely_given(s, "mean")
        if bool(s.derived("variance", lambda: given)) != given:
            s.reject()
        known = {"mean": Tensor(shape[1:2]), "variance": Tensor(shape[1:2], adjust=np.abs)} if given else {}
        x = Tensor(shape, axis=-1 if rank > 2 else 0)
        return call(x, **known, **_affine(s, shape[1])).set(result=shape)

    return family


@cache
def channel_groups() -> Family:
    """(batch, channels, ...), `groups`, and for each channel a weight and a bias."""

    def family(s: Source) -> Draft:
        rank, batch = s.rank((2, 3, 4, 5), usual=3), s.size("batch size")
        groups = s.derived("groups", lambda: s.size("number of groups", empty=False))
        channels = groups * s.size("number of channels in a group", long=rank == 2)
        shape = batch, channels, *_spatial(s, rank)
        return call(Tensor(shape), groups=groups, **_affine(s, channels)).set(result=shape)

    return family


def _mask(shape: Shape, prefix: bool, rng: np.random.Generator) -> Array:
    """Each row keeps a key. With `prefix` it hides a run of leading keys, and so whole tiles of them."""
    if not shape[-1]:
        return np.zeros(shape, bool)
    keys, kept = np.arange(shape[-1]), rng.integers(shape[-1], size=(*shape[:-1], 1))
    return np.asarray(keys >= kept if prefix else (keys == kept) | (rng.random(shape) < 0.6))


def _align(favourite: int, scale: float | None, tensors: list[Array]) -> None:
    """Every other query singles out the first, middle and last keys, and `favourite` of those the most.

    Among thousands of like keys, the loss of one would hide inside the bound.
    """
    q, k = tensors[:2]
    width, keys = k.shape[-1], k.shape[-2]
    if q.size and k.size and scale != 0:
        direction = np.where(np.arange(width) % 3, 1.0, -1.0)
        size = (width * (width**-0.5 if scale is None else scale)) ** -1
        q[..., ::2, :] = direction
        for place, key in enumerate((0, keys * 5 // 8, keys - 1)):
            k[..., key, :] = direction * size * (14 if place == favourite else 12 + place / 2)


def _attention_mask(s: Source, full: Shape) -> Tensor:
    batch, _, _, keys = full
    shapes = {"queries by keys": full[2:], "for each head": full, "of keys alone": (batch, 1, 1, keys)}
    shape = shapes[s.pick("shape of the mask", tuple(shapes))]
    prefix = s.pick("masked keys", ("scattered", "leading")) == "leading"
    return Tensor(shape, make=partial(_mask, shape, prefix))


@cache
def queries_and_keys() -> Family:
    """`q`, `k` and `v` as (batch, heads, length, width), with every attribute of attention."""
    places = ("the first key", "a middle key", "the last key")

    def family(s: Source) -> Draft:
        square = s.pick("queries", ("any number", "as many as keys")) != "any number"
        own = s.pick("width of the values", ("that of the keys", "their own")) == "their own"
        masked, aim = _rarely_given(s, "mask"), s.pick("queries aligned with", (None, *places))
        causal, scale = s.attr("causal", (False, True)), s.attr("scale", (None, 1.0, 0.3))
        groups = s.attr("groups", (1, 2, 3))
        most = _LONGEST_WITH_OPTIONS if own or masked or aim or groups > 1 else None
        width = s.size("width")
        keys = s.size("number of keys", long=True, most=_LONGEST_SQUARE if square else most)
        queries = keys if square else s.size("number of queries")
        few = max(8, 2**19 // max(keys, 1) ** 2) if square else None
        heads, batch = s.size("number of key heads", most=few), s.size("batch size", most=few)
        result = batch, heads * groups, queries, width + 3 * own
        aim = aim or places[-1] if s.aspect == "large" else aim if s.aspect == "values" else None
        # An `adjust` tells the judge that the values are no longer independent.
        q = Tensor((*result[:3], width), adjust=np.asarray if aim else None)
        k, v = (Tensor((batch, heads, keys, n), axis=-2) for n in (width, result[-1]))
        mask = {"mask": _attention_mask(s, (*result[:3], keys))} if masked else {}
        draft = call(q, k, v, **mask, causal=causal, scale=scale, groups=groups)
        return draft.set(result=result, avoid=partial(_align, places.index(aim), scale) if aim else None)

    return family


@cache
def rotations() -> Family:
    """(batch, heads, length, width), and two tables of (length, pairs)."""

    def family(s: Source) -> Draft:
        batch, heads = s.size("batch size"), s.size("number of heads")
        length, pairs = s.size("length"), s.size("number of pairs")
        shape = batch, heads, length, 2 * pairs + s.pick("features that are not turned", (0, 2, 6))
        table = Tensor((length, pairs))
        interleaved = s.attr("interleaved", (False, True))
        return call(Tensor(shape), table, table, interleaved=interleaved).set(result=shape)

    return family
