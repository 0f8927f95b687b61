"""Prepare trees for `kernels.prediction.coded`, if that is quicker than walking them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfcli.data.schema import Schema
from rfcli.kernels.binning import EDGE_STRIDE
from rfcli.kernels.marks import IS_SUBSET, LEAF
from rfcli.kernels.prediction import coded
from rfcli.kernels.runtime.buffers import codes, floats, singles_or_doubles
from rfcli.model.trees import Trees
from rfcli.parallel import per_thread, starts_of

# Rough costs for one row, in cycles.
_PER_TABLE, _PER_COLUMN, _PER_PIECE, _PER_STEP_OF_WALK = 5, 0.03, 1, 4
_PER_TEST, _PER_TEST_WITH_AVX512 = 0.08, 0.02


def pack(trees: Trees, schema: Schema, n_outputs: int) -> coded.CodedTrees | None:
    """Each leaf must have one entry, and all of a tree's must be for the same output."""
    # This loads LLVM, which a command that runs no kernel must not wait for.
    from rfcli.kernels.runtime.targets import has_avx512

    depths, n_leaves = trees.depths(), trees.leaves_per_tree()
    if depths.max() > coded.MOST_DEPTH:
        return None
    is_subset = trees.flags & IS_SUBSET > 0
    splits = np.flatnonzero((trees.feature != LEAF) & ~is_subset)
    splits = splits[np.lexsort((trees.threshold[splits], trees.feature[splits]))]
    feature, threshold = trees.feature[splits], trees.threshold[splits]
    is_new_feature = np.diff(feature, prepend=-1) > 0
    is_distinct = is_new_feature | (threshold != np.roll(threshold, 1))
    number = np.cumsum(is_distinct) - 1
    limit = (number - np.maximum.accumulate(number * is_new_feature)) % coded.EDGES_PER_COLUMN
    opens_table = is_distinct & (limit == 0)
    n_tables, categorical = int(opens_table.sum()), np.unique(trees.feature[is_subset])
    n_categories = np.array(schema.category_counts(), np.int32)
    widths = np.zeros(schema.n_features, np.int64)
    widths[categorical] = n_categories[categorical] // 8 + 1
    first_column = 2 * n_tables + starts_of(widths)
    n_pieces = np.where(n_leaves > coded.MOST_LABELS, -(-n_leaves // coded.PIECE_LEAVES), 1)
    subset_tests = np.minimum(trees.subset_size + 1, widths[trees.feature[is_subset]])
    n_tests = len(splits) + int(subset_tests.sum())
    per_test = _PER_TEST_WITH_AVX512 if has_avx512() else _PER_TEST
    cost = _PER_TABLE * n_tables + _PER_COLUMN * first_column[-1] + per_test * n_tests
    if cost + _PER_PIECE * n_pieces.sum() > _PER_STEP_OF_WALK * (
        (depths + 2).sum() + schema.n_features
    ):
        return None
    # A split is in each piece that has a leaf below it.
    n_repeats = 2 * coded.MOST_DEPTH * int((n_pieces - 1).sum())
    n_tests += n_repeats * int(subset_tests.max(initial=1))
    packed = coded.CodedTrees(
        n_features=schema.n_features,
        n_outputs=n_outputs,
        n_tables=n_tables,
        table_feature=feature[opens_table],
        table_start=np.append(number[opens_table], is_distinct.sum()),
        edges=floats(EDGE_STRIDE * n_tables),
        n_categorical=len(categorical),
        categorical=categorical,
        first_column=first_column.astype(np.int32),
        n_categories=n_categories,
        n_columns=int(first_column[-1]),
        has_avx512=has_avx512(),
        piece_output=np.empty(n_pieces.sum(), np.int32),
        test_start=np.zeros(n_pieces.sum() + 1, np.int64),
        value_start=np.zeros(n_pieces.sum() + 1, np.int64),
        test_column=np.empty(n_tests, np.int32),
        tests=codes(coded.TEST_SIZE * n_tests),
        values=floats(int(n_leaves.sum()) + n_repeats),
    )
    column, limits, below, first_leaf, label = np.zeros((5, len(trees.feature)), np.int32)
    column[splits], limits[splits] = 2 * (np.cumsum(opens_table) - 1), limit
    nodes = coded.Nodes(
        n_trees=len(trees),
        tree_size=trees.tree_size,
        feature=trees.feature,
        flags=trees.flags,
        left=trees.left_children(),
        column=column,
        limit=limits,
        subset=starts_of(is_subset),
        subset_start=starts_of(trees.subset_size),
        subset_member=trees.subset_member,
        leaf=starts_of(trees.feature == LEAF),
        entry_output=trees.entry_output,
        entry_value=trees.entry_value,
        n_leaves=below,
        first_leaf=first_leaf,
        label=label,
    )
    coded.pack_pieces(nodes, threshold[is_distinct], packed)
    return packed


def adder(packed: coded.CodedTrees) -> Callable[[NDArray[Any], NDArray[np.float64]], None]:
    """A function that adds the trees' leaves for some rows to their sums, on any thread."""
    n_codes, n_totals = coded.STRIP * (packed.n_columns + 1), coded.STRIP * packed.n_outputs
    scratch = per_thread(lambda: (codes(n_codes), floats(n_totals)))
    return lambda x, sums: coded.add_pieces(
        packed, *singles_or_doubles(x), len(x), sums, *scratch()
    )
