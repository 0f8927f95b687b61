"""Join several files into one table: its parts, or samples of signal and background."""

import dataclasses
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rfcli.data.cells import native_kind
from rfcli.data.schema import Schema
from rfcli.data.spelling import name_key
from rfcli.data.table import LINES_PER_PART, Column, Table
from rfcli.errors import DataError, listed, log, quoted
from rfcli.reading import Reading

# Simulated samples differ in these for reasons that real data will not have.
_BOOKKEEPING = {
    "a weight? Pass it to --weight": re.compile(
        r"(?i:weight|wgt)s?(?![a-z])|^(w|(?i:wt|evt_?wt?|xsec))$"
    ),
    "an event number": re.compile(
        r"^(event|evt|run|entry|lumi(nosity)?_?(block|section))_?(number|num|no|nr|id)?$"
        r"|^(id|dsid|(mc)?_?channel_?number)$",
        re.IGNORECASE,
    ),
}


def bookkeeping(names: Sequence[str]) -> dict[str, str]:
    """Of an event's columns, those that describe its record and not its physics."""
    return {name: why for why, form in _BOOKKEEPING.items() for name in names if form.search(name)}


def join_parts(parts: list[Table]) -> Table:
    """They must have the same columns, in any order."""
    parts = [part for part in parts if len(part)] or parts[:1]
    if len(parts) == 1:
        return parts[0]
    first, marks = parts[0], _common_marks(parts)
    places = [[_place_of(name, part, first) for name in first.names] for part in parts]
    for part, found in zip(parts, places, strict=True):
        if None in found or len(part.names) != len(first.names):
            odd = listed(sorted(set(part.names) ^ set(first.names)), 5)
            raise DataError(f"{first.source} and {part.source} differ in their columns: {odd}.")
    return dataclasses.replace(
        first,
        source=f"{first.source} and the other parts",
        columns=[
            _concatenate(
                [
                    part.columns[place]
                    for part, place in zip(parts, column, strict=True)
                    if place is not None
                ]
            )
            for column in zip(*places, strict=True)
        ],
        suspects={name: why for part in parts for name, why in part.suspects.items()},
        **marks,
        **_origins(parts),
    )


def _common_marks(parts: Sequence[Table]) -> dict[str, Any]:
    marks = [part.decimal_marks for part in parts if part.shows_marks and part.unit == "line"]
    if len(set(marks)) > 1 and not frozenset.intersection(*marks):
        raise DataError("Some of the files have decimal commas and others points. Make them alike.")
    common = frozenset.intersection(*marks) if marks else parts[0].decimal_marks
    return {"decimal_marks": common, "shows_marks": any(part.shows_marks for part in parts)}


def _origins(parts: Sequence[Table]) -> dict[str, Any]:
    lines = [
        part.lines % LINES_PER_PART + number * LINES_PER_PART for number, part in enumerate(parts)
    ]
    return {"lines": np.concatenate(lines), "parts": tuple(part.source for part in parts)}


