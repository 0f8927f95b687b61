"""How well predictions match the truth."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class ClassScores:
    confusion: NDArray[np.int64]  # rows by true class (down) and predicted class (across)

    @staticmethod
    def of(truth: NDArray[Any], predicted: NDArray[Any], n_classes: int) -> "ClassScores":
        cells = np.bincount(truth.astype(np.int64) * n_classes + predicted, minlength=n_classes**2)
        return ClassScores(cells.reshape(n_classes, n_classes))

    @property
    def rows(self) -> NDArray[np.int64]:
        """Per true class."""
        return self.confusion.sum(axis=1)

    @property
    def wrong(self) -> NDArray[np.int64]:
        """Per true class."""
        return self.rows - self.confusion.diagonal()

    @property
    def error_rate(self) -> float:
        return float(self.wrong.sum() / self.rows.sum())


@dataclass(frozen=True)
class TargetScores:
    """One value per target."""

    mse: list[float]
    mae: list[float]
    r2: list[float | None]  # undefined for a constant target

    @staticmethod
    def of(truth: NDArray[np.float64], predicted: NDArray[np.float64]) -> "TargetScores":
        errors = predicted - truth
        r2: list[float | None] = []
        for values, missed, span in zip(truth.T, errors.T, np.ptp(truth, axis=0), strict=True):
            # In units of the span, the variance of tiny values does not underflow.
            r2.append(
                float(1 - np.square(missed / span).mean() / (values / span).var()) if span else None
            )
        return TargetScores(
            np.square(errors).mean(axis=0).tolist(), np.abs(errors).mean(axis=0).tolist(), r2
        )
