"""How close is right: the accuracy rules that specs choose from."""

from opconform.judge.accumulation import average, linear
from opconform.judge.arithmetic import Arithmetic
from opconform.judge.elementwise import bitwise, exact, rounded, ulp
from opconform.judge.formula import composite
from opconform.judge.rule import Claim, Rule, properties

__all__ = [
    "Arithmetic",
    "Claim",
    "Rule",
    "average",
    "bitwise",
    "composite",
    "exact",
    "linear",
    "properties",
    "rounded",
    "ulp",
]
