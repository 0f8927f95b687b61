"""Put a table's features side by side. They stay sparse if the table's columns are."""

import functools

import numpy as np
from numpy.typing import NDArray

from rfcli.tables.matrix import Entries, Matrix, SparseMatrix
from rfcli.tables.sparse_columns import SparseColumns
from rfcli.tables.table import Table


class MatrixBuilder:
    def __init__(self, table: Table, most_columns: int, is_single: bool = False) -> None:
        self.width, self._n_rows = 0, len(table)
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
        """Whether the table's column is numbers in a sparse matrix."""
        sparse = self._sparse
        return sparse is not None and place not in sparse.others and place not in sparse.bools

    def copy_stored(self, place: int | None) -> bool:
        """Append the column as it is, if it is stored so. None stands for one of zeros."""
        if not (self._sparse and (place is None or self.is_stored(place))):
            return False
        if place is not None:
            self._new_place[place] = self.width
        self.width += 1
        return True

    @functools.cached_property
    def n_missing(self) -> list[int]:
        """In each of the table's stored columns."""
        assert self._sparse
        matrix = self._sparse.matrix
        is_missing = np.isnan(matrix.values)
        if matrix.fill == 0:
            return np.bincount(matrix.columns[is_missing], minlength=matrix.n_columns).tolist()
        known = np.bincount(matrix.columns[~is_missing], minlength=matrix.n_columns)
        return (len(matrix) - known).tolist()

    def finish(self) -> Matrix:
        if not self._sparse:
            return self._dense[:, : self.width]
        matrix, shape = self._sparse.matrix, (self._n_rows, self.width)
        parts = [matrix.entries(self._new_place), *self._entries]
        return SparseMatrix.of_entries(parts, shape, matrix.fill).compact()
