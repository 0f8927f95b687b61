"""Print, write and draw the results of analyses."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from rfcli.cli import common
from rfcli.cli.console.summaries import MOST_ROWS, aligned, events, ranking
from rfcli.errors import OptionError
from rfcli.evaluation.result import Result
from rfcli.evaluation.study import BASES
from rfcli.files import check_output
from rfcli.notes import Option
from rfcli.report import figures
from rfcli.tables.spelling import label_text, value_text

_MOST_COLUMNS = 8


def check_outputs(output: str | None, plot: str | None, inputs: list[Any]) -> None:
    if output:
        from rfcli.tables.writers import table_format

        table_format(output)
        check_output(output, inputs, holds="rows")
    if plot and plot == output:
        raise OptionError(f"{plot} cannot be both the table and the plot.")
    if plot:
        figures.picture_format(plot)
        check_output(plot, inputs)


def deliver(result: Result, output: str | None, plot: str | None, as_json: bool) -> None:
    if output:
        result.write_table(output)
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
    order = np.argsort(-result["importance"], kind="stable")
    if "p_value" in result.table:
        order = order[np.argsort(result["p_value"][order], kind="stable")]
        yield (
            f"{len(result['found'])} of {len(order)} features are significant at a false-discovery"
            f" rate of {result['fdr']:g}, tested on {result['tested_rows']} rows."
        )
        if result["tested_rows"] < result.summary.get("rows", 0):
            yield "A test needs independent rows, so each group, or set of twins, gives only one."
    yield from _short(result.table, order)


def _threshold(result: Result) -> Iterator[str]:
    best, current, cuts = result["best"], result["current"], result["threshold"]
    marks = {current["threshold"]: "now"}
    marks[best["threshold"]] = "best" + ", now" * (best["threshold"] in marks)
    usual = [0.01, 0.02, 0.05, *np.arange(1, 10) / 10]
    is_shown = np.isin(cuts, list(marks)) | np.isin(cuts, usual) & ~np.isclose(
        cuts, current["threshold"]
    )
    rows = zip(*(column[is_shown].tolist() for column in result.table.values()), strict=True)
    yield f"positive class: {label_text(result['positive_class'])}"
    yield from aligned([*result.table, ""], ([*row, marks.get(row[0], "")] for row in rows))
    name = result["metric"]
    yield (
        f"--threshold {best['threshold']:.9g} gives the best {name} on these rows:"
        f" {best[name]:.4g}, against {current[name]:.4g} now."
    )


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
    if (n_rows := result.summary["rows"]) > 1:
        if n_rows < result["of_rows"]:
            yield f"These are the means over {n_rows} of the {result['of_rows']} rows."
        names, values = zip(*result["mean_absolute"].items(), strict=True)
        table: dict[str, Any] = {"feature": names, "mean |SHAP|": values}
    else:
        outputs = result["output"][:_MOST_COLUMNS].tolist()
        for name, prediction, base in zip(
            outputs, result["prediction"], result["base_value"], strict=False
        ):
            yield f"{name}: {prediction:.6g}, from a base value of {base:.6g}"
        cells, own = result["row_values"], result["values"][0][:, result["shown"]]
        titles = [f"SHAP for {name}" for name in outputs] if len(outputs) > 1 else ["SHAP"]
        table = {"feature": list(cells), "value": list(map(value_text, cells.values()))}
        table |= dict(zip(titles, own.T.tolist(), strict=False))
        values = tuple(np.abs(own).sum(axis=1))
    order = np.argsort(-np.abs(values), kind="stable")[:MOST_ROWS]
    yield from aligned(list(table), ([column[i] for column in table.values()] for i in order))


def _tune(result: Result) -> Iterator[str]:
    yield f"The loss: {result['measure']}. Settings that fell behind were dropped early."
    yield from itertools.islice(_short(result.table, np.arange(len(result["loss"]))), MOST_ROWS + 1)
    if methods := result.summary.get("methods"):
        rows = ([name, found["loss"], found["deviation"]] for name, found in methods.items())
        yield from ("", *aligned(["Best of", result["compared_by"], "deviation"], rows), "")
    flags = " ".join(common.as_flag(Option(*setting)) for setting in result["best"].items())
    yield f"Best: {flags}"
    if not methods:
        start = f"and that of the starting settings {result['starting_loss']:.4g}"
        yield f"Its loss is {result['best_loss']:.4g}, {start}."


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
    "threshold": _threshold,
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
