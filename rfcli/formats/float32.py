"""Thresholds for, and from, tools that compare in float32."""

import numpy as np
from numpy.typing import NDArray

FLOAT32_MAX = float(np.finfo(np.float32).max)


def float32_floor(thresholds: NDArray[np.float64]) -> NDArray[np.float32]:
    """The float32 thresholds that send every float32 value the same way."""
    nearest = float32_nearest(thresholds)
    is_above = (nearest > thresholds) & (nearest > -FLOAT32_MAX)
    return np.nextafter(nearest, np.float32(-np.inf), out=nearest, where=is_above)


def float32_nearest(values: NDArray[np.float64]) -> NDArray[np.float32]:
    return values.clip(-FLOAT32_MAX, FLOAT32_MAX).astype(np.float32)


def visible_thresholds(exact: NDArray[np.float64]) -> NDArray[np.float64]:
    """What such a tool gets to see: the threshold itself, unless rounding would raise it."""
    floor = float32_floor(exact)
    is_safe = (float32_nearest(exact) == floor) & (np.abs(exact) <= FLOAT32_MAX)
    return np.where(is_safe, exact, floor)


def widen_thresholds(written: NDArray[np.float64]) -> NDArray[np.float64]:
    """The float64 thresholds that act like rounding both sides to float32 and comparing."""
    own = float32_nearest(written)
    above = np.nextafter(own, np.float32(FLOAT32_MAX))
    halfway = own.astype(np.float64) / 2 + above.astype(np.float64) / 2
    return np.where(halfway.astype(np.float32) > own, np.nextafter(halfway, -np.inf), halfway)


def float32_for_tables(thresholds: NDArray[np.float64]) -> NDArray[np.float32]:
    """Like `float32_floor`, but it keeps a short decimal that lies on a threshold on its side.

    The midpoint of 0.0 and 0.2 is 0.1, which such data holds too, and float32 rounds that up.
    """
    decimals = np.array([float(f"{threshold:.7g}") for threshold in thresholds.tolist()])
    nearest = float32_nearest(decimals)
    below = np.nextafter(nearest, np.float32(-FLOAT32_MAX))
    is_decimal = np.isclose(decimals, thresholds, rtol=1e-13, atol=0)
    return np.where(
        is_decimal, np.where(decimals <= thresholds, nearest, below), float32_floor(thresholds)
    )


def is_too_coarse(thresholds: NDArray[np.float64], saw_missing: bool) -> bool:
    """Whether float32 loses more than the last digits of a fraction."""
    cuts = thresholds[np.abs(thresholds) < FLOAT32_MAX]
    is_lost = (np.abs(cuts) > 2**23) | (np.abs(cuts) < 2.0**-126)
    # A split that only tells missing values from known ones has the largest threshold there is.
    is_beyond = len(cuts) < len(thresholds) and not saw_missing
    return bool(is_beyond or (is_lost & (float32_floor(cuts) != cuts)).any())
