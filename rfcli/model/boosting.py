"""What boosted trees have besides their leaves, and how those add up to a response."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfcli.data.schema import Schema
from rfcli.errors import ModelError
from rfcli.model.trees import Trees
from rfcli.settings.options import Options

# TMVA's answer to an event with a missing value. It fails every cut.
NO_RESPONSE = -999.0
_LARGEST = 1e100


@dataclass(frozen=True)
class Boosting:
    tree_weight: NDArray[np.float64]  # AdaBoost's alpha; 1 in gradient boosting
    signal: int  # its place among the two classes
    ranking: NDArray[np.float64] | None = None  # per feature; only training can tell
    transform: NDArray[np.float64] | None = None  # the trees see this matrix times a row
    answers_missing: bool = True  # TMVA's own trees have no side for missing values
    # The attributes of an imported TMVA file's spectators, which its Reader program declares too.
    spectators: tuple[dict[str, str], ...] = ()

    def responses(
        self, sums: NDArray[np.float64], options: Options, n_trees: int | None = None
    ) -> NDArray[np.float64]:
        """From the sums of weight times leaf over all trees, or over the first few."""
        if options.method == "gradient":
            return np.tanh(sums)
        total = self.total_weight(n_trees)
        return sums / total if total > 0 else np.zeros_like(sums)

    def total_weight(self, n_trees: int | None = None) -> float:
        # Added in the same order as the leaves, so that no response rounds past 1.
        return float(np.cumsum(self.tree_weight[:n_trees])[-1])

    def shares(self, responses: NDArray[np.float64], options: Options) -> NDArray[np.float64]:
        """Responses as (rows, classes), scaled to sum to 1."""
        signal = np.clip(responses if options.purity_leaves else (1 + responses) / 2, 0, 1)
        return np.column_stack([1 - signal, signal] if self.signal else [signal, 1 - signal])

    def check(self, trees: Trees, schema: Schema, options: Options) -> None:
        n_features = schema.n_features
        shapes = (len(trees),), (n_features,), (n_features, n_features)
        arrays = self.tree_weight, self.ranking, self.transform, trees.entry_value
        if len(schema.classes) != 2 or any(
            array is not None and array.shape != shape
            for array, shape in zip(arrays, shapes, strict=False)
        ):
            raise ModelError("its boosting does not fit its trees, features or classes.")
        if not all(array is None or (np.abs(array) < _LARGEST).all() for array in arrays):
            raise ModelError("a tree's weight, a leaf or a matrix holds no usable number.")
        is_by_votes = options.method == "adaboost" and not options.purity_leaves
        if is_by_votes and (np.abs(trees.entry_value) != 1).any():
            raise ModelError("a leaf answers neither +1 nor -1.")
        if self.transform is not None and (self.answers_missing or any(schema.category_counts())):
            raise ModelError("it transforms categories or missing values.")

    def describe(self) -> dict[str, Any]:
        return {k: v.tolist() if isinstance(v, np.ndarray) else v for k, v in vars(self).items()}

    @staticmethod
    def restore(description: Any) -> "Boosting":
        try:
            ranking, transform = (
                None if description[name] is None else np.array(description[name], np.float64)
                for name in ("ranking", "transform")
            )
            return Boosting(
                np.array(description["tree_weight"], np.float64),
                (0, 1).index(description["signal"]),
                ranking,
                transform,
                bool(description["answers_missing"]),
                tuple(
                    {str(key): str(text) for key, text in spectator.items()}
                    for spectator in description.get("spectators", ())
                ),
            )
        except (AttributeError, KeyError, TypeError, ValueError, OverflowError):
            raise ModelError("its description of the boosting is damaged.") from None
