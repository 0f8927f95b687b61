"""Write a table block by block, as CSV or as Parquet."""

import contextlib
from collections.abc import Callable, Iterator
from typing import IO, Any, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from rfcli.data.cells import is_text
from rfcli.data.spelling import FORMULA, NO_FORMULA, label_text
from rfcli.data.table import Column

Block: TypeAlias = dict[str, Column]


@contextlib.contextmanager
def table_writer(stream: IO[bytes], as_parquet: bool) -> Iterator[Callable[[Block], None]]:
    """Gives a function to call with each block. All blocks have the same columns."""
    writer: Any = None

    def write_parquet(block: Block) -> None:
        import pyarrow.parquet

        nonlocal writer
        table = pa.table(block)
        writer = writer or pyarrow.parquet.ParquetWriter(stream, table.schema)
        writer.write_table(table)

    is_first = True

    def write_csv(block: Block) -> None:
        nonlocal is_first
        if is_first:
            stream.write(_csv_lines([pa.array([name]) for name in block]))
        stream.write(_csv_lines(list(block.values())))
        stream.flush()
        is_first = False

    try:
        yield write_parquet if as_parquet else write_csv
    finally:
        if writer:
            writer.close()


def _csv_lines(columns: list[Column]) -> Any:
    """Arrow's own writer quotes all text, which line-based tools then have to undo."""
    cells = [_csv_cells(column) for column in columns]
    lines = pc.binary_join_element_wise(*cells, ",", null_handling="replace")
    return "".join(line + "\n" for line in lines.to_pylist()).encode()


def _csv_cells(column: Column) -> Column:
    if pa.types.is_dictionary(column.type):
        return _csv_cells(column.dictionary).take(column.indices)
    if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
        return column.cast(pa.string())
    if is_text(column) or pa.types.is_temporal(column.type):
        text = column.cast(pa.string())
    else:
        text = pa.array(
            [None if v is None else label_text(v) for v in column.to_pylist()], pa.string()
        )
    is_formula = pc.and_not(
        pc.match_substring_regex(text, FORMULA), pc.match_substring_regex(text, NO_FORMULA)
    )
    text = pc.if_else(is_formula, pc.binary_join_element_wise("'", text, ""), text)
    in_quotes = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    # Spreadsheets in many countries split at semicolons, which could start a cell with a formula.
    return pc.if_else(pc.match_substring_regex(text, r'[",;\t\r\n]'), in_quotes, text)
