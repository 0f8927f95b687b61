"""Random numbers that depend on a seed and a position alone, whatever thread draws them."""

import numpy as np

from rfcli.kernels.runtime.jit import inline

# SplitMix64 (Steele, Lea and Flood, 2014).
INCREMENT = np.uint64(0x9E3779B97F4A7C15)
_FIRST_FACTOR = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_FACTOR = np.uint64(0x94D049BB133111EB)


@inline
def mix(state: np.uint64) -> np.uint64:
    state = (state ^ (state >> np.uint64(30))) * _FIRST_FACTOR
    state = (state ^ (state >> np.uint64(27))) * _SECOND_FACTOR
    return state ^ (state >> np.uint64(31))


@inline
def fraction(state: np.uint64) -> float:
    return np.int64(mix(state) >> np.uint64(11)) * 2.0**-53


@inline
def tree_state(seed: int, tree: int) -> np.uint64:
    return mix(mix(np.uint64(seed) + INCREMENT) + np.uint64(tree))


@inline
def nth_uniform(state: np.uint64, n: int) -> float:
    """The random number in [0, 1) that comes `n` draws after `state`."""
    return fraction(state + np.uint64(n) * INCREMENT)
