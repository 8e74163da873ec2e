"""Kernels that are wrong unless the environment says MENDED, in the forms that users write them."""

import functools
import os

import numpy as np

import opconform

backend = opconform.Backend("faulty */ 'kernels'\nraise")
BROKEN = "MENDED" not in os.environ
SEEN = {}


def rectified(x):
    return np.maximum(x, x.dtype.type(0))


@backend.op("relu", dtypes=["float32"])
def drops_nan(x: np.ndarray) -> np.ndarray:
    return np.fmax(x, 0) if BROKEN else rectified(x)


@backend.op("relu", dtypes=["float64"])
def ignores_strides(x):
    if BROKEN and x.ndim == 2 and x.T.flags.c_contiguous:
        x = x.T.reshape(x.shape)
    return rectified(x)


@backend.op("relu", dtypes=["int32"])
def changes_its_input(x):
    y: np.ndarray = np.array(rectified(x))
    if BROKEN and x.flags.writeable:
        x[...] = y
    return y


@backend.op("relu", dtypes=["int64"])
def reuses_its_output(x):
    y = SEEN.setdefault(x.shape, np.empty_like(x)) if BROKEN else np.empty_like(x)
    y[...] = rectified(x)
    return y


def widened(function, dtype):
    return lambda x, to=dtype: function(x).astype(to if BROKEN else x.dtype)


backend.op("relu", dtypes=["int8"])(widened(rectified, "int16"))
backend.op("relu", dtypes=["bfloat16"])(lambda x: rectified(x) if x.size < 300 or not BROKEN else -x)


def total(limit, x):
    return np.sum(x.ravel()[: limit if BROKEN else None], dtype=np.float64).astype(x.dtype)


backend.op("sum", dtypes=["float32"])(functools.partial(total, 4096))


@backend.op("negative", dtypes=["float32", "complex64"])
def loses_the_sign_of_zero(x):
    return x.dtype.type(0) - x if BROKEN else -x


@backend.op("exp", dtypes=["float32", "complex64"])
def is_inexact(x):
    return np.exp(x.astype(np.result_type(x, np.float64))).astype(x.dtype) * (1.0001 if BROKEN else 1)


@backend.op("concat", dtypes=["int8"], also="errors")
def raises_and_accepts(arrays):
    if BROKEN and len(arrays) > 9:
        raise ValueError("too many\nprint('not code')")
    if BROKEN and len({array.shape[1:] for array in arrays}) > 1:
        return arrays[0]
    return np.concatenate(arrays)
