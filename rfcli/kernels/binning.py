"""Cut a feature's values into bins, and give each value the number of its bin."""

import math
from typing import Any

import numpy as np

from rfcli.kernels.draft import ABOVE_ALL, cut_between
from rfcli.kernels.runtime.jit import helper, inline, kernel
from rfcli.kernels.runtime.lanes import (
    load,
    longs,
    mask_bits,
    mask_count,
    smaller,
    store,
    take,
    to_bytes,
    to_floats,
    where,
)
from rfcli.kernels.runtime.memory import (
    Bytes,
    Floats,
    Ints,
    Longs,
    Singles,
    Words,
    local_longs,
    prefetch,
)

MOST_BINS = 255  # one more code stands for a missing value
# A table of edges has 256 rising ones, filled up with infinity, and then every 16th of them again.
EDGE_STRIDE = 256 + 16
# The values that are not frequent get twice their share of the bins, and at least so many.
_FEWEST_BINS = 32
CACHED_ROWS = 64  # that stay in the cache while one feature after another is read


@helper
def write_column(
    values: Any, step: int, n_rows: int, edges: Floats, n_edges: int, if_missing: int, codes: Bytes
) -> bool:
    """For every `step`-th value, the number of edges below it. Return whether any is missing."""
    has_missing, coarse, places = False, load(edges, 256, 16), local_longs(8)
    for lane in range(8):
        places[lane] = lane * step
    # With few edges, eight rows at once are compared with one after another.
    n_abreast = n_rows & -8 if n_edges <= 16 else 0
    for row in range(0, n_abreast, 8):
        group = smaller(ABOVE_ALL, to_floats(take(values[row * step :], places, 0, 8)))
        is_known = group == group
        counts = where(is_known, longs(0, 8), if_missing)
        for edge in range(n_edges):
            counts = where(group > edges[edge], counts + 1, counts)
        store(codes, row, to_bytes(counts))
        has_missing |= mask_count(is_known) < 8
    for row in range(n_abreast, n_rows):
        value: Any = np.float64(values[row * step])
        is_missing, value = value != value, ABOVE_ALL if value > ABOVE_ALL else value
        # Two comparisons of 16 lanes take the place of a binary search.
        first = 16 * mask_count(coarse < value) if n_edges > 16 else 0
        code = first + mask_count(load(edges, first, 16) < value)
        codes[row], has_missing = if_missing if is_missing else code, has_missing | is_missing
    return has_missing


