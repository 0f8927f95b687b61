"""The structs that the tree grower works on. `training.forest.grower` allocates them.

A *cut* is a code: rows whose code is at least the cut go right. An *output* is a target, or a class
present in the node. `gain` defines S.
"""

from rfcli.kernels.runtime.memory import Bytes, Floats, Ints, Longs, Struct
from rfcli.kernels.structs import Columns, Draft, Grown, Sorter

NO_GAIN = -1e300
VARIANCE, DETERMINANT, ENTROPY, POISSON = range(4)  # criteria; for classes, variance is Gini's


class Targets(Struct):
    """What is learned. Rows are sorted by class, and a node's rows stay in rising order."""

    source_row: Ints  # each row's place in the caller's data
    is_weighted: bool
    weight: Floats  # per row, if it is
    n_targets: int  # 0 for one column of labels. Several have a target of 0 or 1 for each class
    values: Floats  # (n_targets, n_rows)
    scale: Floats  # per target: the factor on its residuals
    n_classes: int
    labels: Ints  # per row
    class_end: Ints  # per class: the first row of the next class


class Bagging(Struct):
    """How bags are drawn. A *unit* is a row or a group, and a *stratum* a range of units."""

    with_replacement: bool
    n_strata: int
    stratum_end: Ints
    stratum_draws: Ints
    unit_of_row: Ints  # rows without weight have a unit after the last, which is never drawn
    unit_of_source_row: Ints


class Settings(Struct):
    seed: int
    max_depth: int
    split_variables: int
    min_samples_split: int
    min_node_rows: int  # the fewest distinct rows in a node that is split
    min_leaf_rows: int  # and in each child
    min_leaf_fraction: float
    regression_accuracy: float
    grid_cuts: int  # cuts tried per feature; 0 tries all
    random_cut: bool  # the grid is one cut at a random place
    criterion: int
    is_monotone: bool
    direction: Ints  # per feature: 1 or -1 if the targets, or the second class, must rise or fall
    prunes: bool
    balances_bags: bool
    counts_leaf_rows: bool  # for a vote by weight
    describes_leaves: bool
    lists_leaf_rows: bool


class Node(Struct):
    """The node being split. A *position* counts its rows from 0."""

    rows: Ints  # padded with the last one
    copies: Ints  # per position; 0 in the padding
    size: int = 0
    n_copies: int = 0
    total: float = 0.0  # its weight
    least_leaf: float = 0.0  # the weight that each child must have
    least_product: float = 0.0  # these two are for `gain`
    least_divisor: float = 0.0
    is_classes: bool
    n_outputs: int = 0
    weight: Floats  # per position
    output_mean: Floats  # per output: the target's mean, or the class's share
    residual_limit: float = 0.0  # no row's |y - node mean| is larger
    # Regression
    plane: int  # distance between two targets in `residual`
    distance: Floats  # per target and position: y less the first row's value
    residual: Floats  # per target and position: weight * (y - node mean), scaled
    pairs: Floats  # in large nodes: the same, each after its weight
    is_below: Ints  # in large nodes, per target and position: 1 if y is below the node mean
    offset: Floats  # per target: the node mean less the first row's value
    # Classification
    output_of: Ints  # per position: its class's output
    output_class: Ints  # per output
    output_end: Ints  # per output: the position where its rows end
    output_copies: Ints  # per output
    output_weight: Floats  # per output
    share_squares: float = 0.0  # the sum of the squared shares
    packed_copies: Ints  # per position in a small node: its copies, in its output's byte
    # For `criteria` and `monotone`
    own_log_score: float = 0.0  # what entropy or Poisson's criterion give the node unsplit
    bounds: Floats  # per target, or for the second class: the lowest and highest value allowed


class Candidate(Struct):
    """One feature's codes in the node. Its *members* are all rows, or those whose code is not
    the common one. In the sorted search a last member, at the position after the node's rows,
    stands for the rest."""

    # 2 * feature, plus 1 if the missing values have been moved above the highest code.
    trial: int = 0
    count: int = 0  # members
    codes: Ints  # per member
    positions: Ints  # per member; either `sparse_positions` or `Grower.all_positions`
    sparse_positions: Ints
    lowest: int = 0  # of all rows; a cut must be above it
    lowest_member: int = 0
    highest: int = 0
    # A code's bucket is (highest - code) >> shift, so the buckets before it lie to its right.
    shift: int = 0
    n_buckets: int = 0  # rounded up to whole lanes
    # If missing values are left out, they are tried on side 0, the left, and then on the right.
    n_missing_sides: int = 1
    weight_before: Floats  # per side of the missing values and bucket
    sums_before: Floats  # per such side, output and bucket: S, or the class's weight
    bound: Floats  # per bucket: no cut inside it has a larger gain
    top_bound: float = 0.0
    promise: float = 0.0  # that, or the best gain between buckets if it is more


