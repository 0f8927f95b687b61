"""AdaBoost for regression (Drucker 1997), as TMVA's AdaBoostR2 with its quadratic loss.

Each tree is a plain regression tree of weighted rows, which the forest's grower provides.
"""

import dataclasses
import math
from collections.abc import Callable

import numpy as np

from rfcli.data.dataset import Dataset
from rfcli.errors import OptionError
from rfcli.metrics.cases import mean
from rfcli.model.boosting import Boosting
from rfcli.model.decision import with_settings
from rfcli.model.forest import Forest
from rfcli.model.output import Output, transformed_targets
from rfcli.model.trees import Trees
from rfcli.notes import Option
from rfcli.prediction.predictor import Predictor
from rfcli.settings.defaults import for_data
from rfcli.settings.options import EXACT_CUTS, OF_BOOSTED_CLASSES, SETTINGS, Options
from rfcli.training.encoding import encode_targets
from rfcli.training.forest.bagging import training_weights
from rfcli.training.forest.grower import TreeGrower
from rfcli.training.forest.stages import make_plan
from rfcli.training.trained import Trained


def train_adaboost_r2(
    data: Dataset, options: Options, jobs: int, on_trees: Callable[[int], None] | None
) -> Trained:
    _check(data, options)
    options, schema = for_data(options, 0, *data.x.shape), data.schema
    least_share = options.min_events / len(data.y) or options.min_node_size / 100
    one_tree = Options(
        trees=1,
        max_depth=options.max_depth,
        split_variables=options.split_variables
        if options.split_variables > 0
        else schema.n_features,
        min_samples_split=1,
        min_samples_leaf=max(1, math.ceil(least_share * len(data.y) - 1e-9)),
        min_leaf_fraction=min(least_share, 0.5),
        randomness=1 if options.cuts == EXACT_CUTS else 2,
        cuts=max(1, options.cuts),
        bootstrap=options.bagged_boost,
        sample_fraction=options.bagged_fraction if options.bagged_boost else 1.0,
        weighted_vote=False,
    )
    y = transformed_targets(data.y, options.target_transform)
    weight, trees, alphas, reason = data.weight_or_ones, list[Trees](), list[float](), None
    plan = make_plan(dataclasses.replace(data, y=y), one_tree, jobs)
    while len(trees) < options.trees and not reason:
        rows = dataclasses.replace(data, y=y, weight=weight / weight.mean())
        plan = dataclasses.replace(
            plan,
            targets=encode_targets(rows, training_weights(rows, one_tree), normalize=False),
            options=dataclasses.replace(plan.options, seed=(options.seed + len(trees)) % 2**63),
        )
        tree = TreeGrower(plan)(range(1)).trees
        errors = np.abs(Predictor(tree, schema, Output("mean")).sums(data.x, jobs) - y)[:, 0] * (
            weight > 0
        )
        errors /= errors.max() or 1.0
        loss = float(mean(np.square(errors), weight))
        if loss >= 0.5 and trees:
            reason = "the next tree would have a mean loss of 0.5 or more"
            break
        reason = None if loss else "the last tree fits every row, so there is nothing left to boost"
        odds = min(max(loss, 1e-12), 0.499) / (1 - min(loss, 0.499))
        weight = np.where(
            weight > 0, np.maximum(weight / weight.mean() * odds ** (1 - errors), 1e-50), 0
        )
        if options.prune_strength:  # as in TMVA, the weights follow the whole tree
            n_splits = int(tree.leaves_per_tree()[0]) - 1
            n_splits -= int(n_splits * options.prune_strength / 100)
            pruned = dataclasses.replace(plan.options, max_leaf_nodes=1 + max(1, n_splits))
            tree = TreeGrower(dataclasses.replace(plan, options=pruned))(range(1)).trees
        trees.append(tree)
        alphas.append(float(np.float32(-math.log(odds) / 2)))  # the Reader holds no more digits
        if on_trees:
            on_trees(len(trees))
    forest = Forest(
        Trees.join(trees),
        schema,
        dataclasses.replace(options, trees=len(trees)),
        len(y),
        with_settings(Output("median", tree_weight=np.array(alphas)), schema, options),
        saw_missing=bool(plan.columns.has_missing.any()),
        boosting=Boosting(),
    )
    return Trained(forest, reason if len(trees) < options.trees else None)


def _check(data: Dataset, options: Options) -> None:
    if data.schema.n_targets > 1:
        raise OptionError("AdaBoost takes one target. Gradient boosting and forests take several.")
    for name in (name for name in OF_BOOSTED_CLASSES if name in options.changed()):
        raise OptionError(
            f"{SETTINGS[name].element} (",
            Option(name),
            ") does not apply to AdaBoost for regression.",
        )
    if options.variable_draw == "poisson":
        raise OptionError(
            "AdaBoost for regression draws a fixed number of features, not a Poisson one."
            " In TMVA's options, add !UsePoissonNvars."
        )
