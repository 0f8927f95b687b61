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
