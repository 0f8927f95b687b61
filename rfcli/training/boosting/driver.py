"""Train boosted trees for two classes."""

import dataclasses
import time
from collections.abc import Callable

import numpy as np

from rfcli.data.dataset import Dataset
from rfcli.data.events import check_both_classes, find_signal
from rfcli.errors import NoTreeHelpsError, log
from rfcli.kernels.boosting import state
from rfcli.kernels.marks import LEAF
from rfcli.model.forest import Forest
from rfcli.model.output import Output
from rfcli.model.trees import Trees
from rfcli.notes import Option, Remark
from rfcli.prediction.answers import Answerer
from rfcli.settings.options import Options
from rfcli.tables.spelling import label_text
from rfcli.training.boosting.grower import BoostedGrower, Features, Round
from rfcli.training.forest.bagging import training_weights

_SECONDS_PER_CALL = 0.1  # Ctrl-C waits for a call to end
_LOPSIDED = 0.95
_ENDINGS = {
    state.PERFECT: "the last tree has an error of 0, so there is nothing left to boost",
    state.NO_BETTER: "the next tree would be no better than chance, with an error of 0.5 or more",
    state.UNDERFLOW: "the weights of some events would underflow",
    state.OUTWEIGHED: "the next tree's error or sample has no positive weight",
    state.FITTED: "the training events are fitted to within rounding",
}
_GRADIENT_ENDINGS = {state.NO_BETTER: "no allowed cut lowers the loss any further"}


def train_boosted(
    data: Dataset,
    options: Options,
    jobs: int,
    on_trees: Callable[[int], None] | None = None,
    features: Features | None = None,
) -> tuple[Forest, str | None]:
    """The model, and why it has fewer trees than asked for, if it has."""
    signal = find_signal(data.schema, options.signal_class, "Boosting")
    check_both_classes(data)
    weight = training_weights(data, options)
    weight = np.ones(len(data.y)) if weight is None else weight / weight.mean()
    run = BoostedGrower(
        data, features or Features.encode(data, options, jobs), weight, signal, options, jobs
    )
    rounds: list[Round] = []
    n_trees, per_call, ending = 0, 1, state.GOING
    with run.workers() as grow:
        while n_trees < options.trees and ending == state.GOING:
            started = time.perf_counter()
            rounds.append(grow(range(n_trees, min(n_trees + per_call, options.trees))))
            n_trees, ending = n_trees + len(rounds[-1].trees), rounds[-1].ending
            if time.perf_counter() - started < _SECONDS_PER_CALL:
                per_call = min(3 * per_call, run.trees_per_call)
            if on_trees:
                on_trees(n_trees)
    trees = Trees.join([part.trees for part in rounds])
    if (trees.feature == LEAF).all():
        raise NoTreeHelpsError(
            "No tree helps: no allowed cut separates the classes better than chance. Try smaller"
            " leaves (",
            Option("min_node_size"),
            "), ",
            Option("balance_classes", True),
            ", or ",
            Option("method", "gradient"),
            " with deeper trees.",
        )
    forest = Forest(
        trees,
        data.schema,
        dataclasses.replace(
            options, trees=n_trees, signal_class=label_text(data.schema.classes[signal])
        ),
        len(data.y),
        Output.of_boosting(options, np.concatenate([r.tree_weight for r in rounds]), signal),
        saw_missing=run.saw_missing,
        boosting=run.rankings(),
    )
    endings = _ENDINGS | _GRADIENT_ENDINGS if options.method == "gradient" else _ENDINGS
    return forest, endings.get(ending) if n_trees < options.trees else None


def with_leaf_weights(forest: Forest, data: Dataset, jobs: int) -> Forest:
    """The grower counts each leaf's events. Weighted events count as repeated ones would."""
    if data.weight is None:
        return forest
    totals = np.maximum(Answerer(forest).leaf_totals(data.x, data.weight, jobs), 0)
    return dataclasses.replace(forest, trees=dataclasses.replace(forest.trees, leaf_weight=totals))


def warn_of_imbalance(forest: Forest, data: Dataset) -> None:
    totals, options = np.bincount(data.y, data.weight), forest.options
    is_evened = options.balance_classes or options.priors
    if options.method == "adaboost" and not is_evened and totals.max() > _LOPSIDED * totals.sum():
        share = f"One class has {totals.max() / totals.sum():.1%} of the weight"
        remedy = (
            Option("balance_classes", True),
            " gives both the same weight, and probabilities to match.",
        )
        log.warning(Remark(share, ", so few events will get the other label. ", *remedy))
