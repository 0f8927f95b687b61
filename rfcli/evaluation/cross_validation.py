"""Train on each fold's other rows, and judge the model on the fold."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from rfcli.data.dataset import Dataset
from rfcli.errors import DataError
from rfcli.evaluation.result import Result
from rfcli.metrics.choosing import metrics_for
from rfcli.metrics.judged import Judged
from rfcli.model.task import SeveralLabels
from rfcli.prediction.answers import Answerer, Answers
from rfcli.prediction.columns import answer_columns, label_columns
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

    def over_folds(statistic: Callable[[Any], Any], parts: list[Any]) -> dict[str, Any]:
        return {name: _per_target(statistic, [part[name] for part in parts]) for name in names}

    kind = "time" if data.time is not None else "rows" if data.group is None else "groups"
    summary = {
        "folds": n_folds,
        "split_by": kind,
        "rows": sum(figures["rows"] for figures in by_fold),
        "metric": by_fold[0]["metric"],
        "mean": over_folds(np.mean, by_fold),
        "deviation": over_folds(lambda v: np.std(v, ddof=1) if len(v) > 1 else None, by_fold),
        "baseline": over_folds(np.mean, [figures["baseline"] for figures in by_fold]),
        "by_fold": [{name: figures[name] for name in ("rows", *names)} for figures in by_fold],
    }
    arrow = _out_of_fold(data, folds, judged)
    table = {name: column.to_numpy(zero_copy_only=False) for name, column in arrow.items()}
    return Result("cv", summary, table, {"arrow": arrow})


def _per_target(statistic: Callable[[Any], Any], values: list[Any]) -> Any:
    """Over the folds in which the metric is defined."""
    if isinstance(values[0], list):
        return [_per_target(statistic, list(own)) for own in zip(*values, strict=True)]
    known = [value for value in values if value is not None]
    found = statistic(known) if known else None
    return None if found is None else float(found)


def _out_of_fold(data: Dataset, folds: Sequence[Fold], judged: list[Judged]) -> dict[str, Any]:
    import pyarrow as pa

    schema, tested = data.schema, [np.flatnonzero(fold.is_tested) for fold in folds]
    order = np.argsort(np.concatenate(tested))
    rows, answers = (
        np.concatenate(tested)[order],
        np.concatenate([j.answers for j in judged])[order],
    )
    fold_of = np.repeat(np.arange(1, len(folds) + 1), list(map(len, tested)))[order]
    columns, y = {"row": pa.array(data.numbers[rows]), "fold": pa.array(fold_of)}, data.y[rows]
    if schema.n_classes:
        places = y[:, None] if schema.classes else SeveralLabels(schema.label_spans).truths(y)
        columns |= label_columns("truth", schema, places)
    else:
        names = [f"truth_{name}" for name in schema.target_names] if y.shape[1] > 1 else ["truth"]
        columns |= dict(zip(names, map(pa.array, y.T), strict=True))
    return columns | answer_columns(Answers(answers), schema, judged[0].output, proba=True)