class Split(Struct):
    """The best cut found so far."""

    gain: float = 0.0
    trial: int = 0
    cut: int = 0
    # Small nodes keep a best cut in each of eight lanes, and pick among them at the end.
    lane_gains: Floats
    lane_choices: Floats  # (2 * number of the draw + missing values moved) * 2^30 + cut


class Subsets(Struct):
    """The search among a feature's categories. Each one present in the node gets a *slot*."""

    has_row_cells: bool = False  # for this node
    row_cells: Floats  # per position; `category_sums` explains cells
    cells: Floats  # per code
    slot_cells: Floats
    slot_of: Ints  # per code
    is_member: Ints  # per code; all zero between uses
    n_slots: int = 0
    code: Ints  # per slot
    weight: Floats  # per slot
    sums: Floats  # per slot and output: S
    score: Floats  # per slot
    is_left: Ints  # per slot
    direction: Floats  # per output
    n_moved_rows: float = 0.0  # the distinct rows of the side that `direction` sums
    # The best subset in this node so far
    best_gain: float = 0.0
    best_feature: int = 0
    best_is_convincing: bool = False
    n_best: int = 0
    best_codes: Ints


class Pruning(Struct):
    """A split's *decrease* is its gain times its node's share of the bag's weight."""

    max_leaves: int  # 0 for any number
    least_decrease: float
    leaf_cost: float  # the decrease that each further leaf must bring
    is_finished: bool = False  # the pending nodes are now those that lost their children
    n_leaves: int = 0
    decrease: Floats  # per node
    profit: Floats  # per node: the decreases below it, less the cost of the leaves
    is_kept: Bytes  # per node: its split stands
    n_waiting: int = 0
    waiting: Ints  # a heap of the nodes whose children are not grown yet, the best on top


class Lists(Struct):
    """One thread's means of finding a node's rows in listed columns."""

    place_of: Ints  # per row: its place in `Grower.rows`, or -1 if it is out of the bag
    node_start: int = 0
    codes: Ints  # per member
    is_marked: bool = False  # whether `seen_in` is filled in for this node
    n_marked_nodes: int = 0
    seen_in: Longs  # per feature: the last of those nodes in which a row has a value for it


class Grower(Struct):
    """Everything that one thread needs to grow trees."""

    columns: Columns
    targets: Targets
    bagging: Bagging
    settings: Settings
    node: Node
    promising: Candidate  # the most promising feature, whose buckets are searched last
    candidate: Candidate  # the feature being tried
    best: Split
    subsets: Subsets
    pruning: Pruning
    lists: Lists
    draft: Draft
    grown: Grown
    bags: Bytes  # per tree: one bit for each of the caller's rows, set if the tree drew it
    # Of the leaves of `grown`, where the settings ask for them
    leaf_distinct: Ints  # per leaf: the number of its distinct rows
    leaf_impurity: Floats  # per leaf: weighted
    listed_rows: Ints  # those rows of the caller's, leaf after leaf
    n_listed_rows: int = 0
    unbalanced_weight: Floats  # per row, if each bag sets `targets.weight` anew
    node_bounds: Floats  # `Node.bounds` for each node of the draft
    random_state: int = 0
    drawn: Ints  # per unit: copies in the bag
    rows: Ints  # the bag's distinct rows; each node is a range of it
    copies: Ints  # how often each of them was drawn
    feature_order: Ints  # shuffled as features are drawn
    constant_until: Ints  # per feature: it is constant in nodes that end here or earlier
    grid: Floats  # per feature: origin, step and ceiling of its cuts in this node
    all_positions: Ints  # 0, 1, 2, ...
    packing: Bytes  # per 8-bit mask: the lanes that it marks, then the others
    n_cuts_made: int = 0
    cuts_made: Longs  # per split: its node, and the places in `Columns.values` on either side
    # Scratch of the search in buckets
    histogram: Floats  # all zero between uses
    member_cells: Ints  # per member: its cell of the histogram
    carries: Floats  # per output, in four lanes: the sum over the buckets so far
    # Of the scan inside buckets
    scanned_members: Ints
    right_sums: Floats  # per output: S, or the class's weight, to the right of the cut
    sorter: Sorter
    # Of the sorted search, per output
    rest_sums: Floats  # like `right_sums`, for the rows that are no members
    log_terms: Floats  # what a class added to the last score
    log_term_sums: Floats  # and its `right_sums` at that time
    # Of the search in small nodes
    float_codes: Floats  # per position
    lane_sums: Floats  # per output and lane: the class's weight to the right of that lane's cut
    # Of the determinant criterion
    moments: Floats  # three matrices: of the node, of its right side, and one to work in
    moment_row: Floats  # 1, and then one row's targets
    target_factors: Floats
    # Of a split: its right child's rows, while the left child's move to the front
    right_rows: Ints
    right_copies: Ints
