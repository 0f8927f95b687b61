"""The first search of a large node: sum the rows into buckets of neighbouring codes.

The cuts between buckets are scored exactly. For the cuts inside a bucket, the same sums give an
upper bound on the gain, and `scan` later looks inside only where the bound beats the best cut.
"""

import math

from rfcli.kernels.forest.gain import gains_of
from rfcli.kernels.forest.histogram import fill_histogram
from rfcli.kernels.forest.state import NO_GAIN, Candidate, Grower, Node
from rfcli.kernels.runtime.jit import helper, inline
from rfcli.kernels.runtime.lanes import (
    Lanes,
    every,
    floats,
    lane_max,
    lane_min,
    lane_numbers,
    larger,
    load,
    repeat_last,
    running_sum,
    smaller,
    store,
    to_floats,
    where,
)

MAX_BUCKETS = 512
# Buckets times outputs stay within this, so that the histogram stays in the cache.
HISTOGRAM_CELLS = 16384
_ROWS_PER_BUCKET = 4
_CELLS_PER_ROW = 4


@inline
def _choose_buckets(node: Node, candidate: Candidate) -> int:
    """Set the candidate's `shift` and `n_buckets`. Return how many buckets are in use."""
    span = candidate.highest - candidate.lowest_member
    most = max(4, min(MAX_BUCKETS, HISTOGRAM_CELLS // node.n_outputs))
    shift = 0
    # A bucket for each code costs more to score, but leaves nothing to scan.
    if span >= min(most, 16 + _CELLS_PER_ROW * candidate.count // node.n_outputs):
        wanted = max(4, min(most, candidate.count // (_ROWS_PER_BUCKET + node.n_outputs // 4)))
        while span >> shift >= wanted:
            shift += 1
    candidate.shift, candidate.n_buckets = shift, ((span >> shift) + 4) & -4
    return (span >> shift) + 1


@inline
def _gain_bound(node: Node, reach: Lanes, least: Lanes, before: Lanes, after: Lanes) -> Lanes:
    """The most gain for |S|^2 up to `reach` and a right weight between `before` and `after`.

    The gain's denominator is concave, so it is smallest at one end. The outer buckets' ends would
    make it 0, but a side needs the `least` weight to build up S at all.
    """
    right, left = larger(before, least), larger(node.total - after, least)
    balance = smaller(right * (node.total - right), left * (node.total - left))
    return reach / larger(balance, node.least_divisor)


@helper
def search_buckets(grower: Grower, candidate: Candidate) -> None:
    """Offer the best cut between buckets, and leave sums and bounds in the candidate."""
    node, histogram, carries = grower.node, grower.histogram, grower.carries
    n_used = _choose_buckets(node, candidate)
    fill_histogram(grower, candidate)
    for output in range(node.n_outputs):
        store(carries, 4 * output, floats(0.0, 4))
    candidate.top_bound = candidate.promise = NO_GAIN
    weight = 0.0
    for missing_side in range(candidate.n_missing_sides):
        weight = node.total - _score_buckets(grower, candidate, n_used, missing_side, weight)
        if missing_side + 1 < candidate.n_missing_sides:
            # What the buckets lack is missing, and next starts out on the right.
            for output in range(node.n_outputs):
                whole = node.output_weight[output] if node.is_classes else 0.0
                store(carries, 4 * output, whole - load(carries, 4 * output, 4))
    for cell in range(0, node.n_outputs * candidate.n_buckets * (1 if node.is_classes else 4), 16):
        store(histogram, cell, floats(0.0, 16))


@inline
def _score_buckets(
    grower: Grower, candidate: Candidate, n_used: int, missing_side: int, start_weight: float
) -> float:
    """The right side starts with this weight and `grower.carries`. Return its weight at the end."""
    node, histogram, carries = grower.node, grower.histogram, grower.carries
    n_buckets, n_outputs, is_classes = candidate.n_buckets, node.n_outputs, node.is_classes
    sums_before = candidate.sums_before[missing_side * n_outputs * n_buckets :]
    # One of two classes mirrors the other, so it is enough to follow the first.
    n_followed = 1 if is_classes and n_outputs == 2 else n_outputs
    mirrors = 1.0 if n_followed == n_outputs else 2.0
    weight_per_length = math.sqrt(mirrors) / node.residual_limit  # at the least, to add 1 to S
    # The cut after the last bucket needs rows that are not members to its left.
    has_left_rows = missing_side == 0 and candidate.lowest_member != candidate.lowest
    n_cuts = n_used if has_left_rows else n_used - 1

    zeros = floats(0.0, 4)
    after, best_buckets = floats(start_weight, 4), zeros
    best_gains = top_bounds = floats(NO_GAIN, 4)
    for first in range(0, n_buckets, 4):
        weight = zeros
        if is_classes:
            for output in range(n_outputs):
                weight += load(histogram, output * n_buckets + first, 4)
        else:
            cells = load(histogram, 4 * first, 16)
            weight = every(cells, 0, 4) + every(cells, 2, 4)
        after = running_sum(weight) + repeat_last(after)

        squares = reach = longest = zeros
        for output in range(n_followed):
            cell = output * n_buckets + first
            if is_classes:
                inside = load(histogram, cell, 4)
                share = node.output_mean[output]
                sums = running_sum(inside) + load(carries, 4 * output, 4)
                centred = sums - after * share
                # Rows of this class raise S by 1 - share each, and the others lower it by share.
                rise, fall = inside * (1.0 - share), (weight - inside) * share
            else:
                cells = load(histogram, 4 * cell, 16)
                rise, fall = every(cells, 1, 4), abs(every(cells, 3, 4))
                inside = rise - fall
                centred = sums = running_sum(inside) + load(carries, 4 * output, 4)
            store(carries, 4 * output, repeat_last(sums))
            store(sums_before, cell, sums - inside)
            squares += centred * centred
            # Inside the bucket S lies between centred - rise and centred + fall.
            farthest = larger(centred + fall, rise - centred)
            reach, longest = reach + farthest * farthest, larger(longest, farthest)

        squares, reach = squares * mirrors, reach * mirrors
        buckets = to_floats(lane_numbers(4) + first)
        gains = gains_of(node, squares, after)
        is_better = (gains > best_gains) & (buckets < n_cuts) & (after > start_weight)
        best_gains = where(is_better, gains, best_gains)
        best_buckets = where(is_better, buckets, best_buckets)
        if candidate.shift > 0:
            bounds = where(
                weight > 0.0,
                _gain_bound(node, reach, longest * weight_per_length, after - weight, after),
                NO_GAIN,
            )
            if missing_side:
                bounds = larger(bounds, load(candidate.bound, first, 4))
            store(candidate.bound, first, bounds)
            store(candidate.weight_before, missing_side * n_buckets + first, after - weight)
            top_bounds = larger(top_bounds, bounds)

    best, gain, candidate.top_bound = grower.best, lane_max(best_gains), lane_max(top_bounds)
    candidate.promise = max(candidate.promise, gain, candidate.top_bound)
    if gain > best.gain:
        bucket = int(lane_min(where(best_gains == gain, best_buckets, float(MAX_BUCKETS))))
        cut = max(
            candidate.highest + 1 - ((bucket + 1) << candidate.shift), candidate.lowest_member
        )
        best.gain, best.trial, best.cut = gain, candidate.trial + missing_side, cut
        if candidate.n_missing_sides > 1 and cut == candidate.lowest_member:
            # Missing values by themselves go right, where they are above every threshold.
            best.trial, best.cut = candidate.trial + 1, candidate.highest + 1
    return lane_max(repeat_last(after))
