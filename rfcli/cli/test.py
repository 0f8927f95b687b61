"""rf-test"""

import operator
from typing import Any, NamedTuple

import click

from rfcli.cli import common, flags
from rfcli.errors import DataError, RfcliError
from rfcli.settings.options import Backend, MetricName, TaskName
from rfcli.settings.reading import file_names

_BINARY_ENDINGS = ".parquet", ".pq", ".root", ".xlsx"
_TABLE_ENDINGS = ".csv", ".tsv", *_BINARY_ENDINGS


class _Gate(NamedTuple):
    metric: MetricName
    limit: float
    side: str  # on which it fails: "under" or "over"


def _parse_gates(
    context: click.Context, option: click.Parameter, given: tuple[str, ...]
) -> list[_Gate]:
    gates = []
    for text in given:
        name, _, limit = (part.strip() for part in text.partition("="))
        if not limit:
            raise click.BadParameter("give a metric and its limit, as in recall=0.8.")
        metric = common.checked(common.check_metric)(context, option, name)
        gates.append(
            _Gate(
                metric, click.FLOAT(limit, option, context), str(option.name).removeprefix("fail_")
            )
        )
    return gates


def _gate_option(side: str) -> common.Decorator:
    return click.option(
        f"--fail-{side}",
        multiple=True,
        metavar="METRIC=VALUE",
        callback=_parse_gates,
        help=f"Exit with 1, and write no -o file, if the metric is {side} this for any target.",
    )


@click.command("rf-test", cls=common.Command)
@common.task_option
@common.model_option
@common.data_options("The test data, with its labels or targets.")
@common.holdout_option
@common.in_sample_option
@common.file_option(
    "o",
    "output",
    "Write each row's true and predicted value here: as a table if the name ends in .csv, .tsv,"
    " .parquet or .root, and otherwise in the original's text.",
)
@common.metric_option("Put this metric first, and measure it if it is not among the usual ones.")
@common.quantiles_option("Test these quantiles of a regression forest, as in 0.05,0.95.")
@common.decision_options()
@common.voting_option
@_gate_option("under")
@_gate_option("over")
@flags.reading_options("target", "ignore", "weight", "group", "time")
@common.jobs_option
@common.cluster_options
@common.json_option
@common.quiet_option
def command(
    task: TaskName | None,
    model: str,
    holdout: float | None,
    in_sample: bool,
    output: str | None,
    metric: str | None,
    fail_under: list[_Gate],
    fail_over: list[_Gate],
    jobs: int | None,
    backend: Backend,
    scheduler: str | None,
    as_json: bool,
    quiet: bool,
    **values: Any,
) -> None:
    """Measure a model's error on data with known answers.

    For classes, the metrics are error_rate, accuracy, balanced_accuracy, roc_auc, pr_auc, log_loss,
    brier, precision, recall, f1, mcc and cost. For amounts, they are rmse, mse, mae, r2, rmsle,
    pinball_loss and poisson_deviance. Rates are fractions. Rows that the model was trained on are
    judged out of bag, left out or refused.

    \b
    Example:
      rf-test -c model.xml -d pendigits.tes --fail-over error_rate=0.05
    """
    data = common.take_data(values)
    # --help and usage errors must not wait for these imports.
    from rfcli import api
    from rfcli.cli.console import original, reports
    from rfcli.evaluation.result import Result, judged_columns
    from rfcli.files import check_output, write_whole
    from rfcli.metrics.definitions import METRICS

    gates = fail_under + fail_over
    for gate in (
        gate for gate in gates if gate.side == "over" and gate.limit > METRICS[gate.metric].highest
    ):
        raise click.UsageError(f"{gate.metric} is 1 at most. Give its limit as a fraction.")
    as_table = bool(output and output.lower().endswith(_TABLE_ENDINGS) and not common.is_original())
    if as_table:
        from rfcli.tables.writers import table_format

        table_format(output)
    elif output and output.lower().endswith(_BINARY_ENDINGS):
        raise click.UsageError("-o writes text with tabs here. For other formats, use rf-test.")
    if output:
        check_output(output, [model, *file_names(data)], holds="predictions")
    loaded = api.load(model, **common.take_rules(values))
    schema = loaded.forest.schema
    if task and task != schema.task:
        raise DataError(f"{model} is a {schema.task} model, but --task asks for {task}.")
    # The original judges whatever it is given.
    in_sample |= common.is_original() and not (holdout or loaded.options.holdout)
    workers: dict[str, Any] = {"jobs": jobs, "backend": backend, "scheduler": scheduler}
    metrics = [*([metric] if metric else []), *(gate.metric for gate in gates)]
    result = api.evaluate(
        loaded, data, in_sample=in_sample, holdout=holdout, metric=metrics, **workers, **values
    )
    summary = result.summary
    failures = [failure for gate in gates if (failure := _failure(gate, summary[gate.metric]))]

    if output and as_table and not failures:
        Result("evaluate", {}, {}, {"arrow": judged_columns(result["judged"])}).write_table(output)
    elif output and not failures:
        is_rounded = common.is_original() or summary["origin"] == "header"
        with write_whole(output) as stream:
            lines = original.prediction_lines(result["judged"], is_rounded)
            stream.writelines(text.encode() for text in lines)
    if as_json:
        common.print_json(summary)
    elif common.is_original():
        common.print_lines(original.data_block(schema, summary["rows"], "training"))
        common.print_lines(original.parameters(loaded.options))
        common.print_lines(
            reports.testing(summary) if schema.label_classes else original.testing(summary)
        )
    elif summary["origin"] == "header":
        common.print_lines(reports.header_testing(summary, schema, loaded.options))
    else:
        common.print_lines(reports.testing(summary))
    if failures:
        raise RfcliError(" ".join(failures))


def _failure(gate: _Gate, found: Any) -> str | None:
    passes = operator.ge if gate.side == "under" else operator.le
    for value in found if isinstance(found, list) else [found]:
        if value is None:
            return f"{gate.metric} is undefined on this data."
        if not passes(value, gate.limit):
            return f"{gate.metric} is {value:.6g}, {gate.side} the limit of {gate.limit:g}."
    return None
