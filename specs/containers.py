"""Containers of layers."""

from opconform import reference
from opconform.containers.rules import RULES
from opconform.spec import Op

cell_dict = Op(
    reference.cell_dict,
    inputs="scripts of steps",
    dtypes=["float32"],
    attrs={"rule": list(RULES)},
    driver="opconform.containers.driver",
)
