"""How people write names, categories and missing cells, and which spellings mean the same."""

import datetime
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence

# In lower case. A column of numbers or dates takes all of these as missing, in any case.
MISSING_WORDS = frozenset({"", "?", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "nat"})
# A spreadsheet runs text that starts like this as a formula, unless it is just a number or a sign.
FORMULA = r"^\s*[=+\-@]|^[\t\r]"
NO_FORMULA = r"^\s*[+\-]?[\d.,]*([eE][+\-]?\d+)?%?\s*$"

_TRUTHS = ("true", "false"), ("yes", "no"), ("t", "f"), ("y", "n"), ("1", "0")
_DECIMAL = re.compile(r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?", re.ASCII)
_WHOLE_WITH_ZEROS = re.compile(r"(-?\d+)\.0*")
# Letter case is part of a short code, and of a genotype such as AAbb.
_CASED_CODE = re.compile(r"(?!no$).{1,2}|(?:([a-z])\1)+", re.IGNORECASE)


def clean(text: str) -> str:
    """Without differences that one cannot see, such as spaces or how an accent is composed."""
    if text.isascii() and text.isalnum():
        return text
    return " ".join(unicodedata.normalize("NFC", text).split())


def is_missing(word: str) -> bool:
    return word.lower() in MISSING_WORDS


def may_be_a_name(missing_word: str) -> bool:
    """NA is also North America, Na sodium and Nat a person. The others are programs' own."""
    return missing_word.isalpha() and missing_word not in ("NaN", "nan", "NAN", "NULL", "NaT")


def name_key(name: str) -> str:
    """Equal for column names that differ only in case, spaces or underscores."""
    return re.sub(r"^# |[\s_]+", "", unicodedata.normalize("NFKC", name).casefold())


def category_key(word: str, minds_case: bool = False) -> str:
    """Equal for cleaned words that differ only in case, a final full stop, or as 4 and 4.0 do."""
    if word[-1:] in ("0", ".") and (whole := _WHOLE_WITH_ZEROS.fullmatch(word)):
        return whole[1]
    word = word.removesuffix(".") or word
    return word if minds_case or _CASED_CODE.fullmatch(word) else word.lower()


def category_keys(words: Sequence[str]) -> list[str]:
    """One key for all spellings of a category, among the cleaned words of one column.

    People vary a word as male, Male and MALE. If the column tells hid from hId, or if nothing but
    case tells its words apart, case carries meaning there.
    """
    keys = list(map(category_key, words))
    if len(set(keys)) == len(keys):
        return keys
    spellings = defaultdict[str, set[str]](set)
    for key, word in zip(keys, words, strict=True):
        spellings[key].add(category_key(word, minds_case=True))
    varied = (word for alike in spellings.values() if len(alike) > 1 for word in alike)
    if len(spellings) > 1 and all(map(_has_everyday_case, varied)):
        return keys
    return [category_key(word, minds_case=True) for word in words]


def _has_everyday_case(word: str) -> bool:
    runs_of_letters = re.findall(r"[^\W\d_]+", word)
    return all(run.islower() or run.isupper() or run.istitle() for run in runs_of_letters)


def plain_number(word: str) -> float | None:
    """The value of digits with at most one decimal mark, and nothing else."""
    return float(word.replace(",", ".")) if _DECIMAL.fullmatch(word) else None


class Vocabulary:
    """Finds a word among a model's categories or labels, if need be in another spelling."""

    def __init__(self, known: Sequence[str]) -> None:
        self.known = known
        self.exact = {word: place for place, word in enumerate(known)}
        cleaned = list(map(clean, known))
        self._cleaned = _unique_places(cleaned)
        self._numbers = _unique_places(map(_number_key, cleaned))
        keys = list(map(category_key, cleaned))
        self._minds_case = len(set(keys)) < len(keys)
        if self._minds_case:
            keys = [category_key(word, minds_case=True) for word in cleaned]
        self._similar = _unique_places(keys)
        words = tuple(word.lower() for word in known) if len(known) == 2 else ()
        if words in _TRUTHS or words[::-1] in _TRUTHS:  # a later file may use another pair
            for pair in _TRUTHS:
                for place, word in enumerate(pair if words in _TRUTHS else pair[::-1]):
                    self._similar[word] = self._similar[word.upper()] = place

    def find(self, spelling: str) -> int | None:
        """The same word, but for what one cannot see, or the same number."""
        if (place := self.exact.get(spelling)) is not None:
            return place
        word = clean(spelling)
        return self._cleaned.get(word, self._numbers.get(_number_key(word)))

    def find_similar(self, word: str) -> int | None:
        return self._similar.get(category_key(word, self._minds_case))


def _number_key(word: str) -> str | None:
    """Whole numbers keep every digit, and fractions those that survive a trip through float32."""
    if (number := plain_number(word)) is None:
        return None
    if whole := re.fullmatch(r"\+?(-?)0*(\d+)(?:[.,]0{0,2})?", word):
        return whole[1] + whole[2]
    return f"{number:.0f}" if number.is_integer() else f"{number:.6e}"


def _unique_places(keys: Iterable[str | None]) -> dict[str | None, int | None]:
    """A key that two words share finds neither."""
    places: dict[str | None, int | None] = {None: None}
    for place, key in enumerate(keys):
        places[key] = None if key in places else place
    return places


def label_text(value: object) -> str:
    """A value of any type as it would stand in a text file."""
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    value = getattr(value, "start_time", value)  # of a period of pandas
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    text = str(value)
    return text.removesuffix(".0") if text != "-0.0" else "0"


def figure_text(value: object) -> str:
    """A result, as a report shows it."""
    if value is None or value != value:
        return "-"
    if isinstance(value, float):
        return f"{value:.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:.4g}"
    return str(value)


def value_text(value: object) -> str:
    """A cell of the user's data, which is shown with more digits than a result is."""
    if value is None or value != value:
        return "missing"
    return f"{value:.7g}" if isinstance(value, float) else str(value)


def as_cell(text: str) -> str:
    """Text for one cell of a tab-separated file, which no spreadsheet takes as a formula."""
    text = clean(text)
    return "'" + text if re.search(FORMULA, text) and not re.search(NO_FORMULA, text) else text


def split_list(text: str) -> list[str]:
    """At the commas that stand outside of brackets and quotes."""
    parts, depth = [""], 0
    for piece in re.findall(r"""`[^`]*`|"[^"]*"|[^][(),`"]+|.""", text, re.DOTALL):
        depth += (piece in "([") - (piece in ")]")
        if piece == "," and depth <= 0:
            parts.append("")
        else:
            parts[-1] += piece
    return [part.strip() for part in parts]


def split_label(text: str) -> tuple[str, str]:
    """The name and the expression of `name := expression`. Without a label, the text is both."""
    label, is_labelled, expression = text.partition(":=")
    return (
        (clean(label).strip("`"), expression.strip())
        if is_labelled
        else (clean(text), text.strip())
    )
