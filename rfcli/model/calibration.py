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
class Calibration:
    centre: NDArray[np.float64]  # per target: squares are summed about it, to keep their digits
    floor: NDArray[np.float64]  # per target
    quantiles: NDArray[np.float64]  # (targets, LEVELS)

    @staticmethod
    def fit(
        errors: NDArray[np.float64], deviations: NDArray[np.float64], centre: NDArray[np.float64]
    ) -> "Calibration":
        """From arrays of the shape (rows, targets)."""
        floor = _FLOOR_SHARE * deviations.mean(axis=0)
        floor[floor == 0] = 1.0
        scores = np.sort((np.abs(errors) / (deviations + floor)).T)
        # The rank that conformal prediction takes, so that few rows give no false precision.
        ranks = np.minimum(np.ceil(LEVELS * (len(errors) + 1)).astype(int), len(errors))
        chosen = scores[:, np.maximum(ranks, 1) - 1]
        return Calibration(
            centre, floor, np.array([[float(f"{q:.5g}") for q in row] for row in chosen.tolist()])
        )

    def half_widths(self, deviations: NDArray[np.float64], level: float) -> NDArray[np.float64]:
        return (deviations + self.floor) * [np.interp(level, LEVELS, row) for row in self.quantiles]

    def describe(self) -> dict[str, Any]:
        return {name: array.tolist() for name, array in vars(self).items()}

    @staticmethod
    def restore(description: Any, n_targets: int) -> "Calibration":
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
        return Calibration(*arrays)
