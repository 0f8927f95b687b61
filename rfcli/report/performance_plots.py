"""Pictures of how well a model's answers match the truth."""

from typing import Any

import numpy as np

from rfcli.evaluation.result import Result
from rfcli.evaluation.study import some_rows
from rfcli.metrics.cases import Labels
from rfcli.metrics.definitions import METRICS
from rfcli.report.style import BLUE, GREY, MOST_DOTS, MOST_LINES, RED, short, small_axes, thinned

_CALIBRATION_BINS, _FEWEST_ROWS_IN_BIN = 10, 20


def _classes(result: Result) -> list[tuple[int, str]]:
    """The positive one of two, or else the commonest."""
    case, weight, names = result["case"], result["weight"], result["names"]
    totals = np.bincount(case.truth, weight, case.n_classes)[: case.n_classes]
    commonest = np.sort(np.argsort(-totals, kind="stable")[:MOST_LINES]).tolist()
    chosen = [case.positive] if case.n_classes == 2 else commonest
    return [(c, short(names[c])) for c in chosen if 0 < totals[c] < weight.sum() * (1 - 1e-12)]


def _legend(axes: Any, place: str) -> None:
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc=place, fontsize=8)


def roc(figure: Any, result: Result) -> None:
    axes = small_axes(figure)
    for label, name in _classes(result):
        own, others = map(np.cumsum, result["case"].by_probability(label, result["weight"]))
        axes.plot(*(thinned(np.append(0, s / s[-1])) for s in (others, own)), label=name)
    axes.plot([0, 1], [0, 1], ":", color=GREY, label="chance")
    axes.set(xlabel="False positive rate", ylabel="True positive rate", title="ROC curve")
    _legend(axes, "lower right")


def precision_recall(figure: Any, result: Result) -> None:
    axes, classes = small_axes(figure), _classes(result)
    for label, name in classes:
        own, others = map(np.cumsum, result["case"].by_probability(label, result["weight"]))
        precision = own / np.where(own + others > 0, own + others, np.nan)
        steps = np.append(0, own / own[-1]), np.append(precision[0], precision)
        axes.step(*map(thinned, steps), label=name)
        if len(classes) == 1:
            axes.axhline(precision[-1], linestyle=":", color=GREY, label="chance")
    axes.set(xlabel="Recall", ylabel="Precision", title="Precision and recall", ylim=(-0.03, 1.03))
    _legend(axes, "best")


def calibration(figure: Any, result: Result) -> None:
    """Of more than two classes, that of each row's likeliest."""
    axes, case, weight = small_axes(figure), result["case"], result["weight"]
    assert isinstance(case, Labels)
    label = case.positive if case.n_classes == 2 else case.shares.argmax(axis=1)
    stated = case.shares[np.arange(len(weight)), label]
    bins = np.minimum(stated * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(np.intp)
    total, squares, foretold, happened = (
        np.bincount(bins, weight * values, _CALIBRATION_BINS)
        for values in (1, weight, stated, case.truth == label)
    )
    is_shown = (total > 0) & (
        np.square(total) >= min(_FEWEST_ROWS_IN_BIN, len(bins) / 20) * squares
    )
    x, y = (sums[is_shown] / total[is_shown] for sums in (foretold, happened))
    errors = np.sqrt(np.maximum(x * (1 - x), 0) * squares[is_shown]) / total[is_shown]
    axes.plot([0, 1], [0, 1], ":", color=GREY)
    axes.errorbar(x, y, errors, fmt="o-", color=BLUE, markersize=4)
    of_what = (
        short(result["names"][case.positive]) if case.n_classes == 2 else " the likeliest class"
    )
    axes.set(xlabel=f"Probability of{of_what}", ylabel="How often it was true", title="Calibration")


def threshold(figure: Any, result: Result) -> None:
    axes, cuts, metric = small_axes(figure), result["threshold"], result["metric"]
    names: list[Any] = ["precision", "recall", "f1" if metric == "cost" else metric]
    for name in dict.fromkeys(names):
        axes.plot(cuts, result[name], label=METRICS[name].title)
    if "cost" in result.table:
        costs = axes.twinx()
        costs.plot(cuts, result["cost"], "--", color="k")
        costs.set(ylabel="Cost per row (dashed)")
        costs.grid(visible=False)
        costs.spines["right"].set_visible(True)
    for name, title, colour in ("current", "now", GREY), ("best", "best", RED):
        cut = result[name]["threshold"]
        axes.axvline(cut, linestyle=":", color=colour, label=f"{title}: {cut:.3g}")
    positive = short(result["positive_class"])
    axes.set(
        xlabel=f"Threshold on the probability of{positive}", title="Threshold", ylim=(-0.03, 1.03)
    )
    figure.legend(loc="outside lower center", ncols=3, fontsize=8)


def _dots(axes: Any, x: Any, y: Any) -> None:
    rows = some_rows(len(x), MOST_DOTS)
    axes.scatter(x[rows], y[rows], s=8, color=BLUE, alpha=0.4, linewidths=0)
    axes.locator_params(nbins=5)


def predicted(figure: Any, result: Result) -> None:
    axes, case, name = small_axes(figure), result["case"], short(result["name"])
    _dots(axes, case.predicted, case.truth)
    ends = [case.predicted.min(), case.predicted.max()]
    axes.plot(ends, ends, color=GREY)
    axes.set(xlabel=f"Predicted{name}", ylabel=f"True{name}", title="Predicted against true")


def residuals(figure: Any, result: Result) -> None:
    axes, case = small_axes(figure), result["case"]
    axes.axhline(0, color=GREY)
    _dots(axes, case.predicted, -case.errors)
    axes.set(
        xlabel=f"Predicted{short(result['name'])}", ylabel="True less predicted", title="Residuals"
    )
