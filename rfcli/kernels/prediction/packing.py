"""The compact form in which trees and rows meet for prediction.

Prediction waits mostly for memory, so values and thresholds are compared as 32-bit *keys*: the
upper half of the float64, made to sort like the number, with the last bit set if anything was
lost. A threshold's key is always odd. Keys that differ give the right answer, and keys that are
equal send the walker to the float64 values, so the result is exact.

A missing value has the highest key, and goes right. Rows among which any is missing get a second
copy of their keys, where it has the lowest, and the splits that send it left read that copy.

A feature with few categories has one bit for each, and a split has the bits that go right. With
more categories, all keys are equal, so every walker is sent to look in the split's list of members.
"""

import math

from rfcli.kernels.marks import IS_SUBSET, LEAF, MISSING_LEFT
from rfcli.kernels.runtime.jit import helper, inline, kernel
from rfcli.kernels.runtime.lanes import Lanes, every, ints, lane_max, larger, load, store, where
from rfcli.kernels.runtime.memory import Bytes, Floats, Ints, Longs, Struct, Words, as_ints, rarely

_MAGNITUDE = 2**31 - 1
_INFINITY = 0x7FF00000
_MISSING_KEY = 2**32 - 1
_MOST_MASKED_CATEGORIES = 30
_MISSING_BIT = 1 << 30
_MASK_MARK = 1 << 31  # keeps a split's mask from equalling a row's key
_LISTED_KEY = 1
# What `write_rows_of_keys` may find.
HAS_MISSING, HAS_INFINITY = 1, 2
# A link's flags are MISSING_LEFT and this one.
IS_MASK, FLAG_BITS = 2, 2


class PackedTrees(Struct):
    """Trees with two words per node: a key, and a link.

    A link holds the distance to the left child, flags and a slot. A row of keys has 0 in slot 0 and
    feature f in slot f + 1. A leaf's link is 0, so a walker that has arrived steps on the spot, and
    in place of a key it has 1 + the place of its values.
    """

    n_trees: int
    n_features: int
    wide_key_width: int  # the slots in a row of keys that has the second copy
    n_outputs: int
    single_precision: bool
    largest_vote: float  # that a tree adds to a class
    slot_bits: int
    roots: Longs  # per tree, and then any one leaf
    nodes: Words
    threshold: Floats  # per node; for a subset, its number
    n_categories: Ints  # per feature; 0 if it is a number
    n_categorical: int
    categorical: Ints  # those features
    subset_start: Longs
    subset_member: Ints
    # A leaf holds every output in turn, or else entries: (value, 2 * output + whether more follow).
    is_dense: bool
    values: Floats


@inline
def _magnitudes(halves: Lanes) -> Lanes:
    return every(halves, 1, 2) & _MAGNITUDE | where(every(halves, 0, 2) == 0, 0, 1)


@inline
def _keys_of(halves: Lanes) -> Lanes:
    magnitude = _magnitudes(halves)
    # Counting from the middle of the unsigned range, up or down by the sign.
    return where(every(halves, 1, 2) < 0, 0 - magnitude, magnitude) ^ (-_MAGNITUDE - 1)


@helper
def _write_keys(trees: PackedTrees, row: Floats, keys: Words) -> int:
    """Convert one row. Return HAS_MISSING and HAS_INFINITY as they apply."""
    halves, count, slots = as_ints(row), trees.n_features, as_ints(keys[1:])
    keys[0], largest = 0, 0
    if count >= 8:
        highest = ints(0, 8)
        for block in range(0, count, 8):
            first = min(block, count - 8)
            store(slots, first, _keys_of(load(halves, 2 * first, 16)))
            highest = larger(highest, _magnitudes(load(halves, 2 * first, 16)))
        largest = lane_max(highest)
    else:
        for feature in range(count):
            store(slots, feature, _keys_of(load(halves, 2 * feature, 2)))
            largest = max(largest, lane_max(_magnitudes(load(halves, 2 * feature, 2))))
    found = 0
    if largest >= _INFINITY:
        for feature in range(count):
            is_missing = math.isnan(row[feature])
            keys[1 + feature] = _MISSING_KEY if is_missing else keys[1 + feature]
            found |= HAS_MISSING if is_missing else 0
            found |= HAS_INFINITY if math.isinf(row[feature]) else 0
    for i in range(trees.n_categorical):
        feature = trees.categorical[i]
        if trees.n_categories[feature] <= _MOST_MASKED_CATEGORIES:
            keys[1 + feature] = 1 << int(row[feature]) if row[feature] >= 0 else _MISSING_BIT
        elif row[feature] >= 0:
            keys[1 + feature] = _LISTED_KEY
    return found


