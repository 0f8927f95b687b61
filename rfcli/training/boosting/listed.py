"""Bin a sparse matrix's rarely filled features, without a code for every row.

The bins are those that the dense form would get, so the trees are the same.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfcli.kernels import binning
from rfcli.parallel import map_threads, starts_of
from rfcli.tables.matrix import ColumnLists, SparseMatrix, order_within_columns


class ListedFeatures(NamedTuple):
    is_listed: NDArray[np.bool_]  # per feature
    # Per listed feature
    n_known: NDArray[np.int32]
    common: NDArray[np.uint8]
    edge_start: NDArray[np.int64]
    edges: NDArray[np.float64]
    # The codes that are not the common one, row after row
    row_start: NDArray[np.int64]
    features: NDArray[np.int32]  # counted among the listed
    codes: NDArray[np.uint8]
    saw_missing: bool

    @staticmethod
    def none(n_rows: int, n_features: int) -> ListedFeatures:
        no_ints, no_codes, zero = (
            np.empty(0, np.int32),
            np.empty(0, np.uint8),
            np.zeros(1, np.int64),
        )
        is_listed, row_start = np.zeros(n_features, bool), np.broadcast_to(zero, n_rows + 1)
        return ListedFeatures(
            is_listed, no_ints, no_codes, zero, np.empty(0), row_start, no_ints, no_codes, False
        )

    @staticmethod
    def encode(
        x: SparseMatrix,
        is_listed: NDArray[np.bool_],
        sampled: NDArray[Any],
        most_bins: int,
        jobs: int,
    ) -> ListedFeatures:
        if not is_listed.any():
            return ListedFeatures.none(*x.shape)
        lists, n_zeros = (
            x.by_column(sampled.astype(np.int32), is_listed),
            len(sampled) * (x.fill == 0),
        )
        parts = map_threads(
            lambda b: _find_edges(lists, b, n_zeros, most_bins), list(lists.blocks()), jobs
        )
        n_known, edges = map(np.concatenate, zip(*parts, strict=True))
        edge_start = starts_of(n_known - 1)

        def codes_of(features: NDArray[np.int32], values: NDArray[np.float64]) -> NDArray[np.uint8]:
            codes = np.empty(len(values), np.uint8)
            binning.write_listed_codes(features, values, len(values), edges, edge_start, codes)
            return codes

        common = codes_of(np.arange(len(n_known), dtype=np.int32), np.full(len(n_known), x.fill))
        own = x.select(np.flatnonzero(is_listed))
        codes = codes_of(own.columns, own.values)
        is_kept = codes != common[own.columns]
        row_start = own.row_start - np.searchsorted(np.flatnonzero(~is_kept), own.row_start)
        saw_missing = bool(x.fill != 0 or np.isnan(own.values).any())
        return ListedFeatures(
            is_listed,
            n_known,
            common,
            edge_start,
            edges,
            row_start,
            own.columns[is_kept],
            codes[is_kept],
            saw_missing,
        )


def _find_edges(
    lists: ColumnLists, block: slice, n_rows: int, most_bins: int
) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
    """Each column is filled up to `n_rows` with zeros. Return its number of bins, and the edges."""
    (entries, column), n_columns = lists.of_block(block), block.stop - block.start
    n_zeros = np.maximum(n_rows - np.bincount(column, minlength=n_columns), 0)
    is_known = ~np.isnan(lists.values[entries])
    column = np.append(column[is_known], np.flatnonzero(n_zeros).astype(np.int32))
    values = np.append(lists.values[entries][is_known], np.zeros(np.count_nonzero(n_zeros)))
    n_bins, edges = np.empty(n_columns, np.int32), np.empty(len(values) + 1)
    n_edges = binning.find_listed_edges(
        values[order_within_columns(values, column)],
        starts_of(np.bincount(column, minlength=n_columns)),
        np.maximum(n_zeros - 1, 0),
        n_columns,
        most_bins,
        n_bins,
        edges,
    )
    return n_bins, edges[:n_edges].copy()
