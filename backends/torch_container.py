"""`torch.nn.ModuleDict` as `cell_dict`."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from opconform.backends.lazy import Lazy
from opconform.devices.framework import EagerFallbackError

torch = Lazy("torch")


class ModuleDicts:
    declares = ()
    attributes = ("_modules", "training", "forward")

    def container(self, *pairs: Any) -> Any:
        return torch.nn.ModuleDict(*pairs)

    def sequences(self) -> Sequence[Any]:
        return torch.nn.ModuleList(), torch.nn.Sequential()

    def layer(self, op: str, **given: Any) -> Any:
        nn = torch.nn
        if op == "relu":
            return nn.ReLU()
        if op == "max_pool2d":
            # It has no "same", which for an odd window and a stride of 1 is half the window.
            padding = [size // 2 if given["padding"] == "same" else 0 for size in given["kernel_size"]]
            return nn.MaxPool2d(given["kernel_size"], given["stride"], padding)
        outputs, inputs, *window = given["weight"].shape
        if op == "dense":
            layer = nn.Linear(inputs, outputs)
            layer.bias = nn.Parameter(given["bias"])
        else:
            layer = nn.Conv2d(inputs, outputs, window, given["stride"], given["padding"], bias=False)
        layer.weight = nn.Parameter(given["weight"])
        return layer

    def network(self) -> Any:
        class Network(torch.nn.Module):  # type: ignore[misc, name-defined]
            def forward(self, body: Callable[..., Any], *args: Any) -> Any:
                return body(self, *args)

        return Network()

    def call(self, network: Any, body: Callable[..., Any], args: Sequence[Any], compiled: bool) -> Any:
        if not compiled:
            return network(body, *args)
        is_compiling = torch.compiler.is_dynamo_compiling

        def traced(*args: Any) -> Any:
            return is_compiling(), network(body, *args)

        # Dynamo keeps its graphs with the code object, so a call with its own compiles afresh.
        traced.__code__ = traced.__code__.replace()
        # Containers are gone once the graph is captured, and the layers' operators have cells of their own.
        captured, result = torch.compile(traced, fullgraph=True, backend="eager")(*args)
        if not captured:
            raise EagerFallbackError("torch.compile ran the network eagerly. Is it switched off?")
        return result

    def parameters(self, network: Any) -> Iterable[tuple[str, Any]]:
        return list(network.named_parameters())
