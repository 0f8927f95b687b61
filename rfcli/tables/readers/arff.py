"""Weka's ARFF format, dense or sparse. Its last attribute is the target."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

import pyarrow as pa

from rfcli.errors import DataError
from rfcli.notes import quoted
from rfcli.tables.columns import Column, as_floats, number_column
from rfcli.tables.table import Names, Table

WEIGHT = "{weight}"  # the column for the rows' own weights

# As in Weka, commas and blank space both part the tokens, and % starts a comment.
_TOKEN = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|%.*|[{}]|[^\s,{}%]+""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_NUMBER_TYPES = "numeric", "real", "integer"
# Java's, which ARFF uses, and Python's.
_DATE_CODES = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m"}
_DATE_CODES |= {"dd": "%d", "d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "a": "%p"}
_DATE_CODES |= {"mm": "%M", "ss": "%S", "SSS": "%f", "Z": "%z", "X": "%z", "XXX": "%z"}


class _Attribute(NamedTuple):
    name: str
    type: str  # "{" for a nominal one
    details: list[str]  # its levels, or the form of its dates


def read_arff(text: str, source: str, has_exact_names: bool) -> Table:
    attributes: list[_Attribute] = []
    rows, weights, lines, is_data = [], [], [], False
    for line, tokens in _lines(text):
        try:
            if is_data:
                has_weight = len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}"
                weights.append(tokens[-2] if has_weight else None)
                rows.append(_row(tokens[:-3] if has_weight else tokens, attributes))
                lines.append(line)
            elif (keyword := tokens[0].lower()) == "@attribute":
                attributes.append(_attribute(tokens))
            elif keyword == "@data" and attributes:
                is_data = True
            elif keyword != "@relation":
                raise ValueError("expected @attribute lines, and then @data.")
        except ValueError as error:
            raise DataError(f"{source} is not a usable ARFF file. Line {line}: {error}") from None
    if not is_data:
        raise DataError(f"{source} is not a usable ARFF file. It has no @data.")
    n_attributes = len(attributes)
    by_column = list(zip(*rows, strict=True)) or [()] * n_attributes
    if any(weights):
        attributes.append(_Attribute(WEIGHT, "numeric", []))
        by_column.append(tuple(weight or "1" for weight in weights))
    columns = []
    for attribute, cells in zip(attributes, by_column, strict=True):
        try:
            columns.append(_column(attribute, cells))
        except ValueError:
            row = next(row for row, cell in enumerate(cells) if not _fits(attribute, cell))
            raise DataError(
                f"{source} is not a usable ARFF file. Line {lines[row]}: {quoted(cells[row])} is"
                f" not what the attribute {quoted(attribute.name)} declares."
            ) from None
    return Table(
        Names(source, [attribute.name for attribute in attributes], are_exact=has_exact_names),
        columns,
        [True] * len(columns),
        pa.array(lines, pa.int64()).to_numpy(),
        targets=(n_attributes - 1,),
        weights=tuple(range(n_attributes, len(columns))),
    )


def _lines(text: str) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(text.split("\n"), 1):
        tokens = _TOKEN.findall(line)
        if tokens := tokens[:-1] if tokens and tokens[-1][0] == "%" else tokens:
            yield number, tokens


def _unquoted(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[-1] != token[0]:
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])


def _attribute(tokens: list[str]) -> _Attribute:
    # A number's range, as in integer [0,9], only informs.
    kind = tokens[2].lower().partition("[")[0] if len(tokens) > 2 else ""
    if kind not in (*_NUMBER_TYPES, "string", "date", "{") or (kind == "{" and tokens[-1] != "}"):
        raise ValueError("an attribute must be numeric, nominal, a string or a date.")
    details = tokens[3:-1] if kind == "{" else tokens[3:]
    return _Attribute(_unquoted(tokens[1]), kind, list(dict.fromkeys(map(_unquoted, details))))


def _row(tokens: list[str], attributes: list[_Attribute]) -> list[str]:
    if tokens[0] != "{":
        if len(tokens) != len(attributes):
            raise ValueError(f"expected {len(attributes)} values, found {len(tokens)}.")
        return tokens
    # What a sparse row leaves out is 0, which for a nominal attribute is its first level.
    row = [repr(a.details[0]) if a.type == "{" and a.details else "0" for a in attributes]
    indices, values = tokens[1:-1:2], tokens[2:-1:2]
    is_valid = all(index.isdecimal() and int(index[:10]) < len(row) for index in indices)
    if tokens[-1] != "}" or len(indices) != len(values) or not is_valid:
        raise ValueError("expected pairs of an attribute's index and its value, between braces.")
    for index, value in zip(indices, values, strict=True):
        row[int(index[:10])] = value
    return row


def _column(attribute: _Attribute, tokens: tuple[str, ...]) -> Column:
    """Raises ValueError if a cell does not fit the attribute."""
    words = {token: None if token == "?" else _unquoted(token) for token in set(tokens)}
    if attribute.type == "{":
        places = {level: place for place, level in enumerate(attribute.details)} | {None: None}
        if not places.keys() >= set(words.values()):
            raise ValueError
        indices = pa.array([places[words[token]] for token in tokens], pa.int32())
        return pa.DictionaryArray.from_arrays(indices, pa.array(attribute.details, pa.string()))
    if attribute.type == "date" and (form := _date_form(attribute.details)):
        moments = {t: w and datetime.strptime(w, form) for t, w in words.items()}
        zone = "UTC" if "%z" in form else None
        return pa.array([moments[token] or None for token in tokens], pa.timestamp("us", zone))
    column = pa.array([words[token] for token in tokens], pa.large_string())
    return number_column(as_floats(column)) if attribute.type in _NUMBER_TYPES else column


def _fits(attribute: _Attribute, token: str) -> bool:
    try:
        _column(attribute, (token,))
    except ValueError:
        return False
    return True


def _date_form(details: list[str]) -> str | None:
    """Without one that Python can follow, the dates are read like those of any other table."""
    form = re.sub(
        r"'([^']*)'|([a-zA-Z])\2*",
        lambda part: part[1] or _DATE_CODES.get(part[0], "\0"),
        " ".join(details).replace("%", "%%"),
    )
    codes = re.findall("%.", form)
    return None if "\0" in form or len(set(codes)) < len(codes) else form
