"""Turn a forest's shares of the vote into probabilities: (share + floor) ** power, scaled to sum
to 1. The two numbers are those with the least log loss on the out-of-bag rows."""

import numpy as np
from numpy.typing import NDArray

from rfcli.data.events import effective_size

# With fewer effective rows, rows outside the largest class, or votes a row, nothing is done.
_LEAST_ROWS, _LEAST_OTHER_ROWS, _LEAST_VOTES = 100, 10, 10
# Two numbers fitted to noise gain about 1 in log likelihood.
_LEAST_GAIN = 2.0
_LEAST_SHARE = 1e-15
_FEWEST_CELLS, _MOST_CELLS = 2000, 200_000
# The search is in the logarithms of the floor and the power.
_START, _LOWEST, _HIGHEST = np.log([[0.02, 1.4], [1e-4, 0.05], [2.0, 12.0]])
_MOST_STEPS, _LONGEST_STEP, _RIDGE = 12, 1.5, 1e-9
# A gain is not worth a step below this share of the loss, or this much log likelihood.
_SETTLED, _UNSEEN = 0.001, 0.3


def fit_calibration(
    shares: NDArray[np.float64], y: NDArray[np.int32], weight: NDArray[np.float64], n_votes: float
) -> tuple[float, float] | None:
    """The floor and the power, or None if the rows are too few to show a gain."""
    if not len(y) or n_votes < _LEAST_VOTES or len(y) - np.bincount(y).max() < _LEAST_OTHER_ROWS:
        return None
    if (n_rows := effective_size(weight)) < _LEAST_ROWS:
        return None
    rows, weight = _sample(shares[np.arange(len(y)), y], weight, shares.shape[1])
    fit = _Fit(np.ascontiguousarray(shares[rows].T), y[rows], weight / weight.sum(), n_rows)
    point, step, least = _START, np.zeros(2), np.inf
    for _ in range(_MOST_STEPS):
        tried = (point + step).clip(_LOWEST, _HIGHEST)
        loss, next_step, promised = fit.try_point(tried)
        if loss >= least:
            step = step / 2
            continue
        point, step, least = tried, next_step, loss
        if promised < max(_SETTLED * loss, _UNSEEN / n_rows):
            break
    if (fit.plain_loss - least) * n_rows < _LEAST_GAIN:
        return None
    # Rounding hides how the last digits of a logarithm differ between machines.
    floor, power = (float(f"{value:.3g}") for value in np.exp(point))
    return floor, power


def _sample(
    of_truth: NDArray[np.float64], weight: NDArray[np.float64], n_classes: int
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Few enough rows to cost little beside the trees, and weights that make up for the others.

    Heavy rows and those that the forest gets wrong say the most, and are the likeliest to be kept.
    """
    n_wanted = max(300, min(max(_FEWEST_CELLS, len(weight) // 2), _MOST_CELLS) // n_classes)
    if len(weight) <= n_wanted:
        return np.arange(len(weight)), weight
    priority = weight * (0.05 + np.square(1 - of_truth))
    chance = np.minimum(priority * (n_wanted / priority.sum()), 1)
    rows = np.flatnonzero(np.diff(np.floor(np.cumsum(chance) + 0.5), prepend=0))
    return rows, weight[rows] / chance[rows]


def _dot(first: NDArray[np.float64], second: NDArray[np.float64]) -> NDArray[np.float64]:
    """Along the last axis. `@` would wake BLAS's threads, which then spin on the trees' cores."""
    return np.einsum("...r,...r->...", first, second)


class _Fit:
    """Arrays are (classes, rows). `truth` has the weights in it, and is flat."""

    def __init__(
        self,
        shares: NDArray[np.float64],
        y: NDArray[np.int32],
        weight: NDArray[np.float64],
        n_rows: float,
    ) -> None:
        self.shares, self.weight = shares, weight
        is_true = np.arange(len(shares))[:, None] == y
        of_truth = shares[y, np.arange(len(y))]
        self.plain_loss = -_dot(np.log(np.maximum(of_truth, _LEAST_SHARE)), weight)
        # As if half a row more were wrong. No error in n rows does not prove that there is none.
        doubt = 0.5 / n_rows
        self.truth = (np.where(is_true, 1 - doubt, doubt / (len(shares) - 1)) * weight).ravel()

    def try_point(self, point: NDArray[np.float64]) -> tuple[float, NDArray[np.float64], float]:
        """The loss there, the step of Fisher's scoring, and the gain that it promises."""
        floor, power = np.exp(point).tolist()
        raised = self.shares + floor
        # The derivatives of the logits by the two numbers. The second equals the logits.
        slopes = np.array([power * floor / raised, power * np.log(raised)])
        powers = np.exp(slopes[1])
        totals = np.add.reduce(powers)
        loss = _dot(np.log(totals), self.weight) - _dot(slopes[1].ravel(), self.truth)
        probabilities = powers / totals
        centred = (slopes - np.add.reduce(slopes * probabilities, 1)[:, None]).reshape(2, -1)
        descent = _dot(centred, self.truth)
        curvature = _dot(centred[:, None], centred * (probabilities * self.weight).ravel())
        (first, shared), (_, second) = curvature.tolist()
        # A number that is pressed against its limit stays there.
        is_free = np.where(descent > 0, point < _HIGHEST, point > _LOWEST)
        first, second, shared = first + _RIDGE, second + _RIDGE, shared * is_free.all()
        adjugate = np.array([[second, -shared], [-shared, first]])
        step = adjugate @ (descent * is_free) / (first * second - shared * shared)
        shortened = step / max(1.0, np.abs(step).max() / _LONGEST_STEP)
        return float(loss), shortened, float(step @ descent) / 2
