"""Add up trees of moderate size with one number in each leaf, such as boosted ones.

Testing every split on a strip of rows at once is faster than walking each row down the tree. For
that a value becomes a byte, its *code*: the number of the model's thresholds below it. A feature
with over 254 thresholds gets several *columns* of codes. A categorical feature gets one column for
every eight categories, with a bit for each.

A row's place in a tree is a byte too, its *label*. One child of a split keeps its parent's label.
A *test* gives a new one to the rows that have that label and whose `code & mask` is over a limit.
A tree with too many leaves for a byte is cut into *pieces*. Each has some of its leaves, and gives
0 to the other rows.
"""

from typing import Any

from rfcli.kernels.binning import CACHED_ROWS, EDGE_STRIDE, close_table, fetch_ahead, write_column
from rfcli.kernels.marks import IS_SUBSET, LEAF, MISSING_LEFT
from rfcli.kernels.runtime.jit import inline, kernel
from rfcli.kernels.runtime.lanes import load, store, take, where
from rfcli.kernels.runtime.memory import Bytes, Floats, Ints, Longs, Singles, Struct

STRIP = 512  # rows
_NARROW_STRIP = 128  # rows whose labels stay in the registers without AVX-512
EDGES_PER_COLUMN, MOST_LABELS, MOST_DEPTH = 254, 256, 32
PIECE_LEAVES = MOST_LABELS - 2 * MOST_DEPTH  # the paths to them take the other labels
_MISSING = 255
_OLD_LABEL, _NEW_LABEL, _MASK, _LIMIT, TEST_SIZE = range(5)


class CodedTrees(Struct):
    n_features: int
    n_outputs: int
    # The columns of numbers come in pairs. Missing is 255 in the first, and 0 in the second.
    n_tables: int
    table_feature: Ints
    table_start: Longs  # in the model's distinct thresholds
    edges: Floats
    n_categorical: int
    categorical: Ints  # those features
    first_column: Ints  # per feature, if it is categorical
    n_categories: Ints  # per feature; the one after the last stands for missing
    n_columns: int
    has_avx512: bool
    # Per piece
    n_pieces: int = 0
    piece_output: Ints
    test_start: Longs
    value_start: Longs
    test_column: Ints
    tests: Bytes
    values: Floats  # per label


class Nodes(Struct):
    """What is packed, as in `model.trees.Trees`, and scratch."""

    n_trees: int
    tree_size: Ints
    feature: Ints
    flags: Bytes
    left: Longs
    column: Ints  # per node that splits a number: its table's first column
    limit: Ints  # and its threshold's place in that table
    subset: Longs  # per node
    subset_start: Longs
    subset_member: Ints
    leaf: Longs  # per node
    entry_output: Ints
    entry_value: Floats
    n_leaves: Ints  # per node: those below it
    first_leaf: Ints  # counted from left to right in its tree
    label: Ints


@kernel
def pack_pieces(nodes: Nodes, thresholds: Floats, coded: CodedTrees) -> None:
    for table in range(coded.n_tables):
        edges, start = coded.edges[table * EDGE_STRIDE :], coded.table_start[table]
        n_edges = coded.table_start[table + 1] - start
        for place in range(n_edges):
            edges[place] = thresholds[start + place]
        close_table(edges, n_edges)
    root, n_leaves, first_leaf = 0, nodes.n_leaves, nodes.first_leaf
    for tree in range(nodes.n_trees):
        end = root + nodes.tree_size[tree]
        for node in range(end - 1, root - 1, -1):
            left, is_leaf = nodes.left[node], nodes.feature[node] == LEAF
            n_leaves[node] = 1 if is_leaf else n_leaves[left] + n_leaves[left + 1]
        for node in range(root, end):
            if nodes.feature[node] != LEAF:
                left = nodes.left[node]
                first_leaf[left], first_leaf[left + 1] = (
                    first_leaf[node],
                    first_leaf[node] + n_leaves[left],
                )
        size = MOST_LABELS if n_leaves[root] <= MOST_LABELS else PIECE_LEAVES
        for first in range(0, n_leaves[root], size):
            _pack_piece(nodes, coded, root, end, first, first + size)
        root = end


