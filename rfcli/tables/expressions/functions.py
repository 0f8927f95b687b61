"""The functions that an expression may call on plain numbers."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


class Function(NamedTuple):
    n_arguments: int
    apply: Callable[..., Any]
    # ROOT's plain functions always give a number. Where this test holds, they give `stand_in`.
    is_undefined: Callable[..., Any] | None = None
    stand_in: Callable[..., Any] = lambda *arguments: 0.0


def _each(function: Callable[[float], float]) -> Callable[[Any], Any]:
    return np.vectorize(function, [float])


def _exp(x: Any) -> Any:
    return np.where(x < -700, 0.0, np.exp(np.minimum(x, 700)))


def _angle(phi: Any) -> Any:
    return np.mod(phi + np.pi, 2 * np.pi) - np.pi


_OF_ONE: dict[str, Callable[[Any], Any]] = {
    **{
        name: getattr(np, name) for name in ("sqrt", "exp", "log", "log10", "log2", "floor", "ceil")
    },
    **{name: getattr(np, name) for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{name: getattr(np, name) for name in ("asin", "acos", "atan", "asinh", "acosh", "atanh")},
    "abs": np.abs,
    "fabs": np.abs,
    "sq": np.square,
    "int": np.trunc,
    "nint": np.rint,
    "erf": _each(math.erf),
    "erfc": _each(math.erfc),
    "float": lambda x: x.astype(np.float32).astype(np.float64),
    "double": np.positive,
}
_OF_TWO: dict[str, Callable[[Any, Any], Any]] = {
    "pow": np.power,
    "power": np.power,
    "atan2": np.atan2,
    "hypot": np.hypot,
    "fmod": np.fmod,
    "min": np.minimum,
    "max": np.maximum,
}
_MATHEMATICAL = {
    **{name: Function(1, function) for name, function in _OF_ONE.items()},
    **{name: Function(2, function) for name, function in _OF_TWO.items()},
    "pi": Function(0, lambda: np.array(np.pi)),
    "twopi": Function(0, lambda: np.array(2 * np.pi)),
    "e": Function(0, lambda: np.array(np.e)),
}
# By their names in lower case.
FUNCTIONS = {
    **_MATHEMATICAL,
    **{f"{home}::{name}": f for name, f in _MATHEMATICAL.items() for home in ("tmath", "std")},
    "sqrt": Function(1, np.sqrt, lambda x: x < 0, lambda x: np.sqrt(-x)),
    "log": Function(1, np.log, lambda x: x <= 0),
    "log10": Function(1, np.log10, lambda x: x <= 0),
    "asin": Function(1, np.asin, lambda x: np.abs(x) > 1),
    "acos": Function(1, np.acos, lambda x: np.abs(x) > 1),
    "acosh": Function(1, np.acosh, lambda x: x < 1),
    "atanh": Function(1, np.atanh, lambda x: np.abs(x) > 1),
    "exp": Function(1, _exp),
    "sign": Function(1, lambda x: np.where(x == 0, 1.0, np.sign(x))),
    "tmath::sign": Function(2, np.copysign),
    "tvector2::phi_mpi_pi": Function(1, _angle),
}
DIVISION = Function(2, np.divide, lambda dividend, divisor: divisor == 0)

DATE_PARTS: dict[str, Callable[[Any], Any]] = {
    "year": pc.year,
    "quarter": pc.quarter,
    "month": pc.month,
    "week": pc.iso_week,
    "day": pc.day,
    "dayofyear": pc.day_of_year,
    "weekday": lambda moments: pc.day_of_week(moments, count_from_zero=False),
    "hour": pc.hour,
    "minute": pc.minute,
    "second": pc.second,
}
_LAST_SECOND = 253_402_300_799  # of the year 9999


def date_part(name: str, seconds: Any, zone: str | None) -> Any:
    """Of the seconds since 1970."""
    flat = np.ravel(seconds)
    is_known = np.abs(flat) <= _LAST_SECOND
    whole = np.floor(np.where(is_known, flat, 0)).astype(np.int64)
    parts = DATE_PARTS[name](pa.array(whole).view(pa.timestamp("s", zone))).to_numpy()
    return np.where(is_known, parts, np.nan).reshape(np.shape(seconds))
