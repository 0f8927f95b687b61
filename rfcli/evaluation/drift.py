"""Find out whether a table with dates is predicted much worse in time than out of bag.

Rows from the same hour or day are often alike. A bag or a random fold then holds a row's
neighbours, which a real forecast will not have.
"""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset
from rfcli.metrics.cases import Labels, mean
from rfcli.metrics.choosing import own_metric
from rfcli.metrics.definitions import METRICS
from rfcli.metrics.judged import Judged
from rfcli.model.output import transformed_targets
from rfcli.notes import Option, Remark, quoted
from rfcli.prediction.answers import Answerer
from rfcli.settings.options import MetricName, Options
from rfcli.tables.spelling import figure_text
from rfcli.training.folds import latest_rows
from rfcli.training.forest.stages import train_forest
from rfcli.training.workers import Workers

_TREES, _MOST_DATES, _LATER_SHARE = 40, 3, 0.25
_FEWEST_ROWS, _FEWEST_LATER = 200, 30
# Of more rows, runs are taken from all over the time, so that neighbours stay neighbours.
_RUNS, _ROWS_PER_RUN = 20, 1000
# Clearly worse is a squared error so many times as large, by so many standard errors.
_LEAST_RATIO, _LEAST_DEVIATIONS = 1.4, 3.0


def check_dates(data: Dataset, options: Options, jobs: int) -> dict[str, Any] | None:
    """The figures of a small forest for the date that fares worst, if that is clearly worse."""
    layout = data.schema.layout
    if not layout or data.time is not None or data.group is not None or data.first_negative:
        return None
    dates = [place for place, feature in enumerate(layout.features) if feature.kind == "date"]
    small = Options(trees=_TREES, seed=options.seed, target_transform=options.target_transform)
    found = [each for date in dates[:_MOST_DATES] if (each := _check(data, date, small, jobs))]
    return max(found, key=lambda each: each["later"] / (each["out_of_bag"] or 1e-300), default=None)


def later_figures(found: dict[str, Any]) -> str:
    return (
        f"Later rows are predicted clearly worse. A small forest's {METRICS[found['metric']].title}"
        f" is {figure_text(found['out_of_bag'])} out of bag, but {figure_text(found['later'])} on"
        f" the last quarter by {quoted(found['column'])}."
    )


def warning_of(found: dict[str, Any]) -> Remark:
    remedy = " If the model is to predict the future, train it with "
    return Remark(later_figures(found), remedy, Option("time", found["column"]), ".")


def _check(data: Dataset, date: int, options: Options, jobs: int) -> dict[str, Any] | None:
    dates = np.asarray(data.x[:, date])
    rows = np.flatnonzero(~np.isnan(dates) & (data.weight_or_ones > 0))
    if len(rows) < _FEWEST_ROWS:
        return None
    runs = np.array_split(rows[np.argsort(dates[rows], kind="stable")], _RUNS)
    is_taken = np.zeros(len(dates), bool)
    is_taken[np.concatenate([run[-_ROWS_PER_RUN:] for run in runs])] = True
    data, is_later = data.rows(is_taken), latest_rows(dates[is_taken], _LATER_SHARE)
    if not _FEWEST_LATER <= np.count_nonzero(is_later) <= len(is_later) / 2:
        return None
    trained, test = (
        train_forest(data.rows(~is_later), options, jobs, Workers()),
        data.rows(is_later),
    )
    if (bagged := trained.unseen()) is None:
        return None
    answers = Answerer(trained.forest).answer(test.x, jobs).values
    later = dataclasses.replace(bagged, data=test, answers=answers)
    (before, error_before), (after, error_after) = map(_squared_errors, (bagged, later))
    is_worse = after > _LEAST_RATIO * before
    is_worse &= after - before > _LEAST_DEVIATIONS * np.hypot(error_before, error_after)
    if not is_worse.any():
        return None
    name: MetricName = own_metric(options) or ("brier" if data.schema.n_classes else "rmse")
    return {
        "column": data.schema.features[date].name,
        "metric": name,
        "out_of_bag": float(bagged.values(name)[is_worse.argmax()]),
        "later": float(later.values(name)[is_worse.argmax()]),
    }


def _squared_errors(judged: Judged) -> NDArray[np.float64]:
    """As (2, targets): their means, and the standard errors of those."""
    weight, found = judged.data.weight_or_ones / judged.data.weight_or_ones.sum(), []
    for case in judged.cases:
        if isinstance(case, Labels):
            squares = case.squared_errors
        else:  # on the scale that the trees learn
            transform = judged.output.target_transform
            squares = np.square(
                transformed_targets(case.predicted, transform)
                - transformed_targets(case.truth, transform)
            )
        average = mean(squares, weight)
        found.append([average, np.hypot.reduce(weight * (squares - average))])
    return np.array(found).T
