"""What each threshold on the probability of the positive class would lead to."""

import numpy as np
from numpy.typing import NDArray

from rfcli.errors import DataError, OptionError, log
from rfcli.evaluation.result import Result
from rfcli.evaluation.study import Study
from rfcli.metrics.cases import Labels
from rfcli.metrics.definitions import METRICS
from rfcli.metrics.judged import Judged
from rfcli.notes import Option, listed
from rfcli.settings.options import MetricName

_SHOWN: tuple[MetricName, ...] = "precision", "recall", "f1", "error_rate"
_OF_LABELS = *_SHOWN, "accuracy", "balanced_accuracy", "mcc", "cost"
_LEAST = 1e-6


def thresholds(study: Study, judged: Judged, metric: MetricName | None = None) -> Result:
    """The best one is that with the best `metric`: by default the cost, or else F1."""
    schema, output, weight = study.forest.schema, judged.output, judged.data.weight_or_ones
    [case] = judged.cases
    assert isinstance(case, Labels)
    own = judged.options.metric if judged.options.metric in _OF_LABELS else None
    metric = metric or own or ("f1" if output.costs is None else "cost")
    if metric not in _OF_LABELS:
        problem = f" {metric} does not depend on the threshold. Choose from {listed(_OF_LABELS)}."
        raise OptionError(Option("metric"), problem)
    probability, is_positive = case.shares[:, case.positive], case.truth == case.positive
    if not (weight[is_positive].sum() > 0 and weight[~is_positive].sum() > 0):
        raise DataError("Choosing a threshold needs rows of both classes.")
    # Without a threshold, a tie goes to the first class.
    current = output.threshold or (float(np.nextafter(0.5, 1)) if case.positive else 0.5)
    cuts = np.union1d(_round_numbers(probability), [current])
    # Each threshold has a case of four rows, weighted as the cells of its confusion matrix.
    n_passed = np.searchsorted(cuts, probability, side="right")
    found, alarms = (
        np.cumsum(np.bincount(n_passed, weight * side, len(cuts) + 1)[::-1])[::-1]
        for side in (is_positive, ~is_positive)
    )
    cells = np.column_stack([found, found[0] - found, alarms, alarms[0] - alarms])[1:]
    yes, no = case.positive, 1 - case.positive
    outcomes = Labels(
        np.array([yes, yes, no, no]),
        np.array([yes, no, yes, no]),
        np.zeros((4, 2)),
        yes,
        case.costs,
    )
    more: list[MetricName] = [metric] if case.costs is None else ["cost", metric]
    names = dict.fromkeys([*_SHOWN, *more])
    table = {"threshold": cuts, "predicted_positive": (found + alarms)[1:] / weight.sum()}
    table |= {name: np.array([METRICS[name].of(outcomes, own) for own in cells]) for name in names}
    losses = np.nan_to_num(METRICS[metric].as_loss(table[metric]), nan=np.inf)
    tied = np.flatnonzero(np.isclose(losses, losses.min(), rtol=1e-12, atol=0))
    all_positive = METRICS[metric].of(outcomes, np.array([found[0], 0, alarms[0], 0]))
    if METRICS[metric].as_loss(np.array(all_positive)) < losses.min():
        log.warning(
            f"Calling every row positive beats every threshold: its {metric} is {all_positive:.4g}."
            " Some positive rows have a probability of 0, which more trees would mend."
        )
    now = np.searchsorted(cuts, current)
    places = {"best": now if now in tied else tied[len(tied) // 2], "current": now}
    summary = study.facts() | {"positive_class": schema.classes[yes], "metric": metric}
    summary |= {
        name: {column: float(values[place]) for column, values in table.items()}
        for name, place in places.items()
    }
    return Result("threshold", summary, table)


def _round_numbers(probability: NDArray[np.float64]) -> NDArray[np.float64]:
    """Every hundredth and, where rows lie near 0 or 1, two digits of the distance from there."""
    cuts = [np.arange(1, 100) / 100]
    for distance, is_near_one in (probability, False), (1 - probability, True):
        near = distance[(distance < 0.1) & (distance >= _LEAST)]
        unit = 10 ** (np.floor(np.log10(near)) - 1)
        rounded = np.unique(np.floor(near / unit) * unit)
        cuts.append(1 - rounded if is_near_one else rounded)
    return np.unique(np.concatenate(cuts).round(9))
