"""The adapter that the other modules fill."""

from collections.abc import Collection

from opconform import dtypes as dt
from opconform.backend import Backend
from opconform.backends import standard
from opconform.backends.framework import Adapter


class NodeAdapter(Adapter):
    """ONNX Runtime has no array API namespace and no gradients, and most nodes have few dtypes."""

    def has(self, dtypes: Collection[str], ops: str) -> None:
        self.lacks([dtype for dtype in dt.ALL if dtype not in dtypes], ops)

    def register(self, backend: Backend) -> None:
        for op, (kernel, native) in self._kernels.items():
            # ONNX promotes no types, and takes no Python scalars.
            standard.claim(backend, op, kernel, self._claims(op), dt.ALL, native=native, without="promotion")


adapter = NodeAdapter()
