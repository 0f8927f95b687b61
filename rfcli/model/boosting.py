"""What is known of boosted trees besides how they answer."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfcli.errors import ModelError
from rfcli.model.trees import Trees

_ARRAYS = "gain", "tmva_ranking", "ranking_sums"


class Validation(NamedTuple):
    """The loss against the number of rounds, on rows that those trees had not seen."""

    rows: int
    is_set_aside: bool  # from the training data; the model was then trained on all rows
    measure: str
    trees: tuple[int, ...]
    loss: tuple[float, ...]
    best: int  # of `trees`: beyond it, the loss did not fall by more than a trifle


@dataclass(frozen=True)
class Boosting:
    # Per feature, as shares. Only training can tell these.
    gain: NDArray[np.float64] | None = None  # the fall in the training loss
    tmva_ranking: NDArray[np.float64] | None = None
    ranking_sums: NDArray[np.float64] | None = None  # behind those two; resuming adds to them
    validation: Validation | None = None
    # The attributes of an imported TMVA file's spectators, which its Reader program declares too.
    spectators: tuple[dict[str, str], ...] = ()
    trained_by: str | None = None  # XGBoost or LightGBM

    @staticmethod
    def of_sums(sums: NDArray[np.float64]) -> Boosting:
        gain, tmva_ranking = (each / (each.sum() or 1.0) for each in (sums[0], np.sqrt(sums[1])))
        return Boosting(gain, tmva_ranking, sums)

    def check(self, trees: Trees, n_features: int, trees_per_round: int) -> None:
        outputs = np.repeat(np.arange(len(trees)) % trees_per_round, trees.leaves_per_tree())
        if not np.array_equal(trees.entry_output, outputs):
            raise ModelError("its trees do not take the classes or targets in turn.")
        for shares in self.gain, self.tmva_ranking:
            if shares is not None and not (shares.shape == (n_features,) and (shares <= 1).all()):
                raise ModelError("its ranking does not fit its features.")
        sums = self.ranking_sums
        if sums is not None and not (sums.shape == (2, n_features) and np.isfinite(sums).all()):
            raise ModelError("its ranking does not fit its features.")

    def describe(self) -> dict[str, Any]:
        values = {k: v.tolist() if isinstance(v, np.ndarray) else v for k, v in vars(self).items()}
        return values | {"validation": self.validation and self.validation._asdict()}

    @staticmethod
    def restore(description: Any) -> Boosting:
        try:
            gain, tmva_ranking, sums = (
                None if description.get(name) is None else np.array(description[name], np.float64)
                for name in _ARRAYS
            )
            spectators = tuple(
                {str(key): str(text) for key, text in spectator.items()}
                for spectator in description["spectators"]
            )
            validation = None
            if found := description.get("validation"):
                trees, losses = zip(*zip(found["trees"], found["loss"], strict=True), strict=True)
                validation = Validation(
                    int(found["rows"]),
                    bool(found["is_set_aside"]),
                    str(found["measure"]),
                    tuple(map(int, trees)),
                    tuple(map(float, losses)),
                    int(found["best"]),
                )
            trained_by = description.get("trained_by") and str(description["trained_by"])
            return Boosting(gain, tmva_ranking, sums, validation, spectators, trained_by)
        except AttributeError, KeyError, TypeError, ValueError, OverflowError:
            raise ModelError("its description of the boosting is damaged.") from None
