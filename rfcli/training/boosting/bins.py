"""Bin the features, and set up the search over those bins."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset
from rfcli.errors import OptionError
from rfcli.kernels import binning
from rfcli.kernels.binning import EDGE_STRIDE, MOST_BINS
from rfcli.kernels.boosting.bins import state
from rfcli.kernels.boosting.bins.grow import boost_on_bins
from rfcli.kernels.boosting.state import Booster
from rfcli.kernels.runtime.buffers import codes, floats, ints, longs, singles_or_doubles
from rfcli.kernels.structs import PADDING
from rfcli.notes import Option
from rfcli.parallel import blocks, map_threads, starts_of
from rfcli.settings.options import Options
from rfcli.tables.matrix import SparseMatrix, dense, interleaved
from rfcli.training.boosting.listed import ListedFeatures
from rfcli.training.drafts import new_sorter
from rfcli.training.encoding import copy_by_row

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
    def encode(data: Dataset, most_bins: int, jobs: int) -> BinnedFeatures:
        n_categories = np.array(data.schema.category_counts(), np.int32)
        sampled, jobs = _sampled_rows(data), min(jobs, 1 + data.x.size // _CELLS_PER_JOB)
        x, listed = data.x, ListedFeatures.none(len(data.y), len(n_categories))
        if isinstance(x, SparseMatrix):
            is_listed = _is_surely_sparse(x) & (n_categories == 0)
            listed = ListedFeatures.encode(
                x, is_listed, np.arange(len(x))[sampled], most_bins, jobs
            )
            x, n_categories = dense(x.select(np.flatnonzero(~is_listed))), n_categories[~is_listed]
        (n_rows, n_features), (edges, n_known) = x.shape, _find_edges(x, sampled, most_bins, jobs)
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
        return BinnedFeatures(
            _lay_out(x, by_feature, edges, n_known, listed, jobs), saw_missing or listed.saw_missing
        )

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
            looked_up=codes(rows.n_rows * bool((binned.byte_place < 0).any())),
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


def _sampled_rows(data: Dataset) -> Any:
    """Those from which the edges come."""
    most = min(_SAMPLED_ROWS, max(_FEWEST_SAMPLED_ROWS, _SAMPLED_CELLS // data.schema.n_features))
    if data.weight is None or data.weight.all():
        return _scattered(len(data.y), most)
    used = np.flatnonzero(data.weight)
    return used[_scattered(len(used), most)]


def _is_surely_sparse(x: SparseMatrix) -> NDArray[np.bool_]:
    """The features that `_lay_out` would find so, but for the first: an array needs a column."""
    rows = np.arange(len(x), dtype=np.int32)[_scattered(len(x), _ROWS_FOR_COMMON_CODE)]
    is_sparse = x.column_counts(rows) < (1 - _SPARSE_SHARE) * len(rows)
    return np.asarray(is_sparse & (np.arange(x.n_columns) > 0))


def _find_edges(
    x: NDArray[Any], rows: Any, most_bins: int, jobs: int
) -> tuple[NDArray[np.float64], NDArray[np.int32]]:
    n_features = x.shape[1]
    edges, n_known = floats(EDGE_STRIDE * n_features), np.empty(n_features, np.int32)
    is_single = np.can_cast(x.dtype, np.float32)

    def find(features: slice) -> None:
        ordered = np.array(x[rows, features].T, np.float32 if is_single else np.float64, order="C")
        ordered.sort()
        own_edges, values = edges[EDGE_STRIDE * features.start :], np.asarray(ordered, np.float64)
        binning.find_edges(
            values, values.shape[1], len(values), most_bins, own_edges, n_known[features]
        )

    per_block = max(8, _SORTED_CELLS // min(len(x), _SAMPLED_ROWS))
    map_threads(find, blocks(n_features, min(per_block, -(-n_features // jobs))), jobs)
    return edges, n_known


def _lay_out(
    x: NDArray[Any],
    by_feature: NDArray[np.uint8],
    edges: NDArray[np.float64],
    n_bins_of_x: NDArray[np.int32],
    listed: ListedFeatures,
    jobs: int,
) -> state.Binned:
    """Choose each feature's column, and copy the codes row by row. `x` has those not `listed`."""
    n_rows, is_listed = len(x), listed.is_listed
    sample = by_feature[: x.size].reshape(-1, n_rows)[:, _scattered(n_rows, _ROWS_FOR_COMMON_CODE)]
    # A code that over half of the rows have is their median.
    median = np.sort(sample, kind="stable")[:, sample.shape[1] // 2].astype(np.int32)
    is_sparse = interleaved(
        (sample == median[:, None]).mean(axis=1) >= _SPARSE_SHARE, True, is_listed
    )
    n_known = interleaved(n_bins_of_x, listed.n_known, is_listed)
    byte_place = interleaved(np.arange(x.shape[1], dtype=np.int32), -1, is_listed)
    is_wide = n_known > MOST_BINS
    common = interleaved(median, listed.common, is_listed) * ~is_wide
    full, sparse, wide = (
        np.flatnonzero(chosen).astype(np.int32)
        for chosen in (~is_sparse & ~is_wide, is_sparse & ~is_wide, is_wide)
    )
    feature = np.concatenate([full, sparse, wide])
    n_bins = (n_known[feature] + 8) // 8 * 8
    n_dense, parts = len(full), blocks(n_rows, -(-n_rows // jobs))
    raw_start = np.append(
        np.arange(n_dense) * state.DENSE_STRIDE,
        n_dense * state.DENSE_STRIDE + starts_of(n_bins[n_dense:]),
    )
    if raw_start[-1] >= 2**30:
        raise OptionError(
            "The features have over a billion bins in all. Lower ", Option("bins"), "."
        )
    by_row = codes(n_rows * n_dense)
    column_start = byte_place[full].astype(np.int64) * n_rows
    copy_by_row(by_feature, column_start, np.ones(n_dense, np.int64), n_rows, by_row, jobs)
    wide_codes = np.empty((len(wide), n_rows), np.int32)
    for own, place in zip(wide_codes, wide, strict=True):
        values = x[:, byte_place[place]]
        own[:] = np.where(np.isnan(values), n_known[place], values)
    first_raw, coded = raw_start[np.argsort(feature)], sparse[~is_listed[sparse]]
    sources = _Sources(
        by_feature, byte_place[coded], common[coded], first_raw[coded], wide_codes, first_raw[wide]
    )
    entry_start, entries = np.empty(0, np.int64), np.empty(0, np.uint32)
    if n_dense < len(feature):
        entry_start, entries = _list_entries(sources, listed, first_raw[is_listed], parts, jobs)
    return state.Binned(
        n_rows=n_rows,
        n_columns=len(feature),
        n_dense=n_dense,
        feature=feature,
        n_known=n_known[feature],
        common=common[feature],
        bin_start=starts_of(n_bins),
        raw_start=raw_start,
        edge_start=interleaved(
            np.arange(x.shape[1]) * EDGE_STRIDE, len(edges) + listed.edge_start[:-1], is_listed
        ),
        edges=np.append(edges, listed.edges) if is_listed.any() else edges,
        byte_place=byte_place,
        wide_place=np.where(is_wide, np.cumsum(is_wide) - 1, -1).astype(np.int32),
        by_feature=by_feature,
        wide_codes=wide_codes,
        by_row=by_row,
        entry_start=entry_start,
        entries=entries,
    )


class _Sources(NamedTuple):
    """The sparse columns that have a code for every row, and where their raw bins start."""

    by_feature: NDArray[np.uint8]
    byte_place: NDArray[np.int32]
    common: NDArray[np.int32]
    raw_start: NDArray[np.int64]
    wide_codes: NDArray[np.int32]
    wide_raw_start: NDArray[np.int64]


def _list_entries(
    sources: _Sources,
    listed: ListedFeatures,
    listed_raw_start: NDArray[np.int64],
    parts: list[slice],
    jobs: int,
) -> tuple[NDArray[np.int64], NDArray[np.uint32]]:
    """Count each row's entries, and then fill them in."""
    by_feature, places, common, raw_start, wide_codes, wide_raw_start = sources
    n_rows, entries, n_listed = (
        wide_codes.shape[1],
        np.empty(0, np.uint32),
        np.diff(listed.row_start),
    )
    entry_start = np.append(0, n_listed)
    entry_end = entry_start[1:]

    def append(rows: slice) -> None:
        size, ends, only_counts = rows.stop - rows.start, entry_end[rows], not len(entries)
        source = by_feature[rows.start :]
        binning.list_uncommon(
            source, n_rows, places, len(places), size, common, raw_start, ends, entries, only_counts
        )
        for own, first in zip(wide_codes[:, rows], wide_raw_start, strict=True):
            if not only_counts:
                entries[ends[own > 0]] = 2 * (first + own[own > 0])
            ends += own > 0

    map_threads(append, parts, jobs)
    starts = starts_of(entry_end)
    entries, entry_end[:] = np.empty(starts[-1] + PADDING, np.uint32), starts[:-1] + n_listed
    if len(listed.codes):  # they come first in each row
        runs = np.column_stack([n_listed, np.diff(starts) - n_listed]).ravel()
        own = listed_raw_start.astype(np.uint32)[listed.features] + listed.codes
        entries[: starts[-1]][np.tile([True, False], n_rows).repeat(runs)] = 2 * own
    map_threads(append, parts, jobs)
    return entry_start, entries


def _share_columns(binned: state.Binned, n_tasks: int) -> NDArray[np.int64]:
    """Dense columns by their number, and sparse ones by their bins."""
    shares, n_dense = np.arange(n_tasks + 1) / n_tasks, binned.n_dense
    dense = np.rint(shares * n_dense)
    starts = binned.bin_start[n_dense:]
    sparse = n_dense + np.searchsorted(starts, starts[0] + shares * (starts[-1] - starts[0]))
    return np.column_stack([dense, sparse]).astype(np.int64)
