"""Numbers, dates and times as people write them, one word at a time.

Some words have two readings: 1,234 by the decimal mark, and 01/02/2024 by the order of day and
month. A `Value` holds both, and leaves the choice to whoever knows the column.
"""

import math
import re
import unicodedata
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import NamedTuple

from rfcli.settings.reading import DateOrder

PERCENT, ZONED, CURRENCIES = "%", "UTC", "$€£¥"


class Value(NamedTuple):
    """NaN stands for a reading that the word does not allow."""

    first: float = math.nan  # with a decimal point, or with the day first
    second: float = math.nan  # with a decimal comma, or with the month first
    unit: str = ""  # PERCENT, a currency, a suffix such as mm, or ZONED
    is_limit: bool = False  # as in <0.25

    @property
    def exists(self) -> bool:
        return self.first == self.first or self.second == self.second

    @property
    def has_suffix(self) -> bool:
        return self.unit not in ("", PERCENT, ZONED, *CURRENCIES)


NO_VALUE = Value()

# Digits with no mark, or with a point that cannot stand for thousands.
_SIMPLE = re.compile(r"-?\d+(?:\.(?:\d\d?|\d{4,}))?", re.ASCII)
_AMOUNT = re.compile(
    rf"(?P<limit>[<>]=?|[≤≥])? ?(?P<currency>[{CURRENCIES}]?) ?(?P<sign>[-+\u2212\u2013]?)"
    rf"(?P<late_currency>[{CURRENCIES}]?) ?(?P<digits>(?:[.,'\u2019 ]?\d)++[.,]?)"
    r"(?P<exponent>[eE][-+]?\d+)? ?(?P<suffix>[^\d\s.,:+\-()\"][^\d\s]{0,9})?",
    re.ASCII,
)
# Accountants' negatives, (1.50) and 1.50-, and ="1.50", which keeps Excel from reformatting it.
_WRAPPED = re.compile(rf'''([{CURRENCIES}]? ?)\(([^-()"]+)\)|([^-()"]*\d[.,]\d+)-|="([^"()]+)"''')
_DIGITS = [
    (
        re.compile(rf"(?:[1-9]\d{{0,2}}(?:[{group} '\u2019]\d{{3}})+|\d*)(?:[{mark}]\d*)?"),
        str.maketrans(mark, ".", f"{group} '\u2019"),
    )
    for mark, group in (".,", ",.")
]
_DIGIT = re.compile(r"\d")
_MONEY_FACTORS = {"k": 1e3, "m": 1e6, "b": 1e9, "bn": 1e9}
_WORD_VALUES = {"inf": math.inf, "infinity": math.inf, "∞": math.inf}
# How far <0.25 lies below 0.25: little, but enough for float32 to tell them apart.
_BEYOND_LIMIT = 1e-5


def to_number(word: str) -> Value:
    """Perhaps with thousands, a unit or a limit. 35% is 0.35, and $33K is 33,000."""
    if _SIMPLE.fullmatch(word):  # by far the most words
        number = float(word)
        return Value(number, math.nan if "." in word else number)
    word = word if word.isascii() else unicodedata.normalize("NFKC", word)
    if not (match := _AMOUNT.fullmatch(word)):
        return _other_number(word)
    limit, currency, sign, late_currency, digits, exponent, unit = match.groups("")
    factor = 1.0 if sign in ("", "+") else -1.0
    if currency := currency or late_currency:
        if unit and unit.lower() not in _MONEY_FACTORS:
            return NO_VALUE
        unit, factor = currency, factor * _MONEY_FACTORS.get(unit.lower(), 1.0)
    readings = []
    for pattern, to_plain in _DIGITS:
        is_valid = pattern.fullmatch(digits)
        number = factor * float(digits.translate(to_plain) + exponent) if is_valid else math.nan
        number /= 100 if unit == PERCENT else 1
        if limit in ("<", ">") and math.isfinite(number):
            number += _BEYOND_LIMIT * (abs(number) or 1e-10) * (1 if limit == ">" else -1)
        readings.append(number)
    return Value(readings[0], readings[1], unit, bool(limit))


def _other_number(word: str) -> Value:
    if (number := _WORD_VALUES.get(word.lower().lstrip("+-\u2212"))) is not None:
        number = -number if word[0] in "-\u2212" else number
        return Value(number, number)
    if not word.endswith((")", "-", '"')) or not (match := _WRAPPED.fullmatch(word)):
        return NO_VALUE
    currency, in_brackets, before_minus, in_formula = match.groups("")
    if in_formula:
        return to_number(in_formula)
    if (inner := currency + in_brackets + before_minus).isdigit():  # (212) is rather a code
        return NO_VALUE
    first, second, unit, is_limit = to_number(inner)
    return NO_VALUE if is_limit else Value(-abs(first), -abs(second), unit)


