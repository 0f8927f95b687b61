"""A sketch of the training rows, which tells whether other data holds some of them.

Each row is rounded coarsely, so that its last digits do not matter, and hashed with its label. The
sketch keeps up to 32 bits of that: so few that many possible rows share each value, and trying all
rows does not tell which was meant. A table whose rows mostly recur by chance gets no hashes.
"""

import base64
import functools
import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset
from rfcli.errors import ModelError
from rfcli.kernels.hashing import OFFSET, Hashing, add_cell_hashes, hash_labels
from rfcli.kernels.runtime.buffers import singles_or_doubles
from rfcli.parallel import blocks, map_threads
from rfcli.tables.matrix import Matrix, SparseMatrix, dense, without_empty_columns

type Hashes = NDArray[np.uint64]

MOST_HASHES = 1 << 16  # of more rows, those with the lowest hashes are a random sample
_SAMPLED_ROWS, _SAMPLED_CELLS = 256, 1 << 15
# Features are taken, the most varied first, until they tell rows apart by this many bits.
_WANTED_BITS, _FEW_FEATURES, _MOST_FEATURES = 80, 80, 500
# The steps in a feature's spread, and in those of all features together, as powers of 2.
_STEP_BITS, _ALL_STEP_BITS = 8, 40
# A hash has this many bits fewer than a row. But it has this many more than it takes to count the
# rows, so that few new ones match by accident.
_SPARE_BITS = 6
_CELLS_PER_BLOCK = 1 << 19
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
    def of(data: Dataset) -> Rounding:
        n_rows = min(len(data.y), max(32, min(_SAMPLED_ROWS, _SAMPLED_CELLS // data.x.shape[1])))
        rows = np.arange(n_rows) * len(data.y) // n_rows
        sample, places = without_empty_columns(data.x[rows], _MOST_FEATURES)
        sample, n_pairs, bits = _variety(sample)
        order = np.argsort(-bits, kind="stable")[:_MOST_FEATURES]
        features = order[: 1 + np.searchsorted(np.cumsum(bits[order]), _WANTED_BITS)]
        sample = sample[:, features]
        if len(features) > _FEW_FEATURES and len(data.y) >= 2 * _SAMPLED_ROWS:
            # Of many features that seldom vary, the chosen ones have only been lucky in those rows.
            others = (np.arange(_SAMPLED_ROWS) * len(data.y) + len(data.y) // 2) // _SAMPLED_ROWS
            bits[features] = _variety(data.x[others][:, places[features]])[2]
        if not data.schema.classes:
            sample = np.column_stack([sample, np.sort(data.y[rows], axis=0)])
        # In halves, since a difference could overflow.
        inner = sample[-1 - n_rows // 10] / 2 - sample[n_rows // 10] / 2
        spread = np.where(inner > 0, inner, sample[-1] / 2 - sample[0] / 2)
        step_bits = max(_STEP_BITS, -(-_ALL_STEP_BITS // sample.shape[1]))
        exponents = np.maximum(np.frexp(spread)[1] + 1 - step_bits, -1000)
        is_continuous = n_pairs[features] <= n_rows // 32
        row_bits = int(np.where(is_continuous, step_bits, bits[features]).sum())
        return Rounding(tuple(places[features].tolist()), tuple(exponents.tolist()), row_bits)

    def hashes(self, data: Dataset, jobs: int = 1) -> Hashes:
        return self._hash(data, False, jobs)[0].view(np.uint64)

    def probes(self, data: Dataset) -> Hashes:
        """As (rows, 2): its hash, and that with one value over the nearest edge of a step."""
        hashes, change = self._hash(data, True, 1)
        return np.column_stack([hashes, hashes + change]).view(np.uint64)

    def _hash(
        self, data: Dataset, finds_edges: bool, jobs: int
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        n_rows, tables = len(data.y), [(data.x, self.features, 0)]
        if isinstance(data.x, SparseMatrix):
            chosen, places = np.unique(self.features, return_inverse=True)
            tables = [(data.x.select(chosen), tuple(places.tolist()), 0)]
        hashes, change = np.zeros(n_rows, np.int64), np.zeros(n_rows * finds_edges, np.int64)
        least_distance = np.full(len(change), _NEAR_EDGE)
        if data.schema.classes:
            hash_labels(np.ascontiguousarray(data.y, np.int32), n_rows, hashes)
        else:
            tables.append((data.y, tuple(range(data.y.shape[1])), len(self.features)))
        for table, columns, first_place in tables:
            job = Hashing(
                width=table.shape[1],
                n_columns=len(columns),
                columns=np.array(columns, np.int32),
                steps_per_unit=np.ldexp(1.0, -np.array(self.exponents[first_place:], np.int32)),
                first_place=first_place,
                hashes=hashes,
                finds_edges=finds_edges,
                least_distance=least_distance,
                change=change,
            )
            parts = blocks(n_rows, 1 + _CELLS_PER_BLOCK // job.width)
            map_threads(functools.partial(_hash_block, job, table), parts, jobs)
        return hashes, change

    def repeated(self, hashes: Hashes) -> NDArray[np.bool_] | None:
        """The rows that have a twin, if they are many, and too varied to be equal by chance."""
        if self.row_bits < _VARIED_BITS:
            return None
        ordered = np.sort(hashes)
        twins = ordered[1:][ordered[1:] == ordered[:-1]]
        return np.isin(hashes, twins) if len(twins) > _FEW_TWINS * len(hashes) else None


def _variety(rows: NDArray[Any]) -> tuple[NDArray[np.float64], NDArray[Any], NDArray[np.float64]]:
    """Each column sorted, its pairs of equal values, and the bits by which it tells rows apart."""
    ordered, places = np.sort(np.nan_to_num(rows.astype(np.float64)), axis=0), np.arange(len(rows))
    is_new = np.concatenate([np.ones_like(ordered[:1], bool), ordered[1:] != ordered[:-1]])
    n_pairs = (places[:, None] - np.maximum.accumulate(places[:, None] * is_new)).sum(axis=0)
    return ordered, n_pairs, np.log2(len(rows) ** 2 / (2 * n_pairs + len(rows)))


def _hash_block(job: Hashing, table: Matrix, rows: slice) -> None:
    add_cell_hashes(
        job, *singles_or_doubles(dense(table[rows])), rows.start, rows.stop - rows.start
    )


def _last_bits(hashes: Hashes, count: int) -> NDArray[np.uint32]:
    return hashes.astype(np.uint32) & np.uint32(2**count - 1)


def digest(data: Dataset, hashes: Hashes) -> str:
    """Of the rows in their order, their weights to about three digits, their groups and times."""
    checksum, parts = (
        hashlib.sha256(hashes.astype("<u8", copy=False).data),
        blocks(len(hashes), _CELLS_PER_BLOCK),
    )
    for rows in parts:
        sizes = (
            np.ones(rows.stop - rows.start) if data.weight is None else np.abs(data.weight[rows])
        )
        checksum.update(
            ((sizes * (1 + OFFSET)).view(np.uint64) >> np.uint64(42)).astype("<u8", copy=False).data
        )
    checksum.update(b"" if data.group is None else data.group.astype("<u8").tobytes())
    checksum.update(b"" if data.time is None else data.time.astype("<u8").tobytes())
    return checksum.hexdigest()[:16]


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
    def of(rounding: Rounding, hashes: Hashes, digest: str = "") -> Sketch:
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
        wanted = _last_bits(probes[is_sampled], self.hash_bits)
        places = np.searchsorted(self.hashes, wanted).clip(0, len(self.hashes) - 1)
        n_twins = np.zeros(probes.shape, np.uint8)
        n_twins[is_sampled] = self.n_rows[places] * (self.hashes[places] == wanted)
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
    def restore(description: Any, n_features: int, n_targets: int) -> Sketch:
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
        except KeyError, TypeError, ValueError, OverflowError:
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
