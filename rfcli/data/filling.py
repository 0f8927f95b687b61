"""Write numbers back in their columns' own terms."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rfcli.data.schema import Feature
from rfcli.tables.columns import Column, is_text
from rfcli.tables.spelling import label_text

_PLAIN_NUMBER = r"^[-+\d.,eE ]*$"


def spell_values(feature: Feature, values: NDArray[np.float64]) -> NDArray[Any]:
    """Numbers and durations as they are. The others as text, and None where missing."""
    if feature.kind in ("number", "duration"):
        return values
    known, spelt = values[~np.isnan(values)], np.full(len(values), None, object)
    if feature.categories:
        words = np.array(feature.categories, object)[known.astype(np.intp)]
    else:
        moments = np.datetime_as_string(np.rint(known).astype("datetime64[s]")).tolist()
        is_date = feature.kind == "date"
        words = np.array(
            [m.removesuffix("T00:00:00") if is_date else m[-8:] for m in moments], object
        )
    spelt[~np.isnan(values)] = words
    return spelt


def fill_column(
    column: Column,
    feature: Feature,
    before: NDArray[Any],
    after: NDArray[np.float64],
) -> Column:
    """Put `after` where `before` is missing. Other cells, and any further rows, are kept.

    Only plain fractions are written as they are. Any other column gets a copy of its nearest known
    cell, which has its type and spelling, and is a whole number or a code if that is.
    """
    is_filled = np.zeros(len(column), bool)
    is_filled[: len(before)] = np.isnan(before) & ~np.isnan(after)
    if not len(values := after[is_filled[: len(after)]]):
        return column
    known_rows = np.flatnonzero(~np.isnan(before))
    known, first = np.unique(before[known_rows], return_index=True)
    if feature.kind == "number" and not feature.unit and (np.floor(known) < known).any():
        if pa.types.is_floating(column.type):
            new = pa.array(values).cast(column.type, safe=False)
            return pc.replace_with_mask(column, pa.array(is_filled), new)
        cells = column.take(known_rows)
        if is_text(column) and pc.all(pc.match_substring_regex(cells, _PLAIN_NUMBER)).as_py():
            texts = [_spell_number(value, feature) for value in values.tolist()]
            return pc.replace_with_mask(column, pa.array(is_filled), pa.array(texts, column.type))
    rows = np.arange(len(column))
    rows[is_filled] = known_rows[first[np.searchsorted(known[:-1] / 2 + known[1:] / 2, values)]]
    return column.take(rows)


def _spell_number(value: float, feature: Feature) -> str:
    text = label_text(float(f"{value:.12g}" if abs(value) >= 1e4 else f"{value:.6g}"))
    return text.replace(".", feature.decimal or ".")
