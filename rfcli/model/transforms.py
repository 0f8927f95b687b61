"""What TMVA may do to a row before its trees see it. Like TMVA, each step takes float32."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from rfcli.model.output import Steps

type Kind = Literal["decorrelate", "normalize"]
_LARGEST = 3.4e38


@dataclass(frozen=True)
class Transform:
    kind: Kind
    # The matrix that multiplies a row. Or two rows, with the values that become -1 and 1.
    numbers: NDArray[np.float64]

    def apply(self, x: Any, steps: Steps) -> Any:
        single = steps.to_float32
        x = single(steps.clip(x, -_LARGEST, _LARGEST))
        if self.kind == "decorrelate":
            return steps.times_matrix(x, self.numbers)
        lowest, highest = self.numbers.astype(np.float32)
        scale = (1 / (highest - lowest)).astype(np.float64)
        shifted = single(x - steps.row(lowest.astype(np.float64)))
        return single(single(shifted * steps.row(scale)) * 2 - 1)

    def is_usable(self, n_features: int) -> bool:
        if self.kind == "decorrelate":
            return self.numbers.shape == (n_features,) * 2 and bool(
                (np.abs(self.numbers) < 1e100).all()
            )
        if self.numbers.shape != (2, n_features) or not (np.abs(self.numbers) < _LARGEST / 2).all():
            return False
        lowest, highest = self.numbers.astype(np.float32)
        return self.kind == "normalize" and bool((highest - lowest > 1e-37).all())
