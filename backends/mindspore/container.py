"""`mindspore.nn.CellDict` as `cell_dict`."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from opconform.backends.lazy import Lazy
from opconform.devices.mindspore import graph

nn = Lazy("mindspore.nn")


class CellDicts:
    declares = ("none", "nested")
    attributes = ("_scope", "training", "construct")

    def container(self, *pairs: Any) -> Any:
        return nn.CellDict(*pairs)

    def sequences(self) -> Sequence[Any]:
        return nn.CellList([nn.ReLU()]), nn.SequentialCell([nn.ReLU()])

    def layer(self, op: str, **given: Any) -> Any:
        if op == "relu":
            return nn.ReLU()
        if op == "max_pool2d":
            return nn.MaxPool2d(given["kernel_size"], given["stride"], given["padding"])
        weight = given["weight"]
        outputs, inputs, *window = weight.shape
        if op == "dense":
            return nn.Dense(inputs, outputs, weight, given["bias"])
        return nn.Conv2d(
            inputs, outputs, tuple(window), given["stride"], given["padding"], weight_init=weight
        )

    def network(self) -> Any:
        class Network(nn.Cell):  # type: ignore[misc, name-defined]
            def construct(self, *args: Any) -> Any:
                return self.body(self, *args)

        return Network()

    def call(self, network: Any, body: Callable[..., Any], args: Sequence[Any], compiled: bool) -> Any:
        network.body = body

        def forward(*args: Any) -> Any:
            return network(*args)

        return (graph(forward) if compiled else forward)(*args)

    def parameters(self, network: Any) -> Iterable[tuple[str, Any]]:
        # Checkpoints and graphs go by a parameter's own name, not by its path in the network.
        return [(parameter.name, parameter) for parameter in network.get_parameters()]
