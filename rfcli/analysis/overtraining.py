"""Compare a classifier's responses to its training events with those to a test sample."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfcli.analysis.importance import split_importance
from rfcli.data.dataset import Dataset
from rfcli.data.events import check_both_classes, effective_size, event_table
from rfcli.errors import OptionError, log
from rfcli.evaluation.result import Result
from rfcli.evaluation.study import stage_ends
from rfcli.metrics import separation as figures
from rfcli.metrics.separation import Roc, Sample
from rfcli.model.facts import ranked, rankings
from rfcli.model.forest import Forest
from rfcli.model.output import NO_RESPONSE
from rfcli.prediction.answers import Answerer, Answers
from rfcli.tables.matrix import dense, with_columns
from rfcli.training.fitting import checksums

# A model is called overtrained if either class's test has a probability below this.
LIMIT = 0.001
# Below this, or with ROC integrals further apart, the samples are not said to agree.
_DOUBTFUL, _ROC_GAP = 0.05, 0.02
BACKGROUND_LEVELS = 0.01, 0.1, 0.3
_N_STAGES = 25
_FEW_EVENTS = 10
ROLES = "signal", "background"


def overtraining(
    forest: Forest,
    train: Dataset,
    test: Dataset,
    signal: int,
    yields: tuple[float, float],
    with_stages: bool,
    jobs: int,
) -> Result:
    for role, place in zip(ROLES, (signal, 1 - signal), strict=True):
        is_same_size = np.count_nonzero(train.y == place) == np.count_nonzero(test.y == place) > 0
        sums = (checksums(data.x[data.y == place], jobs) for data in (train, test))
        if is_same_size and next(sums) == next(sums):
            raise OptionError(f"The test sample has the same {role} events as the training sample.")
    n_trees = forest.n_rounds
    ends = stage_ends(n_trees, _N_STAGES) if with_stages else [n_trees]
    samples, rocs, integrals = {}, {}, dict[str, list[float]]()
    for name, data in ("train", train), ("test", test):
        check_both_classes(data)
        integrals[name] = []
        for answers in Answerer(forest).in_stages(data.x, ends, jobs):
            samples[name] = _by_class(_responses(answers, signal), data, signal)
            rocs[name] = Roc.of(*samples[name])
            integrals[name].append(rocs[name].integral())
    tests = dict(
        zip(ROLES, map(figures.kolmogorov_smirnov, *samples.values(), strict=True), strict=True)
    )
    is_overtrained = any(found["probability"] < LIMIT for found in tests.values())
    # TMVA's mark for no response would stretch the bins.
    answered = [Sample(*(a[s.response != NO_RESPONSE] for a in s)) for s in samples["test"]]
    edges = figures.bin_edges(*[s for s in answered if len(s.response)] or samples["test"])
    best = rocs["test"].best_cut(*yields)
    background = samples["test"][1]
    n_passing = effective_size(background.weight[background.response > best["cut"]])
    if n_passing < _FEW_EVENTS:
        log.warning(
            f"The background that passes the best cut is worth only {n_passing:.2g} events of the"
            " test sample, so its significance is uncertain, and probably too high."
        )
    summary = {
        "overtrained": is_overtrained,
        "verdict": _verdict(forest, tests, integrals["train"][-1], integrals["test"][-1]),
        "kolmogorov_smirnov": tests,
        **_judge(samples["test"], rocs["test"], edges),
        "train": _judge(samples["train"], rocs["train"], edges),
        "best_cut": best | {"effective_background_events": n_passing},
        **_ranking(forest, train, signal),
        "events": {"train": event_table(train, signal), "test": event_table(test, signal)},
    }
    cut, signal_share, background_share = rocs["test"]
    table = {
        "cut": cut,
        "signal_efficiency": signal_share,
        "background_efficiency": background_share,
    }
    details = {
        "samples": samples,
        "edges": edges,
        "rocs": rocs,
        "trees": ends,
        "integrals": integrals,
    }
    return Result("overtraining", summary, table, details)


def in_next_fold(data: Dataset, values: Sequence[int]) -> Dataset:
    last, ordered = data.x.shape[1] - 1, np.sort(values)
    following = ordered[np.searchsorted(ordered, data.x[:, last], side="right") % len(ordered)]
    return dataclasses.replace(data, x=with_columns(data.x, [last], following[:, None]))


def _responses(answers: Answers, signal: int) -> NDArray[np.float64]:
    """A forest's is its probability of signal."""
    return answers.values[:, signal] if answers.responses is None else answers.responses


def _by_class(values: NDArray[Any], data: Dataset, signal: int) -> tuple[Sample, Sample]:
    weight = data.weight_or_ones
    is_used = (weight != 0) & ~np.isnan(values)
    first, second = is_used & (data.y == signal), is_used & (data.y != signal)
    return Sample(values[first], weight[first]), Sample(values[second], weight[second])


def _judge(samples: tuple[Sample, Sample], roc: Roc, edges: NDArray[np.float64]) -> dict[str, Any]:
    return {
        "roc_integral": roc.integral(),
        "separation": figures.separation(*samples, edges),
        "significance": figures.significance(*samples),
        "signal_efficiency": {str(b): roc.signal_efficiency(b) for b in BACKGROUND_LEVELS},
    }


def _verdict(forest: Forest, tests: dict[str, Any], train_roc: float, test_roc: float) -> str:
    least = min(found["probability"] for found in tests.values())
    figures = (
        f"the lower Kolmogorov-Smirnov probability is {least:.2g}, and the ROC integral is"
        f" {train_roc:.3f} in training and {test_roc:.3f} in the test sample."
    )
    if least >= _DOUBTFUL and train_roc - test_roc <= _ROC_GAP:
        return f"No sign of overtraining: {figures}"
    if least >= LIMIT:
        return f"Possibly overtrained: {figures} Take efficiencies from the test sample only."
    roles = " and ".join(role for role in ROLES if tests[role]["probability"] < LIMIT)
    advice = (
        "Fewer or shallower trees, or larger leaves, would lessen it."
        if forest.boosting
        else "A random forest fits its training rows closely by design."
    )
    return (
        f"Overtrained: for {roles}, training and test responses differ by more than chance."
        f" {advice} Take efficiencies from the test sample only."
    )


def _ranking(forest: Forest, train: Dataset, signal: int) -> dict[str, Any]:
    shares = split_importance(forest)
    kind = "gain" if forest.boosting else "impurity"
    if shares is None and forest.boosting and forest.boosting.tmva_ranking is not None:
        kind, shares = "TMVA's ranking", forest.boosting.tmva_ranking
    if shares is None:
        kind, shares = "own separation", np.zeros(forest.schema.n_features)
        for feature, column in enumerate(dense(train.x, "Ranking by separation").T):
            samples = _by_class(column.astype(np.float64), train, signal)
            low, high = np.fmin.reduce(column) / 2, np.fmax.reduce(column) / 2
            if low < high and all(sample.weight.sum() > 0 for sample in samples):
                scaled = (Sample((values / 2 - low) / (high - low), w) for values, w in samples)
                edges = np.linspace(0, 1 + 1e-6, figures.N_BINS + 1)
                shares[feature] = figures.separation(next(scaled), next(scaled), edges)
    return rankings(forest) | {"ranking_by": kind, "ranking": ranked(forest, shares)}
