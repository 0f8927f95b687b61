"""A sketch of the training rows, which tells whether other data holds some of them.

Each row is rounded coarsely, so that its last digits do not matter, and hashed with its label. The
sketch keeps up to 32 bits of that, sorted: so few that many possible rows share each value,
and trying all rows does not tell which was meant. A table that repeats its rows gets no hashes.
"""

import base64
import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset
from rfcli.errors import ModelError

MOST_HASHES = 1 << 16  # of more rows, those with the lowest hashes are a random sample
_SAMPLED_ROWS, _SAMPLED_CELLS = 256, 1 << 18
# Features are taken, the most varied first, until they tell rows apart by this many bits.
_WANTED_BITS, _MOST_FEATURES = 80, 500
# The steps in a feature's spread, and in those of all features together, as powers of 2.
_STEP_BITS, _ALL_STEP_BITS = 8, 40
# A hash has this many bits fewer than a row. But it has this many more than it takes to count the
# rows, so that few new ones match by accident.
_SPARE_BITS = 6
_OFFSET = math.sqrt(2) - 1  # no short decimal or fraction lies on the edge of a step
_MIXER = np.uint64(0x9E3779B97F4A7C15)
# If more of the rows have a twin, finding one proves nothing.
_MOST_CHANCE = 0.8
_DEVIATIONS, _CHANCE_MARGIN = 4.0, 1.25


