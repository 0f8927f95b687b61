"""How people write numbers, names and categories, and which spellings mean the same."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from rfcli.reading import DecimalMark

MISSING_WORDS = frozenset({"", "?", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "nat"})
# A spreadsheet runs text that starts like this as a formula, unless it is just a number or a sign.
FORMULA = r"^\s*[=+\-@]|^[\t\r]"
NO_FORMULA = r"^\s*[+\-]?[\d.,]*([eE][+\-]?\d+)?%?\s*$"


def _number_pattern(point: str, group: str) -> re.Pattern[str]:
    whole = rf"[1-9]\d{{0,2}}(?:[{group} '\u2019]\d{{3}})+|\d+"
    digits = rf"(?:(?:{whole})(?:[{point}]\d*)?|[{point}]\d+)(?:[eE][-+]?\d+)?"
    sign = r"(?:[$€£¥] ?(?=-))?([-+\u2212\u2013]?)"  # -$5 and $-5
    return re.compile(rf"{sign}[$€£¥]? ?({digits}) ?([%$€£¥]?)", re.ASCII)


_NUMBERS = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_DROP_GROUPING = {
    ".": str.maketrans("", "", ", '\u2019"),
    ",": str.maketrans(",", ".", ". '\u2019"),
}
_WITH_UNIT = re.compile(r"[-+]?[\d.,]+ ?([^\d\s.,:+-][^\d\s]{0,9})")
# Accountants' negatives, (1.50) and 1.50-, and ="1.50", which keeps Excel from reformatting it.
_WRAPPED = re.compile(r'''[$€£¥]? ?\(([^-()"]+)\)|([^-()"]*\d[.,]\d+)-|="([^"()]+)"''')
_TRUTHS = ("true", "false"), ("yes", "no"), ("t", "f"), ("y", "n"), ("1", "0")
_WHOLE_NUMBER = re.compile(r"\+?(-?)0*(\d+)(?:\.0*)?")


def clean(text: str) -> str:
    """Without differences that one cannot see, such as spaces or how an accent is composed."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def is_missing(word: str) -> bool:
    return word.lower() in MISSING_WORDS and word != "Na"  # sodium


def to_number(word: str, mark: DecimalMark) -> float | None:
    """The value of a number with this decimal mark, perhaps with thousands, a currency or %."""
    match = _NUMBERS[mark].fullmatch(
        word if word.isascii() else unicodedata.normalize("NFKC", word)
    )
    if match is None:
        return _wrapped_number(word, mark) if word.endswith((")", "-", '"')) else None
    value = float(match[2].translate(_DROP_GROUPING[mark])) / (100 if match[3] == "%" else 1)
    return value if match[1] in ("", "+") else -value


def is_number(word: str) -> bool:
    """With either decimal mark."""
    return to_number(word, ".") is not None or to_number(word, ",") is not None


def _wrapped_number(word: str, mark: DecimalMark) -> float | None:
    if not (match := _WRAPPED.fullmatch(word)):
        return None
    inner = match[1] or match[2] or match[3]
    if inner.isdigit() or (value := to_number(inner, mark)) is None:  # (212) is rather a code
        return None
    return value if match[3] else -abs(value)


def decimal_mark(words: Iterable[str]) -> DecimalMark | None:
    """The mark under which more of these words are numbers. 1,234 and 1.234 fit both."""
    lead = sum(
        (to_number(word, ".") is not None) - (to_number(word, ",") is not None)
        for word in words
        if "." in word or "," in word
    )
    return None if lead == 0 else "." if lead > 0 else ","


def name_key(name: str) -> str:
    """Equal for column names that differ only in case, spaces or underscores."""
    return re.sub(r"^# |[\s_]+", "", unicodedata.normalize("NFKC", name).casefold())


def category_key(word: str) -> str:
    """Equal for categories that differ only in case, a final full stop, or as 4, 04 and 4.0 do.

    Case counts in codes of one or two letters, such as the genotypes AA, Aa and aa.
    """
    word = unicodedata.normalize("NFKC", word)
    if whole := _WHOLE_NUMBER.fullmatch(word):
        return whole[1] + whole[2]
    word = word.removesuffix(".") or word
    return word.casefold() if len(word) > 2 or word.lower() == "no" else word


def label_text(label: object) -> str:
    """A number or a truth value as it would stand in a table."""
    if isinstance(label, float):
        return repr(label).removesuffix(".0")
    return str(label)


def figure_text(value: object) -> str:
    """A result, as a report shows it."""
    if value is None or value != value:
        return "-"
    if isinstance(value, float):
        return f"{value:.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:.4g}"
    return str(value)


def as_cell(text: str) -> str:
    """Text for one cell of a tab-separated file, which no spreadsheet takes as a formula."""
    text = clean(text)
    return "'" + text if re.search(FORMULA, text) and not re.search(NO_FORMULA, text) else text


def common_unit(words: Sequence[str]) -> str:
    """What follows the number in most of these words, if it is the same in all that have one."""
    endings = [match[1] for word in words if (match := _WITH_UNIT.fullmatch(word))]
    is_common = 2 * len(endings) > len(words) and len(set(endings)) == 1
    return endings[0] if is_common and endings[0] != "%" else ""  # % is part of a number


class Vocabulary:
    """Finds a word among known ones, if need be in another spelling."""

    def __init__(self, known: Sequence[str]) -> None:
        self.exact = {clean(word): place for place, word in enumerate(known)}
        self._loose = {category_key(word): place for word, place in self.exact.items()}
        words = tuple(word.lower() for word in known) if len(known) == 2 else ()
        if words in _TRUTHS or words[::-1] in _TRUTHS:  # a later file may use another pair
            for pair in _TRUTHS:
                for place, word in enumerate(pair if words in _TRUTHS else pair[::-1]):
                    self._loose[word] = self._loose[word.upper()] = place

    def find(self, word: str) -> int | None:
        return self.exact[word] if word in self.exact else self._loose.get(category_key(word))
