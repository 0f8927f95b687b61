"""The compact form in which trees and rows meet for prediction.

Prediction waits mostly for memory, so values and thresholds are compared as 32-bit *keys*: the
upper half of the float64, made to sort like the number, with the last bit set if anything was
lost. A threshold's key is always odd. Keys that differ give the right answer, and keys that are
equal send the walker to the float64 values, so the result is exact.
"""

from rfcli.kernels.jit import helper, inline, kernel
from rfcli.kernels.lanes import Lanes, every, ints, lane_max, larger, load, store, where
from rfcli.kernels.memory import Floats, Ints, Longs, Struct, Words, as_ints
from rfcli.kernels.state import LEAF

_MAGNITUDE = 2**31 - 1
_INFINITY = 0x7FF00000


class PackedTrees(Struct):
    """Trees with two words per node: a key, and a link.

    A link is (distance to the left child) << slot_bits | slot. A row of keys has 0 in slot 0 and
    feature f in slot f + 1. A leaf's link is 0, so a walker that has arrived steps on the spot, and
    in place of a key it has 1 + the place of its values.
    """

    n_trees: int
    n_features: int
    n_outputs: int
    single_precision: bool
    slot_bits: int
    roots: Longs  # per tree, and then any one leaf
    nodes: Words
    threshold: Floats  # per node
    # A leaf holds every output in turn, or else entries: (value, 2 * output + whether more follow).
    is_dense: bool
    values: Floats


@inline
def _keys_of(halves: Lanes) -> Lanes:
    low, high = every(halves, 0, 2), every(halves, 1, 2)
    magnitude = high & _MAGNITUDE | where(low == 0, 0, 1)
    # Counting from the middle of the unsigned range, up or down by the sign.
    return where(high < 0, 0 - magnitude, magnitude) ^ (-_MAGNITUDE - 1)


@helper
def write_keys(values: Floats, count: int, keys: Ints) -> bool:
    """Convert `values[:count]`. Return whether all of them are finite."""
    halves, highest = as_ints(values), ints(0, 8)
    if count >= 8:
        for block in range(0, count, 8):
            first = min(block, count - 8)
            found = load(halves, 2 * first, 16)
            store(keys, first, _keys_of(found))
            highest = larger(highest, every(found, 1, 2) & _MAGNITUDE)
        return lane_max(highest) < _INFINITY
    is_finite = True
    for place in range(count):
        store(keys, place, _keys_of(load(halves, 2 * place, 2)))
        is_finite &= halves[2 * place + 1] & _MAGNITUDE < _INFINITY
    return is_finite


@kernel
def pack_nodes(tree_size: Ints, feature: Ints, leaf_place: Ints, packed: PackedTrees) -> bool:
    """Fill `packed.nodes` and `packed.roots`. Return False if a link does not fit in its word."""
    nodes, halves, slot_bits = packed.nodes, as_ints(packed.threshold), packed.slot_bits
    root = leaf = widest = 0
    for tree in range(packed.n_trees):
        packed.roots[tree] = root
        child = root + 1
        for node in range(root, root + tree_size[tree]):
            is_leaf = feature[node] == LEAF
            key = lane_max(_keys_of(load(halves, 2 * node, 2))) | 1
            link = (child - node) << slot_bits | feature[node] + 1
            place = leaf_place[leaf] + 1  # a tree ends in a leaf, so this one exists
            # Arithmetic, because a branch here could not be predicted.
            nodes[2 * node] = key + (place - key) * is_leaf
            nodes[2 * node + 1] = link * (1 - is_leaf)
            widest = max(widest, link)
            child += 2 - 2 * is_leaf
            leaf += is_leaf
        root += tree_size[tree]
    packed.roots[packed.n_trees] = root - 1
    return widest < 2**32


@kernel
def pack_shares(
    n_leaves: int,
    leaf_size: Ints,
    entry_output: Ints,
    entry_value: Floats,
    leaf_place: Ints,
    packed: PackedTrees,
) -> None:
    """Fill `packed.values`, which is all zero, and `leaf_place` for a classifier.

    Most leaves give one class a whole vote. They share the first places, which stay in the cache.
    """
    n_classes = packed.n_outputs
    step = n_classes if packed.is_dense else 2
    for output in range(n_classes):
        _write_share(packed, output * step, output, 1.0, False)
    entry, place = 0, n_classes * step
    for leaf in range(n_leaves):
        end = entry + leaf_size[leaf]
        if end == entry + 1 and entry_value[entry] == 1.0:
            leaf_place[leaf] = entry_output[entry] * step
        else:
            leaf_place[leaf] = place
            for each in range(entry, end):
                _write_share(packed, place, entry_output[each], entry_value[each], each + 1 < end)
                place += 0 if packed.is_dense and each + 1 < end else step
        entry = end


@inline
def _write_share(packed: PackedTrees, place: int, output: int, share: float, more: bool) -> None:
    if packed.is_dense:
        packed.values[place + output] = share
    else:
        packed.values[place] = share
        as_ints(packed.values)[2 * place + 2] = 2 * output + more
