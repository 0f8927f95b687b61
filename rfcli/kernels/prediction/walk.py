"""Send rows down trees. A *walker* is one row on its way down one tree."""

from rfcli.kernels.prediction.packing import FLAG_BITS, IS_MASK, PackedTrees, goes_right, key_width
from rfcli.kernels.runtime.jit import helper, inline
from rfcli.kernels.runtime.memory import Floats, Struct, Words, local_longs, prefetch, rarely

# Walkers in flight together. One alone would wait for memory at every step.
_ABREAST = 8
# Steps between two looks at which walkers have arrived.
STRIDE = 4


class Walkers(Struct):
    """A block of rows, and walkers on it. Their lists need `state.PADDING`."""

    trees: PackedTrees
    keys: Words  # per row, `key_width` slots
    has_missing: bool = False
    first_stride: int  # steps from the root that few walkers can do without
    misses_cache: bool  # the nodes below those are seldom in the core's own cache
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
    slots = trees.slot_bits & 31, (1 << trees.slot_bits + walkers.has_missing) - 1
    places, row_starts = local_longs(_ABREAST), local_longs(_ABREAST)
    for walker in range(n):
        moving[walker] = walker
    # The last group is filled up with a spare walker that stands on a leaf.
    spare = n
    at[spare], row_of[spare] = trees.roots[trees.n_trees], 0
    stride = walkers.first_stride
    while n and stride:
        for lane in range(_ABREAST):
            moving[n + lane] = spare
        still_moving = 0
        for first in range(0, n, _ABREAST):
            group = moving[first:]
            for lane in range(_ABREAST):
                places[lane], row_starts[lane] = at[group[lane]], row_of[group[lane]] * width
            for _ in range(stride):
                for lane in range(_ABREAST):
                    row_keys, own = keys[row_starts[lane] :], group[lane:]
                    places[lane] = _step(
                        walkers, x, nodes, places[lane], row_keys, own, slots, has_categories
                    )
            for lane in range(_ABREAST):
                walker = group[lane]
                at[walker], moving[still_moving] = places[lane], walker
                still_moving += nodes[2 * places[lane] + 1] != 0
        n, stride = still_moving, 0 if walkers.misses_cache else STRIDE
    # One step for each walker in turn. Its next node arrives while all the others take theirs.
    # Those that have arrived leave in a pass of their own, so that no store waits for a node.
    while n:
        for _ in range(STRIDE):
            for place in range(n):
                walker, own = moving[place], moving[place:]
                row_keys = keys[row_of[walker] * width :]
                node = _step(walkers, x, nodes, at[walker], row_keys, own, slots, has_categories)
                prefetch(nodes, 2 * node)
                at[walker] = node
        still_moving = 0
        for place in range(n):
            moving[still_moving] = walker = moving[place]
            still_moving += nodes[2 * at[walker] + 1] != 0
        n = still_moving


@inline
def _step(
    walkers: Walkers,
    x: Floats,
    nodes: Words,
    node: int,
    row_keys: Words,
    walker: Words,
    slots: tuple[int, int],
    has_categories: bool,
) -> int:
    """The node that `walker[0]` goes to. `slots` are the bits of a link's slot, and its mask.

    The caller holds all these in registers. Only a tie needs to load which walker this is.
    """
    slot_bits, slot_mask = slots
    test, link = nodes[2 * node], nodes[2 * node + 1]
    key = row_keys[link & slot_mask]
    if rarely(key == test):
        trees, feature = walkers.trees, (link & (1 << slot_bits) - 1) - 1
        value = x[walkers.row_of[walker[0]] * trees.n_features + feature]
        if has_categories:
            key, test = int(goes_right(trees, node, feature, value)), 0
        else:
            key, test = int(value > trees.threshold[node]), 0
    if has_categories:  # a mask tests key & test > 0; a branch would be a coin toss
        as_number = (link >> slot_bits & IS_MASK) // IS_MASK - 1
        key, test = key & (test | as_number), test & as_number
    return int(node + (link >> (slot_bits + FLAG_BITS & 31)) + (key > test))
