"""Grow a forest, and keep score on its own training rows as it grows."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset
from rfcli.engine.backends import open_backend
from rfcli.engine.encoding import encode_columns, encode_targets
from rfcli.engine.grower import Batch, Plan
from rfcli.engine.predictor import Predictor, Tally
from rfcli.errors import OptionError
from rfcli.kernels.predict import IN_BAG, OUT_OF_BAG
from rfcli.model.forest import Forest
from rfcli.model.trees import Trees
from rfcli.options import MAX_DETERMINANT_TARGETS, Backend, Options
from rfcli.parallel import results_in_order


@dataclass(frozen=True)
class BagScore:
    """How the rows fare with only the trees that left them out, or only those that drew them."""

    error: float | None  # the error rate, if this is classification and any row had a vote
    mse: NDArray[np.float64] | None  # per target, likewise for regression
    unscored_share: float  # of the rows; they had no such tree and are left out


@dataclass(frozen=True)
class Watcher:
    """A caller's interest in a training run."""

    every: int  # trees between two calls of `on_score`
    on_score: Callable[[int, BagScore], None]  # the trees so far, and their out-of-bag score
    on_trees: Callable[[int], None]  # the trees so far


@dataclass(frozen=True)
class Trained:
    forest: Forest
    out_of_bag: BagScore
    in_bag: BagScore | None  # only with a watcher


def train_forest(
    data: Dataset, options: Options, jobs: int, backend: Backend, watcher: Watcher | None = None
) -> Trained:
    options = options.for_data(data.schema.task, data.schema.n_features)
    if options.criterion == "determinant" and data.schema.n_targets > MAX_DETERMINANT_TARGETS:
        raise OptionError(
            f"The determinant criterion takes up to {MAX_DETERMINANT_TARGETS} targets."
        )
    targets = encode_targets(data, options.normalize_targets)
    plan = Plan(encode_columns(data.x, targets.source_row, jobs), targets, options)
    stage_size = watcher.every if watcher else options.trees
    calls = _schedule(plan, stage_size, jobs)
    n_growers = min(jobs, len(calls))
    wanted = [OUT_OF_BAG, IN_BAG] if watcher else [OUT_OF_BAG]
    tallies = {which: Tally(len(data.y), data.schema) for which in wanted}

    stages: list[Trees] = []
    stage: list[Batch] = []
    with (
        open_backend(backend, plan, n_growers) as grow,
        results_in_order(grow, calls, n_growers) as batches,
    ):
        for numbers, batch in zip(calls, batches, strict=True):
            stage.append(batch)
            if watcher:
                watcher.on_trees(numbers.stop)
            if numbers.stop % stage_size and numbers.stop < options.trees:
                continue
            stages.append(Trees.join([part.trees for part in stage]))
            bags = np.concatenate([part.bags for part in stage])
            stage.clear()
            predictor = Predictor(stages[-1], data.schema, options.voting)
            for which, tally in tallies.items():
                if options.bootstrap or which == IN_BAG:
                    predictor.add_to(tally, data.x, jobs, which, bags)
            if watcher and numbers.stop % stage_size == 0:
                watcher.on_score(numbers.stop, _score(tallies[OUT_OF_BAG], data))

    forest = Forest(Trees.join(stages), data.schema, options, len(data.y))
    scores = {which: _score(tally, data) for which, tally in tallies.items()}
    return Trained(forest, scores[OUT_OF_BAG], scores.get(IN_BAG))


def _schedule(plan: Plan, stage_size: int, jobs: int) -> list[range]:
    """The trees of each call. None spans two stages, and they shrink so that jobs end together."""
    total, bounds = plan.options.trees, [0]
    while (done := bounds[-1]) < total:
        fair_share = max(1, (total - done) // (2 * jobs))
        bounds.append(done + min(plan.trees_per_call, fair_share, stage_size - done % stage_size))
    return [range(start, stop) for start, stop in itertools.pairwise(bounds)]


def _score(tally: Tally, data: Dataset) -> BagScore:
    has_vote = tally.votes > 0
    unscored_share = 1 - float(has_vote.mean())
    if not has_vote.any():
        return BagScore(None, None, unscored_share)
    if data.schema.classes:
        is_wrong = tally.sums.argmax(axis=1) != data.y
        return BagScore(float(is_wrong[has_vote].mean()), None, unscored_share)
    errors = tally.sums[has_vote] / tally.votes[has_vote, None] - data.y[has_vote]
    return BagScore(None, np.square(errors).mean(axis=0), unscored_share)
