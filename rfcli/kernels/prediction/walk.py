"""Send rows down trees. A *walker* is one row on its way down one tree."""

from rfcli.kernels.prediction.packing import FLAG_BITS, IS_MASK, PackedTrees, goes_right, key_width
from rfcli.kernels.runtime.jit import helper, inline
from rfcli.kernels.runtime.memory import Floats, Struct, Words, local_longs, rarely

# Walkers in flight together. One alone would wait for memory at every step.
_ABREAST = 8
# Steps between two looks at which walkers have arrived.
STRIDE = 4


class Walkers(Struct):
    """A block of rows, and walkers on it. Their lists need `state.PADDING`."""

    trees: PackedTrees
    keys: Words  # per row, `key_width` slots
    has_missing: bool = False
    at: Words  # per walker: its node
    row_of: Words
    moving: Words  # scratch


@inline
def walk(walkers: Walkers, x: Floats, n: int) -> None:
    """Step the first `n` walkers until each is `at` a leaf. `x` has the values behind the keys."""
    if walkers.trees.n_categorical:
        _walk_any(walkers, x, n)
    else:
        _walk_numbers(walkers, x, n)


# Two copies of one loop, so that plain numbers do not pay for categories.
@helper
def _walk_numbers(walkers: Walkers, x: Floats, n: int) -> None:
    _walk(walkers, x, n, False)


@helper
def _walk_any(walkers: Walkers, x: Floats, n: int) -> None:
    _walk(walkers, x, n, True)


@inline
def _walk(walkers: Walkers, x: Floats, n: int, has_categories: bool) -> None:
    trees, keys, at, row_of = walkers.trees, walkers.keys, walkers.at, walkers.row_of
    nodes, moving, width = trees.nodes, walkers.moving, key_width(trees, walkers.has_missing)
    slot_bits, slot_mask = trees.slot_bits & 31, (1 << trees.slot_bits + walkers.has_missing) - 1
    distance_shift = slot_bits + FLAG_BITS & 31
    places, row_starts = local_longs(_ABREAST), local_longs(_ABREAST)
    for walker in range(n):
        moving[walker] = walker
    # The last group is filled up with a spare walker that stands on a leaf.
    spare = n
    at[spare], row_of[spare] = trees.roots[trees.n_trees], 0
    stride = trees.first_stride
    while n:
        for lane in range(_ABREAST):
            moving[n + lane] = spare
        still_moving = 0
        for first in range(0, n, _ABREAST):
            group = moving[first:]
            for lane in range(_ABREAST):
                places[lane], row_starts[lane] = at[group[lane]], row_of[group[lane]] * width
            for _ in range(stride):
                for lane in range(_ABREAST):
                    node = places[lane]
                    test, link = nodes[2 * node], nodes[2 * node + 1]
                    key = keys[row_starts[lane] :][link & slot_mask]
                    if rarely(key == test):
                        feature = (link & (1 << slot_bits) - 1) - 1
                        value = x[row_of[group[lane]] * trees.n_features + feature]
                        if has_categories:
                            key, test = int(goes_right(trees, node, feature, value)), 0
                        else:
                            key, test = int(value > trees.threshold[node]), 0
                    if has_categories:  # a mask tests key & test > 0; a branch would be a coin toss
                        as_number = (link >> slot_bits & IS_MASK) // IS_MASK - 1
                        key, test = key & (test | as_number), test & as_number
                    places[lane] = node + (link >> distance_shift) + (key > test)
            for lane in range(_ABREAST):
                walker = group[lane]
                at[walker], moving[still_moving] = places[lane], walker
                still_moving += nodes[2 * places[lane] + 1] != 0
        n, stride = still_moving, STRIDE