@inline
def _pack_piece(
    nodes: Nodes, coded: CodedTrees, root: int, end: int, first_leaf: int, end_leaf: int
) -> None:
    piece, n_labels = coded.n_pieces, 1
    n_tests, values = coded.test_start[piece], coded.values[coded.value_start[piece] :]
    for node in range(root, end):
        first, label, feature = nodes.first_leaf[node], nodes.label[node], nodes.feature[node]
        if first >= end_leaf or first + nodes.n_leaves[node] <= first_leaf:
            continue
        if feature == LEAF:
            values[label] = nodes.entry_value[nodes.leaf[node]]
            coded.piece_output[piece] = nodes.entry_output[nodes.leaf[node]]
            continue
        is_subset, is_missing_left = (
            nodes.flags[node] & IS_SUBSET > 0,
            nodes.flags[node] & MISSING_LEFT,
        )
        # The members of a subset get the new label and go left. Large numbers get it and go right.
        nodes.label[nodes.left[node] + is_subset] = label
        nodes.label[nodes.left[node] + 1 - is_subset] = n_labels
        if is_subset:
            start, stop = (
                nodes.subset_start[nodes.subset[node]],
                nodes.subset_start[nodes.subset[node] + 1],
            )
            column = -1
            for member in range(start, stop + is_missing_left):
                category = (
                    nodes.subset_member[member] if member < stop else coded.n_categories[feature]
                )
                if column != coded.first_column[feature] + (category >> 3):
                    column = coded.first_column[feature] + (category >> 3)
                    _set_test(coded, n_tests, column, label, n_labels, 0, 0)
                    n_tests += 1
                coded.tests[TEST_SIZE * (n_tests - 1) + _MASK] |= 1 << (category & 7)
        else:
            column = nodes.column[node] + is_missing_left
            _set_test(coded, n_tests, column, label, n_labels, 255, nodes.limit[node])
            n_tests += 1
        n_labels += 1
    coded.test_start[piece + 1], coded.value_start[piece + 1] = (
        n_tests,
        coded.value_start[piece] + n_labels,
    )
    coded.n_pieces += 1


@inline
def _set_test(
    coded: CodedTrees, place: int, column: int, old: int, new: int, mask: int, limit: int
) -> None:
    test, coded.test_column[place] = coded.tests[TEST_SIZE * place :], column
    test[_OLD_LABEL], test[_NEW_LABEL], test[_MASK], test[_LIMIT] = old, new, mask, limit


@inline
def _write_columns(coded: CodedTrees, x: Any, n_rows: int, columns: Bytes) -> None:
    step, table_start = coded.n_features, coded.table_start
    for first in range(0, n_rows, CACHED_ROWS):
        size = min(CACHED_ROWS, n_rows - first)
        for table in range(coded.n_tables):
            values, edges = (
                x[first * step + coded.table_feature[table] :],
                coded.edges[table * EDGE_STRIDE :],
            )
            fetch_ahead(x[first * step :], step, table, coded.n_tables)
            n_edges = table_start[table + 1] - table_start[table]
            write_column(
                values, step, size, edges, n_edges, _MISSING, columns[2 * STRIP * table + first :]
            )
    for table in range(coded.n_tables):
        codes = columns[2 * STRIP * table :]
        store(codes, STRIP, where(load(codes, 0, STRIP) == _MISSING, 0, load(codes, 0, STRIP)))
    for place in range(2 * STRIP * coded.n_tables, STRIP * coded.n_columns):
        columns[place] = 0
    for place in range(coded.n_categorical):
        feature = coded.categorical[place]
        values, codes = x[feature:], columns[STRIP * coded.first_column[feature] :]
        n_categories = coded.n_categories[feature]
        for row in range(n_rows):
            value = values[row * step]
            category = int(value) if 0 <= value < n_categories else n_categories
            codes[STRIP * (category >> 3) + row] = 1 << (category & 7)


@inline
def _label_rows(coded: CodedTrees, piece: int, columns: Bytes, found: Bytes, n_rows: int) -> None:
    tests, test_column = coded.tests, coded.test_column
    labels = load(found, 0, n_rows) & 0
    for place in range(coded.test_start[piece], coded.test_start[piece + 1]):
        test, codes = tests[TEST_SIZE * place :], load(columns, STRIP * test_column[place], n_rows)
        moves = (codes & test[_MASK] > test[_LIMIT]) & (labels == test[_OLD_LABEL])
        labels = where(moves, test[_NEW_LABEL], labels)
    store(found, 0, labels)


@kernel
def add_pieces(
    coded: CodedTrees,
    singles: Singles,
    doubles: Floats,
    is_single: bool,
    n_rows: int,
    sums: Floats,
    columns: Bytes,
    totals: Floats,
) -> None:
    """Add each row's leaves to its sums, in the order of the trees. The last two are scratch."""
    n_outputs = coded.n_outputs
    found = columns[STRIP * coded.n_columns :]
    for first in range(0, n_rows, STRIP):
        size, own_sums = min(STRIP, n_rows - first), sums[first * n_outputs :]
        if is_single:
            _write_columns(coded, singles[first * coded.n_features :], size, columns)
        else:
            _write_columns(coded, doubles[first * coded.n_features :], size, columns)
        for output in range(n_outputs):
            for row in range(size):
                totals[STRIP * output + row] = own_sums[row * n_outputs + output]
        for piece in range(coded.n_pieces):
            if coded.has_avx512:
                _label_rows(coded, piece, columns, found, STRIP)
            else:
                for row in range(0, STRIP, _NARROW_STRIP):
                    _label_rows(coded, piece, columns[row:], found[row:], _NARROW_STRIP)
            values, total = (
                coded.values[coded.value_start[piece] :],
                totals[STRIP * coded.piece_output[piece] :],
            )
            for row in range(0, STRIP, 4):
                store(total, row, load(total, row, 4) + take(values, found, row, 4))
        for output in range(n_outputs):
            for row in range(size):
                own_sums[row * n_outputs + output] = totals[STRIP * output + row]
