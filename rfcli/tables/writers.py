"""Write a table block by block, as CSV, Parquet or a ROOT tree."""

import contextlib
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc

from rfcli.errors import DataError, OptionError, import_extra
from rfcli.notes import quoted
from rfcli.tables.columns import Column, as_texts, column_type, is_text
from rfcli.tables.spelling import FORMULA, NO_FORMULA

type Block = dict[str, Column]
ROOT_TREE = "predictions"


def table_format(name: str | None) -> str:
    ending = Path(name or "").suffix.lower()
    if ending in (".xlsx", ".xls", ".ods", ".gz", ".zip") or ending.startswith(".root:"):
        raise OptionError(f"{name}: name the output .csv, .parquet or .root.")
    return {".root": "root", ".parquet": "parquet", ".pq": "parquet"}.get(ending, "csv")


@contextlib.contextmanager
def table_writer(
    stream: IO[bytes], name: str | None, has_header: bool = True, separator: str = ","
) -> Iterator[Callable[[Block], None]]:
    """Gives a function to call with each block. All blocks have the same columns."""
    if (format := table_format(name)) == "root":
        with _root_writer(stream) as write_root:
            yield write_root
        return
    writer: Any = None
    separator = "\t" if Path(name or "").suffix.lower() == ".tsv" else separator

    def write_parquet(block: Block) -> None:
        import pyarrow.parquet

        nonlocal writer
        table = pa.table(block)
        writer = writer or pyarrow.parquet.ParquetWriter(stream, table.schema)
        try:
            writer.write_table(table.select(writer.schema.names).cast(writer.schema))
        except (KeyError, pa.ArrowException) as error:
            raise DataError(f"The parts differ in a kept column ({error}). Write CSV.") from None

    is_first, names = has_header, list[str]()

    def write_csv(block: Block) -> None:
        nonlocal is_first
        names[:] = names or block
        if set(names) != set(block):
            raise DataError("The parts of the data differ in the columns that are kept.")
        if is_first:
            stream.write(_csv_lines([pa.array([name]) for name in block], separator))
        stream.write(_csv_lines([block[name] for name in names], separator))
        stream.flush()
        is_first = False

    try:
        yield write_parquet if format == "parquet" else write_csv
    finally:
        if writer:
            writer.close()


@contextlib.contextmanager
def _root_writer(stream: IO[bytes]) -> Iterator[Callable[[Block], None]]:
    uproot = import_extra("uproot", "Writing ROOT files")
    # uproot closes the stream that it is given, and needs one that can seek.
    with tempfile.TemporaryFile() as scratch:
        with uproot.recreate(open(scratch.fileno(), "r+b", closefd=False)) as file:

            def write(block: Block) -> None:
                # ROOT would take p[1] for an array, and a slash or a colon for a list of leaves.
                branches = {
                    re.sub(r"[\[/:]", "_", name).replace("]", ""): _branch(name, column)
                    for name, column in block.items()
                }
                if len(branches) < len(block):
                    raise DataError("Two columns would have the same name as branches. Keep fewer.")
                if ROOT_TREE not in file:
                    kinds = {
                        k: "string" if v.dtype == object else v.dtype for k, v in branches.items()
                    }
                    file.mktree(ROOT_TREE, kinds)
                file[ROOT_TREE].extend(
                    {k: v.tolist() if v.dtype == object else v for k, v in branches.items()}
                )

            yield write
        scratch.seek(0)
        shutil.copyfileobj(scratch, stream)


def _branch(name: str, column: Column) -> Any:
    if pa.types.is_integer(column.type) or pa.types.is_boolean(column.type):
        if column.null_count:
            raise DataError(f"A branch cannot hold the missing cells of column {quoted(name)}.")
    elif not pa.types.is_floating(column.type):
        try:
            column = column.cast(pa.string()).fill_null("")
        except pa.ArrowNotImplementedError, pa.ArrowInvalid:
            raise DataError(
                f"The column {quoted(name)} is not one number or text in a row, and cannot become"
                " a branch. Keep fewer columns, or write Parquet."
            ) from None
    return column.to_numpy(zero_copy_only=False)


def _csv_lines(columns: list[Column], separator: str) -> Any:
    """Arrow's own writer quotes all text, which line-based tools then have to undo."""
    cells = [_csv_cells(column) for column in columns]
    lines = pc.binary_join_element_wise(*cells, separator, null_handling="replace")
    return "".join(line + "\n" for line in lines.to_pylist()).encode()


def _csv_cells(column: Column) -> Column:
    if pa.types.is_dictionary(column.type):
        return _csv_cells(column.dictionary).take(column.indices)
    if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
        return column.cast(pa.string())
    if is_text(column) or column_type(column) in ("date", "time"):
        text = column.cast(pa.string())
    else:
        text = pa.array(as_texts(column), pa.string())
    is_formula = pc.and_not(
        pc.match_substring_regex(text, FORMULA), pc.match_substring_regex(text, NO_FORMULA)
    )
    text = pc.if_else(is_formula, pc.binary_join_element_wise("'", text, ""), text)
    in_quotes = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    # Spreadsheets in many countries split at semicolons, which could start a cell with a formula.
    return pc.if_else(pc.match_substring_regex(text, r'[",;\t\r\n]'), in_quotes, text)
