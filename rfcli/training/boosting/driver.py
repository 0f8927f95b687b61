"""Train boosted trees."""

import dataclasses
from collections.abc import Callable

import numpy as np

from rfcli.data.dataset import Dataset
from rfcli.errors import log
from rfcli.kernels.boosting import state
from rfcli.model.boosting import Boosting
from rfcli.model.forest import Forest
from rfcli.model.trees import Trees
from rfcli.notes import Option, Remark
from rfcli.settings.options import MAX_TREES, UNTIL_BEST, Options
from rfcli.training.boosting.booster import Batch, Booster, Features, encode_features
from rfcli.training.boosting.plan import Plan
from rfcli.training.boosting.stopping import Curve, set_aside

_MOST_ROUNDS = 10_000
_LOPSIDED = 0.95
_ENDINGS = {
    state.PERFECT: "the last tree has an error of 0, so there is nothing left to boost",
    state.NO_BETTER: "the next tree would be no better than chance, with an error of 0.5 or more",
    state.UNDERFLOW: "the weights of some events would underflow",
    state.OUTWEIGHED: "the next tree's error or sample has no positive weight",
    state.FITTED: "the training events are fitted to within rounding",
}
_GRADIENT_ENDINGS = {state.NO_BETTER: "no allowed cut lowers the loss any further"}


OnTrees = Callable[[int], None]  # the rounds so far


def train_boosted(
    data: Dataset,
    options: Options,
    jobs: int,
    on_trees: OnTrees | None = None,
    begun: Forest | None = None,
    validation: Dataset | None = None,
) -> tuple[Forest, str | None]:
    """The model, and why it has as many trees as it has, unless that many were asked for."""
    plan = Plan.of(data, options)
    features = encode_features(data, plan.options, jobs)
    stops_early = options.trees == UNTIL_BEST or options.patience > 0
    if not stops_early or validation is not None:
        curve = validation and Curve(plan, validation)
        return grow(plan, features, jobs, on_trees, begun, curve, stops_early)
    is_aside = set_aside(data, options.seed)
    trial = dataclasses.replace(plan, is_left_out=is_aside)
    curve = Curve(trial, data.rows(is_aside))
    _, reason = grow(trial, features, jobs, on_trees, None, curve, True)
    plan = dataclasses.replace(plan, options=dataclasses.replace(plan.options, trees=curve.best))
    forest, _ = grow(plan, features, jobs, on_trees)
    return forest, reason


def grow(
    plan: Plan,
    features: Features,
    jobs: int,
    on_trees: OnTrees | None = None,
    begun: Forest | None = None,
    curve: Curve | None = None,
    stops_early: bool = False,
) -> tuple[Forest, str | None]:
    options, n_outputs, booster = plan.options, plan.n_outputs, Booster(plan, features, jobs)
    most = min(_MOST_ROUNDS, MAX_TREES // n_outputs) if options.trees == UNTIL_BEST else options.trees
    batches: list[Batch] = []
    with booster.workers() as grow_some:
        ending = state.GOING
        while ending == state.GOING and booster.n_trees < most * n_outputs:
            n_rounds = min(most, booster.n_trees // n_outputs + (curve.rounds_per_look if curve else most))
            first = len(batches)
            while ending == state.GOING and booster.n_trees < n_rounds * n_outputs:
                batches.append(grow_some(n_rounds * n_outputs - booster.n_trees))
                ending = batches[-1].ending
                if on_trees:
                    on_trees(booster.n_trees // n_outputs)
            if curve:
                curve.add(Trees.join([b.trees for b in batches[first:]]))
                if stops_early and curve.is_past_best:
                    break
    trees = Trees.join([batch.trees for batch in batches])
    forest = Forest(
        trees,
        plan.data.schema,
        dataclasses.replace(options, trees=len(trees) // n_outputs, patience=0),
        len(plan.data.y),
        plan.output(np.concatenate([batch.tree_weight for batch in batches])),
        saw_missing=features.saw_missing,
        boosting=Boosting.of_sums(booster.ranking_sums()),
    )
    return forest, None


def warn_of_imbalance(forest: Forest, data: Dataset) -> None:
    options = forest.options
    if options.method != "adaboost" or options.balance_classes or options.priors:
        return
    totals = np.bincount(data.y, data.weight)
    if totals.max() > _LOPSIDED * totals.sum():
        share = f"One class has {totals.max() / totals.sum():.1%} of the weight"
        remedy = (
            Option("balance_classes", True),
            " gives both the same weight, and probabilities to match.",
        )
        log.warning(Remark(share, ", so few events will get the other label. ", *remedy))