@inline
def fetch_ahead(x: Any, n_features: int, part: int, n_parts: int) -> None:
    """A part of the rows that follow the cached ones. Read by column, they would arrive late."""
    size = CACHED_ROWS * n_features
    for place in range(size + size * part // n_parts, size + size * (part + 1) // n_parts, 8):
        prefetch(x, place)


@inline
def close_table(edges: Floats, n_edges: int) -> None:
    for place in range(n_edges, 256):
        edges[place] = math.inf
    for group in range(16):
        edges[256 + group] = edges[16 * group + 15]


@inline
def _run_end(values: Floats, start: int, n_known: int) -> int:
    end = start + 1
    while end < n_known and values[end] == values[start]:
        end += 1
    return end


@inline
def _place_edges(
    values: Floats, n_values: int, n_more_zeros: int, most_bins: int, edges: Floats
) -> int:
    """From sorted values, among which 0 may stand for more. Return the number of edges.

    If the values are too many for a bin each, a *frequent* one, which would fill a bin, still
    starts its own. The others are shared out evenly. Each run of them also starts a bin, if that
    leaves enough.
    """
    n_distinct = n_frequent = n_others = n_runs = start = 0
    was_frequent, n_known = False, n_values + n_more_zeros
    while start < n_values:
        end = _run_end(values, start, n_values)
        size = end - start + n_more_zeros * (values[start] == 0.0)
        is_frequent = size * most_bins >= n_known
        n_distinct, n_frequent, start = n_distinct + 1, n_frequent + is_frequent, end
        n_others += 0 if is_frequent else size
        n_runs, was_frequent = n_runs + (was_frequent and not is_frequent), is_frequent
    parts_runs = 2 * n_runs <= most_bins - n_frequent
    n_shared = max(_FEWEST_BINS, 2 * most_bins * n_others // max(n_known, 1))
    n_shared = min(n_shared, most_bins - n_frequent - n_runs * parts_runs)
    n_edges = n_passed = share = start = 0
    while start < n_values:
        end, last_share = _run_end(values, start, n_values), share
        size = end - start + n_more_zeros * (values[start] == 0.0)
        is_frequent = n_distinct <= most_bins or size * most_bins >= n_known
        if not is_frequent:  # the share in which its middle row lies
            share, n_passed = (2 * n_passed + size) * n_shared // (2 * n_others), n_passed + size
        if start and (is_frequent or (was_frequent and parts_runs) or share > last_share):
            low, high = max(values[start - 1], -ABOVE_ALL), min(values[start], ABOVE_ALL)
            edges[n_edges] = cut_between(low, high)
            n_edges += low < high
        was_frequent, start = is_frequent, end
    return n_edges


@kernel
def find_edges(
    ordered: Floats, n_rows: int, n_features: int, most_bins: int, edges: Floats, n_bins: Ints
) -> None:
    """From a sample of each feature's values, sorted with NaN last."""
    for feature in range(n_features):
        values, own, n_known = ordered[feature * n_rows :], edges[feature * EDGE_STRIDE :], n_rows
        while n_known and math.isnan(values[n_known - 1]):
            n_known -= 1
        n_edges = _place_edges(values, n_known, 0, most_bins, own)
        close_table(own, n_edges)
        n_bins[feature] = n_edges + 1


@kernel
def find_listed_edges(
    ordered: Floats,
    start: Longs,
    n_more_zeros: Longs,
    n_features: int,
    most_bins: int,
    n_bins: Ints,
    edges: Floats,
) -> int:
    """From each feature's sorted known values. Return the number of edges, which leave no gaps."""
    n_edges = 0
    for feature in range(n_features):
        values, n_values = ordered[start[feature] :], start[feature + 1] - start[feature]
        count = _place_edges(values, n_values, n_more_zeros[feature], most_bins, edges[n_edges:])
        n_bins[feature], n_edges = count + 1, n_edges + count
    return n_edges


@kernel
def write_listed_codes(
    features: Ints, values: Floats, n_values: int, edges: Floats, edge_start: Longs, codes: Bytes
) -> None:
    """As `write_column` does, for values that each name their feature."""
    for place in range(n_values):
        first, end = edge_start[features[place]], edge_start[features[place] + 1]
        low, high, value = first, end, values[place]
        while low < high:
            middle = (low + high) >> 1
            low, high = (middle + 1, high) if edges[middle] < value else (low, middle)
        codes[place] = low - first if value == value else end - first + 1


@kernel
def write_codes(
    singles: Singles,
    doubles: Floats,
    is_single: bool,
    n_rows: int,
    n_features: int,
    is_categorical: Bytes,
    edges: Floats,
    n_bins: Ints,
    stride: int,
    codes: Bytes,
) -> bool:
    """Feature after feature, `stride` apart. Return whether any value is missing."""
    table = n_rows, n_features, is_categorical, edges, n_bins, stride, codes
    return _write_codes(singles, *table) if is_single else _write_codes(doubles, *table)


@inline
def _write_codes(
    x: Any,
    n_rows: int,
    n_features: int,
    is_categorical: Bytes,
    edges: Floats,
    n_bins: Ints,
    stride: int,
    codes: Bytes,
) -> bool:
    has_missing = False
    for first in range(0, n_rows, CACHED_ROWS):
        size = min(CACHED_ROWS, n_rows - first)
        for feature in range(n_features):
            values, own = x[first * n_features + feature :], codes[feature * stride + first :]
            fetch_ahead(x[first * n_features :], n_features, feature, n_features)
            own_edges, n_known = edges[feature * EDGE_STRIDE :], n_bins[feature]
            if not is_categorical[feature]:
                has_missing |= write_column(
                    values, n_features, size, own_edges, n_known - 1, n_known, own
                )
                continue
            for row in range(size):
                value = values[row * n_features]
                own[row] = int(value) if value == value else n_known
                has_missing |= value != value
    return has_missing


@kernel
def list_uncommon(
    by_feature: Bytes,
    stride: int,
    features: Ints,
    n_features: int,
    n_rows: int,
    common: Ints,
    raw_start: Longs,
    entry_end: Longs,
    entries: Words,
    only_counts: bool,
) -> None:
    """For each code that is not its feature's `common` one, append twice its raw bin to the row's
    entries, and move their end on."""
    for column in range(n_features):
        codes, usual = by_feature[features[column] * stride :], common[column]
        for first in range(0, n_rows, 16):
            unusual = (
                mask_bits(load(codes, first, 16) == usual) ^ (1 << min(16, n_rows - first)) - 1
            )
            for row in range(first, min(first + 16, n_rows) if unusual else first):
                if codes[row] != usual:
                    if not only_counts:
                        entries[entry_end[row]] = 2 * (raw_start[column] + codes[row])
                    entry_end[row] += 1
