"""Operators that move elements about."""

from functools import partial

from opconform import reference
from opconform.dtypes import ALL, REALS
from opconform.families import rearranging, repeating
from opconform.families.images import images, subpixel_images
from opconform.families.joining import joined_on_axis, stacked, unstacked
from opconform.families.padding import padded, padded_with_value
from opconform.judge import bitwise, exact, linear, rounded
from opconform.spec import Op, gradient
from opconform.specs import _movement_examples as examples

_movement = partial(Op, accuracy=bitwise(), dtypes=ALL)

pad = _movement(reference.pad, inputs=padded_with_value, examples=examples.PAD)
concat = _movement(reference.concat, inputs=joined_on_axis, examples=examples.CONCAT)
stack = _movement(reference.stack, inputs=stacked)
unstack = _movement(reference.unstack, inputs=unstacked)
reshape = _movement(reference.reshape, inputs=rearranging.reshaped)
expand_dims = _movement(reference.expand_dims, inputs=rearranging.new_axes)
squeeze = _movement(reference.squeeze, inputs=rearranging.unit_axes)
permute_dims = _movement(reference.permute_dims, inputs=rearranging.permutation)
moveaxis = _movement(reference.moveaxis, inputs=rearranging.moved_axes)
flip = _movement(reference.flip, inputs=rearranging.some_axes)
roll = _movement(reference.roll, inputs=rearranging.rolled)
broadcast_to = _movement(reference.broadcast_to, inputs=repeating.broadcast_to_shape)
broadcast_arrays = _movement(reference.broadcast_arrays, inputs=repeating.broadcast_together)
tile = _movement(reference.tile, inputs=repeating.tiled)
repeat = _movement(reference.repeat, inputs=repeating.repeated)
pixel_shuffle = _movement(reference.pixel_shuffle, inputs=subpixel_images)
image_gradients = Op(
    reference.image_gradients,
    inputs=images,
    accuracy=rounded(),
    dtypes=REALS,
    examples=examples.IMAGE_GRADIENTS,
)

pad_grad = gradient(pad, reference.pad_grad, inputs=padded, accuracy=linear(), examples=examples.PAD_GRAD)
# A gradient may be added into zeros, which loses the sign of a zero.
concat_grad = gradient(concat, reference.concat_grad, accuracy=exact())
pixel_shuffle_grad = gradient(pixel_shuffle, reference.pixel_shuffle_grad, accuracy=exact())
image_gradients_grad = gradient(image_gradients, reference.image_gradients_grad)
