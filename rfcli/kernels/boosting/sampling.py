"""Draw a tree's rows and a node's features. Both follow from the seed and the tree's number."""

from typing import Any

from rfcli.kernels.boosting.state import MOST_COPIES, Booster
from rfcli.kernels.random import nth_uniform, tree_state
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


@helper
def draw_features(booster: Booster, node: int, is_drawn: Bytes) -> None:
    """By Floyd's method, which needs no state from the node before."""
    n_features, n_drawn = booster.n_features, booster.rules.n_drawn
    for feature in range(n_features):
        is_drawn[feature] = n_drawn == n_features
    if n_drawn < n_features:
        state = tree_state(tree_state(booster.rules.seed, booster.tree), node)  # type: ignore[arg-type]
        for last in range(n_features - n_drawn, n_features):
            feature = int(nth_uniform(state, last) * (last + 1))
            is_drawn[last] = is_drawn[feature]
            is_drawn[feature] = 1
