"""Print, write and draw the results of analyses."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from rfcli.analysis.result import Result
from rfcli.cli import common
from rfcli.cli.report import aligned, events, ranking
from rfcli.files import check_output, write_whole
from rfcli.report import figures


def check_outputs(output: str | None, plot: str | None, inputs: list[Any]) -> None:
    if output:
        from rfcli.data.writers import table_format

        table_format(output)
        check_output(output, inputs)
    if plot:
        figures.picture_format(plot)
        check_output(plot, inputs)


def deliver(
    result: Result,
    output: str | None,
    plot: str | None,
    as_json: bool,
    describe: Callable[[Result], Iterable[str]],
) -> None:
    if output:
        import pyarrow as pa

        from rfcli.data.writers import table_writer

        with write_whole(output) as stream, table_writer(stream, output) as write:
            write(
                {name: pa.array(column, from_pandas=True) for name, column in result.table.items()}
            )
    if plot:
        figures.save(result, plot)
    if as_json:
        common.print_json(result.summary)
    else:
        common.print_lines(describe(result))


def overtraining(result: Result) -> Iterator[str]:
    for name, title in ("train", "Training events"), ("test", "Test events"):
        yield from (*events(result["events"][name], title), "")
    tests = result["kolmogorov_smirnov"]
    yield from aligned(
        ["Kolmogorov-Smirnov", "distance", "probability"],
        ([role, *found.values()] for role, found in tests.items()),
    )
    yield from (result["verdict"], "")
    both = result.summary, result["train"]
    titles = {
        "roc_integral": "ROC integral",
        "separation": "separation",
        "significance": "significance",
    }
    rows = [[title, *(part[key] for part in both)] for key, title in titles.items()]
    for level in result.summary["signal_efficiency"]:
        title = f"signal efficiency at {float(level):.0%} background"
        rows.append([title, *(part["signal_efficiency"][level] for part in both)])
    yield from aligned(["", "test", "training"], rows)
    best = result["best_cut"]
    yield (
        f"\nBest cut for {best['signal_yield']:g} signal and {best['background_yield']:g}"
        " background events:"
    )
    yield (
        f"response > {best['cut']:.8g} gives S/sqrt(S+B) = {best['significance']:.4g}, and keeps"
        f" {best['signal_efficiency']:.2%} of signal and {best['background_efficiency']:.2%} of"
        " background."
    )
    yield from ("", *ranking(result["ranking"], result["ranking_by"]))
