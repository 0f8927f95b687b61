"""rf-test"""

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from rfcli.cli import common
from rfcli.errors import DataError, OptionError, RfcliError, suggest
from rfcli.options import Task, Voting
from rfcli.reading import Reading

if TYPE_CHECKING:
    from rfcli.data.dataset import Dataset

_METRICS = {
    "classification": ("error_rate", "accuracy", "balanced_accuracy", "roc_auc", "log_loss"),
    "regression": ("mse", "mae", "r2"),
}


class _Gate(NamedTuple):
    metric: str
    limit: float
    side: str  # on which it fails: "under" or "over"


def _parse_gates(
    context: click.Context, option: click.Parameter, given: tuple[str, ...]
) -> list[_Gate]:
    gates, known = [], [name for names in _METRICS.values() for name in names]
    for text in given:
        metric, _, limit = (part.strip() for part in text.lower().partition("="))
        if metric not in known:
            raise click.BadParameter(f"there is no metric {metric!r}. {suggest(metric, known)}")
        gates.append(
            _Gate(
                metric, click.FLOAT(limit, option, context), str(option.name).removeprefix("fail_")
            )
        )
    return gates


def _gate_option(side: str) -> Callable[[common.Function], common.Function]:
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
@common.file_option("d", "data", "The test data, with its labels or targets.", required=True)
@common.file_option("o", "output", "Write each row's true and predicted value here.")
@common.voting_option
@_gate_option("under")
@_gate_option("over")
@common.reading_options("target", "ignore", "weight")
@common.jobs_option
@common.json_option
@common.quiet_option
def command(
    task: Task | None,
    model: str,
    data: str,
    output: str | None,
    voting: Voting | None,
    fail_under: list[_Gate],
    fail_over: list[_Gate],
    jobs: int | None,
    as_json: bool,
    quiet: bool,
    **values: Any,
) -> None:
    """Measure a model's error on data with known answers.

    The metrics are error_rate, accuracy, balanced_accuracy, roc_auc and log_loss, or mse, mae and
    r2. Rates are fractions.

    \b
    Example:
      rf-test -c model.xml -d pendigits.tes --fail-over error_rate=0.05
    """
    # These imports take half a second, which --help and usage errors must not wait for.
    from rfcli import api
    from rfcli.cli import report
    from rfcli.data.source import read_test_data
    from rfcli.files import check_output, write_whole

    reading, gates = Reading.take_from(values), fail_under + fail_over
    if output:
        check_output(output, [model, data])
    loaded = api.load(model, voting=voting)
    schema = loaded.forest.schema
    if task and task != schema.task:
        raise DataError(f"{model} is a {schema.task} model, but -p asks for {task}.")
    for gate in gates:
        if gate.metric not in _METRICS[schema.task]:
            raise OptionError(
                f"A {schema.task} model has no {gate.metric}. {suggest('', _METRICS[schema.task])}"
            )
    dataset = read_test_data(data, reading, schema)
    answers = loaded.answer(dataset.x, jobs).values
    summary = {
        "task": schema.task,
        "rows": len(answers),
        "trees": loaded.n_trees,
        **_score(dataset, answers),
    }
    if schema.classes:
        summary["voting"] = loaded.options.voting
    failures = [failure for gate in gates if (failure := _failure(gate, summary[gate.metric]))]

    if output and not failures:
        with write_whole(output) as stream:
            stream.writelines(text.encode() for text in report.prediction_lines(dataset, answers))
    if as_json:
        common.print_json(summary)
    else:
        common.print_lines([*report.opening(dataset, loaded.options), *report.testing(summary)])
    if failures:
        raise RfcliError(" ".join(failures))


def _score(data: "Dataset", answers: Any) -> dict[str, Any]:
    from rfcli.analysis import metrics

    measure = metrics.class_metrics if data.schema.classes else metrics.target_metrics
    summary: dict[str, Any] = {**measure(data.y, answers, data.weight)}
    if data.weight is not None:
        summary["unweighted"] = measure(data.y, answers, None)
    if data.schema.classes:
        labels = [*data.schema.classes, *data.unknown_labels]
        counts = metrics.confusion(data.y, answers.argmax(axis=1), len(labels)).tolist()
        rates = [1 - row[i] / sum(row) if any(row) else None for i, row in enumerate(counts)]
        summary |= {"classes": labels, "class_error_rates": rates, "confusion": counts}
    return summary


def _failure(gate: _Gate, found: Any) -> str | None:
    passes = operator.ge if gate.side == "under" else operator.le
    for value in found if isinstance(found, list) else [found]:
        if value is None:
            return f"{gate.metric} is undefined on this data."
        if not passes(value, gate.limit):
            return f"{gate.metric} is {value:.6g}, {gate.side} the limit of {gate.limit:g}."
    return None
