"""The analyses of rf-analyze, as functions.

Each takes a model and `data`: a file's name, `Samples`, a frame with the target's column, or a
tuple (x, y), (x, y, weight) or (x, y, weight, group). Further keywords are the flags on how to read
a file.
"""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

import numpy as np

from rfcli.analysis import curves, explanations, imputation, permutation, significance
from rfcli.analysis import dependence as _dependence
from rfcli.analysis import outliers as _outliers
from rfcli.analysis import overtraining as _overtraining
from rfcli.analysis import proximity as _proximity
from rfcli.analysis.importance import split_importance, without_fold
from rfcli.analysis.thresholds import thresholds
from rfcli.api import Model
from rfcli.api.training import log_notes, prepare_training, take_settings
from rfcli.data.dataset import Dataset
from rfcli.data.events import find_signal
from rfcli.data.inputs import training_data, training_table
from rfcli.errors import OptionError, log
from rfcli.evaluation import tuning
from rfcli.evaluation.cross_validation import MOST_FOLDS
from rfcli.evaluation.result import Result
from rfcli.evaluation.samples import (
    any_rows,
    find_parts,
    labelled_rows,
    numbered_rows,
    without_seen_rows,
)
from rfcli.evaluation.study import Study, some_rows
from rfcli.evaluation.testing import judge
from rfcli.files import PathLike, write_whole
from rfcli.metrics.choosing import check_metric
from rfcli.model.forest import Forest
from rfcli.notes import Option
from rfcli.parallel import count_jobs
from rfcli.report import figures, page
from rfcli.settings.config import with_config
from rfcli.settings.config_file import write_config
from rfcli.settings.defaults import for_data
from rfcli.settings.options import SETTINGS, Backend, MetricName, ProximityKind
from rfcli.settings.reading import Reading
from rfcli.settings.setting import Method, Setting, check_choice, choices_of
from rfcli.training.workers import open_workers

__all__ = [
    "Result",
    "curve",
    "dependence",
    "explain",
    "importance",
    "impute",
    "margin",
    "outliers",
    "overtraining",
    "plot",
    "proximity",
    "report",
    "threshold",
    "tune",
]

_EXPLAINED_CELLS = 1_000_000_000


def _whole(number: Any, name: str, least: int, most: int = 2**31 - 1) -> int:
    return int(Setting(name, "", least=least, most=most, negative="refused").check(number, name))


def _study(
    model: Model, data: Any, in_sample: bool, jobs: int | None, values: dict[str, Any]
) -> Study:
    forest = model.forest
    rows = data if isinstance(data, Dataset) else labelled_rows(forest, data, Reading.of(values))
    if in_sample:
        return Study(forest, rows, "in-sample", count_jobs(jobs))
    study = Study.of(forest, rows, count_jobs(jobs))
    if not (forest.fingerprint or forest.knows_rows or forest.folds):
        log.warning(
            "The model does not say what it was trained on, so the rows are taken as held-out"
            " data. It must not have seen them."
        )
    return study


def _metric(name: str | None, forest: Forest) -> Any:
    if name is not None:
        name = check_choice(name, choices_of(MetricName), "metric")
        check_metric(str(name), forest.schema, forest.options)
    return name


def importance(
    model: Model,
    data: Any = None,
    *,
    groups: Mapping[str, Sequence[Any] | str] | None = None,
    per_class: bool = False,
    normalize: bool = False,
    impurity: bool = False,
    tmva_ranking: bool = False,
    metric: MetricName | None = None,
    p_values: bool = False,
    fdr: float | None = None,
    seed: int = 0,
    in_sample: bool = False,
    jobs: int | None = None,
    **values: Any,
) -> Result:
    """Permutation importance or, needing no data, the `impurity` that each feature's splits remove.

    `groups` names lists of features that are shuffled together. `per_class` adds a column for each
    class or target, and `normalize` scales the importances to sum to 1. `tmva_ranking` gives
    the ranking that TMVA prints for boosted trees, which needs no data either. With a `metric`,
    the importance is the change in that. `p_values` tests each feature, and marks those that are
    significant at the false-discovery rate `fdr`, which is 0.05 by default.
    """
    forest, n_seed = model.forest, _whole(seed, "seed", 0)
    grouping = permutation.Groups.of(forest.schema, groups or {})
    level = significance.check_request(p_values, fdr, bool(groups))
    is_from_splits = impurity or tmva_ranking
    if data is None and (p_values or not is_from_splits):
        raise OptionError(
            f"{'P-values need' if p_values else 'Permutation importance needs'} data."
        )
    reading = Reading.of(values)
    rows = labelled_rows(forest, data, reading) if p_values or not is_from_splits else None
    if not is_from_splits:
        own = None if forest.options.metric == "auto" or per_class else forest.options.metric
        study, chosen = _study(model, rows, in_sample, jobs, {}), _metric(metric, forest) or own
        result = permutation.permutation_importance(
            study, grouping, per_class, normalize, n_seed, chosen
        )
    elif per_class or metric:
        raise OptionError("Impurity importance is not given per class, or by a metric.")
    else:
        result = _from_splits(forest, grouping, impurity, tmva_ranking)
    result = without_fold(result, forest)
    if rows and p_values:
        return significance.with_p_values(
            result, rows.without_fold(), level, n_seed, count_jobs(jobs)
        )
    return result


