"""A sketch of the training rows, which tells whether other data holds some of them.

Each row is rounded coarsely, so that its last digits do not matter, and hashed with its label. The
sketch keeps up to 32 bits of that: so few that many possible rows share each value, and trying all
rows does not tell which was meant. A table whose rows mostly recur by chance gets no hashes.
"""

import base64
import hashlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset
from rfcli.errors import ModelError

Hashes: TypeAlias = NDArray[np.uint64]

MOST_HASHES = 1 << 16  # of more rows, those with the lowest hashes are a random sample
_SAMPLED_ROWS, _SAMPLED_CELLS = 256, 1 << 15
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
_VARIED_BITS, _FEW_TWINS = 32, 0.05
# A value this near to the edge of a step may have been rounded over it. If that has happened to
# over this share of the matches, other rows will have crossed two edges, and cannot be found.
_NEAR_EDGE, _MOST_CROSSED = 0.25, 0.05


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

    def hashes(self, data: Dataset) -> Hashes:
        hashes = _label_hashes(data)
        for place, position in enumerate(self._positions(data)):
            hashes += _cell_hashes(np.floor(position), place)
        return hashes

    def probes(self, data: Dataset) -> Hashes:
        """As (rows, 2): its hash, and that with one value over the nearest edge of a step."""
        hashes, least = self.hashes(data), np.full(len(data.y), _NEAR_EDGE)
        near = hashes.copy()
        for place, position in enumerate(self._positions(data)):
            with np.errstate(invalid="ignore"):
                distance = np.abs(position - np.rint(position))
            rows = np.flatnonzero(distance < least)
            own, edge = np.floor(position[rows]), np.rint(position[rows])
            other = np.where(own == edge, own - 1, own + 1)
            near[rows] = hashes[rows] - _cell_hashes(own, place) + _cell_hashes(other, place)
            least[rows] = distance[rows]
        return np.column_stack([hashes, near])

    def _positions(self, data: Dataset) -> Iterator[NDArray[np.float64]]:
        """Each column's values, counted in steps."""
        columns = [data.x[:, feature] for feature in self.features]
        columns += [] if data.schema.classes else list(data.y.T)
        for column, exponent in zip(columns, self.exponents, strict=True):
            with np.errstate(over="ignore"):
                position = np.multiply(column, 2.0**-exponent, dtype=np.float64) + _OFFSET
            yield position

    def repeated(self, hashes: Hashes) -> NDArray[np.bool_] | None:
        """The rows that have a twin, if they are many, and too varied to be equal by chance."""
        if self.row_bits < _VARIED_BITS:
            return None
        ordered = np.sort(hashes)
        twins = ordered[1:][ordered[1:] == ordered[:-1]]
        return np.isin(hashes, twins) if len(twins) > _FEW_TWINS * len(hashes) else None


def _label_hashes(data: Dataset) -> Hashes:
    labels = data.y if data.schema.classes else np.zeros(len(data.y))
    return _mixed(labels.astype(np.uint64) * _MIXER)


def _cell_hashes(steps: NDArray[np.float64], place: int) -> Hashes:
    steps[steps != steps] = 0.5  # there are many NaNs, and no step is a half
    return _mixed(_mixed(steps.view(np.uint64)) + np.uint64(place + 1))


def _mixed(words: Hashes) -> Hashes:
    words = (words ^ words >> np.uint64(32)) * _MIXER
    return words ^ words >> np.uint64(29)


def _last_bits(hashes: Hashes, count: int) -> NDArray[np.uint32]:
    return hashes.astype(np.uint32) & np.uint32(2**count - 1)


def digest(data: Dataset, hashes: Hashes) -> str:
    """Of the rows in their order, their weights to about three digits, and their groups."""
    weights = (np.abs(data.weight_or_ones) * (1 + _OFFSET)).view(np.uint64) >> np.uint64(42)
    parts = [hashes, weights, np.empty(0) if data.group is None else data.group]
    words = b"".join(part.astype("<u8").tobytes() for part in parts)
    return hashlib.sha256(words).hexdigest()[:16]


