"""rf-test"""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import click

from rfcli.cli import common, flags
from rfcli.errors import DataError, OptionError, RfcliError, suggest
from rfcli.settings.options import Backend, Task, Voting
from rfcli.settings.reading import Reading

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
@common.data_options("The test data, with its labels or targets.")
@common.holdout_option
@common.file_option("o", "output", "Write each row's true and predicted value here.")
@common.voting_option
@_gate_option("under")
@_gate_option("over")
@flags.reading_options("target", "ignore", "weight", "group")
@common.jobs_option
@common.cluster_options
@common.json_option
@common.quiet_option
def command(
    task: Task | None,
    model: str,
    holdout: float | None,
    output: str | None,
    voting: Voting | None,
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

    The metrics are error_rate, accuracy, balanced_accuracy, roc_auc and log_loss, or mse, mae and
    r2. Rates are fractions.

    \b
    Example:
      rf-test -c model.xml -d pendigits.tes --fail-over error_rate=0.05
    """
    data = common.take_data(values)
    # These imports take half a second, which --help and usage errors must not wait for.
    from rfcli import api
    from rfcli.cli.console import summaries
    from rfcli.data.events import event_table
    from rfcli.data.inputs import labelled_data
    from rfcli.evaluation.batches import Request, answers_on_cluster
    from rfcli.evaluation.metrics import measure
    from rfcli.evaluation.samples import unseen_rows
    from rfcli.files import check_output, write_whole
    from rfcli.parallel import count_jobs
    from rfcli.prediction.answers import Answerer
    from rfcli.training.workers import open_workers

    reading, gates = Reading.take_from(values), fail_under + fail_over
    if output:
        check_output(
            output, [model, *common.file_names(data)], holds_rows=True, own_word=b"(predicted)"
        )
    loaded = api.load(model, voting=voting)
    forest, schema, n_jobs = loaded.forest, loaded.forest.schema, count_jobs(jobs)
    if task and task != schema.task:
        raise DataError(f"{model} is a {schema.task} model, but -p asks for {task}.")
    for gate in gates:
        if gate.metric not in _METRICS[schema.task]:
            raise OptionError(
                f"A {schema.task} model has no {gate.metric}. {suggest('', _METRICS[schema.task])}"
            )
    has_holdout = bool(forest.options.holdout or holdout)
    with open_workers(backend, scheduler, n_jobs) as (_, cluster):
        if cluster and has_holdout:
            raise OptionError("A model's holdout cannot be found on a cluster. Test it here.")
        if cluster:
            dataset, answers = answers_on_cluster(Request(forest, reading), data, cluster)
        else:
            dataset = labelled_data(schema, data, reading, forest.signal, with_groups=has_holdout)
            dataset = unseen_rows(forest, dataset, n_jobs, holdout) if has_holdout else dataset
            answers = Answerer(forest).answer(dataset.x, n_jobs).values
    summary = {
        "task": schema.task,
        "rows": len(answers),
        "trees": loaded.n_trees,
        **measure(dataset, answers),
    }
    if len(schema.classes) == 2 and (forest.boosting or dataset.weight is not None):
        summary["events"] = event_table(dataset, forest.signal)
    if schema.classes and not forest.boosting:
        summary["voting"] = loaded.options.voting
    failures = [failure for gate in gates if (failure := _failure(gate, summary[gate.metric]))]

    if output and not failures:
        with write_whole(output) as stream:
            stream.writelines(
                text.encode() for text in summaries.prediction_lines(dataset, answers)
            )
    if as_json:
        common.print_json(summary)
    elif common.is_original():
        common.print_lines(
            [
                *summaries.original_opening(dataset, loaded.options),
                *summaries.original_testing(summary),
            ]
        )
    else:
        common.print_lines(
            [*summaries.opening(dataset, loaded.options), *summaries.testing(summary)]
        )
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
