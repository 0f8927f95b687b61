"""Rows with a model's answers to them, and all their figures as JSON values."""

import dataclasses
import functools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset
from rfcli.metrics.cases import Amounts, Case, Labels, Weight, cases_of, mean
from rfcli.metrics.choosing import leading_metric, metrics_for
from rfcli.metrics.confidence import Jackknife
from rfcli.metrics.definitions import METRICS
from rfcli.model.decision import signal_of
from rfcli.model.output import Output
from rfcli.settings.options import MetricName, Options


@dataclass(frozen=True)
class Judged:
    data: Dataset  # its features need not be there
    answers: NDArray[np.float64]  # the classes' probabilities, or the targets
    output: Output
    options: Options
    # If any were asked for: their levels, and the answers as (levels, rows, targets).
    quantiles: tuple[Sequence[float], NDArray[np.float64]] | None = None

    @property
    def positive(self) -> int:
        return signal_of(self.output, self.data.schema, self.options)

    @functools.cached_property
    def cases(self) -> list[Case]:
        cases = cases_of(self.data, self.answers, self.output, self.options, self.positive)
        if self.quantiles is None:
            return cases
        levels, bounds = np.array(self.quantiles[0]), self.quantiles[1]
        return [
            dataclasses.replace(case, levels=levels, quantiles=bounds[:, :, target])
            for target, case in enumerate(cases)
            if isinstance(case, Amounts)
        ]

    @functools.cached_property
    def weight(self) -> Weight:
        return self.data.weight_or_ones

    @functools.cached_property
    def guesses(self) -> list[tuple[Case, Weight]]:
        """The baseline's."""
        return [case.guessed(self.weight) for case in self.cases]

    def values(self, name: MetricName) -> NDArray[np.float64]:
        """For each target or column of labels."""
        return np.array([METRICS[name].of(case, self.weight) for case in self.cases])

    def loss(self, name: MetricName) -> float:
        """One number to lower, which is infinite if the metric is undefined. Each of several
        targets is relative to its baseline, so that all count alike whatever their units."""
        metric = METRICS[name]
        losses = metric.as_loss(self.values(name))
        if is_relative(name, self.data):
            units = np.array([metric.of(*guess) for guess in self.guesses])
            losses = losses / np.where(units > 0, units, 1.0)
        return float(np.nan_to_num(losses.mean(), nan=np.inf))

    def figures(self, more: Iterable[str] = (), with_confidence: bool = False) -> dict[str, Any]:
        """The metrics that apply and these `more`, with their baseline."""
        data, schema, weight = self.data, self.data.schema, self.weight
        names = metrics_for(schema, self.options, [*more, *["pinball_loss"] * bool(self.quantiles)])
        values = [_measure(names, case, weight) for case in self.cases]
        found: dict[str, Any] = {
            "rows": len(data.y),
            "metric": leading_metric(schema, self.options),
        }
        found |= self._joined(values) | self._further_figures(weight)
        found["baseline"] = self._joined([_measure(names, *guess) for guess in self.guesses])
        if with_confidence:
            jackknife = Jackknife(data)
            found["confidence"] = self._joined(
                list(map(jackknife.intervals, self.cases, values, strict=True))
            )
        if data.weight is not None:
            ones = np.ones(len(weight))
            plain = self._joined([_measure(names, case, ones) for case in self.cases])
            found["unweighted"] = plain | self._further_figures(ones)
        return found | (self._class_figures() if schema.classes else {})

    def _joined(self, by_case: Sequence[dict[Any, Any]]) -> dict[str, Any]:
        """One column of labels has single values, and all else a list."""

        def plain(value: Any) -> Any:
            return None if math.isnan(value[0] if isinstance(value, list) else value) else value

        lists = {name: [plain(own[name]) for own in by_case] for name in by_case[0]}
        return {k: v[0] for k, v in lists.items()} if self.data.schema.classes else lists

    def _further_figures(self, weight: Weight) -> dict[str, Any]:
        amounts = [case for case in self.cases if isinstance(case, Amounts)]
        if self.data.schema.label_classes:
            is_wrong = np.any([c.is_wrong for c in self.cases if isinstance(c, Labels)], axis=0)
            return {"exact_match": float(mean(~is_wrong, weight))}

        def of_quantile(place: int) -> dict[str, Any]:
            return {
                "pinball_loss": [float(mean(c.pinball_losses[place], weight)) for c in amounts],
                "share_below": [
                    float(mean(c.truth <= c.quantiles[place], weight)) for c in amounts
                ],
            }

        if self.quantiles:
            levels = enumerate(self.quantiles[0])
            return {"quantiles": [{"level": level} | of_quantile(i) for i, level in levels]}
        is_quantile = self.options.loss == "quantile"
        return {"share_below": of_quantile(0)["share_below"]} if is_quantile else {}

    def _class_figures(self) -> dict[str, Any]:
        [case], [(guess, _)], classes = self.cases, self.guesses, self.data.schema.classes
        labels = [*classes, *self.data.unknown_labels]
        cells: NDArray[Any] = case.truth.astype(np.int64) * len(labels) + case.predicted
        counts = np.bincount(cells, None, len(labels) ** 2).reshape(len(labels), -1).tolist()
        rates = [1 - row[i] / sum(row) if any(row) else None for i, row in enumerate(counts)]
        return {
            "classes": labels,
            "class_error_rates": rates,
            "confusion": counts,
            "baseline_class": classes[int(guess.predicted[0])],
            "positive_class": classes[self.positive] if len(classes) == 2 else None,
            "threshold": self.output.threshold,
        }


def is_relative(name: MetricName, data: Dataset) -> bool:
    return len(data.schema.target_names) > 1 and not (data.schema.n_classes or name == "r2")


def loss_title(name: MetricName, data: Dataset) -> str:
    """Of `Judged.loss`."""
    return "relative " * is_relative(name, data) + METRICS[name].loss_title


def _measure(names: Sequence[MetricName], case: Case, weight: Weight) -> dict[MetricName, float]:
    return {name: METRICS[name].of(case, weight) for name in names}
