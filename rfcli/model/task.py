"""What differs between predicting a class and predicting amounts."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from rfcli.data.schema import Schema
from rfcli.errors import ModelError
from rfcli.model.output import Output
from rfcli.model.trees import Trees


class Task:
    loss_name: ClassVar[str]  # of the mean of `losses`

    def check_leaves(self, trees: Trees, schema: Schema) -> None:
        raise NotImplementedError

    def losses(self, y: NDArray[Any], answers: NDArray[np.float64]) -> NDArray[Any]:
        """Per row, or per row and target."""
        raise NotImplementedError

    def centre(self, y: NDArray[Any]) -> NDArray[np.float64] | None:
        """Where the trees' answers have a spread, what to measure it from."""
        return None

    def tolerance_scale(self, trees: Trees) -> float:
        """The size of an answer, for judging rounding errors."""
        return 1.0


@dataclass
class Classification(Task):
    """y holds places in the schema's classes. A leaf holds the share of each class that it has."""

    output: Output
    loss_name = "error"

    def check_leaves(self, trees: Trees, schema: Schema) -> None:
        if not ((trees.entry_value > 0) & (trees.entry_value <= 1)).all():
            raise ModelError("a leaf has a class share outside 0 to 1.")

    def losses(self, y: NDArray[Any], answers: NDArray[np.float64]) -> NDArray[Any]:
        return np.asarray(self.output.winners(answers) != y)


class Regression(Task):
    """y is (rows, targets). A leaf holds the mean of every target."""

    loss_name = "mse"

    def check_leaves(self, trees: Trees, schema: Schema) -> None:
        if (trees.leaf_size != schema.n_targets).any():
            raise ModelError(f"a leaf does not hold {schema.n_targets} target(s).")

    def losses(self, y: NDArray[Any], answers: NDArray[np.float64]) -> NDArray[Any]:
        return np.asarray(np.square(answers - y))

    def centre(self, y: NDArray[Any]) -> NDArray[np.float64]:
        return np.asarray(np.median(y[:: len(y) // 999 + 1], axis=0))

    def tolerance_scale(self, trees: Trees) -> float:
        return float(np.abs(trees.entry_value).max())


@dataclass
class SeveralLabels(Task):
    """y has a column of 0 or 1 for each class of each label. A leaf holds their means."""

    spans: list[slice]
    loss_name = "error"

    def check_leaves(self, trees: Trees, schema: Schema) -> None:
        Regression().check_leaves(trees, schema)
        if not ((trees.entry_value >= 0) & (trees.entry_value <= 1 + 1e-9)).all():
            raise ModelError("a leaf has a class share outside 0 to 1.")

    def losses(self, y: NDArray[Any], answers: NDArray[np.float64]) -> NDArray[Any]:
        """The share of a row's labels that are wrong."""
        return np.asarray((self.winners(answers) != self.truths(y)).mean(axis=1))

    def winners(self, answers: NDArray[np.float64]) -> NDArray[np.intp]:
        """As (rows, labels): places among each label's classes."""
        return np.column_stack([answers[:, span].argmax(axis=1) for span in self.spans])

    def truths(self, y: NDArray[np.float64]) -> NDArray[np.intp]:
        """The same for y, where a class that training never saw has the place after the last."""
        is_known = np.column_stack([y[:, span].any(axis=1) for span in self.spans])
        return np.where(is_known, self.winners(y), [s.stop - s.start for s in self.spans])


def task_of(schema: Schema, output: Output) -> Task:
    if schema.label_classes:
        return SeveralLabels(schema.label_spans)
    return Classification(output) if schema.classes else Regression()
