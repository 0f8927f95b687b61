"""A table's columns, where most of them lie in one sparse matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rfcli.tables.columns import Column, concatenate
from rfcli.tables.matrix import SparseMatrix, stacked


@dataclass(frozen=True, eq=False)
class SparseColumns(Sequence[Column]):
    """A column of the matrix gets all its cells only when it is asked for, and is not kept."""

    matrix: SparseMatrix  # as wide as the table
    others: dict[int, Column]  # by their places, where the matrix is empty
    bools: frozenset[int] = frozenset()  # the places whose 0 and 1 stand for False and True

    def __len__(self) -> int:
        return self.matrix.n_columns

    def __getitem__(self, place: Any) -> Any:
        if isinstance(places := range(len(self))[place], range):
            return [self[each] for each in places]
        if places in self.others:
            return self.others[places]
        cells = pa.array(self.matrix[:, places], from_pandas=True)
        return cells.cast(pa.bool_()) if places in self.bools else cells

    def rows(self, chosen: NDArray[np.bool_]) -> SparseColumns:
        mask = pa.array(chosen)
        others = {place: column.filter(mask) for place, column in self.others.items()}
        return SparseColumns(self.matrix[chosen], others, self.bools)

    @staticmethod
    def join(parts: Sequence[Any]) -> SparseColumns:
        """Of LIBSVM's blocks or files, which differ only in their width."""
        matrix = stacked([part.matrix for part in parts])
        assert isinstance(matrix, SparseMatrix)
        others = {k: concatenate([part.others[k] for part in parts]) for k in parts[0].others}
        return SparseColumns(matrix, others)
