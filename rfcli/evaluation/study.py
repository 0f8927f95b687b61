"""A model together with rows to judge it on, and what those rows are to it."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset
from rfcli.errors import OptionError, log
from rfcli.evaluation.samples import find_parts, refuse_training_rows, without_seen_rows
from rfcli.kernels.prediction.leaves import OUT_OF_BAG
from rfcli.model.forest import Forest
from rfcli.prediction.answers import Answerer, Answers
from rfcli.prediction.predictor import Predictor, Tally
from rfcli.settings.options import Voting
from rfcli.tables.matrix import Matrix
from rfcli.training.forest.bagging import as_bits, redraw_bags

Basis = Literal["out-of-bag", "later", "held-out", "training", "in-sample"]
BASES = {
    "out-of-bag": "each training row is judged by the trees that did not draw it",
    "later": "later training rows are judged by smaller forests of the earlier ones",
    "held-out": "the rows are taken as held-out data, which the model has not seen",
    "training": "these are the model's training rows and none is out of bag, so it is flattered",
    "in-sample": "all trees judge all rows, so any that the model was trained on flatter it",
}


@dataclass(frozen=True)
class Study:
    forest: Forest
    data: Dataset
    basis: Basis
    jobs: int
    n_seen: int = 0  # of the given rows, those that the model was trained on

    @staticmethod
    def of(forest: Forest, data: Dataset, jobs: int, judges: bool = True) -> Study:
        """An analysis that `judges` the model needs rows that the model has not seen."""
        if forest.folds:  # each row goes to the model that has not seen its fold
            return Study(forest, data, "held-out", jobs)
        training, held_out = find_parts(forest, data, jobs)
        if training and forest.options.has_out_of_bag:
            return Study(forest, training, "out-of-bag", jobs, len(training.y))
        if not judges:
            return Study(forest, data, "training" if training else "held-out", jobs)
        if training and not held_out:
            refuse_training_rows(len(data.y))
        if not (held_out or forest.knows_rows) and forest.fingerprint:
            log.warning(
                "The model recognises only the whole of its training data, so these rows are taken"
                " as held out. It must not have seen them."
            )
        rows = held_out or without_seen_rows(forest, data)
        return Study(forest, rows, "held-out", jobs, len(data.y) - len(rows.y))

    def facts(self) -> dict[str, Any]:
        """What every summary starts with."""
        is_known = self.n_seen or (self.basis != "in-sample" and self.forest.knows_rows)
        n_seen = self.n_seen if is_known else None
        return {"basis": self.basis, "rows": len(self.data.y), "seen_rows": n_seen}

    @functools.cached_property
    def copies(self) -> NDArray[np.uint8]:
        """How often each tree drew each row, as (trees, rows)."""
        if self.basis != "out-of-bag":
            raise OptionError(
                "This needs the trees' bags: a random forest that rfcli has trained with"
                " out-of-bag rows, and its training data unchanged."
            )
        return redraw_bags(self.data, self.forest, self.jobs)

    def answerer(self) -> Callable[[Matrix, NDArray[np.intp]], NDArray[np.float64]]:
        """It takes other features for some of the rows. A row without a tree gets NaN."""
        answerer, schema, output = Answerer(self.forest), self.forest.schema, self.forest.output

        def answer(x: Matrix, rows: NDArray[np.intp]) -> NDArray[np.float64]:
            if self.basis != "out-of-bag":
                return answerer.answer(x, self.jobs).values
            tally, bags = Tally(len(x), output.n_sums(schema)), as_bits(self.copies.take(rows, 1))
            answerer.predictor.add_to(tally, x, self.jobs, OUT_OF_BAG, bags)
            return Answers.of(tally.finish(output, schema), schema).values

        return answer

    def stages(
        self, ends: Sequence[int], voting: Voting | None = None
    ) -> Iterator[tuple[NDArray[np.float64], NDArray[np.bool_]]]:
        """For each of these numbers of trees: the answers, and which rows have them."""
        forest, x = self.forest.with_voting(voting), self.data.x
        if self.basis != "out-of-bag":
            for answers in Answerer(forest).in_stages(x, ends, self.jobs):
                yield answers.values, np.ones(len(x), bool)
            return
        bags, schema, output = as_bits(self.copies), forest.schema, forest.output
        tally = Tally(len(x), output.n_sums(schema))
        for end, trees in zip(ends, forest.votes.parts(ends), strict=True):
            own_bags = bags[end - len(trees) : end]
            Predictor(trees, schema, output).add_to(tally, x, self.jobs, OUT_OF_BAG, own_bags)
            yield Answers.of(tally.finish(output, schema), schema).values, tally.n_trees > 0


def stage_ends(n_trees: int, n_stages: int) -> list[int]:
    """Numbers of trees up to all of them, closer together at the start."""
    if n_stages >= n_trees:
        return list(range(1, n_trees + 1))
    steps = np.square(np.arange(n_stages + 1) / n_stages)
    return np.unique(np.rint(1 + steps * (n_trees - 1)).astype(int)).tolist()


def some_rows(n_rows: int, most: int) -> NDArray[np.intp]:
    """All rows, or a fixed random sample in their order."""
    if n_rows <= most:
        return np.arange(n_rows)
    return np.sort(np.argsort(np.random.PCG64(0).random_raw(n_rows))[:most])
