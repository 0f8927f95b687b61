"""Parquet files, in blocks."""

import itertools
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.parquet

from rfcli.errors import DataError
from rfcli.tables.readers.memory import table_from_arrow
from rfcli.tables.table import Names, Table

_BLOCK_CELLS = 1 << 20
_BUFFER_BYTES = 1 << 16  # per column; without, Arrow holds all of a row group at once


def read_parquet(file: Any, source: str, has_exact_names: bool) -> Iterator[Table]:
    try:
        # Spark's INT96 dates would overflow as nanoseconds.
        parquet = pyarrow.parquet.ParquetFile(
            file, pre_buffer=False, buffer_size=_BUFFER_BYTES, coerce_int96_timestamp_unit="us"
        )
        schema, first_row = parquet.schema_arrow, 1
        names = Names(source, schema.names, are_exact=has_exact_names)
        size = max(1000, _BLOCK_CELLS // max(1, len(schema)))
        # Row groups may have other dictionaries, which Arrow cannot put into one batch.
        groups = [[group] for group in range(parquet.num_row_groups)]
        has_levels = any(map(pa.types.is_dictionary, schema.types))
        batches = (parquet.iter_batches(size, each) for each in (groups if has_levels else [None]))
        for batch in itertools.chain.from_iterable(batches):
            yield table_from_arrow(names, schema, batch.columns, first_row)
            first_row += len(batch)
    except MemoryError:  # Arrow's is also an ArrowException
        raise
    except (pa.ArrowException, OSError) as error:
        if "Failed to launch worker thread" in str(error) or "bad_alloc" in str(error):
            raise MemoryError from None
        raise DataError(f"{source} is not a usable Parquet file ({error}).") from None
    if first_row == 1:
        yield table_from_arrow(names, schema, schema.empty_table().columns, first_row)
