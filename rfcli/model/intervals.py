"""Prediction intervals for regression, calibrated on the out-of-bag errors.

A row's *scale* is the standard deviation of its trees' answers, plus a floor. An interval is the
prediction plus or minus the scale times a quantile of the training rows' |error| / scale.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfcli.errors import ModelError

LEVELS = np.append(np.arange(100) / 100, [0.995, 0.999])
# The floor, as a share of the mean deviation. Trees can agree and all be wrong.
_FLOOR_SHARE = 0.25


@dataclass(frozen=True)
class Intervals:
    centre: NDArray[np.float64]  # per target: squares are summed about it, to keep their digits
    floor: NDArray[np.float64]  # per target
    quantiles: NDArray[np.float64]  # (targets, LEVELS)

    @staticmethod
    def fit(
        errors: NDArray[np.float64],
        deviations: NDArray[np.float64],
        noise_share: NDArray[np.float64],
        centre: NDArray[np.float64],
        weight: NDArray[np.float64] | None,
    ) -> "Intervals":
        """From arrays of the shape (rows, targets).

        An out-of-bag answer is the mean of fewer trees than a prediction is. `noise_share` of its
        trees' variance is what that adds to its squared error.
        """
        import statistics

        floor = _FLOOR_SHARE * deviations.mean(axis=0)
        floor[floor == 0] = 1.0
        scales = deviations + floor
        squares = np.square([_quantiles(ratios, weight) for ratios in (np.abs(errors) / scales).T])
        # That noise is nearly normal. Very few trees say too little to take all of it out.
        noise = np.average(np.square(deviations / scales) * noise_share, 0, weight)[:, None]
        normal = np.square([statistics.NormalDist().inv_cdf((1 + level) / 2) for level in LEVELS])
        chosen = np.sqrt(
            np.maximum.accumulate(np.maximum(squares - noise * normal, squares / 2), axis=1)
        )
        rounded = [[float(f"{quantile:.5g}") for quantile in row] for row in chosen.tolist()]
        return Intervals(centre, floor, np.array(rounded))

    def half_widths(self, deviations: NDArray[np.float64], level: float) -> NDArray[np.float64]:
        return (deviations + self.floor) * [np.interp(level, LEVELS, row) for row in self.quantiles]

    def describe(self) -> dict[str, Any]:
        return {name: array.tolist() for name, array in vars(self).items()}

    @staticmethod
    def restore(description: Any, n_targets: int) -> "Intervals":
        shapes = {"centre": n_targets, "floor": n_targets, "quantiles": (n_targets, len(LEVELS))}
        try:
            arrays = [
                np.array(description[name], np.float64).reshape(shape)
                for name, shape in shapes.items()
            ]
        except (KeyError, TypeError, ValueError, OverflowError):
            arrays = [np.array(np.nan)]
        if not all(np.isfinite(array).all() for array in arrays):
            raise ModelError("its calibration of intervals is damaged.")
        return Intervals(*arrays)


def _quantiles(values: NDArray[np.float64], weight: NDArray[np.float64] | None) -> Any:
    """At the ranks that conformal prediction takes, so that few rows give no false precision."""
    if weight is None:
        places = np.ceil(LEVELS * (len(values) + 1)).astype(int) - 1
        return np.sort(values)[places.clip(0, len(values) - 1)]
    order = np.argsort(values, kind="stable")
    places = np.searchsorted(np.cumsum(weight[order]), LEVELS * (weight.sum() + weight.mean()))
    return values[order[places.clip(0, len(values) - 1)]]