@dataclass(frozen=True)
class Rounding:
    """Which features are hashed, and to which powers of 2 they and then the targets are rounded."""

    features: tuple[int, ...]
    exponents: tuple[int, ...]
    row_bits: int  # about how many it takes to name a rounded row

    @staticmethod
    def of(data: Dataset) -> "Rounding":
        n_rows = min(len(data.y), max(32, min(_SAMPLED_ROWS, _SAMPLED_CELLS // data.x.shape[1])))
        rows = np.arange(n_rows) * len(data.y) // n_rows
        sample = np.sort(np.nan_to_num(data.x[rows].astype(np.float64)), axis=0)
        # Each value's run of equal ones, from which follows how often two rows agree.
        places = np.arange(n_rows)[:, None]
        is_new = np.concatenate([np.ones_like(sample[:1], bool), sample[1:] != sample[:-1]])
        n_pairs = (places - np.maximum.accumulate(places * is_new)).sum(axis=0)
        bits = np.log2(n_rows**2 / (2 * n_pairs + n_rows))
        order = np.argsort(-bits, kind="stable")[:_MOST_FEATURES]
        features = order[: 1 + np.searchsorted(np.cumsum(bits[order]), _WANTED_BITS)]
        sample = sample[:, features]
        if not data.schema.classes:
            sample = np.column_stack([sample, np.sort(data.y[rows], axis=0)])
        # In halves, since a difference could overflow.
        inner = sample[-1 - n_rows // 10] / 2 - sample[n_rows // 10] / 2
        spread = np.where(inner > 0, inner, sample[-1] / 2 - sample[0] / 2)
        step_bits = max(_STEP_BITS, -(-_ALL_STEP_BITS // sample.shape[1]))
        exponents = np.maximum(np.frexp(spread)[1] + 1 - step_bits, -1000)
        is_continuous = n_pairs[features] <= n_rows // 32
        row_bits = int(np.where(is_continuous, step_bits, bits[features]).sum())
        return Rounding(tuple(features.tolist()), tuple(exponents.tolist()), row_bits)

    def hashes(self, data: Dataset) -> NDArray[np.uint64]:
        columns = [data.x[:, feature] for feature in self.features]
        if data.schema.classes:
            hashes = data.y.astype(np.uint64) + np.uint64(1)
        else:
            hashes, columns = np.ones(len(data.y), np.uint64), [*columns, *data.y.T]
        for column, exponent in zip(columns, self.exponents, strict=True):
            with np.errstate(over="ignore"):
                steps = np.floor(np.multiply(column, 2.0**-exponent, dtype=np.float64) + _OFFSET)
            steps[steps != steps] = 0.5  # there are many NaNs, and no step is a half
            hashes = _mixed(hashes * _MIXER ^ _mixed(steps.view(np.uint64)))
        return hashes


def _mixed(words: NDArray[np.uint64]) -> NDArray[np.uint64]:
    words = (words ^ words >> np.uint64(32)) * _MIXER
    return words ^ words >> np.uint64(29)


def _last_bits(hashes: NDArray[np.uint64], count: int) -> NDArray[np.uint32]:
    return hashes.astype(np.uint32) & np.uint32(2**count - 1)


def digest(data: Dataset, hashes: NDArray[np.uint64]) -> str:
    """Of the rows in their order, their weights to about three digits, and their groups."""
    weights = (np.abs(data.weight_or_ones) * (1 + _OFFSET)).view(np.uint64) >> np.uint64(42)
    parts = [hashes, weights, np.empty(0) if data.group is None else data.group]
    words = b"".join(part.astype("<u8").tobytes() for part in parts)
    return hashlib.sha256(words).hexdigest()[:16]


def lowest(hashes: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """All that a sketch needs of them."""
    if len(hashes) > MOST_HASHES + 1:
        hashes = np.partition(hashes, MOST_HASHES)[: MOST_HASHES + 1]
    return np.sort(hashes)


@dataclass(frozen=True)
class Match:
    is_seen: NDArray[np.bool_]  # per row; if the sketch is a sample, only for those in it
    n_seen: int  # an estimate, without those that match by accident
    is_complete: bool


@dataclass(frozen=True)
class Sketch:
    rounding: Rounding
    digest: str  # of all the data, a holdout included
    chance: float  # that a new row equals a training row
    # Counted in steps of 2**-32, the rows with the hashes up to this one are sampled.
    coverage: int
    hash_bits: int
    hashes: NDArray[np.uint32]

    @staticmethod
    def of(rounding: Rounding, hashes: NDArray[np.uint64], digest: str = "") -> "Sketch":
        hashes, coverage = lowest(hashes), 2**32
        if len(hashes) > MOST_HASHES:
            coverage = int(hashes[-1] >> np.uint64(32))
            hashes = hashes[hashes >> np.uint64(32) < coverage]
        # A new row has a twin about as often as a training row has one among the others.
        counts = np.unique(hashes, return_counts=True)[1]
        chance = float(f"{(counts[counts > 1].sum() + 0.5) / (len(hashes) + 0.5):.3g}")
        least_bits = len(hashes).bit_length() + _SPARE_BITS
        bits = min(32, max(least_bits, rounding.row_bits - _SPARE_BITS))
        kept = np.unique(_last_bits(hashes[: len(hashes) * (chance < _MOST_CHANCE)], bits))
        return Sketch(rounding, digest, chance, coverage, bits, kept)

    def match(self, hashes: NDArray[np.uint64]) -> Match | None:
        """None unless more of these rows are in the sketch than chance explains."""
        is_sampled = hashes >> np.uint64(32) < self.coverage
        is_seen = is_sampled & np.isin(_last_bits(hashes, self.hash_bits), self.hashes)
        n_sampled, n_found, n_kept = int(is_sampled.sum()), int(is_seen.sum()), len(self.hashes)
        accident = n_kept / 2**self.hash_bits
        chance = self.chance + accident
        # Both the count and the estimate of the chance fluctuate.
        variance = n_sampled * chance * max(0, 1 - chance) * (1 + n_sampled / max(1, n_kept))
        expected = n_sampled * min(chance * _CHANCE_MARGIN, (1 + 3 * chance) / 4)
        if not n_found or n_found <= expected + _DEVIATIONS * math.sqrt(variance):
            return None
        share = (n_found / n_sampled - accident) / (1 - accident)
        return Match(is_seen, round(share * len(hashes)), self.coverage == 2**32)

    def describe(self) -> dict[str, Any]:
        text = base64.urlsafe_b64encode(self.hashes.astype("<u4").tobytes()).decode()
        return vars(self) | {"rounding": vars(self.rounding), "hashes": text}

    @staticmethod
    def restore(description: Any, n_features: int, n_targets: int) -> "Sketch":
        try:
            features, exponents = (
                tuple(map(int, description["rounding"][name])) for name in ("features", "exponents")
            )
            sketch = Sketch(
                Rounding(features, exponents, int(description["rounding"]["row_bits"])),
                str(description["digest"]),
                float(description["chance"]),
                int(description["coverage"]),
                int(description["hash_bits"]),
                np.frombuffer(base64.urlsafe_b64decode(description["hashes"]), "<u4"),
            )
            if (
                len(exponents) == len(features) + n_targets
                and all(0 <= feature < n_features for feature in features)
                and all(-1000 <= exponent <= 1024 for exponent in exponents)
                and 0 <= sketch.chance <= 1
                and 0 <= sketch.coverage <= 2**32
                and len(sketch.hashes).bit_length() <= sketch.hash_bits <= 32
            ):
                return sketch
        except (KeyError, TypeError, ValueError, OverflowError):
            pass
        raise ModelError("its sketch of the training rows is damaged.")


def find_seen(sketches: Sequence[Sketch], hashes: Sequence[NDArray[np.uint64]]) -> Match | None:
    """For the rows' hashes under each sketch's rounding. A merged model has several."""
    found = [m for s, own in zip(sketches, hashes, strict=True) if (m := s.match(own))]
    if not found:
        return None
    is_seen = np.logical_or.reduce([match.is_seen for match in found])
    n_seen = sum(match.n_seen for match in found)
    n_seen = min(n_seen, int(is_seen.sum()) if all(m.is_complete for m in found) else len(is_seen))
    return Match(is_seen, n_seen, all(match.is_complete for match in found))
