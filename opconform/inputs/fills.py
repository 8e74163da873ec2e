"""The kinds of values that each aspect puts into data tensors."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Literal

from opconform.case import Regime
from opconform.inputs.paints import (
    NORMAL,
    PLACES,
    Paint,
    combinations,
    constant,
    limits,
    lone,
    masked,
    nearly_equal,
    ramp,
    raw,
    row_offsets,
    row_scales,
    scattered,
    shared,
    signed_zeros,
    single,
    spike,
    stream,
    towering,
    wandering,
    whole_row,
)
from opconform.inputs.paints import Canvas as Canvas


@dataclass(frozen=True)
class Fill:
    aspect: str
    name: str
    paint: Paint
    # NumPy's letters for the kinds of dtype that it suits.
    kinds: str = "fc"
    # For operators that mix the elements of a row, or for elementwise ones, or both.
    suits: Literal["rows", "elementwise", "both"] = "both"
    # Of no interest to operators that only move or compare values.
    arithmetic: bool = False
    # Given, `paint` goes into each operand in turn, and this into the others.
    others: Paint | None = None
    regime: Regime = "any"


ANY, NUMBERS = "biufc", "iufc"
INF, NAN = math.inf, math.nan

FILLS = (
    Fill("values", "ordinary values", NORMAL, ANY, regime="typical"),
    Fill("values", "widely spread values", stream("wide"), NUMBERS, regime="typical"),
    Fill("values", "negative values", stream("negative"), "bifc"),
    Fill("values", "positive values", stream("positive"), ANY),
    Fill("values", "few distinct values", stream("ties"), NUMBERS),
    Fill("values", "equal operands", shared, NUMBERS),
    Fill("values", "whole numbers", stream("whole"), suits="elementwise"),
    Fill("values", "random signs", stream("signs"), NUMBERS, "rows", arithmetic=True, regime="signs"),
    Fill("values", "all ones", constant(1), ANY, "rows"),
    Fill("values", "a constant", constant(-2.7), suits="rows", arithmetic=True),
    Fill("values", "a constant but for one element", single(-2, "deep", constant(-1)), "if", "rows"),
    Fill("values", "an operand of zeros", constant(0), ANY, others=NORMAL),
    *(Fill("values", f"a {n} ramp", ramp(s), NUMBERS, "rows") for n, s in (("rising", 1), ("falling", -1))),
    *(
        Fill("values", f"the {name} {place}", spike(place, sign), ANY, "rows", others=NORMAL)
        for name, sign in (("maximum", 1), ("minimum", -1))
        for place in (*PLACES, "at a place for each row")
    ),
    *(
        Fill(
            "values",
            f"the only {name} {place}",
            lone(value, background, place),
            NUMBERS,
            "rows",
            others=NORMAL,
        )
        for name, value, background in (("zero", 0, stream("positive")), ("non-zero", 3, constant(0)))
        for place in ("last", "at a place for each row")
    ),
    *(
        Fill("precision", name, stream(source), suits="rows", arithmetic=True, regime="typical")
        for name, source in (
            ("a narrow spread", "narrow"),
            ("small values", "small"),
            ("a spread of six", "sixfold"),
            ("values in the hundreds", "hundreds"),
        )
    ),
    *(
        Fill("precision", name, stream(source), suits="rows", arithmetic=True, others=NORMAL)
        for name, source in (
            ("a mean of 16", "mean_16"),
            ("a mean of 256", "mean_256"),
            ("a mean in the thousands", "mean_4096"),
            ("an offset of 1e4", "far_above"),
            ("an offset of -1e3", "far_below"),
            ("an offset of -1e5", "far_far_below"),
        )
    ),
    Fill("precision", "an offset for each row", row_offsets, suits="rows", arithmetic=True, others=NORMAL),
    Fill("precision", "one towering value", towering, suits="rows", arithmetic=True, others=NORMAL),
    *(
        Fill("precision", f"a peak past exp's range {place}", spike(place, 1, 800), "f", "rows", True, NORMAL)
        for place in ("first", "last", "at a place for each row")
    ),
    Fill("precision", "many magnitudes", stream("moderate")),
    Fill("precision", "values near one", stream("near_one")),
    Fill("precision", "values near epsilon", stream("near_epsilon"), arithmetic=True),
    *(
        Fill("precision", name, paint, suits="elementwise")
        for name, paint in (
            ("values up to 110", stream("dense")),
            ("a spread of six, densely", stream("sixfold")),
            ("values halfway between integers", stream("halfway")),
            ("values halfway between narrower floats", stream("midpoints")),
            ("values near multiples of pi/2", stream("quarter_turns")),
            ("values where exp leaves its range", stream("thresholds")),
            ("nearly equal operands", nearly_equal),
        )
    ),
    *(Fill("nan", f"a NaN {place}", single(NAN, place), others=NORMAL) for place in PLACES),
    Fill("nan", "a negative NaN in most rows", wandering(-NAN), others=NORMAL),
    Fill("nan", "nothing but NaN", raw(NAN), suits="rows", others=NORMAL),
    Fill(
        "nan",
        "NaN after negative values",
        masked(lambda c: NAN, slice(0, 1), stream("negative")),
        "f",
        "rows",
        others=NORMAL,
    ),
    Fill("nan", "a row of NaN", whole_row(NAN), suits="rows", others=NORMAL),
    Fill("nan", "scattered NaN of either sign", scattered(raw(NAN), 16, single(-NAN, "last")), others=NORMAL),
    Fill("nan", "NaN against zeros", single(NAN, "deep", constant(0)), arithmetic=True, others=constant(0)),
    Fill("nan", "zeros against NaN", constant(0), "f", "elementwise", others=scattered(raw(NAN), 3)),
    Fill("nan", "values outside the domain", lambda c: c.draw("sixfold", anywhere=True), "f", "elementwise"),
    *(Fill("inf", f"an infinity {place}", single(INF, place), others=NORMAL) for place in PLACES),
    Fill("inf", "a negative infinity", single(-INF, "deep"), others=NORMAL),
    Fill("inf", "infinities of both signs", single(-INF, "last", single(INF, "first")), others=NORMAL),
    Fill("inf", "a row of -inf", whole_row(-INF), suits="rows", others=NORMAL),
    *(Fill("inf", f"nothing but {v}", raw(v), suits="rows", others=stream("positive")) for v in (-INF, INF)),
    Fill("inf", "a leading mask of -inf", masked(lambda c: -INF, slice(3, 4)), "f", "rows", others=NORMAL),
    Fill("inf", "a scattered mask of -inf", scattered(raw(-INF), 2), "f", "rows", others=NORMAL),
    Fill(
        "inf", "infinity against zeros", single(INF, "deep", constant(0)), arithmetic=True, others=constant(0)
    ),
    Fill("zeros", "zeros of both signs", signed_zeros),
    Fill("zeros", "nothing but -0.0", raw(-0.0)),
    Fill("zeros", "scattered -0.0", scattered(raw(-0.0), 3), others=NORMAL),
    Fill("subnormal", "subnormals", stream("subnormal")),
    Fill("subnormal", "scattered subnormals", scattered(stream("subnormal"), 3)),
    Fill("subnormal", "subnormals against large values", stream("subnormal"), others=stream("hundreds")),
    Fill("extremes", "every binade", stream("binades"), NUMBERS),
    Fill("extremes", "huge values", stream("huge"), NUMBERS),
    Fill("extremes", "huge against ordinary values", scattered(stream("huge"), 64), NUMBERS, others=NORMAL),
    Fill("extremes", "very negative values", stream("very_negative"), "if", others=NORMAL),
    Fill("extremes", "very positive values", stream("very_positive"), "iuf", "rows", others=NORMAL),
    Fill("extremes", "a scale for each row", row_scales, suits="rows", arithmetic=True, others=NORMAL),
    Fill("extremes", "values whose squares overflow", stream("squares_overflow"), arithmetic=True),
    Fill(
        "extremes",
        "scales that cancel",
        stream("squares_overflow"),
        arithmetic=True,
        others=stream("squares_underflow"),
    ),
    Fill("extremes", "minute values", stream("minute"), arithmetic=True),
    Fill("extremes", "the lowest value", lambda c: c.full(c.limit(-1)), "if", "rows", others=NORMAL),
    Fill("extremes", "the highest value", lambda c: c.full(c.limit(1)), "iuf", "rows", others=NORMAL),
    Fill("extremes", "a mask of the lowest value", masked(lambda c: c.limit(-1), slice(0, 1)), "f", "rows"),
    Fill("extremes", "both limits", limits, "iuf", "elementwise"),
    Fill("extremes", "boundary values", combinations("extremes"), NUMBERS),
    *(
        Fill(aspect, f"every combination with {name}", combinations(aspect), suits="elementwise")
        for aspect, name in (("nan", "NaN"), ("inf", "inf"), ("zeros", "zero"), ("subnormal", "a subnormal"))
    ),
)
BY_NAME = {fill.name: fill for fill in FILLS}
ORDINARY = FILLS[0]


@cache
def suitable(aspect: str, kind: str, elementwise: bool, arithmetic: bool) -> tuple[Fill, ...]:
    """The fills of an aspect for one kind of dtype and operator."""
    return tuple(
        fill
        for fill in FILLS
        if fill.aspect == aspect
        and kind in fill.kinds
        and fill.suits != ("rows" if elementwise else "elementwise")
        and (arithmetic or not fill.arithmetic)
    )
