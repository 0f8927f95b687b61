"""What the driver and both searches share. `training.boosting.booster` allocates it.

Each output (a target, a class, or the one score of two classes) gets one tree in each *round*. A
row's *gradient* is its weight times the slope at which the loss falls as its score rises, and its
*curvature* is its weight times the second derivative.

The rows are dealt in *runs* to one *block* for each thread. Every sum over rows is either exact or
taken in a fixed order, so the model is the same for any number of threads.
"""

from rfcli.kernels.runtime.memory import Bytes, Floats, Ints, Longs, Struct
from rfcli.kernels.structs import Draft, Grown

# The losses. The exponential one is AdaBoost's. Those for classes come before SQUARED.
EXPONENTIAL, LOGISTIC, SOFTMAX, SQUARED, POISSON, HUBER, QUANTILE = range(7)
# Why boosting has ended.
GOING, PERFECT, NO_BETTER, UNDERFLOW, OUTWEIGHED, FITTED = range(6)
SEARCH_JOBS = 3  # the number of a search's first kind of job; the driver has the lower ones
# A run is a whole number of chunks. Each chunk has these figures on its gradients.
CHUNK_ROWS = 256
GRADIENT_SIZE, CURVATURE_SIZE, GRADIENT_SQUARES, LARGEST_TERM, N_FIGURES = range(5)
MOST_COPIES = 8  # of a row in a bag
# Numbers that differ by this share or less are rounded forms of one.
ROUNDING = 1e-12


class Rules(Struct):
    loss: int
    max_depth: int
    rate: float  # AdaBoostBeta or Shrinkage
    l2: Floats  # per output
    least_rows: int  # in each child
    n_drawn: int  # features at each node
    is_poisson_draw: bool  # that is only the mean of their number
    split_noise: float
    is_monotone: bool
    direction: Ints  # per feature: 1 if the score may only rise with it, -1 if only fall, or 0
    quantile: float
    inverts_negative: bool
    seed: int
    is_bagged: bool
    copy_chances: Floats  # the chance that a bag has at most 0, 1, ... copies of a row


class Rows(Struct):
    """What is to be learned. Arrays have room for `stride` rows, for each output if need be."""

    n_rows: int
    stride: int
    n_outputs: int
    labels: Ints  # for the logistic loss, 1 is signal
    targets: Floats
    is_weighted: bool  # or else every row weighs 1
    weight: Floats  # signed, with priors; a row of weight 0 takes no part
    has_own_weights: bool  # or else a leaf's size is its number of rows in the bag
    own_weight: Floats  # as the user gave it, rounded so that sums are exact
    n_blocks: int
    run_rows: int


class Quantiles(Struct):
    """Scratch for the losses whose leaves take a quantile of their rows' residuals."""

    pairs: Floats  # residual and weight, grouped by leaf
    spare_pairs: Floats
    leaf_end: Longs  # per node: where its rows end in `pairs`


class Booster(Struct):
    rules: Rules
    rows: Rows
    n_features: int
    is_categorical: Bytes
    draft: Draft
    grown: Grown
    quantiles: Quantiles
    # What the threads are working on
    task_states: Longs
    job: int = 0
    n_tasks: int = 0
    tree: int = 0  # counted over all rounds
    output: int = 0
    huber_limit: float = 0.0  # beyond this residual the loss is linear
    # Per row
    scores: Floats  # per output: the sum of the leaves so far
    gradients: Floats  # in pairs: the gradient and the curvature
    softmax_shift: Floats  # a class's probability is exp(score - shift) * scale
    softmax_scale: Floats
    leaf: Ints  # the node that it has reached
    # Per chunk, and then for all rows
    chunk_figures: Floats
    figures: Floats
    # Per node. A search fills in the first five.
    node_gradient: Floats
    node_curvature: Floats
    node_gain: Floats  # the fall in the loss or the impurity; 0 in a leaf
    node_rank: Floats  # what TMVA's ranking counts for the split
    node_feature: Ints  # that gained it
    node_value: Floats  # the change in score that would suit its rows best
    node_lowest: Floats  # the bounds on that value which keep the model monotone
    node_highest: Floats
    node_step: Floats  # what a leaf adds to the score; 0 for other nodes
    node_room: int
    block_weights: Floats  # per block and node: the sum of `own_weight`
    # Per feature, over all trees
    gain: Floats
    tmva_ranking: Floats
    # Per output: the starting score, which the leaves of its first tree include
    start: Floats
    # Per tree of the batch
    tree_weight: Floats
