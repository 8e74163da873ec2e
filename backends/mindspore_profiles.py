def claims(name):
    return [{"dtypes":["float16"],"profile":"half_accumulator"},{}] if name in ("dense","conv1d","conv2d","conv3d","conv_transpose2d") else {}
