"""Apply a model to a table: what rf-test and rf-predict do."""

import io
import os
from collections.abc import Sequence
from typing import IO, Any, Unpack

from rfcli.api.model import Model
from rfcli.errors import OptionError
from rfcli.evaluation.batches import Request, predictions
from rfcli.evaluation.result import Result
from rfcli.evaluation.testing import Asked, evaluate_here, evaluate_on_cluster
from rfcli.files import PathLike, check_output, write_whole
from rfcli.metrics.choosing import check_metric
from rfcli.model.forest import Forest
from rfcli.notes import Option
from rfcli.parallel import count_jobs
from rfcli.prediction.answers import Answerer
from rfcli.settings.options import Backend, MetricName
from rfcli.settings.reading import FILE_TYPES, DataFiles, Reading, ReadingValues, file_names
from rfcli.settings.setting import check_choice, check_quantiles, choices_of
from rfcli.training.workers import open_workers


def _forest_of(model: Any) -> Forest:
    if not isinstance(model, Model):
        raise OptionError("The first argument must be a model. rfcli.load reads one from a file.")
    return model.forest


def evaluate(
    model: Model,
    data: Any,
    *,
    in_sample: bool = False,
    holdout: float | None = None,
    metric: str | Sequence[str] = (),
    quantiles: Sequence[float] | str | None = None,
    jobs: int | None = None,
    backend: Backend = "auto",
    scheduler: str | None = None,
    **reading: Any,
) -> Result:
    """The model's error on data with known answers. `result.summary` is rf-test's JSON.

    `data` is a file's name, `Samples`, a frame with the target's column, or a tuple (x, y),
    (x, y, weight) or (x, y, weight, group). Rows that the model was trained on are judged out of
    bag, left out or refused, unless `in_sample`. `metric` names those to measure besides the usual
    ones, and the first then leads. `quantiles` are those of a regression forest to test. Further
    keywords say how to read the data.
    """
    forest, how, n_jobs = _forest_of(model), Reading.of(reading), count_jobs(jobs)
    names = [metric] if isinstance(metric, str) else metric
    asked = Asked(
        [check_choice(name, choices_of(MetricName), "metric") for name in names],
        () if quantiles is None else check_quantiles(quantiles),
    )
    for name in asked.metrics:
        check_metric(name, forest.schema, forest.options)
    if holdout is not None and (in_sample or scheduler or backend == "dask"):
        raise OptionError(
            Option("holdout"), " excludes a cluster and ", Option("in_sample", True), "."
        )
    backend = check_choice(backend, choices_of(Backend), "backend")
    with open_workers(backend, scheduler, n_jobs) as (_, cluster):
        if cluster:
            return evaluate_on_cluster(forest, data, how, cluster, in_sample, asked)
        return evaluate_here(forest, data, how, n_jobs, holdout, in_sample, asked)


def predict_table(
    model: Model,
    data: DataFiles,
    output: PathLike | IO[bytes],
    *,
    proba: bool = False,
    interval: float | None = None,
    quantiles: Sequence[float] | str | None = None,
    keep: Sequence[str] | str = (),
    jobs: int | None = None,
    backend: Backend = "auto",
    scheduler: str | None = None,
    **reading: Unpack[ReadingValues],
) -> None:
    """Write rf-predict's table for a file of any size: to a file, or as CSV to a binary stream."""
    from rfcli.tables.writers import table_writer  # it imports PyArrow, which not every job needs

    forest, n_jobs = _forest_of(model), count_jobs(jobs)
    if not isinstance(data, FILE_TYPES) or isinstance(output, io.TextIOBase):
        raise OptionError(
            "predict_table takes a file's name, and writes to a name or a binary stream. For rows"
            " in memory, use Model.predict."
        )
    if proba and not forest.schema.n_classes:
        raise OptionError(Option("proba", True), " needs a classifier, not a regression model.")
    answerer, bounds = Answerer(forest), dict[str, float]()
    if interval is not None:
        bounds.update(zip(("lower", "upper"), answerer.interval_ends(interval), strict=True))
    if quantiles is not None:
        levels = check_quantiles(quantiles)
        bounds.update(zip(map("q_{}".format, levels), answerer.quantile_ends(levels), strict=True))
    kept = [keep] if isinstance(keep, str) else keep
    request = Request(forest, Reading.of(dict(reading)), kept, proba, bounds)
    backend = check_choice(backend, choices_of(Backend), "backend")

    def write_to(stream: IO[bytes], name: str | None) -> None:
        with (
            open_workers(backend, scheduler, n_jobs) as (_, cluster),
            table_writer(stream, name) as write,
        ):
            for block in predictions(request, data, n_jobs, cluster):
                write(block)

    if not isinstance(output, str | os.PathLike):
        return write_to(output, None)
    check_output(output, file_names(data), holds="predictions")
    with write_whole(output) as stream:
        return write_to(stream, str(output))