def is_number(word: str) -> bool:
    """With either decimal mark, and without a suffix."""
    return (value := to_number(word)).exists and not value.has_suffix


_TIME = re.compile(
    r"(?:(-?\d{1,9}) days?,? \+?)?(\d{1,6})"
    r"(?::([0-5]\d)(?::([0-6]\d(?:[.,]\d+)?))?|\.([0-5]\d)\.([0-5]\d)) ?([ap]m)?|(-?\d{1,9}) days?",
    re.IGNORECASE | re.ASCII,
)
SECONDS_PER_DAY = 86_400


def to_time(word: str) -> Value:
    """Seconds since midnight, or of a duration such as 26:30 or 1 days 02:30:00."""
    if not (match := _TIME.fullmatch(word)):
        return NO_VALUE
    days, hour, minute, second, dotted_minute, dotted_second, half, whole_days = match.groups("")
    hours = int(hour or 0)
    if (dotted_minute or half) and hours > 24:  # rather a date, such as 31.01.24
        return NO_VALUE
    if half:
        hours = hours % 12 + 12 * (half.lower() == "pm")
    seconds = float((second or dotted_second or "0").replace(",", "."))
    seconds += 3600 * hours + 60 * int(minute or dotted_minute or 0)
    seconds += SECONDS_PER_DAY * int(days or whole_days or 0)
    return Value(seconds, seconds)


_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    name[:length]: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for length in (3, 4, len(name))
}
_PART = r"(\d{1,4}|[a-z]{3,9})"
_DATE = re.compile(
    rf"{_PART}([-/. ]) ?{_PART}(?:[-/., ] ?(\d{{1,4}}))?(?:[T, ]+(.+))?", re.IGNORECASE | re.ASCII
)
_QUARTER = re.compile(r"(\d{4})[- ]?Q([1-4])", re.ASCII)
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def to_date(word: str) -> Value:
    """Seconds since 1970. A date without a time zone counts as if it were in UTC."""
    try:
        if ISO_DATE.match(word):
            moment = datetime.fromisoformat(word.replace(" UTC", "Z"))
            seconds = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
            return Value(seconds, seconds, ZONED if moment.tzinfo else "")
    except ValueError:
        pass  # its time may have another form
    if quarter := _QUARTER.fullmatch(word):
        return to_date(f"{quarter[1]}-{3 * int(quarter[2]) - 2:02}-01")
    if not (match := _DATE.fullmatch(word)):
        return NO_VALUE
    time = to_time(match[5]).first if match[5] else 0.0
    parts = match[1], match[2], match[3], match[4]
    return Value(_midnight(*parts, "dmy") + time, _midnight(*parts, "mdy") + time)


def _midnight(first: str, gap: str, second: str, third: str | None, order: DateOrder) -> float:
    if third is None:  # 2024-03 or March 2024
        year, month, day = (second, first, "1") if first.isalpha() else (first, second, "1")
        if len(year) != 4 or not (month.isalpha() or (gap == "-" and len(month) == 2)):
            return math.nan
    elif len(first) == 4 and first.isdigit():
        year, month, day = first, second, third
    elif first.isalpha() or (order == "mdy" and not second.isalpha() and gap != "."):
        month, day, year = first, second, third
    else:
        day, month, year = first, second, third
    if len(year) not in (2, 4) or (month.isdigit() and gap == " "):
        return math.nan
    try:
        century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000
        month_number = int(month) if month.isdigit() else _MONTHS[month.lower()]
        return datetime(century + int(year), month_number, int(day), tzinfo=UTC).timestamp()
    except KeyError, ValueError:
        return math.nan


def is_value(word: str) -> bool:
    """A number, a date or a time, in any spelling."""
    if _SIMPLE.fullmatch(word):
        return True
    if not _DIGIT.search(word):
        return False
    return is_number(word) or to_time(word).exists or to_date(word).exists


def shown_convention(values: Iterable[Value], choices: tuple[str, str]) -> str | None:
    """Of two decimal marks or date orders, the one under which more of a column can be read."""
    lead = sum((first == first) - (second == second) for first, second, _, _ in values)
    return None if lead == 0 else choices[lead < 0]


def shown_conventions(columns: Iterable[Iterable[str]]) -> frozenset[str]:
    """The decimal marks and date orders that these columns of a file leave no doubt about."""
    shown = set()
    for words in map(set, columns):
        numbers = (to_number(word) for word in words if "." in word or "," in word)
        dates = (to_date(word) for word in words if word.count("/") + word.count("-") > 1)
        shown.add(shown_convention((v for v in numbers if not v.has_suffix), (".", ",")))
        shown.add(shown_convention(dates, ("dmy", "mdy")))
    return frozenset(filter(None, shown))
