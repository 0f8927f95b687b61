"""What marks a finished node. Models share these with the kernels, without importing Numba."""

LEAF = -1  # in place of a feature
MISSING_LEFT, IS_SUBSET = 1, 2  # flags
