"""Train boosted trees."""

import dataclasses
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset
from rfcli.errors import DataError, NoTreeHelpsError, log
from rfcli.kernels.boosting import state
from rfcli.kernels.marks import LEAF
from rfcli.model.boosting import Boosting, Validation
from rfcli.model.forest import Forest
from rfcli.model.trees import Trees
from rfcli.notes import Option, Remark
from rfcli.prediction.answers import Answerer
from rfcli.settings.options import Options
from rfcli.training.boosting.booster import Batch, Booster, Features, encode_features
from rfcli.training.boosting.plan import Plan
from rfcli.training.boosting.stopping import Curve, set_aside

_BLIND_ROUNDS = 100  # where no rows can tell how many would be best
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


class Boosted(NamedTuple):
    forest: Forest
    stopped_because: str | None  # unless it has as many trees as were asked for


def train_boosted(
    data: Dataset,
    options: Options,
    jobs: int,
    on_trees: OnTrees | None = None,
    begun: Forest | None = None,
    validation: Dataset | None = None,
    twins: NDArray[np.uint64] | None = None,
) -> Boosted:
    """Rows with the same hash in `twins` are set aside together, unless the data has groups."""
    plan = Plan.of(data, options)
    features = encode_features(plan, jobs)
    if validation or not options.stops_early:
        curve = Curve(plan, validation) if validation else None
        return grow(plan, features, jobs, on_trees, begun, curve)
    found = _find_best_rounds(plan, features, jobs, on_trees, twins)
    n_rounds = found.best if found else options.trees if options.trees > 0 else _BLIND_ROUNDS
    fixed = dataclasses.replace(plan.options, trees=n_rounds, patience=0)
    forest, reason = grow(dataclasses.replace(plan, options=fixed), features, jobs, on_trees)
    if not found:
        return Boosted(forest, reason or "there are too few rows or groups to set any aside")
    return Boosted(_with_validation(forest, found.validation), reason or found.reason)


def _find_best_rounds(
    plan: Plan,
    features: Features,
    jobs: int,
    on_trees: OnTrees | None,
    twins: NDArray[np.uint64] | None,
) -> Curve | None:
    try:
        is_aside = set_aside(plan.data, plan.options.seed, twins)
        trial = dataclasses.replace(plan, is_left_out=is_aside)
        curve = Curve(trial, plan.data.rows(is_aside))
        grow(trial, features, jobs, on_trees, curve=curve)
    except DataError:  # either part is too small, or has no positive weight
        return None
    return curve


def grow(
    plan: Plan,
    features: Features,
    jobs: int,
    on_trees: OnTrees | None = None,
    begun: Forest | None = None,
    curve: Curve | None = None,
) -> Boosted:
    """One run, to the number of trees that is asked for or to the best point of the curve."""
    options, n_outputs, booster = plan.options, plan.n_outputs, Booster(plan, features, jobs)
    batches, ending, n_wanted = list[Batch](), state.GOING, plan.most_rounds * n_outputs
    if begun and plan.loss:  # AdaBoost's weights are not in its model, so it starts again
        assert begun.boosting
        scores = Answerer(begun).predictor.sums(plan.data.x, jobs)
        booster.resume(len(begun.trees), scores, begun.boosting.ranking_sums)
        batches.append(Batch(begun.trees, np.ones(len(begun.trees)), ending))
    per_look, n_looked_at = curve.rounds_per_look * n_outputs if curve else n_wanted, 0
    kept = len(batches), booster.ranking_sums()
    with booster.workers() as grow_some:
        while ending == state.GOING and booster.n_trees < n_wanted:
            next_look = min(n_wanted, (booster.n_trees // per_look + 1) * per_look)
            while ending == state.GOING and booster.n_trees < next_look:
                batches.append(grow_some(next_look - booster.n_trees))
                ending = batches[-1].ending
                if on_trees:
                    on_trees(booster.n_trees // n_outputs)
            if curve and len(trees := Trees.join([each.trees for each in batches[n_looked_at:]])):
                curve.add(trees)
                n_looked_at = len(batches)
            if not (curve and options.stops_early) or curve.best == curve.trees[-1]:
                kept = len(batches), booster.ranking_sums()
            elif curve.is_past_best:
                break
    forest = _assemble(plan, features, batches[: kept[0]], kept[1])
    if begun and plan.loss and begun.boosting and begun.boosting.ranking_sums is None:
        forest = dataclasses.replace(forest, boosting=Boosting())
    endings = _ENDINGS | _GRADIENT_ENDINGS if plan.loss else _ENDINGS
    reason = endings.get(ending) if booster.n_trees < n_wanted else None
    if curve:
        is_by_curve = options.stops_early and (curve.best < curve.trees[-1] or not reason)
        return Boosted(
            _with_validation(forest, curve.validation), curve.reason if is_by_curve else reason
        )
    return Boosted(forest, reason)


def _assemble(
    plan: Plan, features: Features, batches: list[Batch], ranking_sums: NDArray[np.float64]
) -> Forest:
    trees = Trees.join([batch.trees for batch in batches])
    if (trees.feature == LEAF).all() and plan.data.schema.classes:
        remedy = (
            ("smaller leaves (", Option("min_samples_leaf"), ") or deeper trees.")
            if plan.loss
            else (
                *(
                    "smaller leaves (",
                    Option("min_node_size"),
                    "), ",
                    Option("balance_classes", True),
                ),
                *(", or ", Option("method", "gradient"), " with deeper trees."),
            )
        )
        raise NoTreeHelpsError(
            "No tree helps: no allowed cut separates the classes better than chance. Try ", *remedy
        )
    return Forest(
        trees,
        plan.data.schema,
        dataclasses.replace(plan.options, trees=len(trees) // plan.n_outputs, patience=0),
        len(plan.data.y),
        plan.output(np.concatenate([batch.tree_weight for batch in batches])),
        saw_missing=features.saw_missing,
        boosting=Boosting.of_sums(ranking_sums),
    )


def _with_validation(forest: Forest, validation: Validation) -> Forest:
    assert forest.boosting
    return dataclasses.replace(
        forest, boosting=dataclasses.replace(forest.boosting, validation=validation)
    )


def warn_of_weak_model(forest: Forest, data: Dataset) -> None:
    options = forest.options
    if (forest.trees.feature == LEAF).all():
        log.warning("No allowed cut lowers the loss, so the model gives every row the same answer.")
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
