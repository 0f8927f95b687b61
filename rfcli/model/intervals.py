"""Quantiles and prediction intervals for regression, calibrated on rows that the trees did not see.

A row's *scale* is the standard deviation of its trees' answers, plus a floor. A quantile is the
prediction plus the scale times that quantile of those rows' (truth - prediction) / scale.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfcli.errors import ModelError

LEVELS = np.append(np.arange(100) / 100, [0.995, 0.999])
# Trees can agree and all be wrong. The floor is one of these shares of the mean deviation.
_FLOOR_SHARES = 0.02, 0.08, 0.25, 1.0
_USUAL_SHARE, _ROWS_TO_CHOOSE, _TAILS = 0.25, (300, 5000), np.array([0.05, 0.95])
_PERIODS, _PERIOD_ROWS = 30, 30


@dataclass(frozen=True)
class Intervals:
    centre: NDArray[np.float64]  # per target: squares are summed about it, to keep their digits
    floor: NDArray[np.float64]  # per target
    # As (targets, LEVELS): the factors on the scale for both ends of an interval with equal tails.
    below: NDArray[np.float64]
    above: NDArray[np.float64]
    # As (2, targets), in their own units: no bound lies beyond these. Before format 6 there were
    # none, and the factors were those of the absolute errors, which give no quantiles.
    limits: NDArray[np.float64] | None = None

    @staticmethod
    def fit(
        residuals: NDArray[np.float64],
        deviations: NDArray[np.float64],
        noise_share: NDArray[np.float64],
        centre: NDArray[np.float64],
        limits: NDArray[np.float64],
        weight: NDArray[np.float64] | None,
        time: NDArray[np.intp] | None = None,
    ) -> Intervals:
        """From arrays of the shape (rows, targets).

        An out-of-bag answer is the mean of fewer trees than a prediction is. `noise_share` of its
        trees' variance is what that adds to its squared error.
        """
        import statistics

        floor = np.array(list(map(_best_floor, residuals.T, deviations.T, strict=True)))
        scales = deviations + floor
        ratios, weights = residuals / scales, weight
        if time is not None:
            ratios = np.vstack([ratios, _with_drift_reversed(ratios, time)])
            weights = None if weight is None else np.tile(weight, 2)
        below, above = np.stack([_quantiles(own, weights) for own in ratios.T], 1)
        median = (below[:, :1] + above[:, :1]) / 2
        # That noise is nearly normal. Very few trees say too little to take all of it out.
        noise = np.average(np.square(deviations / scales) * noise_share, 0, weight)[:, None]
        normal = np.square([statistics.NormalDist().inv_cdf((1 + level) / 2) for level in LEVELS])

        def without_noise(ends: NDArray[np.float64], sign: int) -> NDArray[np.float64]:
            squares = np.square(ends - median) * (LEVELS > 0)
            reach = np.sqrt(np.maximum(squares - noise * normal, squares / 2))
            factors = median + sign * np.maximum.accumulate(reach, axis=1)
            return np.array([[float(f"{each:.5g}") for each in row] for row in factors.tolist()])

        return Intervals(centre, floor, without_noise(below, -1), without_noise(above, 1), limits)

    def offsets(self, deviations: NDArray[np.float64], ends: Sequence[float]) -> NDArray[Any]:
        """From the predictions, as (ends, rows, targets). An end is an interval's level for its
        upper bound, and minus that for its lower one."""
        factors = [
            [np.interp(abs(end), LEVELS, row) for row in (self.below if end < 0 else self.above)]
            for end in ends
        ]
        return (deviations + self.floor) * np.array(factors)[:, None]

    def describe(self) -> dict[str, Any]:
        return {name: array.tolist() for name, array in vars(self).items() if array is not None}

    @staticmethod
    def restore(description: Any, n_targets: int) -> Intervals:
        shapes: dict[str, Any] = {"centre": n_targets, "floor": n_targets}
        shapes |= dict.fromkeys(["below", "above"], (n_targets, len(LEVELS)))
        try:
            shapes |= {"limits": (2, n_targets)} if "limits" in description else {}
            arrays = [
                np.array(description[name], np.float64).reshape(shape)
                for name, shape in shapes.items()
            ]
        except KeyError, TypeError, ValueError, OverflowError:
            arrays = [np.array(np.nan)]
        if not all(np.isfinite(array).all() for array in arrays):
            raise ModelError("its calibration of intervals is damaged.")
        return Intervals(*arrays)


def _best_floor(residuals: NDArray[np.float64], deviations: NDArray[np.float64]) -> float:
    """That whose tails have the least pinball loss. It is low if the deviations tell the noise."""
    usual, (fewest, most) = float(deviations.mean()), _ROWS_TO_CHOOSE
    if not usual or len(residuals) < fewest:
        return _USUAL_SHARE * usual or 1.0
    step = 1 + len(residuals) // most
    residuals, deviations = residuals[::step], deviations[::step]

    def loss(floor: float) -> float:
        scales = deviations + floor
        ends = np.sort(residuals / scales)[(_TAILS * len(scales)).astype(int)]
        excess = residuals - ends[:, None] * scales
        return float((excess * (_TAILS[:, None] - (excess < 0))).sum())

    return min((share * usual for share in _FLOOR_SHARES), key=loss)


def _with_drift_reversed(ratios: NDArray[np.float64], time: NDArray[np.intp]) -> Any:
    """The errors of a period lean to one side together, and the next period's may lean to the
    other. So each period's count again with their median's sign changed. Their skew stays."""
    reversed_ratios, n_periods = ratios.copy(), min(_PERIODS, max(1, len(time) // _PERIOD_ROWS))
    for rows in np.array_split(np.argsort(time, kind="stable"), n_periods):
        reversed_ratios[rows] -= 2 * np.median(ratios[rows], axis=0)
    return reversed_ratios


def _quantiles(values: NDArray[np.float64], weight: NDArray[np.float64] | None) -> Any:
    """As (2, LEVELS): the lower and the upper ends. Their ranks are those that conformal
    prediction takes, so that few rows give no false precision."""
    n_rows, shares = len(values), (1 + LEVELS) / 2
    if weight is None:
        ordered, places = np.sort(values), np.ceil(shares * (n_rows + 1)).astype(int) - 1
        return np.array([side[places.clip(0, n_rows - 1)] for side in (ordered[::-1], ordered)])
    order, wanted = np.argsort(values, kind="stable"), shares * (weight.sum() + weight.mean())
    return np.array(
        [
            values[side[np.searchsorted(np.cumsum(weight[side]), wanted).clip(0, n_rows - 1)]]
            for side in (order[::-1], order)
        ]
    )
