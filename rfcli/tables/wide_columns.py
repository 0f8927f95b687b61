"""The text of a table with many columns, kept as one array.

An array for each of thousands of columns costs far more than their cells do.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rfcli.parallel import blocks, count_jobs, map_threads
from rfcli.tables.columns import Column
from rfcli.tables.spelling import MISSING_WORDS

_CELLS_PER_CAST = 1 << 16
_NUMBER = r"^(-?\d+\.?\d*([eE][-+]?\d+)?)?$"
_GAPS = pa.array(sorted({"", *MISSING_WORDS, *map(str.upper, MISSING_WORDS)}), pa.large_string())


@dataclass(frozen=True, eq=False)
class WideColumns(Sequence[Column]):
    cells: Column  # row after row, with "" for an empty one
    width: int

    def __len__(self) -> int:
        return self.width

    def __getitem__(self, place: Any) -> Any:
        if isinstance(places := range(self.width)[place], range):
            return [self[each] for each in places]
        column = self.cells.take(np.arange(places, len(self.cells), self.width))
        return pc.if_else(pc.equal(column, ""), None, column).cast(pa.string())

    def rows(self, chosen: NDArray[np.bool_]) -> WideColumns:
        return WideColumns(self.cells.filter(pa.array(chosen.repeat(self.width))), self.width)

    @functools.cached_property
    def numbers(self) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """As (rows, columns), and which columns hold nothing but such numbers and usual gaps.

        Those with leading zeros do not count, since they may be codes.
        """
        width, n_rows = self.width, len(self.cells) // self.width
        numbers, is_plain = np.empty((n_rows, width)), np.ones(width, bool)

        def convert(rows: slice) -> None:
            cells = self.cells[rows.start * width : rows.stop * width]
            is_plain[np.flatnonzero(_has_leading_zero(cells)) % width] = False
            try:
                found = cells.cast(pa.float64())
            except pa.ArrowInvalid:
                is_gap = pc.is_in(cells, _GAPS).to_numpy(zero_copy_only=False)
                is_number = pc.match_substring_regex(cells, _NUMBER).to_numpy(zero_copy_only=False)
                is_plain[np.flatnonzero(~(is_gap | is_number)) % width] = False
                found = pc.if_else(pa.array(is_number & ~is_gap), cells, None).cast(pa.float64())
            numbers[rows] = found.to_numpy(zero_copy_only=False).reshape(-1, width)

        map_threads(convert, blocks(n_rows, 1 + _CELLS_PER_CAST // width), count_jobs(None))
        return numbers, is_plain


def _has_leading_zero(cells: Column) -> NDArray[np.bool_]:
    _, offsets, data = cells.buffers()
    starts = np.frombuffer(offsets, np.int64)[cells.offset :][: len(cells) + 1]
    text = np.pad(np.frombuffer(data, np.uint8)[starts[0] : starts[-1]], (0, 2))
    first, second = (text[starts[:-1] - starts[0] + place] for place in (0, 1))
    return np.asarray(
        (first == ord("0")) & (second - np.uint8(ord("0")) < 10) & (np.diff(starts) > 1)
    )
