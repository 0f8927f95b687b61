"""Train boosted trees for two classes."""

import dataclasses
from collections.abc import Callable

import numpy as np

from rfcli.data.dataset import Dataset
from rfcli.data.events import check_both_classes, find_signal
from rfcli.data.spelling import label_text
from rfcli.engine.bagging import training_weights
from rfcli.engine.booster import Boosted, Round
from rfcli.errors import DataError
from rfcli.kernels.boosting import state
from rfcli.model.boosting import Boosting
from rfcli.model.forest import Forest
from rfcli.model.trees import LEAF, Trees
from rfcli.options import Options

_ENDINGS = {
    state.PERFECT: "the last tree has an error of 0, so there is nothing left to boost",
    state.NO_BETTER: "the next tree would be no better than chance, with an error of 0.5 or more",
    state.UNDERFLOW: "the weights of some events would underflow",
    state.OUTWEIGHED: "the next tree's error or sample has no positive weight",
    state.FITTED: "the training events are fitted to within rounding",
}


def train_boosted(
    data: Dataset, options: Options, jobs: int, on_trees: Callable[[int], None] | None = None
) -> tuple[Forest, str | None]:
    """The model, and why it has fewer trees than asked for, if it has."""
    signal = find_signal(data.schema, options.signal_class, f"--method {options.method}")
    check_both_classes(data)
    weight = training_weights(data, options)
    weight = np.ones(len(data.y)) if weight is None else weight / weight.mean()
    run = Boosted(data, weight, signal, options, jobs)
    rounds: list[Round] = []
    n_trees, ending = 0, state.GOING
    with run.crew() as grow:
        while n_trees < options.trees and ending == state.GOING:
            rounds.append(grow(range(n_trees, min(n_trees + run.trees_per_call, options.trees))))
            n_trees, ending = n_trees + len(rounds[-1].trees), rounds[-1].ending
            if on_trees:
                on_trees(n_trees)
    trees = Trees.join([part.trees for part in rounds])
    if (trees.feature == LEAF).all():
        raise DataError(
            "No tree helps: no allowed cut separates the classes better than chance. Try a smaller"
            " --min-node-size, --balance-classes, or --method gradient with deeper trees."
        )
    forest = Forest(
        trees,
        data.schema,
        dataclasses.replace(
            options, trees=n_trees, signal_class=label_text(data.schema.classes[signal])
        ),
        len(data.y),
        saw_missing=run.saw_missing,
        boosting=Boosting(np.concatenate([r.tree_weight for r in rounds]), signal, run.ranking),
    )
    return forest, _ENDINGS.get(ending) if n_trees < options.trees else None
