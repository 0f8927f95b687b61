"""Put a table's features side by side. They stay sparse if the table's columns are."""

import functools

import numpy as np
from numpy.typing import NDArray

from rfcli.data.conventions import plain_marks
from rfcli.data.schema import Feature
from rfcli.settings.reading import Reading
from rfcli.tables.matrix import Entries, Matrix, SparseMatrix
from rfcli.tables.sparse_columns import SparseColumns
from rfcli.tables.table import Table
from rfcli.tables.wide_columns import WideColumns


class MatrixBuilder:
    """A *stored* column is plain numbers in a matrix, and can be copied without a look at it."""

    def __init__(
        self, table: Table, reading: Reading, most_columns: int, is_single: bool = False
    ) -> None:
        self.width, self._n_rows = 0, len(table)
        self._wide, self._is_plain = np.empty((len(table), 0)), [False] * len(table.columns)
        self._copied: list[tuple[int, int]] = []  # each one's place there and here
        has_points = plain_marks(table, Feature(""), reading) == {"."}
        if isinstance(table.columns, WideColumns) and has_points and len(table):
            self._wide, is_plain = table.columns.numbers
            self._is_plain = is_plain.tolist()
        self._shows_points = bool(reading.decimal or "." in table.conventions)
        self._sparse = table.columns if isinstance(table.columns, SparseColumns) else None
        # Physics data is often large and float32, and boosting reads such rows where they lie.
        shape = len(table), 0 if self._sparse else most_columns
        self._dense = np.empty(shape, *(("f4", "C") if is_single else ("f8", "F")))
        self._new_place = np.full(len(table.columns) if self._sparse else 0, -1)
        self._entries: list[Entries] = []

    def append(self, numbers: NDArray[np.float64]) -> None:
        if self._sparse:
            self._entries.append(Entries.of_column(numbers, self.width, self._sparse.matrix.fill))
        else:
            self._dense[:, self.width] = numbers
        self.width += 1

    def is_stored(self, place: int) -> bool:
        if (sparse := self._sparse) is None:
            return self._is_plain[place]
        return place not in sparse.others and place not in sparse.bools

    def stored_feature(self, name: str, place: int) -> Feature:
        """As inference would give it."""
        is_known = not self._sparse and (self._shows_points or self._has_fractions[place])
        return Feature(name, decimal="." if is_known else None)

    @functools.cached_property
    def _has_fractions(self) -> list[bool]:
        return np.asarray((np.floor(first := self._wide[:1000]) < first).any(axis=0)).tolist()

    def copy_stored(self, place: int | None) -> bool:
        """Append the column as it is, if it is stored so. None stands for one of zeros."""
        if not (self._sparse if place is None else self.is_stored(place)):
            return False
        if place is not None and self._sparse:
            self._new_place[place] = self.width
        elif place is not None:
            self._copied.append((place, self.width))
        self.width += 1
        return True

    @functools.cached_property
    def n_missing(self) -> list[int]:
        """In each of the table's stored columns."""
        if not self._sparse:
            return np.isnan(self._wide).sum(axis=0).tolist()
        matrix = self._sparse.matrix
        is_missing = np.isnan(matrix.values)
        if matrix.fill == 0:
            return np.bincount(matrix.columns[is_missing], minlength=matrix.n_columns).tolist()
        known = np.bincount(matrix.columns[~is_missing], minlength=matrix.n_columns)
        return (len(matrix) - known).tolist()

    def finish(self) -> Matrix:
        if self._copied:
            there, here = np.array(self._copied).T
            self._dense[:, here] = self._wide[:, there]
        if not self._sparse:
            return self._dense[:, : self.width]
        matrix, shape = self._sparse.matrix, (self._n_rows, self.width)
        parts = [matrix.entries(self._new_place), *self._entries]
        return SparseMatrix.of_entries(parts, shape, matrix.fill).compact()
