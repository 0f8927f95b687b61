"""Which metrics apply to a model, and which one leads."""

from collections.abc import Iterable
from typing import Any

from rfcli.data.schema import Schema
from rfcli.errors import OptionError
from rfcli.metrics.definitions import METRICS
from rfcli.notes import Option, listed
from rfcli.settings.options import MetricName, Options

_ON_REQUEST = "cost", "rmsle", "pinball_loss", "poisson_deviance"


def check_metric(name: str, schema: Schema, options: Options) -> None:
    own = [each for each, metric in METRICS.items() if metric.task == schema.task]
    if name not in (*own, "auto"):
        raise OptionError(f"A {schema.task} model has no {name}. Choose from {listed(own)}.")
    if name == "cost" and not options.costs:
        raise OptionError("The metric cost needs ", Option("costs"), ".")


def own_metric(options: Options) -> MetricName | None:
    """That of a model which the usual metrics would misjudge."""
    if options.costs:
        return "cost"
    if options.loss == "quantile":
        return "pinball_loss"
    if options.target_transform != "none":
        return "rmsle"
    return "poisson_deviance" if "poisson" in (options.loss, options.criterion) else None


def leading_metric(schema: Schema, options: Options) -> MetricName:
    if options.metric != "auto":
        return options.metric
    usual: MetricName = "error_rate" if schema.n_classes else "rmse"
    # A logarithm is a means to better predictions, which are still wanted in the target's units.
    return usual if (own := own_metric(options)) in (None, "rmsle") else own or usual


def metrics_for(schema: Schema, options: Options, more: Iterable[str] = ()) -> list[MetricName]:
    wanted = {options.metric, own_metric(options), *more}
    return [
        name
        for name, metric in METRICS.items()
        if metric.task == schema.task and (name in wanted or name not in _ON_REQUEST)
    ]


def shown_metrics(measured: Iterable[str], first: str) -> list[Any]:
    """For a report. Accuracy and MSE only repeat the error rate and the RMSE."""
    return [first, *(name for name in measured if name not in (first, "accuracy", "mse"))]
