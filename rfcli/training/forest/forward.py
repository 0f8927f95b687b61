"""Judge forests by folds, where the bags would not do.

With a time, a row's neighbours are in the bag when it is out, and tell much about it. So smaller
forests grow on earlier rows alone, and their answers to later ones stop the training, and calibrate
the probabilities and intervals.
"""

import dataclasses
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset
from rfcli.errors import DataError
from rfcli.notes import Option
from rfcli.settings.defaults import for_data
from rfcli.settings.options import Options
from rfcli.tables.limits import MAX_TARGET
from rfcli.training.folds import Fold, forward_folds
from rfcli.training.forest.bagging import as_bits
from rfcli.training.forest.out_of_bag import TREES_PER_CHECK, Scorer, Stopper, target_range
from rfcli.training.forest.stages import grow_stages, make_plan
from rfcli.training.trained import Trained
from rfcli.training.workers import Workers

_FOLDS, _MOST_TREES = 3, 100
_FEW_BEYOND = 0.002  # of the later rows; if more pass the earlier ones' range, that is no limit


class FoldForests:
    """A plan for each fold. A `Scorer` takes a fold's tested rows for those out of its bags."""

    def __init__(self, data: Dataset, options: Options, folds: Sequence[Fold], jobs: int) -> None:
        options = for_data(
            options, data.schema.n_classes, len(data.y), data.x.shape[1], warns=False
        )
        self.options, self._folds = options, folds
        self._plans = [make_plan(data.rows(fold.is_trained), options, jobs) for fold in folds]

    def add(
        self, scorer: Scorer, options: Options, trees: range, jobs: int, workers: Workers
    ) -> None:
        """Grow these trees in every fold. The `options` must keep the encoding and the bags."""
        options = dataclasses.replace(options, trees=trees.stop)
        for fold, plan in zip(self._folds, self._plans, strict=True):
            own, bag = dataclasses.replace(plan, options=options), as_bits(~fold.is_tested[None])
            for _, batch in grow_stages(own, trees.start, trees.stop, jobs, workers):
                scorer.add(scorer.predictor(batch.trees), bag.repeat(len(batch.trees), 0), jobs)


def folds_in_time(data: Dataset) -> list[Fold]:
    assert data.time is not None
    has_weight = data.weight_or_ones > 0
    folds = [
        fold
        for fold in forward_folds(data.time, _FOLDS)
        if all(has_weight[rows].any() for rows in fold)
    ]
    if not folds:
        raise DataError("All rows have the same ", Option("time"), ", so none is later.")
    return folds


def score_later_rows(
    data: Dataset, options: Options, jobs: int, workers: Workers
) -> tuple[Scorer, int, str | None]:
    """Also the trees that the whole forest should have, and why if those are fewer than asked."""
    forests, stopper = (
        FoldForests(data, options, folds_in_time(data), jobs),
        Stopper(options, "later rows'"),
    )
    scorer = Scorer(data, options)
    most = options.trees if stopper.is_active else min(options.trees, _MOST_TREES)
    step = TREES_PER_CHECK if stopper.is_active else most
    for first in range(0, most, step):
        trees = range(first, min(first + step, most))
        forests.add(scorer, forests.options, trees, jobs, workers)
        if trees.stop < most and (reason := stopper.reason(trees.stop, scorer)):
            return scorer, trees.stop, reason
    return scorer, options.trees, None


def train_in_time(
    data: Dataset,
    options: Options,
    jobs: int,
    workers: Workers,
    train: Callable[[Options], Trained],
) -> Trained:
    """`train` grows the forest on all rows."""
    scorer, n_trees, reason = score_later_rows(data, options, jobs, workers)
    trained = train(dataclasses.replace(options, trees=n_trees, patience=0, stop_error=-1.0))
    output = scorer.calibrated_output()
    stopping = {"patience": options.patience, "stop_error": options.stop_error}
    forest = dataclasses.replace(
        trained.forest,
        options=dataclasses.replace(trained.forest.options, **stopping),  # type: ignore[arg-type]
        output=output,
        intervals=None if data.schema.n_classes else scorer.intervals(n_trees, _limits(data)),
    )
    return dataclasses.replace(
        trained,
        forest=forest,
        stopped_because=reason,
        unseen=lambda: scorer.judged(output),
        basis="later",
    )


def _limits(data: Dataset) -> NDArray[np.float64]:
    """A trend takes later targets past the earlier ones, and will do so again."""
    n_beyond, n_tested = np.zeros((2, data.schema.n_targets)), 0
    for is_trained, is_tested in folds_in_time(data):
        lowest, highest = target_range(data.without_features().rows(is_trained))
        later = data.y[is_tested]
        n_beyond += [(later < lowest).sum(axis=0), (later > highest).sum(axis=0)]
        n_tested += len(later)
    lowest, highest = limits = target_range(data)
    widest = [np.where(lowest >= 0, 0.0, -MAX_TARGET), np.where(highest <= 0, 0.0, MAX_TARGET)]
    return np.where(n_beyond > _FEW_BEYOND * n_tested, widest, limits)
