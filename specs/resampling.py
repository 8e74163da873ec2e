"""Resizing images."""

from opconform import reference
from opconform.families.windows import rescaled
from opconform.judge.interpolation import interpolated
from opconform.spec import Op, gradient

# Up to this width, float32 tells a position from the nearest border between cells.
_IMAGES = rescaled("size", widest=2**9 + 7)
_MANNERS = {"mode": ("bilinear", "nearest"), "coordinates": ("half_pixel", "asymmetric", "align_corners")}

resize = Op(reference.resize, inputs=_IMAGES, accuracy=interpolated(), attrs=_MANNERS)
resize_grad = gradient(resize, reference.resize_grad, accuracy=interpolated(backward=True))
