"""Sum a candidate's rows into its buckets.

Classes have one cell per class and bucket: the weight. Targets have four per target and bucket:
weight and residual of the rows above the node's mean, then of those below it.

The cells' places are worked out ahead of the additions. That is twice as fast as doing both in one
loop, where each load waits to learn the address of the store before it.
"""

from rfcli.kernels.forest.state import Candidate, Grower
from rfcli.kernels.runtime.jit import helper, inline
from rfcli.kernels.runtime.lanes import floats, lane_numbers, load, store, take, where
from rfcli.kernels.runtime.memory import Floats, Ints

# An addition to a cell waits for the one before it. So where cells are few and rows many, rows
# take turns among four copies of the histogram, which are added up afterwards.
_COPIES = 4
_MOST_COPIED_CELLS = 512
_ROWS_PER_COPIED_CELL = 4
# The histogram has this much room after its cells: for the copies, and for padding to land in.
SPARE_CELLS = _COPIES * _MOST_COPIED_CELLS + 16


@helper
def fill_histogram(grower: Grower, candidate: Candidate) -> None:
    """Add the members to `grower.histogram`, which is all zero."""
    node, cells, positions = grower.node, grower.member_cells, candidate.positions
    n_buckets, padded = candidate.n_buckets, (candidate.count + 7) & -8
    # With all rows, a member is its position, which saves a load. One of each two loops is empty.
    n_direct = padded if candidate.count == node.size else 0
    if node.is_classes:
        histogram, weight, size = grower.histogram, node.weight, node.n_outputs * n_buckets
        is_copied = _place_members(grower, candidate, node.output_of, n_buckets, 1, size, size)
        for first in range(0, n_direct, 8):
            for member in range(first, first + 8):
                histogram[cells[member]] += weight[member]
        for first in range(n_direct, padded, 8):
            for member in range(first, first + 8):
                histogram[cells[member]] += weight[positions[member]]
        _tidy(histogram, size, is_copied)
        return
    for target in range(node.n_outputs):
        histogram, size = grower.histogram[4 * target * n_buckets :], 4 * n_buckets
        pairs = node.pairs[2 * target * node.plane :]
        is_below = node.is_below[target * node.plane :]
        is_copied = _place_members(grower, candidate, is_below, 2, 4, size, n_buckets)
        for first in range(0, n_direct, 8):
            for member in range(first, first + 8):
                _add_pair(histogram, cells[member], pairs, member)
        for first in range(n_direct, padded, 8):
            for member in range(first, first + 8):
                _add_pair(histogram, cells[member], pairs, positions[member])
        _tidy(histogram, size, is_copied)


@inline
def _add_pair(histogram: Floats, cell: int, pairs: Floats, position: int) -> None:
    store(histogram, cell, load(histogram, cell, 2) + load(pairs, 2 * position, 2))


@inline
def _place_members(
    grower: Grower,
    candidate: Candidate,
    group_of: Ints,
    group_step: int,
    bucket_step: int,
    size: int,
    n_sums: int,
) -> bool:
    """Write each member's cell to `grower.member_cells`. Return whether copies are in use."""
    cells = grower.member_cells
    codes = candidate.codes
    positions = candidate.positions
    count = candidate.count
    highest, shift = candidate.highest, candidate.shift
    is_copied = size <= _MOST_COPIED_CELLS and count >= _ROWS_PER_COPIED_CELL * n_sums
    copy_starts = (lane_numbers(8) & _COPIES - 1) * (size if is_copied else 0)
    has_all_rows = count == grower.node.size
    places = copy_starts
    for first in range(0, count, 8):
        groups = load(group_of, first, 8) if has_all_rows else take(group_of, positions, first, 8)
        buckets = (highest - load(codes, first, 8)) >> shift
        places = groups * group_step + buckets * bucket_step + copy_starts
        store(cells, first, places)
    last = (count - 1) & -8
    landing = size * (_COPIES if is_copied else 1) + lane_numbers(8) * 2
    store(cells, last, where(lane_numbers(8) < count - last, places, landing))
    return is_copied


@inline
def _tidy(histogram: Floats, size: int, is_copied: bool) -> None:
    """Leave the sums in the first `size` cells, and zeros after them."""
    if is_copied:
        for cell in range(0, size, 4):
            total = load(histogram, cell, 4)
            for copy in range(1, _COPIES):
                total += load(histogram, copy * size + cell, 4)
                store(histogram, copy * size + cell, floats(0.0, 4))
            store(histogram, cell, total)
    store(histogram, size * (_COPIES if is_copied else 1), floats(0.0, 16))
