"""What is known of boosted trees besides how they answer."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfcli.errors import ModelError

_RANKINGS = "gain", "tmva_ranking"


@dataclass(frozen=True)
class Boosting:
    # Per feature, as shares. Only training can tell these.
    gain: NDArray[np.float64] | None = None  # the fall in the training loss
    tmva_ranking: NDArray[np.float64] | None = None
    # The attributes of an imported TMVA file's spectators, which its Reader program declares too.
    spectators: tuple[dict[str, str], ...] = ()

    def check(self, n_features: int) -> None:
        for shares in self.gain, self.tmva_ranking:
            if shares is not None and not (shares.shape == (n_features,) and (shares <= 1).all()):
                raise ModelError("its ranking does not fit its features.")

    def describe(self) -> dict[str, Any]:
        return {k: v.tolist() if isinstance(v, np.ndarray) else v for k, v in vars(self).items()}

    @staticmethod
    def restore(description: Any) -> "Boosting":
        try:
            gain, tmva_ranking = (
                None if description[name] is None else np.array(description[name], np.float64)
                for name in _RANKINGS
            )
            spectators = tuple(
                {str(key): str(text) for key, text in spectator.items()}
                for spectator in description["spectators"]
            )
            return Boosting(gain, tmva_ranking, spectators)
        except (AttributeError, KeyError, TypeError, ValueError, OverflowError):
            raise ModelError("its description of the boosting is damaged.") from None
