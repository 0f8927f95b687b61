"""rf-predict"""

import contextlib
import sys
from typing import TYPE_CHECKING, Any

import click

from rfcli.cli import common
from rfcli.errors import OptionError, quoted
from rfcli.options import Voting
from rfcli.reading import Reading

if TYPE_CHECKING:
    from rfcli.data.schema import Schema
    from rfcli.engine.answering import Answers

_ALL_COLUMNS = "*"


@click.command("rf-predict", cls=common.Command)
@common.model_option
@common.data_options("The rows to predict; - is stdin.")
@common.file_option(
    "o", "output", "Write here, not to stdout: CSV, or by its name .parquet or .root."
)
@click.option("--proba", is_flag=True, help="Add p_<class>, each class's share of the vote.")
@click.option(
    "--interval",
    type=float,
    metavar="LEVEL",
    help="Add lower and upper bounds that hold this share of the true values, such as 0.9.",
)
@click.option(
    "--keep",
    multiple=True,
    is_flag=False,
    flag_value=_ALL_COLUMNS,
    metavar="[COLUMN]",
    help="Copy this input column to the output; all of them if none is named.",
)
@common.voting_option
@common.reading_options("target", "ignore")
@common.jobs_option
@common.quiet_option
def command(
    model: str,
    output: str | None,
    proba: bool,
    interval: float | None,
    keep: tuple[str, ...],
    voting: Voting | None,
    jobs: int | None,
    quiet: bool,
    **values: Any,
) -> None:
    """Predict each row of a table, which need not have labels.

    Boosted trees give a column `response` too.

    \b
    Example:
      rf-predict -c model.rf -d new.csv --proba --keep id > scored.csv
    """
    data = common.take_data(values)
    from rfcli import api
    from rfcli.data.match import Matcher
    from rfcli.data.source import read_tables
    from rfcli.data.writers import table_writer
    from rfcli.engine.answering import Answerer
    from rfcli.files import check_output, write_whole
    from rfcli.parallel import count_jobs

    reading = Reading.take_from(values)
    if output := None if output == "-" else output:
        check_output(output, [model, *common.file_names(data)])
    forest = api.load(model, voting=voting).forest
    schema, answerer = forest.schema, Answerer(forest)
    if proba and not schema.classes:
        raise OptionError(f"--proba needs a classifier, and {model} is for regression.")
    if interval is not None:
        answerer.check_interval(interval)
    matcher = Matcher(schema, reading)
    with (
        write_whole(output) if output else contextlib.nullcontext(sys.stdout.buffer) as stream,
        table_writer(stream, output) as write,
    ):
        for table in read_tables(data, reading, schema, forest.signal, True, keep):
            results = _columns(
                answerer.answer(matcher.features(table), count_jobs(jobs), interval), schema, proba
            )
            # Nothing else would tell signal from background in the output.
            places = dict.fromkeys([*(table.targets if table.parts else ()), *table.find(keep)])
            kept = {table.names[place]: table.columns[place] for place in places}
            if len(kept) < len(places) or (clash := kept.keys() & results.keys()):
                name = (
                    min(clash)
                    if len(kept) == len(places)
                    else max(table.names, key=table.names.count)
                )
                raise OptionError(
                    f"The output would have two columns named {quoted(name)}. Keep fewer."
                )
            write(kept | results)
    matcher.report()


def _columns(answers: "Answers", schema: "Schema", proba: bool) -> dict[str, Any]:
    import pyarrow as pa

    from rfcli.data.spelling import label_text

    values, half_widths, responses = answers
    if schema.classes:
        columns = {"prediction": pa.array(schema.classes).take(values.argmax(axis=1))}
        if responses is not None:
            columns["response"] = pa.array(responses)
        if proba:
            columns |= {
                f"p_{label_text(c)}": pa.array(values[:, i]) for i, c in enumerate(schema.classes)
            }
        return columns
    parts = {"prediction": values}
    if half_widths is not None:
        parts |= {"lower": values - half_widths, "upper": values + half_widths}
    return {
        title if schema.n_targets == 1 else f"{title}_{name}": pa.array(part[:, target])
        for target, name in enumerate(schema.target_names)
        for title, part in parts.items()
    }
