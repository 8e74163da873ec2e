"""A cell set up to run: its kernel on its device, and its plan."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from opconform import dtypes as dt
from opconform.backend import Kernel
from opconform.case import Case
from opconform.cell import Cell, Options
from opconform.fenv import KernelModes
from opconform.inputs import exhaustive, plan
from opconform.inputs.plan import Limits, Step
from opconform.inputs.sketch import Sketcher
from opconform.names import DEFAULT_ASPECTS
from opconform.trial import Trial


@dataclass
class Rig:
    cell: Cell
    kernel: Kernel
    options: Options
    sketcher: Sketcher
    limits: Limits
    trial: Trial
    # Each way in which the cell tests less than the default.
    narrowing: list[str]

    @cached_property
    def steps(self) -> list[Step]:
        options, steps = self.options, []
        if options.part is None:
            steps = plan.make(self.cell.op, self.sketcher, self.limits, options.seed, options.level)
        if options.level == 2:
            swept = exhaustive.recipes(self.sketcher, options.part or (0, 1))
            steps += [recipe for recipe in swept if recipe.aspect in self.limits.aspects]
        return steps

    def case(self, step: Step) -> Case:
        return step if isinstance(step, Case) else step.build(self.sketcher.dtype, self.options.seed)


@cache
def _keep_freed_memory() -> None:
    """glibc keeps freed blocks up to the size of the largest that it has seen, to 32 MiB.

    Fresh pages would cost more than most kernels, and their zeros would hide an output never written.
    """
    np.empty(31 * 2**20, np.uint8)


def sketcher_for(cell: Cell) -> Sketcher:
    """Attributes that the kernel does not take are held at their defaults."""
    kernel, defaults = cell.kernel, cell.op.signature.defaults
    assert kernel is not None
    narrowing = kernel.narrowing.fixing({name: defaults[name] for name in kernel.binding.untested})
    return Sketcher(cell.op.generator, np.dtype(cell.dtype), narrowing)


@contextmanager
def rigged(cell: Cell, options: Options) -> Iterator[Rig]:
    """Inside, warnings are silent, since special values raise them in right kernels too."""
    kernel, backend, op = cell.kernel, cell.backend, cell.op
    assert kernel is not None
    device = backend.device(cell.platform)
    without = {*kernel.without, *options.without}
    aspects = (
        {*DEFAULT_ASPECTS, *kernel.also, *options.also} - without - ({"state"} if options.part else set())
    )
    budget = backend.budget(cell.mode, cell.dtype, options.level) if backend.budget else None
    said = kernel.narrowing.phrases() + [
        f"without {aspect}" for aspect in DEFAULT_ASPECTS if aspect in without
    ]
    if kernel.signatures:
        budget = kernel.signatures(cell.dtype, options.level)
    if budget is not None:
        said.append(
            f"at most {budget} {'combinations of ranks and layouts' if kernel.signatures else 'shapes'}"
        )
    if not dt.HAS_EXTENDED and cell.dtype in ("float64", "complex128"):
        said.append("bounds doubled, since this machine has no type wider than float64")

    function = kernel.function
    if cell.mode == "compiled" and not kernel.names_modes:
        compiled = backend.compiler(function) if backend.compiler else device.compile(function)
        if compiled is None and "eager" in backend.modes:
            said.append("the same kernel as in eager mode")
        function = compiled or function

    sketcher = sketcher_for(cell)
    creates = not (op.signature.tensors or op.signature.variadic)
    _keep_freed_memory()
    modes = KernelModes()
    modes.suspend()
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"), device.settings(creates):
            yield Rig(
                cell,
                kernel,
                options,
                sketcher,
                Limits(
                    sketcher.narrowing,
                    aspects,
                    device.layouts if device.views else (),
                    device.supports,
                    budget,
                    by_rank=bool(kernel.signatures),
                    leads=backend.leads(op, cell.mode, cell.dtype),
                ),
                Trial(op, function, kernel.binding.passed, device, frozenset(cell.profile), aspects, modes),
                said,
            )
    finally:
        modes.resume()
