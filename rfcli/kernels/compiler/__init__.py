"""Turns kernels into object files. Only this package imports Numba, and in a process of its own."""
