"""What a training run tells while it works, and what it returns."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass

from rfcli.metrics.judged import Judged
from rfcli.model.forest import Forest
from rfcli.prediction.predictor import Tally
from rfcli.training.forest.grower import LeafFacts
from rfcli.training.forest.out_of_bag import BagScore


@dataclass(frozen=True)
class Watcher:
    """A caller's interest in a training run."""

    every: int  # trees between two calls of `on_score`; a multiple of TREES_PER_CHECK
    on_score: Callable[[int, BagScore], None] | None  # the trees so far, and their score
    on_trees: Callable[[int], None]  # the trees so far
    scores_bags: bool = False  # whether it wants the in-bag score too


@dataclass(frozen=True)
class Trained:
    forest: Forest
    stopped_because: str | None
    # Boosted trees have none of these four.
    out_of_bag: BagScore = dataclasses.field(default_factory=BagScore)
    out_of_bag_tally: Tally | None = None
    in_bag: BagScore | None = None  # only if a watcher wants it
    leaf_facts: LeafFacts | None = None  # of the new trees, if they were asked for
    # Training rows with answers from trees that had not seen them, and what those rows are.
    unseen: Callable[[], Judged | None] = lambda: None
    basis: str = "out-of-bag"