def _from_splits(
    forest: Forest, grouping: permutation.Groups, impurity: bool, tmva_ranking: bool
) -> Result:
    boosting = forest.boosting
    if tmva_ranking and (impurity or not boosting):
        raise OptionError("TMVA's ranking is for boosted trees, and excludes the impurity.")
    shares = boosting.tmva_ranking if boosting and tmva_ranking else None
    measure = "share of TMVA's ranking" if tmva_ranking else "share of the fall in impurity"
    if (shares := shares if tmva_ranking else split_importance(forest)) is None:
        raise OptionError("This model does not hold what its splits gained. Use permutation.")
    table = {
        "feature": np.array(grouping.names, object),
        "importance": np.bincount(grouping.of_feature, shares),
    }
    return Result("importance", {"measure": measure}, table)


def threshold(
    model: Model,
    data: Any,
    *,
    costs: str | Mapping[str, float] | None = None,
    positive_class: str | float | None = None,
    metric: MetricName | None = None,
    in_sample: bool = False,
    jobs: int | None = None,
    **values: Any,
) -> Result:
    """Precision, recall and cost at each threshold. `result["best"]` is the one with the best
    `metric`: by default the least cost or, without `costs`, the highest F1."""
    forest = model.forest
    if len(forest.schema.classes) != 2:
        raise OptionError("A threshold is for two classes.")
    forest.with_decision(None, None, positive_class)  # it refuses to turn a stored decision round
    # New costs only measure here. The model's own threshold stays, for comparison.
    measured = forest.with_decision(forest.output.threshold or 0.5, costs, positive_class)
    output = dataclasses.replace(measured.output, threshold=forest.output.threshold)
    study, judged = judge(_study(model, data, in_sample, jobs, values))
    judged = dataclasses.replace(judged, output=output, options=measured.options)
    return thresholds(study, judged, _metric(metric, measured))


def margin(
    model: Model, data: Any, *, in_sample: bool = False, jobs: int | None = None, **values: Any
) -> Result:
    """Each row's margin, and its mean against the number of trees."""
    return curves.margin(_study(model, data, in_sample, jobs, values))


def curve(
    model: Model, data: Any, *, in_sample: bool = False, jobs: int | None = None, **values: Any
) -> Result:
    """The error against the number of trees."""
    return curves.curve(_study(model, data, in_sample, jobs, values))


def outliers(model: Model, data: Any, *, jobs: int | None = None, **values: Any) -> Result:
    """How far each row is from the others of its class."""
    rows = labelled_rows(model.forest, data, Reading.of(values))
    return _outliers.outliers(Study.of(model.forest, rows, count_jobs(jobs), judges=False))


def proximity(
    model: Model,
    data: Any,
    *,
    kind: ProximityKind = "original",
    pair: tuple[int, int] | None = None,
    nearest: int | None = None,
    matrix: bool = False,
    dense: bool = False,
    jobs: int | None = None,
    **values: Any,
) -> Result:
    """Of one `pair`, of each row's `nearest` (5), or all as a sparse `matrix` or `dense`."""
    if sum(map(bool, (pair, nearest is not None, matrix or dense))) > 1:
        raise OptionError("Ask for only one of a pair, the nearest and a matrix.")
    forest, kind = model.forest, check_choice(kind, choices_of(ProximityKind), "kind")
    rows, n_jobs = any_rows(forest, data, Reading.of(values)), count_jobs(jobs)
    # The original proximity holds for any rows.
    study = (
        Study(forest, rows, "held-out", n_jobs)
        if kind == "original"
        else Study.of(forest, rows, n_jobs, judges=False)
    )
    most = 0 if matrix or dense else _whole(5 if nearest is None else nearest, "nearest", 1)
    return _proximity.proximity(study, kind, pair, most, dense)


