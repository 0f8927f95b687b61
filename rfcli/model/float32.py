"""Thresholds for data, and for and from tools, that have only float32."""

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
    """What such a tool gets to see: the threshold itself, unless it would round wrongly."""
    single = float32_for_tables(exact)
    is_safe = (float32_nearest(exact) == single) & (np.abs(exact) <= FLOAT32_MAX)
    return np.where(is_safe, exact, single)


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
    decimals, is_decimal = _short_decimals(thresholds)
    nearest = float32_nearest(decimals)
    below = np.nextafter(nearest, np.float32(-FLOAT32_MAX))
    return np.where(
        is_decimal, np.where(decimals <= thresholds, nearest, below), float32_floor(thresholds)
    )


def _short_decimals(values: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Each value to 7 digits, and whether it is that but for rounding."""
    # Powers of ten up to 1e22 are exact, so the division gives the decimal's own float64.
    scale = 10.0 ** np.maximum(6 - np.floor(np.log10(np.abs(values).clip(1e-16, 1e7))), 0)
    decimals = np.rint(values.clip(-1e7, 1e7) * scale) / scale
    return decimals, np.abs(decimals - values) <= 1e-13 * np.abs(decimals)


def settle_grid_cuts(thresholds: NDArray[np.float64], is_single: bool) -> NDArray[np.float64]:
    """Move evenly spaced cuts off the short decimals, which then go the same way as float64 and as
    float32. If the training data `is_single`, any cut can move without passing a value."""
    decimals, is_decimal = _short_decimals(thresholds)
    is_moved = is_decimal & (float32_nearest(decimals) != decimals)
    is_moved |= is_single & (thresholds != 0) & (np.abs(thresholds) < FLOAT32_MAX)
    singles = float32_floor(thresholds) if is_single else float32_for_tables(thresholds)
    return np.where(is_moved, widen_thresholds(singles.astype(np.float64)), thresholds)


def is_too_coarse(thresholds: NDArray[np.float64], saw_missing: bool) -> bool:
    """Whether float32 loses more than the last digits of a fraction."""
    cuts = thresholds[np.abs(thresholds) < FLOAT32_MAX]
    is_lost = (np.abs(cuts) > 2**23) | (np.abs(cuts) < 2.0**-126)
    # A split that only tells missing values from known ones has the largest threshold there is.
    is_beyond = len(cuts) < len(thresholds) and not saw_missing
    return bool(is_beyond or (is_lost & (float32_floor(cuts) != cuts)).any())
