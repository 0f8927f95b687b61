"""Print, write and draw the results of analyses."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from rfcli.cli import common
from rfcli.cli.console.summaries import MOST_ROWS, aligned, events, ranking
from rfcli.data.filling import spell_values
from rfcli.errors import OptionError
from rfcli.evaluation.result import Result
from rfcli.evaluation.study import BASES
from rfcli.files import check_output, write_whole
from rfcli.parallel import blocks
from rfcli.report import figures

_MOST_COLUMNS = 8
_CELLS_PER_WRITE = 1 << 20


def check_outputs(output: str | None, plot: str | None, inputs: list[Any]) -> None:
    if output:
        from rfcli.tables.writers import table_format

        table_format(output)
        check_output(output, inputs, holds_rows=True)
    if plot and plot == output:
        raise OptionError(f"{plot} cannot be both the table and the plot.")
    if plot:
        figures.picture_format(plot)
        check_output(plot, inputs)


def deliver(result: Result, output: str | None, plot: str | None, as_json: bool) -> None:
    if output:
        _write_table(result, output)
    if plot:
        figures.save(result, plot)
    if as_json:
        # A filled table is the user's data, and no figure.
        table = {} if result.analysis == "impute" else {"table": result.table}
        common.print_json(result.summary | table)
        return
    if basis := result.summary.get("basis") if result.analysis != "outliers" else None:
        common.print_lines([f"{result.summary['rows']} rows; {BASES[basis]}."])
    common.print_lines(_DESCRIPTIONS[result.analysis](result))


def _write_table(result: Result, output: str) -> None:
    import pyarrow as pa

    from rfcli.tables.writers import table_writer

    columns = result.details.get("arrow") or {
        name: pa.array(column, from_pandas=True) for name, column in result.table.items()
    }
    form = {k: result.details[k] for k in ("has_header", "separator") if k in result.details}
    with write_whole(output) as stream, table_writer(stream, output, **form) as write:
        for rows in blocks(
            len(next(iter(columns.values()))), 1 + _CELLS_PER_WRITE // len(columns)
        ) or [slice(0, 0)]:
            write({name: column[rows] for name, column in columns.items()})


def _short(table: dict[str, Any], order: Any = None) -> Iterator[str]:
    """The first lines in this order, or lines from all over the table."""
    n_lines = len(next(iter(table.values())))
    if order is None:
        order = np.unique(np.linspace(0, n_lines - 1, min(n_lines, MOST_ROWS)).astype(int))
    names = list(table)[:_MOST_COLUMNS]
    columns = [np.asarray(table[name])[order[:MOST_ROWS]].tolist() for name in names]
    yield from aligned(names, zip(*columns, strict=True))
    if n_lines > MOST_ROWS or len(table) > len(names):
        yield f"The whole table has {n_lines} lines and {len(table)} columns; -o writes it."


def _importance(result: Result) -> Iterator[str]:
    yield f"Importance is the {result['measure']}."
    yield from _short(result.table, np.argsort(-result["importance"], kind="stable"))


def _margin(result: Result) -> Iterator[str]:
    yield f"The mean margin is {result['mean_margin']:.4g}. The lowest are:"
    yield from _short(result.table, np.argsort(result["margin"], kind="stable"))


def _outliers(result: Result) -> Iterator[str]:
    kind = (
        "RF-GAP"
        if result["kind"] == "gap"
        else "the original proximity, since there are no bags for these rows"
    )
    yield f"The highest scores, by {kind}:"
    yield from _short(result.table, np.argsort(-result["score"], kind="stable"))


def _impute(result: Result) -> Iterator[str]:
    filled = result.summary["filled"]
    yield f"Filled {sum(filled.values())} cell(s) in {result.summary['rows']} rows."
    yield from aligned(["feature", "filled"], filled.items()) if filled else ()


def _explain(result: Result) -> Iterator[str]:
    if len(result["row"]) > 1:
        names, values = zip(*result["mean_absolute"].items(), strict=True)
        table: dict[str, Any] = {"feature": names, "mean |SHAP|": values}
    else:
        yield (
            f"{result['output'][0]}: {result['prediction'][0]:.6g}, from a base value of"
            f" {result['base_value'][0]:.6g}"
        )
        features = result["schema"].features
        cells = [spell_values(f, x)[0] for f, x in zip(features, result["x"].T, strict=True)]
        values = tuple(result["values"][0, :, result["shown"][0]])
        table = {
            "feature": tuple(f.name for f in features),
            "value": np.array(cells, object),
            "SHAP": values,
        }
    order = np.argsort(-np.abs(values), kind="stable")[:MOST_ROWS]
    yield from aligned(list(table), ([column[i] for column in table.values()] for i in order))


def _tune(result: Result) -> Iterator[str]:
    yield f"The loss: {result['measure']}. Settings that fell behind were dropped early."
    yield from itertools.islice(_short(result.table, np.arange(len(result["loss"]))), MOST_ROWS + 1)
    flags = " ".join(
        f"--{name.replace('_', '-')} {value}" for name, value in result["best"].items()
    )
    yield f"Best: {flags}"
    yield (
        f"Its loss is {result['best_loss']:.4g}, and that of the starting settings"
        f" {result['starting_loss']:.4g}."
    )


def _overtraining(result: Result) -> Iterator[str]:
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
        f"response > {best['cut']} gives S/sqrt(S+B) = {best['significance']:.4g}, and keeps"
        f" {best['signal_efficiency']:.2%} of signal and {best['background_efficiency']:.2%} of"
        " background."
    )
    yield from ("", *ranking(result.summary, result["ranking_by"]))


_DESCRIPTIONS: dict[str, Callable[[Result], Iterable[str]]] = {
    "importance": _importance,
    "margin": _margin,
    "curve": lambda result: _short(result.table),
    "proximity": lambda result: _short(result.table, np.arange(len(result["row"]))),
    "outliers": _outliers,
    "impute": _impute,
    "explain": _explain,
    "dependence": lambda result: _short(result.table),
    "overtraining": _overtraining,
    "tune": _tune,
}
