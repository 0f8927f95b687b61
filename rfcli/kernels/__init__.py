"""The Numba code. Kernels trust their arguments; the Python that calls them checks and allocates.

Importing any module of this package imports Numba, so `--help` and usage errors must not.
"""
