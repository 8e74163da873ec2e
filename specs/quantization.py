"""Between floating-point values and small integers, with ONNX's meaning."""

from typing import Any

import numpy as np

from opconform import reference
from opconform.dtypes import Array
from opconform.families.quantization import to_dequantize, to_quantize
from opconform.judge import ulp
from opconform.judge.grids import quantized
from opconform.spec import Op


def _nan(x: Array, *_: Any, **__: Any) -> Array:
    """NaN, which no integer stands for."""
    return np.asarray(np.isnan(x))


quantize_linear = Op(reference.quantize_linear, inputs=to_quantize, accuracy=quantized(), undefined=_nan)
# An int32 rounds on its way to the compute type, and the product rounds again.
dequantize_linear = Op(reference.dequantize_linear, inputs=to_dequantize, accuracy=ulp(2))
