"""Train boosted trees."""

import contextlib
import dataclasses
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset
from rfcli.errors import DataError, NoTreeHelpsError, OptionError, log
from rfcli.kernels.boosting import state
from rfcli.kernels.marks import LEAF
from rfcli.metrics.judged import Judged
from rfcli.model.boosting import Boosting, Validation
from rfcli.model.forest import Forest
from rfcli.model.trees import Trees
from rfcli.notes import Option, Remark
from rfcli.parallel import map_threads
from rfcli.settings.options import Options
from rfcli.training.boosting.booster import BoostingRun, Features, TreesSoFar, encode_features
from rfcli.training.boosting.losses import check_loss
from rfcli.training.boosting.plan import Plan
from rfcli.training.boosting.stopping import N_PARTS, Curve, Judge, rows_to_set_aside
from rfcli.training.trained import Trained

_BLIND_ROUNDS = 100  # where no rows can tell how many would be best
_CELLS_TO_SHARE_A_TREE = 1 << 20
_LOPSIDED = 0.95
_ENDINGS = {
    state.PERFECT: "the last tree has an error of 0, so there is nothing left to boost",
    state.NO_BETTER: "the next tree would be no better than chance, with an error of 0.5 or more",
    state.UNDERFLOW: "the weights of some rows would underflow",
    state.OUTWEIGHED: "the next tree's error or sample has no positive weight",
    state.FITTED: "the training rows are fitted to within rounding",
}
_GRADIENT_ENDINGS = {state.NO_BETTER: "no allowed cut lowers the loss any further"}
_GRADIENT_REMEDY = "smaller leaves (", Option("min_samples_leaf"), ") or deeper trees."
_ADABOOST_REMEDY = (
    *("smaller leaves (", Option("min_node_size"), "), ", Option("balance_classes", True)),
    *(", or ", Option("method", "gradient"), " with deeper trees."),
)

OnTrees = Callable[[int], None]  # the rounds so far


def train_boosted(
    data: Dataset,
    options: Options,
    jobs: int,
    on_trees: OnTrees | None = None,
    begun: Forest | None = None,
    validation: Dataset | None = None,
    twins: NDArray[np.uint64] | None = None,
) -> Trained:
    """`twins` marks the rows that recur, so that they are set aside together."""
    plan, on_trees = Plan.of(data, options), on_trees or (lambda n_rounds: None)
    features = encode_features(plan, jobs)
    if validation:
        check_loss(validation, plan.options)
        return _grow_validated(plan, features, jobs, on_trees, begun, Judge(plan, validation))
    if not options.stops_early:
        return grow(plan, features, jobs, on_trees, begun)
    if begun:
        raise OptionError(
            "To stop early, a resumed run needs ",
            Option("validation"),
            ": its trees have seen all rows.",
        )
    return _grow_with_trials(plan, features, jobs, on_trees, twins)


def grow(
    plan: Plan,
    features: Features,
    jobs: int,
    on_trees: OnTrees | None = None,
    begun: Forest | None = None,
) -> Trained:
    """As many trees as are asked for, unless boosting ends by itself."""
    with BoostingRun(plan, features, jobs, begun) as run:
        run.grow_to(plan.most_rounds, on_trees)
    return Trained(_assemble(plan, features, run.grown()), _ending(plan, run))


def _grow_validated(
    plan: Plan, features: Features, jobs: int, on_trees: OnTrees, begun: Forest | None, judge: Judge
) -> Trained:
    curve, stops_early = Curve(plan, judge.n_rows, is_set_aside=False), plan.options.stops_early
    with BoostingRun(plan, features, jobs, begun) as run:
        if begun:
            curve.add(begun.n_rounds, judge.loss_with(begun.trees))
        kept, scores = run.grown(), judge.scores()
        for n_rounds in curve.looks(begun.n_rounds if begun else 0):
            curve.add(n_rounds, judge.loss_with(run.grow_to(n_rounds, on_trees)))
            if curve.best == n_rounds or not stops_early:
                kept, scores = run.grown(), judge.scores()
    forest = _with_validation(_assemble(plan, features, kept), curve.validation)
    reason = curve.reason if stops_early else _ending(plan, run)
    return Trained(forest, reason, unseen=lambda: judge.judged(scores), basis="validation")


