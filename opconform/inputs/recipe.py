"""A recipe: the few numbers from which a case is built, and that the shrinker works on."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from opconform.case import Case
from opconform.dtypes import Array, DType
from opconform.inputs import layouts
from opconform.inputs.fills import ORDINARY, Canvas, Fill
from opconform.inputs.sketch import Sketch

EVERY = -1


@lru_cache(maxsize=2**12)
def _seeds(*entropy: int) -> np.random.SeedSequence:
    """Mixing them takes longer than drawing a small tensor, and every cell has the same ones."""
    return np.random.SeedSequence(entropy)


@dataclass(slots=True)
class Recipe:
    aspect: str
    sketch: Sketch
    fill: Fill = ORDINARY
    # The data operand that a one-operand fill goes into, and the tensor that `layout` applies to.
    target: int = 0
    layout: str | None = None
    salt: int = 0
    # One value for each data operand, in place of the fill.
    pinned: tuple[Any, ...] | None = None

    def laid_out(self) -> dict[int, str]:
        """The tensors that take the layout. Repeating a value could make an adjusted tensor invalid."""
        if self.layout is None:
            return {}
        tensors = self.sketch.draft.tensors
        if self.layout in layouts.REPEATING and self.sketch.draft.avoid and self.target != EVERY:
            return {}
        return {
            i: self.layout
            for i, tensor in enumerate(tensors)
            if (self.target == EVERY or i == min(self.target, len(tensors) - 1))
            and layouts.fits(self.layout, tensor.shape)
            and not (self.layout in layouts.REPEATING and (tensor.adjust or tensor.make))
        }

    def reorders(self) -> bool:
        """Whether some tensor is stored transposed, in a way that moves its elements."""
        shapes = (self.sketch.draft.tensors[i].shape for i in self.laid_out())
        return self.layout == "transposed" and any(min(shape[-2:]) > 1 for shape in shapes)

    def build(self, dtype: DType, seed: int) -> Case:
        draft = self.sketch.draft
        tensors, laid_out = self._values(dtype, seed), self.laid_out()
        if self.layout in layouts.REPEATING:
            for i in laid_out:
                tensors[i] = layouts.repeat(tensors[i], self.layout)
        # Repeated or reshaped values are no longer independent.
        independent = not (self.layout in layouts.REPEATING or self.pinned or draft.shapes_values)
        return Case(
            self.aspect,
            dtype,
            draft.form,
            tensors,
            draft.data,
            laid_out,
            "optional" if draft.optional else "valid",
            self.fill.regime if independent else "any",
            replace(self, salt=self.salt + 1, pinned=None)._values(dtype, seed)
            if self.aspect == "state"
            else None,
        )

    def _values(self, dtype: DType, seed: int) -> list[Array]:
        draft, fill = self.sketch.draft, self.fill
        operands = len(draft.data)
        target = min(self.target, operands - 1)
        tensors, operand = [], 0
        for i, tensor in enumerate(draft.tensors):
            if tensor.make is not None:
                tensors.append(np.asarray(tensor.make(np.random.default_rng(_seeds(seed, self.salt, i)))))
                continue
            canvas = Canvas(tensor, dtype, seed, self.salt, operand, operands)
            if 0 in tensor.shape:
                values = canvas.full(0)
            elif self.pinned:
                values = canvas.full(self.pinned[operand])
            else:
                values = (fill.others if fill.others and operand != target else fill.paint)(canvas)
            tensors.append(np.array(tensor.adjust(values), dtype) if tensor.adjust else values)
            operand += 1
        if draft.avoid is not None:
            draft.avoid(tensors)
        return tensors
