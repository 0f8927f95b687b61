"""How well a response tells signal from background. Weights count with their sign."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfcli.data.events import effective_size

N_BINS = 40
_JUST_ABOVE = 1e-6


class Sample(NamedTuple):
    """The events of one class."""

    response: NDArray[np.float64]
    weight: NDArray[np.float64]

    def shares(self, edges: NDArray[np.float64]) -> NDArray[np.float64]:
        """Of its weight, in each bin."""
        return np.histogram(self.response, edges, weights=self.weight)[0] / self.weight.sum()

    def moments(self) -> tuple[float, float]:
        mean = np.average(self.response, weights=self.weight)
        return mean, np.average(np.square(self.response - mean), weights=self.weight)


class Roc(NamedTuple):
    """Each distinct cut from the tightest down, and the shares with a response above it."""

    cut: NDArray[np.float64]
    signal: NDArray[np.float64]
    background: NDArray[np.float64]

    @staticmethod
    def of(signal: Sample, background: Sample) -> Roc:
        both = np.concatenate([signal.response, background.response])
        values, rank = np.unique(both, return_inverse=True)
        shares = []
        for sample, ranks in zip(
            (signal, background), np.split(rank, [len(signal.weight)]), strict=True
        ):
            kept = np.cumsum(np.bincount(ranks, sample.weight, len(values))[::-1])
            shares.append(np.append(0, kept / kept[-1]))
        # Just above the largest rejected response, so that rounding lets none of them through.
        cuts = values + np.minimum(_JUST_ABOVE, np.diff(values, append=np.inf) / 2)
        return Roc(np.append(cuts[::-1], values[0] - _JUST_ABOVE), *shares)

    def integral(self) -> float:
        """The chance that signal responds above background. A tie counts as half."""
        return float(np.trapezoid(self.signal, self.background))

    def signal_efficiency(self, background: float) -> float:
        """At the loosest cut that is reached before more background than this passes."""
        return float(self.signal[np.argmax(self.background > background + 1e-12) - 1])

    def best_cut(self, signal_yield: float, background_yield: float) -> dict[str, float]:
        s, b = signal_yield * self.signal, background_yield * self.background
        # Where negative weights prevail, the sample says nothing about the yield.
        significance = np.where((s > 0) & (b >= 0), s, 0) / np.sqrt(np.maximum(s + b, 1e-300))
        best = significance.argmax()
        return {
            "cut": float(self.cut[best]),
            "significance": float(significance[best]),
            "signal_efficiency": float(self.signal[best]),
            "background_efficiency": float(self.background[best]),
            "signal_yield": signal_yield,
            "background_yield": background_yield,
        }


def bin_edges(*samples: Sample) -> NDArray[np.float64]:
    """TMVA's."""
    lowest = min(sample.response.min() for sample in samples)
    return np.linspace(lowest, max(s.response.max() for s in samples) + 1e-5, N_BINS + 1)


def separation(signal: Sample, background: Sample, edges: NDArray[np.float64]) -> float:
    """0 for equal shapes and 1 for no overlap. A bin of negative weight counts as empty."""
    s, b = (np.maximum(sample.shares(edges), 0) for sample in (signal, background))
    s, b = s / max(1, s.sum()), b / max(1, b.sum())
    return float((np.square(s - b) / np.where(s + b > 0, s + b, 1)).sum() / 2)


def significance(signal: Sample, background: Sample) -> float | None:
    (mean_s, variance_s), (mean_b, variance_b) = signal.moments(), background.moments()
    variance = variance_s + variance_b
    return float(abs(mean_s - mean_b) / math.sqrt(variance)) if variance > 1e-24 else None


def kolmogorov_smirnov(first: Sample, second: Sample) -> dict[str, Any]:
    """The largest gap between the cumulative weights, and the chance of one at least as large."""
    _, above_first, above_second = Roc.of(first, second)
    distance = float(np.abs(above_first - above_second).max())
    m, n = effective_size(first.weight), effective_size(second.weight)
    z = distance * math.sqrt(m * n / (m + n))
    series = 2 * sum((-1) ** (j - 1) * math.exp(-2 * (j * z) ** 2) for j in range(1, 50))
    # Below 0.2 the series converges slowly, to 1 within 1e-12.
    return {"distance": distance, "probability": min(series, 1.0) if z > 0.2 else 1.0}
