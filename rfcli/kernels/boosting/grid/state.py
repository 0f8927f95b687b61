"""The structs of this search. `training.boosting.grid` allocates them.

A *cell* is four lanes that sum some events: their count and weight, and then

- for AdaBoost, the weights of signal and of background;
- for gradient boosting, the gradient and the curvature, each times a power of two.

A feature's *slots* are its cells in the order in which a cut parts them. Slot 0 has the missing
values.

A node has a range of each block of rows. All terms of sums are rounded to multiples of one power of
two, about 2^-50 of their total, so adding them is exact.
"""

from rfcli.kernels.boosting.state import Booster
from rfcli.kernels.runtime.memory import Bytes, Floats, Ints, Longs, Singles, Struct
from rfcli.kernels.structs import Columns, Sorter

COUNT, WEIGHT, SIGNAL, BACKGROUND = 0, 1, 2, 3
RESIDUAL, CURVATURE = 2, 3
# An event's kind is a sum of these.
IS_SIGNAL, IS_NEGATIVE, N_KINDS = 1, 2, 4
# What a split lowers.
MISCLASSIFICATION, GINI, ENTROPY, SQUARED_ERROR = 0, 1, 2, 3
# A task's results. The stride keeps them on cache lines of their own.
MAGNITUDE, LEAST_BOOST, SQUARES, RESULT_STRIDE = 4, 5, 6, 16


class Events(Struct):
    n_features: int
    is_single: bool  # which of the next two holds the features, row after row
    singles: Singles
    doubles: Floats
    columns: Columns  # the categorical features as codes; for exact cuts, all features
    column_of: Ints  # per feature: its place there, or -1
    n_used: int
    used: Ints  # the rows that have a weight, block after block
    n_blocks: int
    block_start: Longs
    kind: Bytes  # per row
    root_extremes: Floats


class Job(Struct):
    """What the threads are working on."""

    n_histograms: int = 1
    applies_factors: bool = False
    # These keep each gradient at most its weight, and all curvatures at most all weights.
    gradient_scale: float = 1.0
    curvature_scale: float = 1.0
    rounder: float = 0.0  # adding and then subtracting this rounds a term
    place: int = 0  # the node's, in `draft.pending`
    cell: Floats  # the node's
    extremes: Floats  # each feature's lowest known value in the node, then each one's highest
    least_count: float = 0.0  # that a child must have
    least_weight: float = 0.0
    tolerance: float = 0.0  # gains that differ by less are equal
    # The split
    feature: int = 0
    threshold: float = 0.0
    is_missing_left: bool = False
    left: int = 0  # the left child's number
    is_left_open: bool = False  # to be searched in turn, so its rows and extremes are needed
    is_right_open: bool = False


class GridScratch(Struct):
    """One thread's scratch."""

    cell_places: Ints  # per row and feature of a strip: where its cell lies in the histogram
    sides: Ints  # per row of a strip: 0 if it goes left, and 1 if right
    inverse_weight: Floats  # per code: 1 over its category's weight in the node
    code_cells: Floats  # per code; all zero between uses
    n_slots: int = 0
    slots: Floats
    slot_code: Ints
    spare_slots: Floats
    spare_code: Ints
    score: Floats
    sorter: Sorter


class Grid(Struct):
    booster: Booster
    events: Events
    job: Job
    is_gradient: bool  # or else AdaBoost
    criterion: int
    n_cuts: int  # 0 for exact cuts
    least_share: float  # of the root's count and weight, in each child
    purity_leaves: bool
    n_bands: int  # groups of features, whose histograms fit in the cache
    # Per row
    row_factor: Floats  # AdaBoost's on its weight: the product of the `factors` that it has met
    cells: Floats
    squares: Floats  # gradient^2 / weight
    rows: Ints  # `Events.used`, reordered within each block
    spare_rows: Ints
    # Per node
    node_cells: Floats
    factors: Floats  # per kind: what the last tree multiplies `row_factor` by
    stacked_extremes: Floats  # per place in `draft.pending`
    span_stride: int
    spans: Longs  # per block and place in `draft.pending`: the start and end of that node's rows
    # Per task
    histograms: Floats  # per feature and slot
    task_extremes: Floats  # for the left child, then the right
    results: Floats
    # Per feature
    origin: Floats  # a value's slot is 1 + floor((value - origin) * density)
    density: Floats
    first_place: Ints  # of slot 1 in a histogram, in cells
    merit: Floats  # of its best split
    is_drawn: Bytes  # for the node
    # Per category of the split's feature
    goes_left: Bytes
    most_weight: float  # no less than the sum of all |weight| in the next tree
