"""What a backend supplies for `cell_dict`."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, Protocol


class Containers(Protocol):
    """Register the class itself: `backend.op("cell_dict")(MyContainers)`. Tensors are the device's."""

    # Those of the rules "none" and "nested" that the framework promises.
    declares: Collection[str]
    # Attributes of a container beyond the methods under test, to be refused as keys.
    attributes: Sequence[str]

    def container(self, *pairs: Any) -> Any:
        """The container under test, made with no argument or with one that `update` would take."""

    def sequences(self) -> Sequence[Any]:
        """One of each of the framework's other containers. Only the rule "nested" asks for them."""

    def layer(self, op: str, **arguments: Any) -> Any:
        """A dense, conv2d, max_pool2d or relu layer with these weights and attributes of the operator."""

    def network(self) -> Any:
        """A network with nothing in it. Containers are assigned to it as attributes."""

    def call(self, network: Any, body: Callable[..., Any], args: Sequence[Any], compiled: bool) -> Any:
        """`body(network, *args)` as the network's forward pass, compiled afresh if asked."""

    def parameters(self, network: Any) -> Iterable[tuple[str, Any]]:
        """Each parameter of the network, with the name that the framework knows it by."""
