"""Join several files into one table: its parts, or the samples of its classes."""

import dataclasses
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rfcli.errors import DataError, log
from rfcli.notes import ColumnsLeftOut, Option, listed, quoted
from rfcli.tables.columns import Column, column_type, concatenate
from rfcli.tables.sparse_columns import SparseColumns
from rfcli.tables.spelling import name_key
from rfcli.tables.table import LINES_PER_PART, SAMPLE_FACTOR, Derivation, Names, Table
from rfcli.tables.wanted import Wanted

# Simulated samples differ in these for reasons that real data will not have.
_BOOKKEEPING = {
    "a weight?": re.compile(r"(?i:weight|wgt)s?(?![a-z])|^(w|(?i:wt|evt_?wt?|xsec))$"),
    "an event number": re.compile(
        r"^(event|evt|run|entry|lumi(nosity)?_?(block|section))_?(number|num|no|nr|id)?$"
        r"|^(id|dsid|(mc)?_?channel_?number)$",
        re.IGNORECASE,
    ),
    "TMVA's label": re.compile(r"^class(ID|Name)$"),
}


def bookkeeping(names: Sequence[str]) -> dict[str, str]:
    """Of an event's columns, those that describe its record and not its physics."""
    return {name: why for why, form in _BOOKKEEPING.items() for name in names if form.search(name)}


def join_parts(parts: list[Table]) -> Table:
    """They must have the same columns, in any order."""
    filled = [part for part in parts if len(part)] or parts[:1]
    table = filled[0] if len(filled) == 1 else _join_filled_parts(filled)
    return dataclasses.replace(table, derivation=Derivation.join(parts))


def _join_filled_parts(parts: list[Table]) -> Table:
    first = parts[0]
    if all(part.is_sparse for part in parts):
        return _join_sparse(f"{first.source} and the other parts", parts)
    for part in parts:
        if (part.task, part.n_classes) != (first.task, first.n_classes):
            raise DataError(
                f"{first.source} and {part.source} do not declare the same classes or targets."
                " Give all parts one header."
            )
    places = _matched_columns(parts, keeps_targets=True)
    # A file has some columns only if a row needs them: pandas' index, and ARFF's weights.
    own_weights = {part.names.all[place] for part in parts for place in part.weights}
    optional = {name for part in parts for name in part.suspects if name.startswith("__index")}
    if odd := _lacking(places, {*own_weights, *optional}):
        other = parts[max(1, places[odd[0]].index(None))]
        raise DataError(
            f"{first.source} and {other.source} differ in their columns: {listed(odd, 5)}."
        )
    places = {name: found for name, found in places.items() if name not in optional}
    names = list(places)
    return _joined(
        f"{first.source} and the other parts",
        parts,
        places,
        [concatenate(_pieces(parts, name, found)) for name, found in places.items()],
        targets=tuple(names.index(first.names.all[place]) for place in first.targets),
        weights=tuple(map(names.index, own_weights)),
        task=first.task,
        n_classes=first.n_classes,
        suspects={name: why for part in parts for name, why in part.suspects.items()},
    )


def join_samples(parts: list[Table], classes: list[bool | str], wanted: Wanted) -> Table:
    """Each has its class's name, or else whether it is signal. Columns are matched by name.

    This empties the parts, to free their memory as it goes.
    """
    derivation = Derivation.join(parts)
    order = tuple(dict.fromkeys(name for name in classes if isinstance(name, str)))
    table = _join_samples(parts, classes, order or wanted.sample_labels, wanted)
    return dataclasses.replace(table, derivation=derivation, class_order=order)


def _join_samples(
    parts: list[Table], classes: list[bool | str], names: Sequence[Any], wanted: Wanted
) -> Table:
    if wanted.reading.target:
        raise DataError("With samples, the file gives the class. Drop ", Option("target"), ".")
    sides = [names.index(each) if isinstance(each, str) else int(each) for each in classes]
    if isinstance(classes[0], bool) and len(names) != 2:
        problem = "Samples of signal and background need a model for two classes. For more, use "
        raise DataError(problem, Option("class"), ".")
    if len(sources := {part.source for part in parts}) < len(parts):
        twice = max(sources, key=[part.source for part in parts].count)
        raise DataError(f"{twice} is given twice.")
    if empty := [part.source for part in parts if not len(part)]:
        every_side, sides = (
            set(sides),
            [s for s, part in zip(sides, parts, strict=True) if len(part)],
        )
        parts = [part for part in parts if len(part)]
        problem = f"{listed(empty)}: there are no events" + " after the cuts" * bool(
            wanted.reading.cut
        )
        if set(sides) != every_side:
            raise DataError(f"{problem}.")
        log.warning(f"{problem}.")

    labels = pa.array(names).take(np.repeat(sides, list(map(len, parts))))
    if all(part.is_sparse for part in parts):
        return _join_sparse("the samples", parts, {wanted.sample_target: labels})
    places = _matched_columns(parts, keeps_targets=False)
    lacking = _lacking(places, _weight_names(parts, places, wanted))
    chosen = [choice for choice in wanted.reading.features if "*" not in str(choice)]
    for part in parts:  # this refuses a file that lacks one
        if not part.is_sparse:
            part.names.find([name for name in wanted.features if name in lacking] or chosen)
    target = name_key(wanted.sample_target)
    places = {n: found for n, found in places.items() if n not in lacking and name_key(n) != target}
    suspects = {name: why for part in parts for name, why in part.suspects.items()}
    suspects |= bookkeeping(list(places))
    columns = []
    for name, found in places.items():
        pieces = _pieces(parts, name, found)
        if _gives_class_away(pieces, sides):
            suspects[name] = "it only tells the files apart"
        columns.append(concatenate(pieces))
    own_weights = {part.names.all[place] for part in parts for place in part.weights}
    n_own = len(places.keys() - {name for part in parts for name in part.names.derived})
    entries = list(places.items())
    places = dict([*entries[:n_own], (wanted.sample_target, [None] * len(parts)), *entries[n_own:]])
    table = _joined(
        "the samples",
        parts,
        places,
        [*columns[:n_own], labels, *columns[n_own:]],
        targets=(n_own,),
        weights=tuple(map(list(places).index, own_weights)),
        suspects=suspects,
    )
    if lacking and not wanted.features:
        note = ColumnsLeftOut(tuple((name, "not in every file") for name in lacking))
        table = dataclasses.replace(table, notes=(*table.notes, note))
    return table