def explain(
    model: Model,
    data: Any,
    *,
    rows: Sequence[int] | int = (),
    sample: int | Literal["auto"] | None = None,
    jobs: int | None = None,
    **values: Any,
) -> Result:
    """SHAP values of these `rows`, of a random `sample`, or of all. A sample of "auto" has as many
    as take a few seconds.

    `result["values"]` has them as (rows, features, classes or targets).
    """
    x, numbers = numbered_rows(model.forest, data, Reading.of(values))
    asked = [_whole(row, "A row", 0, int(numbers[-1])) for row in np.ravel(rows)]
    chosen = np.searchsorted(numbers, asked) if asked else np.arange(len(x))
    for row in np.setdiff1d(asked, numbers):
        raise OptionError(f"Row {row} does not pass the cuts.")
    if sample == "auto":
        sample = explanations.affordable_rows(model.forest, _EXPLAINED_CELLS)
    if sample is not None:
        chosen = chosen[some_rows(len(chosen), _whole(sample, "sample", 1))]
    result = explanations.explain(model.forest, x, chosen, count_jobs(jobs))
    result.table["row"] = numbers[result.table["row"]]
    return result


def dependence(
    model: Model,
    data: Any,
    features: Sequence[Any] | str | int,
    *,
    points: int = 20,
    sample: int = 1000,
    jobs: int | None = None,
    **values: Any,
) -> Result:
    """The mean prediction for a `sample` of rows, at some `points` of one or two features."""
    forest = model.forest
    chosen, rows = (
        forest.schema.find_features(features),
        any_rows(forest, data, Reading.of(values)),
    )
    sizes = _whole(points, "points", 2, 1000), _whole(sample, "sample", 1)
    return _dependence.dependence(forest, rows, chosen, *sizes, count_jobs(jobs))


def impute(data: Any, *, rounds: int = 2, jobs: int | None = None, **settings: Any) -> Result:
    """The table with its features' missing cells filled. `settings` are those of `rfcli.train`.

    `result["x"]` has the filled features as numbers.
    """
    task, reading, options = take_settings(settings, data)
    for name in (name for name in ("cut", "fold_by") if getattr(reading, name)):
        raise OptionError("Imputation fills the whole table, and takes no ", Option(name), ".")
    table = training_table(data, reading, task)
    log_notes(dataset := training_data(data if isinstance(data, tuple) else table, reading, task))
    n_rounds = _whole(rounds, "rounds", 0, 100)
    return imputation.impute_table(table, dataset, reading, options, n_rounds, count_jobs(jobs))


def tune(
    data: Any,
    *,
    sweep: Mapping[str, Sequence[Any]] | None = None,
    folds: int | None = None,
    output: PathLike | None = None,
    jobs: int | None = None,
    backend: Backend = "threads",
    scheduler: str | None = None,
    on_progress: Callable[[float], None] = lambda share: None,
    **settings: Any,
) -> Result:
    """`result["settings"]` has the best found for `rfcli.train`, and `output` as a config.

    `settings` are those of `rfcli.train`, and stay fixed. `sweep` gives a setting's values to try.
    `method="any"` tunes a forest and gradient boosting, and compares them in the same folds.
    """
    folds = settings.pop("cv", folds)  # as `rfcli.train` calls them
    fixed = {name for name, value in settings.items() if value is not None}
    values, sweep = with_config(settings, data), dict(sweep or {})
    about_data = {"task": values.get("task")} | Reading.take_from(dict(values)).given()
    is_any = str(values.get("method")).lower() == "any"
    by_method = _for_each_method(values, sweep) if is_any else [(values, sweep)]
    dataset, first = prepare_training(data, dict(by_method[0][0]))
    starts = [first, *(take_settings(dict(own), data)[2] for own, _ in by_method[1:])]
    backend, n_jobs = check_choice(backend, choices_of(Backend), "backend"), count_jobs(jobs)
    n_folds, tuned = (
        None if folds is None else _whole(folds, "folds", 2, MOST_FOLDS),
        list[Result](),
    )

    def show(share: float) -> None:
        on_progress((len(tuned) + share) / len(starts))

    with open_workers("dask" if scheduler else backend, scheduler, n_jobs) as workers:
        for start, (_, swept) in zip(starts, by_method, strict=True):
            options = for_data(start, dataset.schema.n_classes, *dataset.x.shape)
            grid = tuning.default_grid(options, dataset.schema.n_features)
            grid = {name: tried for name, tried in grid.items() if name not in fixed} | swept
            tuned.append(tuning.tune(dataset, options, grid, n_folds, n_jobs, workers, show))
        result = (
            tuning.best_method(dataset, tuned, n_folds, n_jobs, workers) if is_any else tuned[0]
        )
    if output:
        given = {name: value for name, value in about_data.items() if value is not None}
        write_config(output, given | result.summary["settings"])
    return result


