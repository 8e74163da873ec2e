"""Resizing images."""

from opconform import reference
from opconform.families.windows import rescaled
from opconform.judge.interpolation import interpolated
from opconform.spec import Op, gradient

_MANNERS = {"mode": ("bilinear", "nearest"), "coordinates": ("half_pixel", "asymmetric", "align_corners")}

resize = Op(reference.resize, inputs=rescaled("size"), accuracy=interpolated(), attrs=_MANNERS)
resize_grad = gradient(resize, reference.resize_grad, accuracy=interpolated(backward=True))