def _join_sparse(source: str, parts: list[Table], target: dict[str, Column] | None = None) -> Table:
    """LIBSVM's files have their label first, and end at their highest index."""
    columns = SparseColumns.join([part.columns for part in parts])
    names = max((part.names.all for part in parts), key=len)
    if target:
        [(name, columns.others[0])] = target.items()
        names = [name, *names[1:]]
    return Table(
        Names(source, names, are_exact=True),
        columns,
        [True] * len(names),
        _lines(parts),
        targets=(0,),
        is_sparse=True,
        parts=tuple(part.source for part in parts),
    )


def _lines(parts: Sequence[Table]) -> NDArray[np.int64]:
    return np.concatenate(
        [part.lines % LINES_PER_PART + number * LINES_PER_PART for number, part in enumerate(parts)]
    )


_Places = dict[str, list[int | None]]  # each column's place in each part


def _matched_columns(parts: Sequence[Table], keeps_targets: bool) -> _Places:
    """Every column of any part. Another spelling counts, unless that is a column of its own."""
    places: _Places = {}
    taken = [set[int | None](() if keeps_targets else part.targets) for part in parts]
    for part, own in zip(parts, taken, strict=True):
        for name in [name for place, name in enumerate(part.names.all) if place not in own]:
            places[name] = [other.names.named(name, part.names.all) for other in parts]
            for used, place in zip(taken, places[name], strict=True):
                used.add(place)
    derived = {name for part in parts for name in part.names.derived}
    return dict(sorted(places.items(), key=lambda entry: entry[0] in derived))


def _lacking(places: _Places, optional: set[str]) -> list[str]:
    """The columns that some part needs and lacks."""
    return [name for name, found in places.items() if None in found and name not in optional]


def _weight_names(parts: Sequence[Table], places: _Places, wanted: Wanted) -> set[str]:
    """Real data has no weights, so their columns may be in only some of the files."""
    every = Names("the samples", places)
    chosen = [every.all[place] for place in every.find(wanted.reading.weight)]
    names = {*(chosen or wanted.weights), *(p.names.all[i] for p in parts for i in p.weights)}
    for name in sorted(names & places.keys() - {SAMPLE_FACTOR}):
        without = [p.source for p, place in zip(parts, places[name], strict=True) if place is None]
        if without:
            log.warning(f"{listed(without)}: there is no {quoted(name)}, so it counts as 1 there.")
    return names


def _pieces(parts: Sequence[Table], name: str, places: Sequence[int | None]) -> list[Column]:
    pieces = list(map(_take, parts, places, strict=True))
    kinds = {
        column_type(piece): part.source
        for piece, part in zip(pieces, parts, strict=True)
        if piece.null_count < len(piece)
    }
    if len(clash := [kind for kind in kinds if kind in ("number", "date", "time", "duration")]) > 1:
        both = " and ".join(f"{kind}s in {kinds[kind]}" for kind in clash[:2])
        raise DataError(f"The column {quoted(name)} holds {both}. Give it one type.")
    return pieces


def _take(part: Table, place: int | None) -> Column:
    """What a part lacks is a weight."""
    if place is None:
        return pa.repeat(1.0, len(part))
    column = part.columns[place]
    if isinstance(part.columns, list):
        part.columns[place] = pa.nulls(len(part))
    return column


def _joined(
    source: str, parts: Sequence[Table], places: _Places, columns: list[Column], **roles: Any
) -> Table:
    conventions = frozenset[str]().union(*(part.conventions for part in parts))
    if {frozenset("."), frozenset(",")} <= {part.conventions & {".", ","} for part in parts}:
        raise DataError("Some of the files have decimal commas and others points. Make them alike.")
    separators = {part.separator for part in parts}
    return Table(
        Names(
            source,
            places,
            are_given=all(part.names.are_given for part in parts),
            are_exact=all(part.names.are_exact for part in parts),
            derived=places.keys() & {name for part in parts for name in part.names.derived},
        ),
        columns,
        [
            all(i is None or part.is_declared[i] for part, i in zip(parts, found, strict=True))
            for found in places.values()
        ],
        _lines(parts),
        parts[0].unit,
        separator=";" if ";" in separators else parts[0].separator,
        conventions=conventions,
        notes=tuple(dict.fromkeys(n for part in parts for n in (*part.notes, *part.names.notes))),
        parts=tuple(part.source for part in parts),
        **roles,
    )


def _gives_class_away(pieces: Sequence[Column], sides: Sequence[int]) -> bool:
    """Whether it has one value in each file, and never the same for two classes."""
    side_of: dict[object, int] = {}
    for piece, side in zip(pieces, sides, strict=True):
        if pa.types.is_nested(piece.type) or any(
            len(pc.unique(p)) > 1 for p in (piece[:99], piece)
        ):
            return False
        if side_of.setdefault(piece[0].as_py(), side) != side:
            return False
    return min(map(len, pieces)) > 1
