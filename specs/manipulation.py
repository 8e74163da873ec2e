"""Operators that move elements about."""

from opconform import reference
from opconform.dtypes import ALL, REALS
from opconform.families.images import images
from opconform.families.joining import joined_on_axis
from opconform.families.padding import padded, padded_with_value
from opconform.judge import bitwise, linear, rounded
from opconform.spec import Op, gradient
from opconform.specs import _movement_examples as examples

pad = Op(reference.pad, inputs=padded_with_value, accuracy=bitwise(), dtypes=ALL, examples=examples.PAD)
pad_grad = gradient(pad, reference.pad_grad, inputs=padded, accuracy=linear(), examples=examples.PAD_GRAD)
concat = Op(reference.concat, inputs=joined_on_axis, accuracy=bitwise(), dtypes=ALL, examples=examples.CONCAT)
image_gradients = Op(
    reference.image_gradients,
    inputs=images,
    accuracy=rounded(),
    dtypes=REALS,
    examples=examples.IMAGE_GRADIENTS,
)
