"""rf-test"""

from typing import Any, get_args

import click

from rfcli.cli import common
from rfcli.errors import DataError
from rfcli.options import Task, Voting


@click.command("rf-test", cls=common.Command)
@common.task_option
@common.file_option("c", "model", "The model, in any format.", required=True)
@common.file_option("d", "data", "The test data, with its labels or targets.", required=True)
@common.file_option("o", "output", "Write each row's true and predicted value here.")
@click.option(
    "--voting",
    type=click.Choice(get_args(Voting), case_sensitive=False),
    help="Vote by this rule, not by the one that the model stores.",
)
@common.jobs_option
@common.json_option
@common.quiet_option
def command(
    task: Task | None,
    model: str,
    data: str,
    output: str | None,
    voting: Voting | None,
    jobs: int | None,
    as_json: bool,
    quiet: bool,
) -> None:
    """Measure a model's error on data with known answers.

    \b
    Example:
      rf-test -c model.xml -d pendigits.tes -o predictions.out
    """
    # These imports take half a second, which --help and usage errors must not wait for.
    import json

    from rfcli import api
    from rfcli.analysis.metrics import ClassScores, TargetScores
    from rfcli.cli import report
    from rfcli.data.header_format import read_header_file
    from rfcli.files import check_output, write_whole

    if output:
        check_output(output, [model, data])
    loaded = api.load(model, voting=voting)
    schema = loaded.forest.schema
    if task and task != schema.task:
        raise DataError(f"{model} is a {schema.task} model, but -p asks for {task}.")
    dataset = read_header_file(data, task)
    dataset.schema.check_fits(schema, data)
    predicted = loaded.predict(dataset.x, jobs=jobs)

    summary: dict[str, Any] = {"task": schema.task, "rows": len(predicted), "trees": loaded.n_trees}
    if schema.classes:
        predicted = predicted.astype(int)
        scores = ClassScores.of(dataset.y, predicted, schema.n_outputs)
        lines = report.class_scores(scores, loaded.options.voting)
        summary |= {
            "voting": loaded.options.voting,
            "error_rate": scores.error_rate,
            "class_error_rates": [
                wrong / rows if rows else None
                for wrong, rows in zip(scores.wrong.tolist(), scores.rows.tolist(), strict=True)
            ],
            "confusion": scores.confusion.tolist(),
        }
    else:
        predicted = predicted.reshape(dataset.y.shape)
        target_scores = TargetScores.of(dataset.y, predicted)
        lines = report.target_scores(target_scores)
        summary |= vars(target_scores)
    if output:
        with write_whole(output) as stream:
            stream.writelines(
                text.encode() for text in report.prediction_lines(dataset.y, predicted)
            )
    if as_json:
        click.echo(json.dumps(summary))
    else:
        click.echo("\n".join([*report.opening(dataset, loaded.options), *lines]))
