"""The structs of this search. `training.boosting.bins` allocates them.

A row's *code* for a feature is its bin: a range of values, or a category. The code after the last
of those stands for a missing value.

A *cell* is two whole numbers that sum some rows: their gradients, and their curvatures with their
count in the lowest bits. Each is scaled to fill 62 bits at the root. Whole numbers add exactly, so
the larger child's histogram is its parent's less the smaller child's.

A *column* is a feature's place in the histograms. *Dense* columns come first. A *sparse* column has
the same code in most rows. Only its other rows are added up, and that code gets what is left.
"""

from rfcli.kernels.boosting.state import Booster
from rfcli.kernels.runtime.memory import Bytes, Floats, Ints, Longs, Struct, Words
from rfcli.kernels.structs import Sorter

# The loop over the dense columns is unrolled so far, and a thread should have at least so many.
GROUP = 4
# From one dense column to the next in a raw histogram, in cells. With 256, the low bins of all
# columns would compete for the same places in the cache.
DENSE_STRIDE = 264
BAND = 64  # dense columns, whose raw histograms stay in the cache during one pass over the rows
# The rows of a node in a block: those in the bag, and those that are only led to their leaves.
START, END, OTHERS_START, OTHERS_END, SPAN_SIZE = range(5)
# A task's results for each child, and the sum of its rows' cells.
BEST_MERIT, BEST_COLUMN, RESULT_STRIDE = 0, 2, 16


class Binned(Struct):
    """The features as codes. Any number of runs can share them."""

    n_rows: int
    n_columns: int
    n_dense: int
    # Per column
    feature: Ints
    n_known: Ints  # its bins without that for missing values
    common: Ints  # a sparse column's usual code
    bin_start: Longs  # in a summed histogram; multiples of 8, and then the end of the last
    raw_start: Longs  # in a raw histogram
    # Per feature
    edge_start: Longs  # in `edges`: a value has the code c if c of its feature's are below it
    byte_place: Ints  # its place in `by_feature`, or -1 if it is only in `entries`
    wide_place: Ints  # its place in `wide_codes`, or -1 if its codes fit in a byte
    edges: Floats
    # The codes
    by_feature: Bytes
    wide_codes: Ints
    by_row: Bytes  # of the dense columns
    entry_start: Longs  # per row
    entries: Words  # for each uncommon code of a sparse column: twice its raw bin


class BinScratch(Struct):
    """One thread's scratch."""

    goes_left: Bytes  # per code of a categorical feature; all zero between uses
    score: Floats  # per category in the node
    category: Ints
    ordered: Longs  # the summed histogram of the categories in the order of their scores
    sorter: Sorter


class Bins(Struct):
    booster: Booster
    binned: Binned
    # For the tree
    count_bits: int
    gradient_scale: float = 0.0
    curvature_scale: float = 0.0
    # The next four are in the units of the cells.
    l2: float = 0.0
    least_curvature: float = 0.0
    category_smoothing: float = 0.0
    chance_gain: float = 0.0  # what one split of pure noise gains on average
    # For the node whose children are being rated; -1 for the root itself
    parent: int = 0
    smaller: int = 0  # 0 for the left child, and 1 for the right
    place: int = 0  # the parent's, in `draft.pending`
    sums_by_rows: bool = False  # or else the task that rates a dense column adds it up too
    n_raw: int = 0  # the tasks whose raw histograms hold a part of the rows
    # Rows. A split moves a node's to the same range of the other half.
    lists: Ints
    block_start: Longs
    spans: Longs  # per block and node
    looked_up: Bytes  # per row: its code for the split at hand, if that is only in `entries`
    # Histograms
    raw_size: int
    raw: Longs  # per task: the cells of single bins; all zero between uses
    # Per place in `draft.pending`: for each bin the sum of the gradients up to it in its column,
    # and then the same for the curvatures.
    summed: Longs
    task_columns: Longs  # per task: its first dense column and its first sparse one
    results: Floats
    root_cells: Longs
    is_drawn: Bytes  # per child and feature
    # Per node
    node_cells: Longs
    node_column: Ints  # of its best split, or -1
    node_last_left: Ints  # the highest code that goes left, if the feature is a number
    is_moved: Bytes  # whether its rows have gone on to its children's spans