def join_samples(
    parts: list[Table], is_signal: list[bool], reading: Reading, model: Schema | None, signal: int
) -> Table:
    """Columns are matched by name. This empties the parts, to free their memory as it goes."""
    if reading.target:
        raise DataError("With --signal and --background, the file gives the class. Drop --target.")
    if model and len(model.classes) != 2:
        raise DataError("--signal and --background need a model for two classes.")
    if len(sources := {part.source for part in parts}) < len(parts):
        twice = max(sources, key=[part.source for part in parts].count)
        raise DataError(f"{twice} is given twice.")
    if empty := [part.source for part in parts if not len(part)]:
        is_signal = [side for side, part in zip(is_signal, parts, strict=True) if len(part)]
        parts = [part for part in parts if len(part)]
        if len(set(is_signal)) < 2:
            raise DataError(f"{listed(empty)}: there are no events.")
        log.warning(f"{listed(empty)}: there are no events.")

    label = model.target_names[0] if model else "label"
    weight = _weight_name(parts, reading, model)
    every: dict[str, list[int | None]] = {}  # each column's place in each part
    taken = [set[int | None](part.targets) for part in parts]  # @header's own labels are dropped
    for part, own in zip(parts, taken, strict=True):
        for name in [name for place, name in enumerate(part.names) if place not in own]:
            every[name] = [_place_of(name, other, part) for other in parts]
            for used, place in zip(taken, every[name], strict=True):
                used.add(place)
    lacking = [name for name, places in every.items() if name != weight and None in places]
    names = [name for name in every if name not in lacking and name_key(name) != name_key(label)]
    needed = [f.name for f in model.features if f.name in lacking] if model else reading.features
    for part in parts:
        part.find(
            [choice for choice in needed if "*" not in str(choice) or model]
        )  # refuses a file that lacks one

    suspects, columns = bookkeeping(names), []
    for name in names:
        pieces = list(map(_take, parts, every[name]))
        if _gives_class_away(pieces, is_signal):
            suspects[name] = "it only tells the files apart"
        columns.append(_concatenate(pieces))
    classes = pa.array(model.classes if model else (0, 1))
    places = np.repeat([signal if s else 1 - signal for s in is_signal], list(map(len, parts)))
    notes = [note for part in parts for note in part.notes]
    notes += [f"left out: {listed(lacking)} (not in every file)"] if lacking and not model else []
    return Table(
        "the samples",
        [*names, label],
        [*columns, classes.take(places)],
        unit=parts[0].unit,
        is_named=all(part.is_named for part in parts),
        targets=(len(names),),
        notes=list(dict.fromkeys(notes)),
        suspects=suspects,
        **_common_marks(parts),
        **_origins(parts),
    )


def _weight_name(parts: Sequence[Table], reading: Reading, model: Schema | None) -> str | None:
    """Real data has no weights, so the column may be in only some of the files."""
    name = model.layout.weight if model and model.layout else None
    if reading.weight is not None:
        having = [part for part in parts if part.named(str(reading.weight)) is not None]
        part = (having or parts)[0]
        name = part.names[part.find([reading.weight])[0]]
    without = [part.source for part in parts if name and part.named(name) is None]
    if name and 0 < len(without) < len(parts):
        log.warning(f"{listed(without)}: there is no {quoted(name)}, so each event weighs 1.")
    return name


def _place_of(name: str, part: Table, origin: Table) -> int | None:
    """Another spelling counts, unless that is a column of its own where the name comes from."""
    place = part.named(name)
    is_other = place is not None and part.names[place] != name and part.names[place] in origin.names
    return None if is_other else place


def _take(part: Table, place: int | None) -> Column:
    if place is None:
        return pa.repeat(1.0, len(part))
    column, part.columns[place] = part.columns[place], pa.nulls(len(part))
    return column


def _gives_class_away(pieces: Sequence[Column], is_signal: Sequence[bool]) -> bool:
    """Whether it has one value in each file, and never the same for signal and background."""
    values: dict[bool, set[object]] = {True: set(), False: set()}
    for piece, side in zip(pieces, is_signal, strict=True):
        if pa.types.is_nested(piece.type) or any(
            len(pc.unique(p)) > 1 for p in (piece[:99], piece)
        ):
            return False
        values[side].add(piece[0].as_py())
    return not values[True] & values[False] and min(map(len, pieces)) > 1


def _concatenate(pieces: list[Column]) -> Column:
    # A piece without a value says nothing about the type.
    filled = [piece for piece in pieces if piece.null_count < len(piece)] or pieces[:1]
    kind = filled[0].type
    if len({piece.type for piece in filled}) > 1:
        if all(pa.types.is_integer(p.type) or pa.types.is_boolean(p.type) for p in filled):
            kind = pa.int64()
        else:
            kind = pa.float64() if all(native_kind(p) == "number" for p in filled) else pa.string()
    pieces = [
        piece.cast(kind, safe=False)
        if piece.null_count < len(piece)
        else pa.nulls(len(piece), kind)
        for piece in pieces
    ]
    # The system's allocator hands freed memory back at once, which Arrow's own does not.
    return pa.concat_arrays(pieces, pa.system_memory_pool())
