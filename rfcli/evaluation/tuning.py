"""Search a grid of settings by successive halving: all get a cheap trial, and the best go on."""

import dataclasses
import functools
import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset
from rfcli.errors import DataError, NoTreeHelpsError, OptionError, suggest
from rfcli.evaluation.cross_validation import folds_of, judged_folds, without_holdout
from rfcli.evaluation.result import Result
from rfcli.evaluation.study import stage_ends
from rfcli.metrics.choosing import own_metric
from rfcli.metrics.judged import Judged, loss_title
from rfcli.notes import Option
from rfcli.parallel import results_in_order
from rfcli.prediction.answers import Answerer
from rfcli.settings.defaults import for_data
from rfcli.settings.options import EXACT_CUTS, MetricName, Options
from rfcli.training.fitting import check_settings, find_twins
from rfcli.training.folds import Fold
from rfcli.training.forest.forward import FoldForests
from rfcli.training.forest.out_of_bag import Scorer
from rfcli.training.forest.stages import grow_stages, make_plan
from rfcli.training.workers import Workers

# The others change how the data is encoded or drawn, or what the figure means.
_SWEPT_IN_FORESTS = (
    "split_variables",
    "min_samples_split",
    "min_samples_leaf",
    "randomness",
    "max_depth",
    "min_leaf_fraction",
    "max_leaf_nodes",
    "min_impurity_decrease",
    "ccp_alpha",
    "cuts",
)
_SWEPT_IN_BOOSTING = (
    "max_depth",
    "min_node_size",
    "min_samples_leaf",
    "split_variables",
    "l2",
    "beta",
    "shrinkage",
    "cuts",
    "separation",
    "purity_leaves",
    "bagged_boost",
)
MOST_CANDIDATES = 10_000
_USUAL_FOLDS = 5
_KEPT_SHARE = 1 / 3
_FEWEST_TREES = 30  # with fewer, the noise of the vote would favour the least random settings
_N_STAGES = 16
_MOST_ROUNDS = 1000  # unless more are asked for


@dataclasses.dataclass
class _Trial:
    options: Options
    loss: float = np.inf
    effort: int = 0  # trees or folds so far
    scorer: Scorer | None = None
    curves: list[NDArray[np.float64]] = dataclasses.field(default_factory=list)  # per fold
    best_trees: int = 0


Advance = Callable[[int, _Trial], None]


def default_grid(options: Options, n_features: int) -> dict[str, Sequence[Any]]:
    if options.method == "adaboost":
        return {"max_depth": (2, 3, 4, 6), "min_node_size": (0.2, 1, 5), "beta": (0.1, 0.3, 1)}
    if options.is_boosted:
        return {
            "max_depth": (2, 4, 6, 8),
            "min_samples_leaf": (1, 3, 20),
            "shrinkage": (0.02, 0.05, 0.15),
        }
    drawn = {
        min(n_features, max(1, round(options.split_variables * f))) for f in (0.25, 0.5, 1, 2, 4)
    }
    return {
        "split_variables": sorted(drawn),
        "min_samples_split": (1, 5, 20),
        "min_samples_leaf": (1, 5),
        "randomness": (1, 2, 3),
    }


def sweepable(options: Options) -> list[str]:
    swept = _SWEPT_IN_BOOSTING if options.is_boosted else _SWEPT_IN_FORESTS
    return [name for name in swept if name in options.in_use()]


def _metric(data: Dataset, options: Options) -> MetricName:
    """The error rate is blind on rare events. AdaBoost's probabilities are sound only once they are
    calibrated, after its last tree."""
    if options.metric != "auto":
        return options.metric
    if data.schema.n_classes:
        return "roc_auc" if options.method == "adaboost" else "log_loss"
    return own_metric(options) or "mse"


def best_method(
    data: Dataset, tuned: Sequence[Result], n_folds: int | None, jobs: int, workers: Workers
) -> Result:
    """Of the best settings for each method, those with the least loss in the same folds."""
    finalists = [Options.from_values(result.summary["settings"]) for result in tuned]
    data, metric = without_holdout(data, finalists[0]), _metric(data, finalists[-1])
    folds, methods = folds_of(data, n_folds or _USUAL_FOLDS, finalists[0].seed, jobs), {}
    for options, result in zip(finalists, tuned, strict=True):
        losses = [each.loss(metric) for each in judged_folds(data, options, folds, jobs, workers)]
        methods[options.method] = {
            "loss": float(np.mean(losses)),
            "deviation": float(np.std(losses, ddof=1)) if np.isfinite(losses).all() else None,
            "best": result["best"],
        }
    winner = min(tuned, key=lambda result: methods[result["settings"]["method"]]["loss"])
    if not np.isfinite(methods[winner["settings"]["method"]]["loss"]):
        raise DataError(f"{metric} is undefined in a fold for both methods. Take another metric.")
    compared = {
        "best": {"method": winner["settings"]["method"]} | winner["best"],
        "methods": methods,
        "compared_by": f"{loss_title(metric, data)} in {len(folds)} folds",
    }
    return dataclasses.replace(winner, summary=winner.summary | compared)


