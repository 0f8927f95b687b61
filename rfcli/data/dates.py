"""Dates as seconds since 1970, and times of day as seconds since midnight."""

import re
from datetime import UTC, datetime

from rfcli.reading import DateOrder

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    name[:length]: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for length in (3, 4, len(name))
}
_TIME = re.compile(
    r"(\d{1,2})(?::(\d\d)(?::(\d\d(?:[.,]\d+)?))?|\.(\d\d)\.(\d\d)) ?([ap]m)?",
    re.IGNORECASE | re.ASCII,
)
_PART = r"(\d{1,4}|[a-z]{3,9})"
_DATE = re.compile(
    rf"{_PART}([-/. ]) ?{_PART}(?:[-/., ] ?(\d{{1,4}}))?(?:[T, ]+(.+))?", re.IGNORECASE | re.ASCII
)
_ISO = re.compile(r"\d{4}-\d\d-\d\d")


def to_time(word: str) -> float | None:
    if not (match := _TIME.fullmatch(word)):
        return None
    hour, minute = int(match[1]), int(match[2] or match[4])
    second = float((match[3] or match[5] or "0").replace(",", "."))
    if match[6]:
        hour = hour % 12 + 12 * (match[6].lower() == "pm")
    return (
        3600 * hour + 60 * minute + second if hour <= 24 and minute < 60 and second < 61 else None
    )


def to_date(word: str, order: DateOrder) -> float | None:
    """`order` settles only what the word leaves open. A date without a time zone counts as UTC."""
    try:
        if _ISO.match(word):
            moment = datetime.fromisoformat(word.removesuffix(" UTC"))
            return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    except ValueError:
        pass  # its time may have another form
    if not (match := _DATE.fullmatch(word)):
        return None
    seconds = to_time(match[5]) if match[5] else 0.0
    try:
        day = datetime(*_year_month_day(match[1], match[2], match[3], match[4], order), tzinfo=UTC)
    except (KeyError, ValueError):
        return None
    return None if seconds is None else day.timestamp() + seconds


def _year_month_day(
    first: str, gap: str, second: str, third: str | None, order: DateOrder
) -> tuple[int, int, int]:
    if third is None:  # 2024-03 or March 2024
        year, month = (second, first) if first.isalpha() else (first, second)
        if len(year) != 4 or not (month.isalpha() or (gap == "-" and len(month) == 2)):
            raise ValueError
        day = "1"
    elif len(first) == 4 and first.isdigit():
        year, month, day = first, second, third
    elif first.isalpha() or (order == "mdy" and not second.isalpha() and gap != "."):
        month, day, year = first, second, third
    else:
        day, month, year = first, second, third
    is_all_digits = not month.isalpha()
    if len(year) not in (2, 4) or (is_all_digits and gap == " "):
        raise ValueError
    century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000
    return century + int(year), int(month) if is_all_digits else _MONTHS[month.lower()], int(day)
