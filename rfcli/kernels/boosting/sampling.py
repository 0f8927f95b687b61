"""Draw a tree's rows and a node's features. Both follow from the seed and the tree's number."""

import math
from typing import Any

import numpy as np

from rfcli.kernels.boosting.state import MOST_COPIES, Booster
from rfcli.kernels.random import mix, nth_uniform, tree_state
from rfcli.kernels.runtime.jit import helper, inline
from rfcli.kernels.runtime.lanes import load, mask_count
from rfcli.kernels.runtime.memory import Bytes


@inline
def bag_of(booster: Booster) -> Any:
    """What `copies_of` needs, to be taken once before a loop over the rows."""
    rules = booster.rules
    chances = load(rules.copy_chances, 0, MOST_COPIES)
    return rules.is_bagged, tree_state(rules.seed, booster.tree), chances


@inline
def copies_of(bag: Any, row: int) -> int:
    is_bagged, state, chances = bag
    return int(mask_count(chances <= nth_uniform(state, row + 1))) if is_bagged else 1


@inline
def _node_state(booster: Booster, node: int) -> Any:
    return mix(tree_state(booster.rules.seed, booster.tree) ^ np.uint64(node + 1 << 32))


@inline
def noise_factor(booster: Booster, node: int, feature: int) -> float:
    """On the feature's gain, so that the best does not always win and the trees differ more."""
    if not booster.rules.split_noise:
        return 1.0
    chance = nth_uniform(_node_state(booster, node), booster.n_features + feature)
    return float(1.0 - booster.rules.split_noise * chance)


@helper
def draw_features(booster: Booster, node: int, is_drawn: Bytes) -> None:
    """By Floyd's method, which needs no state from the node before."""
    n_features, n_drawn = booster.n_features, booster.rules.n_drawn
    state = _node_state(booster, node)
    if booster.rules.is_poisson_draw:
        # The arrivals of a Poisson process within that time.
        time, count = 0.0, -1
        while time <= n_drawn and count < n_features:
            count += 1
            time -= math.log(1.0 - nth_uniform(state, 2 * n_features + count))
        n_drawn = max(1, count)
    for feature in range(n_features):
        is_drawn[feature] = n_drawn == n_features
    if n_drawn < n_features:
        for last in range(n_features - n_drawn, n_features):
            feature = int(nth_uniform(state, last) * (last + 1))
            is_drawn[last] = is_drawn[feature]
            is_drawn[feature] = 1
