"""What each analysis draws on a Matplotlib figure."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rfcli.analysis.overtraining import ROLES
from rfcli.analysis.result import Result

_BLUE, _RED, _GREY = "#0072b2", "#d55e00", "#777777"
_MOST_CURVE_POINTS = 2000


def _overtraining(figure: Any, result: Result) -> None:
    figure.set_size_inches(12, 4)
    responses, roc_axes, by_trees = figure.subplots(1, 3, width_ratios=[1.5, 1, 1])
    details, edges = result.details, result.details["edges"]
    centres, width = (edges[1:] + edges[:-1]) / 2, edges[1] - edges[0]
    for role, colour, train, test in zip(
        ROLES, (_BLUE, _RED), *details["samples"].values(), strict=True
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
    responses.axvline(result["best_cut"]["cut"], color=_GREY, linestyle=":", label="best cut")
    responses.set(xlabel="Response", ylabel="Share of the weight per unit")
    responses.set_title("Overtrained" if result["overtrained"] else "No sign of overtraining")
    responses.margins(y=0.4)
    responses.legend(ncols=2, loc="upper center", fontsize=8)
    for name, title, style in ("test", "test", "-"), ("train", "training", "--"):
        roc, integrals = details["rocs"][name], details["integrals"][name]
        shown = np.unique(np.linspace(0, len(roc.cut) - 1, _MOST_CURVE_POINTS).astype(int))
        look = {"linestyle": style, "color": "k" if name == "test" else _GREY}
        label = f"{title}: {integrals[-1]:.4f}"
        roc_axes.plot(roc.signal[shown], 1 - roc.background[shown], label=label, **look)
        by_trees.plot(details["trees"], integrals, marker=".", label=title, **look)
    roc_axes.set(xlabel="Signal efficiency", ylabel="Background rejection", title="ROC curve")
    roc_axes.legend(title="Integral", loc="lower left")
    by_trees.set(xlabel="Trees", ylabel="ROC integral", title="Against the number of trees")
    by_trees.legend(loc="lower right")


PLOTS: dict[str, Callable[[Any, Result], None]] = {"overtraining": _overtraining}
