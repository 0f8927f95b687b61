"""Bin the features, and set up the search over those bins."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset
from rfcli.kernels import binning
from rfcli.kernels.binning import EDGE_STRIDE, MOST_BINS
from rfcli.kernels.boosting.bins import state
from rfcli.kernels.boosting.bins.grow import boost_on_bins
from rfcli.kernels.boosting.state import Booster
from rfcli.kernels.runtime.buffers import codes, floats, ints, longs, singles_or_doubles
from rfcli.model.trees import starts_of
from rfcli.parallel import blocks, map_threads
from rfcli.settings.options import Options
from rfcli.training.drafts import new_sorter

# The edges come from a sample of the rows.
_SAMPLED_ROWS, _FEWEST_SAMPLED_ROWS, _SAMPLED_CELLS = 65_536, 20_000, 10_000_000
_CELLS_PER_BLOCK, _FEWEST_BLOCK_ROWS = 1 << 19, 256
_CELLS_PER_JOB = 1 << 16
_SORTED_CELLS = 1 << 19  # at a time
# A column is sparse if this share of the rows has one code.
_SPARSE_SHARE, _ROWS_FOR_COMMON_CODE = 0.8, 1024


class BinnedFeatures(NamedTuple):
    binned: state.Binned
    saw_missing: bool

    @staticmethod
    def encode(data: Dataset, most_bins: int, jobs: int) -> "BinnedFeatures":
        x, n_categories = data.x, np.array(data.schema.category_counts(), np.int32)
        (n_rows, n_features), jobs = x.shape, min(jobs, 1 + x.size // _CELLS_PER_JOB)
        edges, n_known = _find_edges(data, most_bins, jobs)
        n_known = np.where(n_categories, n_categories, n_known)
        by_feature, is_categorical = codes(n_rows * n_features), (n_categories > 0).view(np.uint8)

        def write(rows: slice) -> bool:
            table = *singles_or_doubles(x[rows]), rows.stop - rows.start, n_features
            return binning.write_codes(
                *table, is_categorical, edges, n_known, n_rows, by_feature[rows.start :]
            )

        block_rows = min(
            -(-n_rows // jobs), max(_FEWEST_BLOCK_ROWS, _CELLS_PER_BLOCK // n_features)
        )
        saw_missing = any(map_threads(write, blocks(n_rows, block_rows), jobs))
        return BinnedFeatures(_lay_out(x, by_feature, edges, n_known, jobs), saw_missing)

    def new_search(
        self, booster: Booster, depth: int, options: Options, jobs: int
    ) -> Callable[[], Any]:
        """A function that gives a thread the kernel, with scratch of its own."""
        binned, rows = self.binned, booster.rows
        run_starts = np.arange(0, rows.n_rows, rows.run_rows)
        run_sizes = np.minimum(rows.run_rows, rows.n_rows - run_starts)
        block_sizes = np.bincount(
            np.arange(len(run_sizes)) % rows.n_blocks, run_sizes, rows.n_blocks
        )
        raw_size = 2 * int(binned.raw_start[-1]) + 16
        bins = state.Bins(
            booster=booster,
            binned=binned,
            count_bits=(2 * rows.n_rows).bit_length(),  # a trial cut may count a bin twice
            lists=ints(2 * rows.n_rows),
            block_start=starts_of(block_sizes.astype(np.int64)),
            spans=longs(state.SPAN_SIZE * booster.node_room * rows.n_blocks),
            raw_size=raw_size,
            raw=longs(raw_size * rows.n_blocks),
            summed=longs(2 * int(binned.bin_start[-1]) * (depth + 2)),
            task_columns=_share_columns(binned, rows.n_blocks),
            results=floats(state.RESULT_STRIDE * rows.n_blocks),
            root_cells=longs(state.RESULT_STRIDE * rows.n_blocks),
            is_drawn=codes(2 * booster.n_features),
            node_cells=longs(2 * booster.node_room),
            node_column=ints(booster.node_room),
            node_last_left=ints(booster.node_room),
            is_moved=codes(booster.node_room),
        )
        return lambda: functools.partial(boost_on_bins, bins, self._new_scratch())

    def _new_scratch(self) -> state.BinScratch:
        n_codes = int(self.binned.n_known.max()) + 1
        return state.BinScratch(
            goes_left=codes(n_codes),
            score=floats(n_codes),
            category=ints(n_codes),
            ordered=longs(2 * n_codes + 16),
            sorter=new_sorter(n_codes),
        )


def _scattered(n_rows: int, most: int) -> Any:
    """One row from each of `most` equal stretches, so that no period in a file is matched."""
    if n_rows <= most:
        return slice(None)
    places = np.arange(most)
    return ((places + places * 0.6180339887498949 % 1) * (n_rows / most)).astype(np.intp)


def _find_edges(
    data: Dataset, most_bins: int, jobs: int
) -> tuple[NDArray[np.float64], NDArray[np.int32]]:
    x, n_features = data.x, data.x.shape[1]
    most_rows = min(_SAMPLED_ROWS, max(_FEWEST_SAMPLED_ROWS, _SAMPLED_CELLS // n_features))
    if data.weight is None or data.weight.all():
        rows = _scattered(len(x), most_rows)
    else:
        used = np.flatnonzero(data.weight)
        rows = used[_scattered(len(used), most_rows)]
    edges, n_known = floats(EDGE_STRIDE * n_features), np.empty(n_features, np.int32)
    is_single = np.can_cast(x.dtype, np.float32)

    def find(features: slice) -> None:
        ordered = np.array(x[rows, features].T, np.float32 if is_single else np.float64, order="C")
        ordered.sort()
        own_edges, values = edges[EDGE_STRIDE * features.start :], np.asarray(ordered, np.float64)
        binning.find_edges(
            values, values.shape[1], len(values), most_bins, own_edges, n_known[features]
        )

    per_block = max(8, _SORTED_CELLS // min(len(x), most_rows))
    map_threads(find, blocks(n_features, min(per_block, -(-n_features // jobs))), jobs)
    return edges, n_known


def _lay_out(
    x: NDArray[Any],
    by_feature: NDArray[np.uint8],
    edges: NDArray[np.float64],
    n_known: NDArray[np.int32],
    jobs: int,
) -> state.Binned:
    """Choose each feature's column, and copy the codes row by row."""
    n_rows, n_features = x.shape
    table, is_wide = by_feature[: x.size].reshape(n_features, n_rows), n_known > MOST_BINS
    sample = table[:, _scattered(n_rows, _ROWS_FOR_COMMON_CODE)]
    # A code that over half of the rows have is their median.
    common = np.sort(sample, kind="stable")[:, sample.shape[1] // 2]
    is_sparse = (sample == common[:, None]).mean(axis=1) >= _SPARSE_SHARE
    dense, sparse, wide = (
        np.flatnonzero(chosen).astype(np.int32)
        for chosen in (~is_sparse & ~is_wide, is_sparse & ~is_wide, is_wide)
    )
    feature = np.concatenate([dense, sparse, wide])
    n_bins = (n_known[feature] + 8) // 8 * 8
    raw_start = np.concatenate(
        [
            np.arange(len(dense)) * state.DENSE_STRIDE,
            len(dense) * state.DENSE_STRIDE + starts_of(n_bins[len(dense) :]),
        ]
    )
    by_row, parts = codes(n_rows * len(dense)), blocks(n_rows, -(-n_rows // jobs))

    def copy(rows: slice) -> None:
        source, target = by_feature[rows.start :], by_row[rows.start * len(dense) :]
        binning.copy_by_row(source, n_rows, dense, len(dense), rows.stop - rows.start, target)

    map_threads(copy, parts, jobs)
    wide_codes = np.empty((len(wide), n_rows), np.int32)
    for own, place in zip(wide_codes, wide, strict=True):
        own[:] = np.where(np.isnan(x[:, place]), n_known[place], x[:, place])
    common = np.where(is_wide, 0, common).astype(np.int32)[feature]
    entry_start, entries = _list_entries(
        by_feature, sparse, wide_codes, common[len(dense) :], raw_start[len(dense) :], parts, jobs
    )
    return state.Binned(
        n_rows=n_rows,
        n_columns=n_features,
        n_dense=len(dense),
        feature=feature,
        n_known=n_known[feature],
        common=common,
        bin_start=starts_of(n_bins),
        raw_start=raw_start,
        edges=edges,
        wide_place=np.where(is_wide, np.cumsum(is_wide) - 1, -1).astype(np.int32),
        by_feature=by_feature,
        wide_codes=wide_codes,
        by_row=by_row,
        entry_start=entry_start,
        entries=entries,
    )


def _list_entries(
    by_feature: NDArray[np.uint8],
    sparse: NDArray[np.int32],
    wide_codes: NDArray[np.int32],
    common: NDArray[np.int32],
    raw_start: NDArray[np.int64],
    parts: list[slice],
    jobs: int,
) -> tuple[NDArray[np.int64], NDArray[np.uint32]]:
    """Count each row's entries, and then fill them in. `common` and `raw_start` are for the
    `sparse` features and then for the wide ones."""
    n_rows, entries = wide_codes.shape[1], np.empty(0, np.uint32)
    if not len(common):
        return np.empty(0, np.int64), entries
    entry_start = np.zeros(n_rows + 1, np.int64)
    entry_end = entry_start[1:]

    def append(rows: slice) -> None:
        size, ends, only_counts = rows.stop - rows.start, entry_end[rows], not len(entries)
        source = by_feature[rows.start :]
        binning.list_uncommon(
            source, n_rows, sparse, len(sparse), size, common, raw_start, ends, entries, only_counts
        )
        for own, first in zip(wide_codes[:, rows], raw_start[len(sparse) :], strict=False):
            if not only_counts:
                entries[ends[own > 0]] = 2 * (first + own[own > 0])
            ends += own > 0

    map_threads(append, parts, jobs)
    starts = starts_of(entry_end)
    entries, entry_end[:] = np.empty(starts[-1] + 1, np.uint32), starts[:-1]
    map_threads(append, parts, jobs)
    return entry_start, entries


def _share_columns(binned: state.Binned, n_tasks: int) -> NDArray[np.int64]:
    """Dense columns by their number, and sparse ones by their bins."""
    shares, n_dense = np.arange(n_tasks + 1) / n_tasks, binned.n_dense
    dense = np.rint(shares * n_dense)
    starts = binned.bin_start[n_dense:]
    sparse = n_dense + np.searchsorted(starts, starts[0] + shares * (starts[-1] - starts[0]))
    return np.column_stack([dense, sparse]).astype(np.int64)
