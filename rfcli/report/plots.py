"""What each analysis draws on a Matplotlib figure."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rfcli.analysis.overtraining import ROLES
from rfcli.analysis.proximity import scale_to_plane
from rfcli.data.filling import spell_values
from rfcli.data.schema import Feature
from rfcli.evaluation.result import Result
from rfcli.evaluation.study import some_rows
from rfcli.report import performance_plots
from rfcli.report.style import BLUE, GREY, MOST_DOTS, MOST_LINES, RED, short, small_axes, thinned
from rfcli.settings.options import SETTINGS
from rfcli.tables.spelling import figure_text, value_text

_MOST_BARS = 30


def _overtraining(figure: Any, result: Result) -> None:
    figure.set_size_inches(12, 4)
    responses, roc_axes, by_trees = figure.subplots(1, 3, width_ratios=[1.5, 1, 1])
    details, edges = result.details, result.details["edges"]
    centres, width = (edges[1:] + edges[:-1]) / 2, edges[1] - edges[0]
    for role, colour, train, test in zip(
        ROLES, (BLUE, RED), *details["samples"].values(), strict=True
    ):
        chance = result["kolmogorov_smirnov"][role]["probability"]
        responses.stairs(
            test.shares(edges) / width,
            edges,
            fill=True,
            color=colour,
            alpha=0.3,
            label=f"{role}, test",
        )
        variances = np.histogram(train.response, edges, weights=np.square(train.weight))[0]
        errors = np.sqrt(variances) / train.weight.sum() / width
        label = f"{role}, training (KS p = {chance:.2g})"
        responses.errorbar(
            centres, train.shares(edges) / width, errors, fmt=".", color=colour, label=label
        )
    responses.axvline(
        result["best_cut"]["cut"], color=GREY, linestyle=":", label="best cut", ymax=0.78
    )
    responses.set(xlabel="Response", ylabel="Share of the weight per unit")
    responses.set_title(result["verdict"].partition(":")[0])
    responses.margins(y=0.4)
    responses.legend(ncols=2, loc="upper center", fontsize=8)
    for name, title, style in ("test", "test", "-"), ("train", "training", "--"):
        roc, integrals = details["rocs"][name], details["integrals"][name]
        look = {"linestyle": style, "color": "k" if name == "test" else GREY}
        label = f"{title}: {integrals[-1]:.4f}"
        roc_axes.plot(thinned(roc.signal), 1 - thinned(roc.background), label=label, **look)
        by_trees.plot(details["trees"], integrals, marker=".", label=title, **look)
    roc_axes.set(xlabel="Signal efficiency", ylabel="Background rejection", title="ROC curve")
    roc_axes.legend(title="Integral", loc="lower left")
    by_trees.set(xlabel="Trees", ylabel="ROC integral", title="Against the number of trees")
    by_trees.legend()


def _jitter(count: int) -> Any:
    """Evenly spread from -0.5 to 0.5, in no order."""
    return np.arange(count) * 0.618034 % 1 - 0.5


def _panels(figure: Any, count: int) -> list[Any]:
    n_columns = 2 if count == 4 else min(count, 3)
    n_rows = -(-count // n_columns)
    figure.set_size_inches(max(7, 3.8 * n_columns), 3.4 * n_rows + 0.4)
    return [figure.add_subplot(n_rows, n_columns, place + 1) for place in range(count)]


def _name_rows(figure: Any, axes: Any, names: list[Any]) -> None:
    figure.set_size_inches(5, 1.2 + 0.2 * len(names))
    axes.set_yticks(range(len(names)), list(map(short, names)))
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.grid(axis="y", visible=False)


def _name_values(axis: Any, feature: Feature, values: Any) -> None:
    """Ticks for values that are drawn side by side."""
    step = 1 if feature.categories else 1 + len(values) // 7
    spelt = spell_values(feature, values)[::step].tolist()
    texts = ["missing" if (text := figure_text(value)) == "-" != value else text for value in spelt]
    axis.set_ticks(range(0, len(values), step), list(map(short, texts)))
    if axis.axis_name == "x" and sum(map(len, texts)) > 30:
        axis.set_ticklabels(axis.get_ticklabels(), rotation=45, ha="right", rotation_mode="anchor")


def _importance(figure: Any, result: Result) -> None:
    axes, order = figure.subplots(), np.argsort(-result["importance"], kind="stable")[:_MOST_BARS]
    errors = np.nan_to_num(result["std_error"][order]) if "std_error" in result.table else None
    is_tested = "significant" in result.table
    colours = np.where(result["significant"][order], BLUE, "0.75") if is_tested else BLUE
    axes.barh(range(len(order)), result["importance"][order], xerr=errors, color=colours)
    axes.locator_params(axis="x", nbins=5)
    axes.set_title("Blue is significant" * is_tested)
    _name_rows(figure, axes, result["feature"][order].tolist())
    basis = f", {result['basis']} rows" if "basis" in result.summary else ""
    figure.supxlabel(f"Importance: {result['measure']}{basis}", fontsize=9)


def _margin(figure: Any, result: Result) -> None:
    (by_trees, spread), margins = _panels(figure, 2), result["margin"]
    by_trees.plot(*result["by_trees"].values(), color=BLUE)
    by_trees.set(xlabel="Trees", ylabel=f"Mean margin, {result['basis']} rows")
    spread.hist(margins[~np.isnan(margins)], np.linspace(-1, 1, 41), color=BLUE)
    spread.set(xlabel="Margin; below 0 is an error", ylabel="Rows")


def _curve(figure: Any, result: Result) -> None:
    schema, basis, trees = result["schema"], result["basis"], result["trees"]
    curves = list(result.table.values())[1:]
    if schema.n_classes:
        axes = small_axes(figure)
        axes.plot(trees, 100 * curves[0], color=BLUE)
        axes.set(xlabel="Trees", ylabel=f"Error rate in %, {basis} rows", ylim=(0, None))
        return
    squared, relative = _panels(figure, 2)
    for target, name in enumerate(schema.target_names[:MOST_LINES]):
        squared.plot(trees, curves[2 * target], label=short(name))
        relative.plot(trees, 100 * curves[2 * target + 1])
    last = [curve[-1] for curve in curves[::2]]
    is_wide = 0 < 30 * min(last) < max(last)
    squared.set(xlabel="Trees", ylabel=f"MSE, {basis} rows", yscale="log" if is_wide else "linear")
    squared.legend()
    relative.set(xlabel="Trees", ylabel="Mean relative deviation in %", ylim=(0, None))


def _proximity(figure: Any, result: Result) -> None:
    axes, data, points = figure.subplots(), result["data"], scale_to_plane(result["leaves"])
    if data.schema.classes and len(labels := np.unique(data.labels)) <= MOST_LINES:
        for label in labels:
            axes.scatter(*points[data.labels == label].T, s=12, alpha=0.7, label=short(label))
        figure.legend(loc="outside right upper")
    elif data.y.size:
        dots = axes.scatter(*points.T, s=12, c=data.y.reshape(len(points), -1)[:, 0])
        figure.colorbar(dots, label=short(data.schema.output_names[0]))
    else:
        axes.scatter(*points.T, s=12, color=BLUE)
    axes.set(
        xlabel="First axis",
        ylabel="Second axis",
        title=f"{len(points)} rows, by their original proximity",
    )


def _outliers(figure: Any, result: Result) -> None:
    has_score = ~np.isnan(result["score"])
    axes, rows, scores = figure.subplots(), result["row"][has_score], result["score"][has_score]
    highest = np.argsort(-scores, kind="stable")
    shown = np.union1d(highest[:MOST_DOTS], some_rows(len(rows), MOST_DOTS))
    axes.scatter(rows[shown], scores[shown], s=8, color=BLUE, alpha=0.6)
    for place in highest[:5]:
        axes.annotate(f" {rows[place]}", (rows[place], scores[place]), color=RED)
    axes.set(xlabel="Row", ylabel="Outlier score")


def _impute(figure: Any, result: Result) -> None:
    details = result.details
    is_missing = np.isnan(details["before"])
    chosen = np.argsort(-is_missing.sum(axis=0), kind="stable")[
        : min(6, max(1, len(result.summary["filled"])))
    ]
    for axes, place in zip(_panels(figure, len(chosen)), chosen, strict=True):
        feature, values = details["schema"].features[place], details["x"][:, place]
        parts = [values[~is_missing[:, place]], values[is_missing[:, place]]]
        bins: Any = 30
        if 0 < len(feature.categories) <= _MOST_BARS:
            bins = np.arange(len(feature.categories) + 1) - 0.5
            _name_values(axes.xaxis, feature, bins[1:] - 0.5)
        axes.hist(
            [p[~np.isnan(p)] for p in parts],
            bins,
            stacked=True,
            color=[BLUE, RED],
            label=["known", "filled"],
        )
        axes.set(xlabel=short(feature.name), ylabel="Rows")
        axes.legend()


def _explain(figure: Any, result: Result) -> None:
    axes, features, shown = figure.subplots(), result["schema"].features, result["shown"]
    values, outputs = result["values"][:, :, shown], [result["outputs"][output] for output in shown]
    sizes = np.abs(values).mean(axis=0)
    order = np.argsort(-sizes.sum(axis=1), kind="stable")[:20]
    is_class = result["values"].shape[2] == result["schema"].n_classes
    lines, title = np.arange(len(order)), f"SHAP value for{' class' * is_class}{short(outputs[0])}"
    if len(shown) > 1:
        starts, title = np.cumsum(sizes[order], axis=1) - sizes[order], "Mean |SHAP value|"
        for place, name in enumerate(outputs[:MOST_LINES]):
            axes.barh(lines, sizes[order, place], left=starts[:, place], label=short(name))
        axes.legend(loc="lower right", ncols=2)
    elif len(values) == 1:
        axes.barh(lines, values[0, order, 0], color=np.where(values[0, order, 0] > 0, RED, BLUE))
    else:
        rows = some_rows(len(values), MOST_DOTS // 3)
        heights = 0.6 * _jitter(len(rows))
        for line, feature in enumerate(order):
            x = result["x"][rows, feature]
            ranks = np.searchsorted(np.sort(x), x) / len(x)
            is_plain = np.isnan(x) | bool(features[feature].categories)
            axes.scatter(
                values[rows, feature, 0][is_plain], line + heights[is_plain], s=5, color=GREY
            )
            dots = axes.scatter(
                values[rows, feature, 0][~is_plain],
                line + heights[~is_plain],
                s=5,
                c=ranks[~is_plain],
                cmap="viridis",
                vmin=0,
                vmax=1,
            )
        bar = figure.colorbar(dots, label="Value; grey has no order")
        bar.set_ticks([0, 1], labels=["low", "high"])
    names, cells = [features[feature].name for feature in order], result.summary.get("row_values")
    _name_rows(figure, axes, names)
    if cells:
        axes.set_yticklabels([f"{short(name)} ={short(value_text(cells[name]))}" for name in names])
    axes.locator_params(axis="x", nbins=5)
    figure.set_figheight(max(2.6, figure.get_figheight()))
    axes.set(xlabel=title)


def _dependence(figure: Any, result: Result) -> None:
    details = result.details
    features, grids, shown = details["features"], details["axes"], details["shown"]
    if len(features) == 2:
        for axes, name in zip(_panels(figure, len(shown[:9])), shown, strict=False):
            cells = result[name].reshape(*map(len, grids)).T
            figure.colorbar(axes.imshow(cells, origin="lower", aspect="auto"), label=short(name))
            _name_values(axes.xaxis, features[0], grids[0])
            _name_values(axes.yaxis, features[1], grids[1])
            axes.set(xlabel=short(features[0].name), ylabel=short(features[1].name))
            axes.grid(visible=False)
        return
    axes, [feature], [grid] = small_axes(figure), features, grids
    axes.set_ylim(details.get("limits", (None, None)), auto="limits" not in details)
    is_number = feature.kind == "number"
    for name in shown[:MOST_LINES]:
        style = "o" if feature.categories else ".-"
        [line] = axes.plot(
            grid if is_number else np.arange(len(grid)), result[name], style, label=short(name)
        )
        if is_number and np.isnan(grid[-1]):
            axes.axhline(result[name][-1], color=line.get_color(), linestyle=":")
    if is_number:
        axes.locator_params(axis="x", nbins=5)
    else:
        _name_values(axes.xaxis, feature, grid)
    note = " (dotted: missing)" * bool(is_number and np.isnan(grid[-1]))
    axes.set(
        xlabel=short(feature.name) + note,
        ylabel=short(shown[0]) if len(shown) == 1 else "Mean prediction",
    )
    if len(shown) > 1:
        figure.legend(loc="outside lower center", ncols=2, fontsize=8)


def _tune(figure: Any, result: Result) -> None:
    swept, is_finalist, losses = result["swept"] or ["trees"], result["is_finalist"], result["loss"]
    for axes, name in zip(_panels(figure, len(swept)), swept, strict=True):
        values, ranks = np.unique(result[name], return_inverse=True)
        places = ranks + 0.3 * _jitter(len(ranks))
        axes.scatter(
            places[~is_finalist], losses[~is_finalist], s=12, color="0.7", label="dropped early"
        )
        axes.scatter(
            places[is_finalist], losses[is_finalist], s=20, color=BLUE, label="run to the end"
        )
        axes.scatter(places[:1], losses[:1], s=110, marker="*", color=RED, label="best")
        axes.set_xticks(range(len(values)), list(map(figure_text, values.tolist())))
        axes.set(xlabel=SETTINGS[name].element, ylabel=result["measure"])
    figure.axes[0].legend()


PLOTS: dict[str, Callable[[Any, Result], None]] = {
    "importance": _importance,
    "margin": _margin,
    "curve": _curve,
    "proximity": _proximity,
    "outliers": _outliers,
    "impute": _impute,
    "explain": _explain,
    "dependence": _dependence,
    "overtraining": _overtraining,
    "tune": _tune,
    "threshold": performance_plots.threshold,
    "roc": performance_plots.roc,
    "precision_recall": performance_plots.precision_recall,
    "calibration": performance_plots.calibration,
    "predicted": performance_plots.predicted,
    "residuals": performance_plots.residuals,
}