@inline
def write_rows_of_keys(trees: PackedTrees, x: Floats, n_rows: int, keys: Words) -> int:
    """Without the second copy for missing values. Return what any row has."""
    n_features, found = trees.n_features, 0
    for row in range(n_rows):
        found |= _write_keys(trees, x[row * n_features :], keys[row * (n_features + 1) :])
    return found


@inline
def key_width(trees: PackedTrees, has_missing: bool) -> int:
    """The slots in a row of keys. A link's MISSING_LEFT adds the distance between the copies."""
    return trees.wide_key_width if has_missing else trees.n_features + 1


@inline
def set_key(trees: PackedTrees, keys: Words, slot: int, key: int, has_missing: bool) -> None:
    keys[slot] = key
    if has_missing:
        keys[slot + (1 << trees.slot_bits)] = 0 if key == _MISSING_KEY else key


@helper
def goes_right(trees: PackedTrees, node: int, feature: int, value: float) -> bool:
    """The split's own test, for a value that is not missing."""
    if not trees.n_categories[feature]:
        return value > trees.threshold[node]
    subset = int(trees.threshold[node])
    low, end = trees.subset_start[subset], trees.subset_start[subset + 1]
    high = end
    while low < high:
        middle = (low + high) >> 1
        if trees.subset_member[middle] < value:
            low = middle + 1
        else:
            high = middle
    return low == end or trees.subset_member[low] != value


@inline
def split_feature(trees: PackedTrees, node: int) -> int:
    """LEAF for a leaf."""
    return int(trees.nodes[2 * node + 1] & (1 << trees.slot_bits) - 1) - 1


@inline
def left_child(trees: PackedTrees, node: int) -> int:
    return node + int(trees.nodes[2 * node + 1] >> trees.slot_bits + FLAG_BITS)


@inline
def side_of(trees: PackedTrees, node: int, feature: int, value: float) -> int:
    """0 for left and 1 for right, for the analyses that follow one value at a time."""
    if rarely((value != value) | (trees.n_categories[feature] > 0)):
        flags = trees.nodes[2 * node + 1] >> trees.slot_bits
        if flags & IS_MASK:
            bit = 1 << int(value) if value == value else _MISSING_BIT
            return int(trees.nodes[2 * node] & bit > 0)
        if value != value:
            return int(1 - (flags & MISSING_LEFT))
        return int(goes_right(trees, node, feature, value))
    return int(value > trees.threshold[node])


@inline
def _subset_key(trees: PackedTrees, node: int, feature: int, flags: int) -> tuple[int, int]:
    """A categorical split's key and flags."""
    if trees.n_categories[feature] > _MOST_MASKED_CATEGORIES:
        return _LISTED_KEY, flags
    subset, left = int(trees.threshold[node]), _MISSING_BIT * flags
    for member in range(trees.subset_start[subset], trees.subset_start[subset + 1]):
        left |= 1 << trees.subset_member[member]
    return _MASK_MARK | ~left & _MASK_MARK - 1, IS_MASK


@kernel
def pack_nodes(
    tree_size: Ints, feature: Ints, node_flags: Bytes, leaf_place: Ints, packed: PackedTrees
) -> bool:
    """Fill `packed.nodes` and `packed.roots`. Return False if a link does not fit in its word."""
    nodes, halves, slot_bits = packed.nodes, as_ints(packed.threshold), packed.slot_bits
    root = leaf = widest = 0
    for tree in range(packed.n_trees):
        packed.roots[tree] = root
        child = root + 1
        for node in range(root, root + tree_size[tree]):
            is_leaf = feature[node] == LEAF
            key = lane_max(_keys_of(load(halves, 2 * node, 2))) | 1
            flags = node_flags[node] & MISSING_LEFT
            if node_flags[node] & IS_SUBSET:
                key, flags = _subset_key(packed, node, feature[node], flags)
            link = ((child - node) << FLAG_BITS | flags) << slot_bits | feature[node] + 1
            place = leaf_place[leaf] + 1  # a tree ends in a leaf, so this one exists
            # A leaf gets (place, 0), and a split (key, link). A branch could not be predicted.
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
    n_classes: int,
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