def _grow_with_trials(
    plan: Plan, features: Features, jobs: int, on_trees: OnTrees, twins: NDArray[np.uint64] | None
) -> Trained:
    """Trial runs, which each leave some rows out, tell how long the run on all rows should be."""
    judges: list[tuple[Plan, Judge]] = []
    for is_aside in rows_to_set_aside(plan.data, plan.options.seed, twins):
        trial = dataclasses.replace(plan, is_left_out=is_aside)
        with contextlib.suppress(DataError):  # negative weights outweigh the others there
            judges.append((trial, Judge(trial, plan.data.rows(is_aside))))
    if not judges:
        blind = grow(
            plan.with_rounds(min(_BLIND_ROUNDS, plan.most_rounds)), features, jobs, on_trees
        )
        reason = blind.stopped_because or "no rows could be set aside to find the best number"
        return Trained(blind.forest, reason)
    curve = Curve(plan, sum(judge.n_rows for _, judge in judges), is_set_aside=True)
    # Threads that share a small tree mostly wait. There the run on all rows keeps pace instead.
    keeps_pace = jobs > 1 and plan.data.x.size < _CELLS_TO_SHARE_A_TREE
    own_jobs, kept = max(1, jobs // (len(judges) + keeps_pace)), None

    def for_all_rows(n_rounds: int) -> int:
        """More rows bear more trees, in about the same proportion."""
        return min(round(n_rounds * N_PARTS / (N_PARTS - 1)), plan.most_rounds)

    def advance(run_and_judge: tuple[BoostingRun, Judge | None]) -> float:
        run, judge = run_and_judge
        trees = run.grow_to(n_rounds if judge else for_all_rows(n_rounds))
        return judge.loss_with(trees) if judge else 0.0

    with contextlib.ExitStack() as stack:
        runs = [
            (stack.enter_context(BoostingRun(each, features, own_jobs)), judge)
            for each, judge in [*[(plan, None)] * keeps_pace, *judges]
        ]
        for n_rounds in curve.looks():
            losses = map_threads(advance, runs, min(jobs, len(runs)))
            curve.add(n_rounds, sum(losses) / len(judges))
            if curve.best == n_rounds:
                kept = runs[0][0].grown() if keeps_pace else None
                scores = [judge.scores() for _, judge in judges]
            on_trees(n_rounds)
    runs.clear()  # their memory is needed again
    final = plan.with_rounds(for_all_rows(curve.best))
    forest = (
        _assemble(final, features, kept) if kept else grow(final, features, jobs, on_trees).forest
    )
    more = ", and all rows take more in proportion" * (curve.best < forest.n_rounds)

    def unseen() -> Judged:
        rows, answers = [], np.empty((len(plan.data.y), plan.data.schema.n_outputs))
        for (trial, judge), own in zip(judges, scores, strict=True):
            rows.append(trial.is_left_out)
            answers[trial.is_left_out] = judge.judged(own).answers
        is_aside = np.any(np.array(rows), axis=0)
        aside = plan.data.without_features().rows(is_aside)
        return Judged(aside, answers[is_aside], forest.output, forest.options)

    basis = "set-aside" if plan.data.time is None else "later"
    validated = _with_validation(forest, curve.validation)
    return Trained(validated, curve.reason + more, unseen=unseen, basis=basis)


def _ending(plan: Plan, run: BoostingRun) -> str | None:
    endings = _ENDINGS | _GRADIENT_ENDINGS if plan.loss else _ENDINGS
    is_short = run.n_trees < plan.most_rounds * plan.n_outputs
    return endings.get(run.ending) if is_short else None


def _assemble(plan: Plan, features: Features, grown: TreesSoFar) -> Forest:
    trees = Trees.join(grown.batches)
    if (trees.feature == LEAF).all() and plan.data.schema.classes:
        remedy = _GRADIENT_REMEDY if plan.loss else _ADABOOST_REMEDY
        raise NoTreeHelpsError(
            "No tree helps: no allowed cut separates the classes better than chance. Try ", *remedy
        )
    return Forest(
        trees,
        plan.data.schema,
        dataclasses.replace(plan.options, trees=len(trees) // plan.n_outputs, patience=0),
        len(plan.data.y),
        plan.output(np.concatenate(grown.tree_weights)),
        saw_missing=features.saw_missing,
        boosting=Boosting() if grown.ranking_sums is None else Boosting.of_sums(grown.ranking_sums),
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
    if forest.output.pooling != "vote" or options.balance_classes or options.priors:
        return
    totals = np.bincount(data.y, data.weight)
    if totals.max() > _LOPSIDED * totals.sum():
        share = f"One class has {totals.max() / totals.sum():.1%} of the weight"
        remedy = (
            Option("balance_classes", True),
            " gives both the same weight, and probabilities to match.",
        )
        log.warning(Remark(share, ", so few rows will get the other label. ", *remedy))
