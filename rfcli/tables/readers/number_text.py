"""Text that holds only numbers, read in blocks of whole lines."""

import contextlib
import dataclasses
import functools
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
import orjson
from numpy.typing import NDArray

from rfcli.errors import DataError
from rfcli.files import TextInput
from rfcli.kernels.text.numbers import POWERS_OF_TEN, scan_numbers
from rfcli.notes import quoted
from rfcli.parallel import count_jobs, results_in_order
from rfcli.tables.spelling import is_missing

_BLOCK_CHARACTERS = 1 << 20


@dataclass(frozen=True)
class NumberBlock:
    values: NDArray[np.float64]  # NaN for a word that is no number
    line_counts: NDArray[np.int32]  # values on each line
    first_line: int
    set_aside: bytes  # the spelling of the values at `word_places`, which include every NaN
    word_places: NDArray[np.intp]

    @functools.cached_property
    def words(self) -> list[bytes]:
        return self.set_aside.split()

    def locate(self, index: int) -> tuple[int, int]:
        """The line and column of `values[index]`, both counted from 1."""
        ends = np.cumsum(self.line_counts)
        line = int(np.searchsorted(ends, index, side="right"))
        return self.first_line + line, int(index - ends[line] + self.line_counts[line]) + 1

    def spelling(self, index: int) -> str:
        word = int(np.searchsorted(self.word_places, index))
        if word < len(self.words) and self.word_places[word] == index:
            return self.words[word].decode(errors="replace")
        return f"{self.values[index]:.15g}"

    def check_words(self, source: str, missing: Collection[str] = ()) -> None:
        """Refuse all words but the markers of a missing value."""
        odd = np.flatnonzero(np.isnan(self.values[self.word_places]))
        for word in dict.fromkeys(self.words[i] for i in odd.tolist()):
            if not (is_missing(text := word.decode()) or text in missing):
                line, column = self.locate(self.word_places[self.words.index(word)])
                raise DataError(
                    f"{source}, line {line}, column {column}: {quoted(text)} is not a number."
                )


def read_numbers(text: TextInput, first_line: int) -> Iterator[NumberBlock]:
    """The rest of `text`, whose next line has the number `first_line`."""
    pieces = iter(lambda: text.read(_BLOCK_CHARACTERS) + text.readline(), "")
    with results_in_order(
        lambda lines: parse_numbers(lines.encode(), 0), pieces, min(2, count_jobs(None))
    ) as parsed:
        for block in parsed:
            yield dataclasses.replace(block, first_line=first_line)
            first_line += len(block.line_counts)


def parse_numbers(lines: bytes, first_line: int) -> NumberBlock:
    raw = np.frombuffer(lines if lines.endswith(b"\n") else lines + b"\n", np.uint8)
    values = np.empty(len(raw) // 2 + 1)
    line_counts, set_aside = np.empty(len(raw), np.int32), np.empty_like(raw)
    n_values, n_lines, n_aside = scan_numbers(
        raw, len(raw), POWERS_OF_TEN, values, line_counts, set_aside
    )
    values, aside = values[:n_values], set_aside[:n_aside].tobytes()
    places = np.flatnonzero(np.isnan(values)) if aside else np.empty(0, np.intp)
    values[places] = _to_floats(aside)
    return NumberBlock(values, line_counts[:n_lines], first_line, aside, places)


def _to_floats(words: bytes) -> list[float]:
    """Most are long decimals, which orjson reads ten times as fast as `float` does."""
    if not words.translate(None, b"0123456789+-.eE "):
        with contextlib.suppress(orjson.JSONDecodeError):
            return orjson.loads(b"[%s]" % words.rstrip().replace(b" ", b","))
    return list(map(_to_float, words.split()))


def _to_float(word: bytes) -> float:
    try:
        return np.nan if 95 in word else float(word)  # Python alone reads 1_0 as 10
    except ValueError:
        return np.nan
