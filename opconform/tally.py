"""What a cell's judged cases add up to."""

from dataclasses import dataclass, field
from math import frexp

import numpy as np

from opconform.case import Case
from opconform.dtypes import Array
from opconform.results import CellResult
from opconform.trial import Result

# The accuracy plot has a point for each binary exponent of float64.
EXPONENTS = 1075
PLOTTED_POINTS = 96
# Strict JSON has no infinity.
LARGEST_SHARE = 1e300


@dataclass
class Tally:
    # Whether to keep the error by the magnitude of the only input.
    plots: bool
    cases: int = 0
    elements: int = 0
    judged: int = 0
    declined: int = 0
    aspects: set[str] = field(default_factory=set)
    worst: float | None = None
    worst_at: str | None = None
    _curve: Array | None = None

    def add(self, case: Case, result: Result) -> None:
        self.declined += result.declined
        if not result.counts:
            return
        self.cases += 1
        for tensor in case.tensors:
            self.elements += tensor.size
        self.judged += result.judged
        self.aspects.add(case.aspect)
        self.measure(case, result)

    def measure(self, case: Case, result: Result) -> None:
        inexact, shares = result.comparison.inexact, result.comparison.shares
        if not shares.size:
            return
        at = shares.argmax()
        if not shares[at] < np.inf:
            # NaN or an infinity in place of a number is as wrong as can be.
            wrong = np.isin(inexact, result.comparison.wrong)
            shares = np.where(np.isfinite(shares), shares, np.where(wrong, np.inf, 0))
            at = shares.argmax()
        if self.worst is None or shares[at] > self.worst:
            self.worst = float(min(shares[at], LARGEST_SHARE))
            if self.plots:
                x = case.tensors[0].ravel()[inexact[at]]
                units = np.inf if shares[at] == np.inf else result.comparison.units(at)
                # A NaN that differs from the expected one only in its bits is no error.
                self.worst_at = None if np.isnan(units) else f"{units:.3g} ULP at {x}"
        if self.plots:
            if self._curve is None:
                self._curve = np.full(2 * EXPONENTS, -1.0)
            size = abs(case.tensors[0].ravel()[inexact])
            # A chunk of a sweep lies in one binade, so its worst element speaks for all.
            if size.size > 2**10 and frexp(size.min())[1] == frexp(size.max())[1]:
                size, shares = size[at, None], shares[at, None]
            exponents = np.frexp(size.astype(np.float64))[1]
            np.maximum.at(self._curve, exponents + (EXPONENTS - 1), shares.astype(np.float64))

    def curve(self) -> list[tuple[int, float]]:
        if self._curve is None:
            return []
        (at,) = np.nonzero(self._curve >= 0)
        groups = np.array_split(at, min(at.size, PLOTTED_POINTS))
        peaks = [int(group[self._curve[group].argmax()]) for group in groups]
        return [(peak - EXPONENTS, float(f"{min(self._curve[peak], LARGEST_SHARE):.3g}")) for peak in peaks]

    def write(self, result: CellResult) -> None:
        result.cases, result.elements = self.cases, self.elements
        result.judged, result.declined = self.judged, self.declined
        result.worst = None if self.worst is None else float(f"{self.worst:.3g}")
        result.worst_at, result.curve = self.worst_at, self.curve()
