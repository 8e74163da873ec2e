"""`cell_dict`: a container of layers, put through scripts of steps beside a plain model."""
