"""Train on each fold's other rows, and judge the model on the fold."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from rfcli.data.dataset import Dataset
from rfcli.errors import DataError
from rfcli.evaluation.result import Result, judged_columns
from rfcli.metrics.cases import Labels
from rfcli.metrics.choosing import metrics_for
from rfcli.metrics.judged import Judged
from rfcli.prediction.answers import Answerer
from rfcli.settings.defaults import for_data
from rfcli.settings.options import Options
from rfcli.training.fitting import check_settings, find_twins, grow_model
from rfcli.training.folds import Fold, make_folds
from rfcli.training.holdout import held_out, with_twins_grouped
from rfcli.training.workers import Workers

MOST_FOLDS = 1000


def without_holdout(data: Dataset, options: Options) -> Dataset:
    return data.rows(~held_out(data, options)) if options.holdout else data


def folds_of(data: Dataset, n_folds: int, seed: int, jobs: int) -> list[Fold]:
    """Those of rf-train and of rf-tune. Rows that a varied table repeats stay together."""
    return make_folds(with_twins_grouped(data, find_twins(data, jobs)), n_folds, seed)


def judged_folds(
    data: Dataset,
    options: Options,
    folds: Sequence[Fold],
    jobs: int,
    workers: Workers,
    validation: Dataset | None = None,
) -> Iterator[Judged]:
    check_settings(data, options)
    options = for_data(options, data.schema.n_classes, len(data.y), data.x.shape[1], warns=False)
    for number, fold in enumerate(folds, 1):
        try:
            training, test = data.rows(fold.is_trained), data.rows(fold.is_tested)
            twins = find_twins(training, jobs)
            trained = grow_model(training, options, jobs, workers, None, None, validation, twins)
        except DataError as error:
            raise DataError(f"In fold {number} of {len(folds)}: ", *error.args) from None
        forest = trained.forest
        answers = Answerer(forest).answer(test.x, jobs).values
        yield Judged(test.without_features(), answers, forest.output, forest.options)


def cross_validate(
    data: Dataset,
    options: Options,
    n_folds: int,
    jobs: int,
    workers: Workers,
    validation: Dataset | None,
    on_folds: Callable[[int], None],
) -> Result:
    """The table has each tested row's truth, and the answers of the model that did not see it."""
    data, judged = without_holdout(data, options), list[Judged]()
    folds = folds_of(data, n_folds, options.seed, jobs)
    for each in judged_folds(data, options, folds, jobs, workers, validation):
        judged.append(each)
        on_folds(len(judged))
    by_fold, names = [each.figures() for each in judged], metrics_for(data.schema, options)
    tested = np.concatenate([np.flatnonzero(fold.is_tested) for fold in folds])
    answers = np.concatenate([each.answers for each in judged])[np.argsort(tested)]
    rows = data.without_features().rows(np.isin(np.arange(len(data.y)), tested))
    together = dataclasses.replace(judged[0], data=rows, answers=answers)
    of_all, pooled = together.figures(), _needing_all_rows(names, together, judged, by_fold)

    mean, deviation = dict[str, Any](), dict[str, Any]()
    for name in names:
        values = np.array([figures[name] for figures in by_fold], np.float64)
        unknown = np.full(values.shape[1:], None)
        mean[name] = of_all[name] if name in pooled else values.mean(axis=0).tolist()
        deviation[name] = (unknown if name in pooled else values.std(axis=0, ddof=1)).tolist()
    kind = "time" if data.time is not None else "rows" if data.group is None else "groups"
    summary: dict[str, Any] = {
        "folds": n_folds,
        "split_by": kind,
        "rows": sum(figures["rows"] for figures in by_fold),
        "metric": by_fold[0]["metric"],
        "mean": mean,
        "deviation": deviation,
        "pooled": pooled,
        # One fitted to each fold's own answers would know too much about a small fold.
        **{key: of_all[key] for key in ("baseline", "baseline_class") if key in of_all},
        "by_fold": [{name: figures[name] for name in ("rows", *names)} for figures in by_fold],
    }
    fold_of = np.repeat(np.arange(1, n_folds + 1), [figures["rows"] for figures in by_fold])
    arrow = judged_columns(together, fold=fold_of[np.argsort(tested)])
    table = {name: column.to_numpy(zero_copy_only=False) for name, column in arrow.items()}
    return Result("cv", summary, table, {"arrow": arrow})


def _needing_all_rows(
    names: Sequence[str], together: Judged, judged: list[Judged], by_fold: list[dict[str, Any]]
) -> list[str]:
    """The metrics whose mean over the folds would mislead: all, if a fold lacks a class."""

    def n_classes(each: Judged) -> list[int]:
        return [len(np.unique(case.truth)) for case in each.cases if isinstance(case, Labels)]

    if any(n_classes(each) != n_classes(together) for each in judged):
        return list(names)
    values = {name: np.array([figures[name] for figures in by_fold], float) for name in names}
    return [name for name in names if np.isnan(values[name]).any()]
