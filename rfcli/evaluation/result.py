"""What every analysis returns."""

from collections import ChainMap
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfcli.files import PathLike, write_whole
from rfcli.metrics.judged import Judged
from rfcli.parallel import blocks
from rfcli.prediction.answers import Answers
from rfcli.prediction.columns import answer_columns, label_columns
from rfcli.tables.spelling import label_text

_CELLS_PER_WRITE = 1 << 20


@dataclass(frozen=True)
class Result:
    """`result[name]` looks in the table, then in the summary, then in the details."""

    analysis: str
    summary: dict[str, Any]  # JSON values
    table: dict[str, NDArray[Any]]  # columns of equal length
    details: dict[str, Any] = field(default_factory=dict, repr=False)  # mostly for its plot

    def __getitem__(self, name: str) -> Any:
        return ChainMap[str, Any](self.table, self.summary, self.details)[name]

    def write_table(self, path: PathLike) -> None:
        """As CSV or, by the name, as Parquet or ROOT."""
        import pyarrow as pa

        from rfcli.tables.writers import table_writer

        columns = self.details.get("arrow") or {
            name: pa.array(column, from_pandas=True) for name, column in self.table.items()
        }
        form = {k: self.details[k] for k in ("has_header", "separator") if k in self.details}
        parts = blocks(len(next(iter(columns.values()))), 1 + _CELLS_PER_WRITE // len(columns))
        with write_whole(path) as stream, table_writer(stream, str(path), **form) as write:
            for rows in parts or [slice(0, 0)]:
                write({name: column[rows] for name, column in columns.items()})


def judged_columns(judged: Judged, **further: NDArray[Any]) -> dict[str, Any]:
    """As Arrow's arrays: each row's number, these `further` columns, its truth and its answers."""
    import pyarrow as pa

    data, schema = judged.data, judged.data.schema
    columns = {name: pa.array(own) for name, own in {"row": data.numbers, **further}.items()}
    if data.unknown_labels:
        labels = (*map(label_text, schema.classes), *data.unknown_labels)
        columns["truth"] = pa.array(labels).take(data.y)
    elif schema.n_classes:
        columns |= label_columns("truth", schema, np.column_stack([c.truth for c in judged.cases]))
    else:
        names = [f"truth_{name}" for name in schema.target_names]
        columns |= zip(names if len(names) > 1 else ["truth"], map(pa.array, data.y.T), strict=True)
    columns |= answer_columns(Answers(judged.answers), schema, judged.output, proba=True)
    return columns | {k: column for k, column in data.spectators.items() if k not in columns}
