"""Find a model's columns in a later table: by name, or else by position."""

from collections.abc import Sequence

from rfcli.data.roles import find_targets
from rfcli.data.schema import Layout, Schema
from rfcli.errors import DataError, OptionError
from rfcli.notes import Option, listed, quoted
from rfcli.settings.reading import Reading
from rfcli.tables.columns import as_floats
from rfcli.tables.table import Table

Places = Sequence[int | None]  # per feature; None for one that a sparse table lacks


def locate(
    table: Table, model: Schema, layout: Layout, reading: Reading
) -> tuple[Places, list[int]]:
    """The column of each feature, and those of the targets if they are there."""
    names = table.names
    targets = names.find(reading.target) or list(table.targets)
    names.find(reading.about_rows)  # a wrong name is refused, used or not
    if table.is_sparse and "x0" not in reading.ignore:
        _check_first_index(table, layout)
    if _goes_by_name(table, layout):
        places, own = _by_name(table, layout)
        if own and (not reading.target or set(own) == set(targets)):
            targets = own
    else:
        places, targets = _by_position(table, layout, reading, targets)
    _check_choices(table, layout, reading, places)
    return places, targets


def _goes_by_name(table: Table, layout: Layout) -> bool:
    names = table.names
    is_derived = names.derived and (names.are_given or layout.derives_features)
    if table.is_sparse or is_derived or (table.task and tuple(names.own) == layout.columns):
        return True
    # pandas numbers the columns of a frame that has no names.
    is_numbered = all(name == str(place) for place, name in enumerate(names.all))
    if is_numbered and any(feature.name not in names.places for feature in layout.features):
        return False
    return names.are_given and layout.is_named


def _by_name(table: Table, layout: Layout) -> tuple[Places, list[int]]:
    names = table.names
    places = [names.named(feature.name, layout.columns) for feature in layout.features]
    absent = [f.name for f, place in zip(layout.features, places, strict=True) if place is None]
    is_zeros = table.is_sparse and all(name[:1] == "x" and name[1:].isdigit() for name in absent)
    if absent and not is_zeros:
        raise names.error(f" lacks the model's column(s) {listed(list(map(quoted, absent)))}.")
    known = [place for place in places if place is not None]
    if len(set(known)) < len(known):
        twice = names.all[max(known, key=known.count)]
        raise DataError(f"{table.source}: {quoted(twice)} could be two of the model's columns.")
    for name in names.repeated:
        if names.places[name] in known and f"{name}.1" not in layout.columns:
            raise DataError(f"{table.source} has several columns named {quoted(name)}. Rename one.")
    own = [names.named(target.name, layout.columns) for target in layout.targets]
    return places, [] if None in own else [place for place in own if place is not None]


def _by_position(
    table: Table, layout: Layout, reading: Reading, targets: list[int]
) -> tuple[Places, list[int]]:
    names, n_features = table.names, len(layout.features)
    if layout.is_named and names.all[0] == "column1" and reading.header is None:
        raise names.error(
            f" has no header with the model's columns, such as {quoted(layout.features[0].name)}."
            " Add one, or pass ",
            Option("header", False),
            " to go by position.",
        )
    target_names = [target.name for target in layout.targets]
    # A table as wide as the training table has its columns, whatever the user sets aside.
    is_whole = not table.task and _width(table, len(layout.columns)) == len(layout.columns)
    if is_whole and not reading.features:
        place = {name: number for number, name in enumerate(layout.columns)}
        own = [place[name] for name in target_names if name in place]
        if not targets or targets == own:
            return [place[feature.name] for feature in layout.features], own
    aside = {*names.find([*reading.ignore, *reading.weight, *reading.group]), *table.weights}
    width = _width(table, n_features + len(targets) + len(aside))
    rest = [i for i in names.find(reading.features) or range(width) if i not in aside]
    if not targets and not target_names and names.are_given and len(rest) > n_features:
        targets = find_targets(table, reading)
    rest = [i for i in rest if i not in targets]
    without_targets = [name for name in layout.columns if name not in target_names]
    for expected in without_targets, [feature.name for feature in layout.features]:
        if len(expected) == len(rest) > 0:
            place = dict(zip(expected, rest, strict=True))
            return [place[feature.name] for feature in layout.features], targets
    raise names.error(
        f" has {len(rest)} features, but the model has {n_features} and goes by position. Set other"
        " columns aside with ",
        Option("target"),
        " or ",
        Option("ignore"),
        ".",
    )


def _width(table: Table, expected: int) -> int:
    """A separator at the end of each line makes a column too many."""
    width = len(table.names.own)
    while (
        table.separator and width > expected and table.columns[width - 1].null_count == len(table)
    ):
        width -= 1
    return width


def _check_choices(table: Table, layout: Layout, reading: Reading, places: Places) -> None:
    """Training has settled the features. A flag may repeat that, and may not contradict it."""
    if not (reading.ignore or reading.features or reading.categorical or reading.numeric):
        return
    names, used = table.names, dict(zip(places, layout.features, strict=True))
    ignored = [] if table.is_sparse else names.find(reading.ignore)
    chosen = set(names.find(reading.features))
    conflicts = {
        "ignore": [used[i] for i in ignored if i in used],
        "features": [f for i, f in used.items() if chosen and i is not None and i not in chosen],
        "categorical": [
            used[i] for i in names.find(reading.categorical) if i in used and not used[i].categories
        ],
        "numeric": [
            used[i] for i in names.find(reading.numeric) if i in used and used[i].categories
        ],
    }
    for option, features in conflicts.items():
        for feature in features:
            raise OptionError(
                f"The model has {quoted(feature.name)} as a feature of the kind {feature.kind}. ",
                Option(option),
                " cannot change that.",
            )


def _check_first_index(table: Table, layout: Layout) -> None:
    """LIBSVM files count from 1 or from 0, and the other way would shift every feature."""
    names, last = [feature.name for feature in layout.features], len(layout.features)
    has_index_0 = "x0" in table.names.places and bool(as_floats(table.columns[1]).any())
    trained = layout.columns or names
    is_too_low = has_index_0 and "x1" in trained and "x0" not in trained
    is_too_high = not has_index_0 and names[0] == "x0" and f"x{last}" in table.names.places
    if is_too_low or (is_too_high and f"x{last}" not in layout.columns):
        found, own = (0, 1) if is_too_low else (1, 0)
        raise DataError(
            f"{table.source} counts its indices from {found}, and the model from {own}. Save it"
            " that way or, if they do agree, pass ",
            Option("ignore", "x0"),
            ".",
        )