def tune(
    data: Dataset,
    options: Options,
    grid: Mapping[str, Sequence[Any]],
    n_folds: int | None,
    jobs: int,
    workers: Workers,
    on_progress: Callable[[float], None],
) -> Result:
    """`options` is the starting point, which runs to the end for comparison. Without `n_folds`,
    a forest is judged out of bag wherever that is fair."""
    data, stops_early = without_holdout(data, options), options.stops_early
    check_settings(data, options)
    is_by_bags = options.has_out_of_bag and not n_folds and data.time is None
    is_by_bags = is_by_bags and (data.group is not None or find_twins(data, jobs) is None)
    folds = [] if is_by_bags else folds_of(data, n_folds or _USUAL_FOLDS, options.seed, jobs)
    if options.method == "adaboost" and not data.schema.n_classes:
        raise OptionError(
            "AdaBoost is tuned for classes only. Take ", Option("method", "gradient"), "."
        )
    if options.is_boosted:  # the folds tell the best number of trees
        options = dataclasses.replace(
            options, trees=options.trees if options.trees > 0 else _MOST_ROUNDS, patience=0
        )
    trials = [_Trial(candidate) for candidate in _candidates(options, grid, data)]
    if options.is_boosted:
        boosted = _Folds(data, options, folds, jobs)
        efforts, advance = sorted({1, 2, len(folds)}), _by_folds(boosted, jobs, workers)
        measure = boosted.measure
    else:
        efforts = sorted(
            {min(options.trees, max(_FEWEST_TREES, options.trees // part)) for part in (4, 2, 1)}
        )
        advance = _by_trees(data, options, folds, jobs, workers)
        measure = loss_title(_metric(data, options), data)
    measure = f"{measure} in {len(folds)} folds" if folds else f"out-of-bag {measure}"
    # One forest keeps a cluster busy, but one boosted model only a single thread of it.
    alive = trials
    n_at_once = workers.cluster.n_calls if workers.cluster and options.is_boosted else 1
    for rung, effort in enumerate(efforts):
        with results_in_order(functools.partial(advance, effort), alive, n_at_once) as finished:
            for done, (trial, _) in enumerate(zip(alive, finished, strict=True), 1):
                trial.effort = effort
                on_progress((rung + done / len(alive)) / len(efforts))
        alive = sorted(alive, key=lambda trial: trial.loss)
        n_kept = max(2, int(np.ceil(_KEPT_SHARE * len(alive))))
        for trial in alive[n_kept:]:
            trial.scorer = trial.scorer if trial is trials[0] else None
        alive = alive[:n_kept] + [trial for trial in alive[n_kept:] if trial is trials[0]]
    if not np.isfinite(alive[0].loss):
        raise DataError("None of the settings gave a model that could be scored.")
    best = dataclasses.replace(alive[0].options, trees=alive[0].best_trees)
    ranked = sorted(trials, key=lambda trial: (-trial.effort, trial.loss, trial is not alive[0]))
    table = {name: np.array([getattr(t.options, name) for t in ranked]) for name in grid}
    table["trees"] = np.array([trial.best_trees for trial in ranked])
    table |= {"folds": np.array([t.effort for t in ranked])} if options.is_boosted else {}
    table["loss"] = np.array(
        [trial.loss if np.isfinite(trial.loss) else np.nan for trial in ranked]
    )
    start = trials[0]
    summary = {
        "measure": measure,
        "best": {name: getattr(best, name) for name in (*grid, "trees")},
        "best_loss": alive[0].loss,
        "starting_loss": np.mean(start.curves, axis=0)[-1]
        if start.curves and not stops_early
        else start.loss,
        "settings": {"method": best.method}
        | best.changed()
        # Its default depends on the kind of data.
        | (
            {"balance_classes": best.balance_classes}
            if best.is_boosted and data.schema.classes
            else {}
        )
        | {name: getattr(best, name) for name in (*grid, "trees")},
    }
    is_finalist = np.array([trial.effort == efforts[-1] for trial in ranked])
    return Result("tune", summary, table, {"is_finalist": is_finalist, "swept": list(grid)})


def _candidates(
    options: Options, grid: Mapping[str, Sequence[Any]], data: Dataset
) -> list[Options]:
    allowed = sweepable(options)
    for name in grid:
        if name not in allowed:
            raise OptionError(
                f"{name} cannot be swept for {options.method}. {suggest(name, allowed)}"
            )
    if any((n or 0) > data.schema.n_features for n in grid.get("split_variables", ())):
        raise OptionError(f"SplitVariables can be {data.schema.n_features} at most, for this data.")
    if not 1 <= np.prod([len(values) for values in grid.values()], dtype=float) <= MOST_CANDIDATES:
        raise OptionError(f"A sweep takes 1 to {MOST_CANDIDATES:,} combinations.")
    found = [
        for_data(
            Options.from_values(options.in_use(), dict(zip(grid, values, strict=True))),
            data.schema.n_classes,
            len(data.y),
            data.schema.n_features,
        )
        for values in itertools.product(*grid.values())
    ]
    if len({candidate.cuts == EXACT_CUTS for candidate in (options, *found)}) > 1:
        raise OptionError("One sweep cannot have both exact cuts and a grid.")
    return list(dict.fromkeys([options, *found]))


def _by_trees(
    data: Dataset, options: Options, folds: Sequence[Fold], jobs: int, workers: Workers
) -> Advance:
    forests = FoldForests(data, options, folds, jobs)
    plan, metric = None if folds else make_plan(data, options, jobs), _metric(data, options)

    def advance(n_trees: int, trial: _Trial) -> None:
        trial.scorer, trial.best_trees = trial.scorer or Scorer(data, options), n_trees
        forests.add(trial.scorer, trial.options, range(trial.effort, n_trees), jobs, workers)
        if plan:
            own = dataclasses.replace(
                plan, options=dataclasses.replace(trial.options, trees=n_trees)
            )
            for _, (trees, bags, _) in grow_stages(own, trial.effort, n_trees, jobs, workers):
                trial.scorer.add(trial.scorer.predictor(trees), bags, jobs)
        if judged := trial.scorer.judged():
            trial.loss = judged.loss(metric)

    return advance


class _Folds:
    """Boosting's. The features are encoded once, and each run leaves some rows out."""

    def __init__(self, data: Dataset, options: Options, folds: Sequence[Fold], jobs: int) -> None:
        from rfcli.training.boosting.booster import encode_features
        from rfcli.training.boosting.plan import Plan
        from rfcli.training.boosting.transforms import learn_transforms, transformed

        if options.var_transform:  # it does not look at the answers, so all rows may teach it
            data = transformed(data, learn_transforms(data, options))
        plan, self.metric = Plan.of(data, options), _metric(data, options)
        self.data, self.ends = data, stage_ends(options.trees, _N_STAGES)
        self.measure = plan.measure if plan.loss else loss_title(self.metric, data)
        # Early folds in time have few rows, and would favour the settings for small data.
        self.folds, self.features = (
            folds[:: 1 if data.time is None else -1],
            encode_features(plan, jobs),
        )
        for number, fold in enumerate(folds if plan.signal is not None else (), 1):
            if not all(
                np.bincount(data.y, data.weight_or_ones * rows, 2).min() > 0 for rows in fold
            ):
                problem = f"Fold {number} of {len(folds)} is too small to have both classes. Lower "
                raise DataError(problem, Option("folds"), ".")

    def losses(self, options: Options, fold: int, jobs: int) -> NDArray[np.float64]:
        """At each of `ends`."""
        from rfcli.training.boosting.driver import grow
        from rfcli.training.boosting.plan import Plan
        from rfcli.training.boosting.stopping import Judge

        is_trained, is_tested = self.folds[fold]
        plan = dataclasses.replace(Plan.of(self.data, options), is_left_out=~is_trained)
        try:
            forest, test = grow(plan, self.features, jobs).forest, self.data.rows(is_tested)
        except NoTreeHelpsError:
            return np.full(len(self.ends), np.inf)
        reached, places = np.unique(np.minimum(self.ends, forest.n_rounds), return_inverse=True)
        if plan.loss:
            judge, parts = Judge(plan, test), forest.trees.parts(reached * plan.n_outputs)
            return np.array(list(map(judge.loss_with, parts)))[places]
        # Unlike the log odds, these never round to a certainty, which would tie the events.
        output = (
            dataclasses.replace(forest.output, log_odds=None)
            if self.metric.endswith("auc")
            else forest.output
        )
        stages = Answerer(dataclasses.replace(forest, output=output)).in_stages(
            test.x, reached.tolist(), jobs
        )
        judged = (Judged(test, answers.values, output, forest.options) for answers in stages)
        return np.array([each.loss(self.metric) for each in judged])[places]


def _by_folds(folds: _Folds, jobs: int, workers: Workers) -> Advance:
    cluster = workers.cluster
    key = cluster.share(folds) if cluster else ""

    def advance(n_done: int, trial: _Trial) -> None:
        for fold in range(trial.effort, n_done):
            trial.curves.append(
                cluster.call(_Folds.losses, key, trial.options, fold, 1)
                if cluster
                else folds.losses(trial.options, fold, jobs)
            )
        mean = np.mean(trial.curves, axis=0)
        trial.loss, trial.best_trees = float(mean.min()), folds.ends[mean.argmin()]

    return advance