def _for_each_method(
    values: dict[str, Any], sweep: dict[str, Any]
) -> list[tuple[dict[str, Any], dict[str, Any]]]:
    """The keywords and the sweep for a forest, and for gradient boosting. What only one of them
    takes goes to that one."""

    def own(given: dict[str, Any], method: Method, other: Method) -> dict[str, Any]:
        known = {name: SETTINGS[name].methods for name in given if name in SETTINGS}
        others = {
            name for name, methods in known.items() if other in methods and method not in methods
        }
        return {name: value for name, value in given.items() if name not in others}

    if str(values.get("loss") or (values.get("config") or {}).get("loss")).lower() == "quantile":
        remedy = Option("method", "gradient"), "."
        raise OptionError("A forest predicts no single quantile to compare. Take ", *remedy)
    found = []
    pairs: list[tuple[Method, Method]] = [("forest", "gradient"), ("gradient", "forest")]
    for method, other in pairs:
        # Samples would be balanced for boosting alone, which would spoil the comparison.
        config = own({"balance_classes": False} | (values.get("config") or {}), method, other)
        keywords = own(values, method, other) | {"method": method, "config": config}
        found.append((keywords, own(sweep, method, other)))
    return found


def overtraining(
    model: Model,
    data: Any,
    test: Any = None,
    *,
    signal_yield: float = 1000,
    background_yield: float = 1000,
    signal_class: Any = None,
    holdout: float | None = None,
    by_trees: bool = True,
    jobs: int | None = None,
    **values: Any,
) -> Result:
    """Compare the responses to `data` with those to `test`, or to the model's holdout.

    `by_trees` follows the ROC integral over the number of trees, which the plot needs.
    """
    forest, reading, n_jobs = model.forest, Reading.of(values), count_jobs(jobs)
    chosen = forest.options.signal_class if signal_class is None else str(signal_class)
    signal = find_signal(forest.schema, chosen, "The overtraining check")
    if forest.output.has_response and signal != forest.signal:
        raise OptionError("Boosted trees keep the signal class that they were trained with.")
    if not all(0 < number < 1e30 for number in (signal_yield, background_yield)):
        raise OptionError("The yields of signal and background must be positive numbers.")
    train = labelled_rows(forest, data, reading, signal)
    training, held_out = find_parts(forest, train, n_jobs, holdout)
    if forest.folds:  # any other fold's model was trained on a row
        training, held_out = _overtraining.in_next_fold(train, forest.folds.values), train
    if test is not None:
        held_out = labelled_rows(forest, test, reading, signal)
        if find_parts(forest, held_out, n_jobs).training is not None:
            raise OptionError("The test sample is the data that the model was trained on.")
        held_out = without_seen_rows(forest, held_out)
    elif training is None and forest.options.holdout:
        raise OptionError("This is not the model's training data, so its holdout cannot be found.")
    elif held_out is None:
        raise OptionError(
            "Name a test sample with ",
            Option("test"),
            ", or train the model with ",
            Option("holdout"),
            ".",
        )
    is_other = forest.folds and forest.n_training_rows not in (0, len(train.y))
    if is_other or (training is None and forest.fingerprint):
        log.warning("These are not exactly the rows that the model was trained on.")
    yields = float(signal_yield), float(background_yield)
    return _overtraining.overtraining(
        forest, training or train, held_out, signal, yields, by_trees, n_jobs
    )


def report(
    model: Model,
    data: Any,
    output: PathLike,
    test: Any = None,
    *,
    title: str = "Model report",
    jobs: int | None = None,
    **values: Any,
) -> None:
    """Write rf-report's page. This needs Matplotlib."""
    forest, reading = model.forest, Reading.of(values)
    figures.picture_format("page.svg")
    train = labelled_rows(forest, data, reading)
    test = None if test is None else labelled_rows(forest, test, reading)
    text = page.build(forest, train, test, title, count_jobs(jobs))
    with write_whole(output) as stream:
        stream.write(text.encode(errors="replace"))


def plot(result: Result, path: PathLike) -> None:
    """Draw a result into a file named .png, .svg or .pdf. This needs Matplotlib."""
    figures.save(result, path)