def lowest(hashes: Hashes) -> Hashes:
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
    n_rows: NDArray[np.uint8]  # per hash: 1, 2, or 3 for more

    @staticmethod
    def of(rounding: Rounding, hashes: Hashes, digest: str = "") -> "Sketch":
        hashes, coverage = lowest(hashes), 2**32
        if len(hashes) > MOST_HASHES:
            coverage = int(hashes[-1] >> np.uint64(32))
            hashes = hashes[hashes >> np.uint64(32) < coverage]
        # A new row has a twin about as often as a training row has one among the others.
        distinct, counts = np.unique(hashes, return_counts=True)
        is_mostly_twins = counts[counts > 1].sum() >= _MOST_CHANCE * len(hashes)
        if is_mostly_twins and rounding.row_bits >= _VARIED_BITS:  # someone has repeated them
            counts[:] = 1
        chance = float(f"{(counts[counts > 1].sum() + 0.5) / (counts.sum() + 0.5):.3g}")
        least_bits = len(distinct).bit_length() + _SPARE_BITS
        bits = min(32, max(least_bits, rounding.row_bits - _SPARE_BITS))
        distinct = distinct[: len(distinct) * (chance < _MOST_CHANCE)]
        kept, first = np.unique(_last_bits(distinct, bits), return_index=True)
        n_rows = np.minimum(counts[first], 3).astype(np.uint8)
        return Sketch(rounding, digest, chance, coverage, bits, kept, n_rows)

    def match(self, probes: Hashes) -> Match | None:
        """None unless more of these rows are in the sketch than chance explains."""
        if not len(self.hashes):
            return None
        is_sampled = probes >> np.uint64(32) < self.coverage
        wanted = _last_bits(probes, self.hash_bits)
        places = np.searchsorted(self.hashes, wanted).clip(0, len(self.hashes) - 1)
        n_twins = np.where(is_sampled & (self.hashes[places] == wanted), self.n_rows[places], 0)
        by_twins = np.bincount(n_twins[is_sampled[:, 0], 0], minlength=3).tolist()
        n_sampled, n_found = sum(by_twins), sum(by_twins[1:])
        if not (self._exceeds_chance(n_found, n_sampled) and _has_too_many_singles(*by_twins[:3])):
            return None
        is_seen, is_probed = n_twins[:, 0] > 0, probes[:, 0] != probes[:, 1]
        is_crossed = ~is_seen & (n_twins[:, 1] > 0)
        n_crossed, is_complete = int(is_crossed.sum()), self.coverage == 2**32
        if self._exceeds_chance(n_crossed, int((is_probed & ~is_seen).sum())):
            is_complete &= n_crossed <= _MOST_CROSSED * n_found
        if is_complete and self.rounding.row_bits >= _VARIED_BITS:
            is_seen, n_found = is_seen | is_crossed, n_found + n_crossed
        share = (n_found / n_sampled - self._accident) / (1 - self._accident)
        return Match(is_seen, round(share * len(probes)), is_complete)

    @property
    def _accident(self) -> float:
        """The chance that another row has one of the hashes."""
        return float(len(self.hashes) / 2**self.hash_bits)

    def _exceeds_chance(self, n_found: int, n_rows: int) -> bool:
        chance = self.chance + self._accident
        # Both the count and the estimate of the chance fluctuate.
        variance = n_rows * chance * max(0, 1 - chance) * (1 + n_rows / len(self.hashes))
        expected = n_rows * min(chance * _CHANCE_MARGIN, (1 + 3 * chance) / 4)
        return n_found > expected + _DEVIATIONS * math.sqrt(variance)

    def describe(self) -> dict[str, Any]:
        by_twins = (self.hashes[self.n_rows == count].astype("<u4") for count in (1, 2, 3))
        texts = [base64.urlsafe_b64encode(hashes.tobytes()).decode() for hashes in by_twins]
        fields = vars(self) | {"rounding": vars(self.rounding), "hashes": texts}
        return {name: value for name, value in fields.items() if name != "n_rows"}

    @staticmethod
    def restore(description: Any, n_features: int, n_targets: int) -> "Sketch":
        try:
            features, exponents = (
                tuple(map(int, description["rounding"][name])) for name in ("features", "exponents")
            )
            parts = [
                np.frombuffer(base64.urlsafe_b64decode(t), "<u4") for t in description["hashes"]
            ]
            hashes, first = np.unique(np.concatenate(parts), return_index=True)
            sketch = Sketch(
                Rounding(features, exponents, int(description["rounding"]["row_bits"])),
                str(description["digest"]),
                float(description["chance"]),
                int(description["coverage"]),
                int(description["hash_bits"]),
                hashes,
                np.array([1, 2, 3], np.uint8).repeat(list(map(len, parts)))[first],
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


def _has_too_many_singles(n_unmatched: int, n_singles: int, n_pairs: int) -> bool:
    """From how many rows match no training row, exactly one, and exactly two.

    New rows may all come from a part of the table where rows often recur. But wherever they come
    from, their matches are a mix of Poisson counts, for which P(1)^2 is at most 2 P(0) P(2).
    """
    most = math.sqrt(2 * n_unmatched * n_pairs)
    noise = math.sqrt(most + min(n_unmatched, n_pairs) + 1) if n_pairs else 0.0
    return n_singles > most + _DEVIATIONS * noise


def find_seen(sketches: Sequence[Sketch], probes: Sequence[Hashes]) -> Match | None:
    """For the rows' probes under each sketch's rounding. A merged model has several."""
    found = [m for s, own in zip(sketches, probes, strict=True) if (m := s.match(own))]
    if not found:
        return None
    is_seen = np.logical_or.reduce([match.is_seen for match in found])
    n_seen = sum(match.n_seen for match in found)
    n_seen = min(n_seen, int(is_seen.sum()) if all(m.is_complete for m in found) else len(is_seen))
    return Match(is_seen, n_seen, all(match.is_complete for match in found))
