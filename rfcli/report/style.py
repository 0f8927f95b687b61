"""What all plots share."""

from typing import Any

import numpy as np

BLUE, RED, GREY = "#0072b2", "#d55e00", "#777777"
MOST_LINES, MOST_DOTS = 10, 1500
_MOST_CURVE_POINTS, _LONGEST_NAME = 2000, 28


def short(name: object) -> str:
    """The space in front keeps Matplotlib from hiding a name that starts with _."""
    text = "".join(c if c.isprintable() else " " for c in str(name))
    return " " + (text if len(text) <= _LONGEST_NAME else text[: _LONGEST_NAME - 1] + "…")


def small_axes(figure: Any) -> Any:
    """Its text can still be read on a phone, and three fit side by side on a desktop."""
    figure.set_size_inches(3.9, 3.4)
    return figure.subplots()


def thinned(curve: Any) -> Any:
    return curve[np.unique(np.linspace(0, len(curve) - 1, _MOST_CURVE_POINTS).astype(int))]
