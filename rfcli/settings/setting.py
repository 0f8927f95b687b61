"""How one setting is spelt, and which values it takes."""

import operator
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAliasType, get_args

from rfcli.errors import OptionError, suggest
from rfcli.notes import quoted

type Method = Literal["forest", "adaboost", "gradient"]
type Priors = Literal["balanced", "balanced_subsample"] | tuple[float, ...]

# TMVA's words for some choices, and others that people use.
_SYNONYMS = {
    "grad": "gradient",
    "leastsquares": "squared",
    "squarederror": "squared",
    "absolutedeviation": "absolute",
    "absoluteerror": "absolute",
    "giniindex": "gini",
    "crossentropy": "entropy",
    "logloss": "entropy",
    "auc": "rocauc",
    "averageprecision": "prauc",
    "error": "errorrate",
    "pinball": "pinballloss",
    "misclassificationerror": "misclassification",
    "inverseboostnegweights": "inverse",
    "ignorenegweightsintraining": "ignore",
    "nonegweightsintraining": "ignore",
}
_TRUTHS = {
    **dict.fromkeys(["true", "yes", "1", "t", "ktrue"], True),
    **dict.fromkeys(["false", "no", "0", "f", "kfalse"], False),
}
_BALANCES = "balanced", "balanced_subsample"
_SIGNS = {"+": 1, "+1": 1, "1": 1, "-": -1, "-1": -1, "0": 0}
_DIRECTION = re.compile(r"\s*([^=]*[^=\s])\s*=\s*([-+]1?|[01])\s*(?:[,;]|$)")
_COST = re.compile(
    r"\s*((?:[<>]=|[^=])*[^=\s])\s*=\s*([-+]?(?:\d{1,30}(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d\d?)?)\s*(?:[,;]|$)"
)


class Directions(str):
    """The kind of a setting such as age=+,debt=-."""


class Costs(str):
    """The kind of a setting such as fp=1,fn=10."""


_PAIRS: dict[type, tuple[re.Pattern[str], str]] = {
    Directions: (_DIRECTION, "give columns a + or a -, as in age=+,debt=-"),
    Costs: (_COST, "give kinds of error a number, as in fp=1,fn=10"),
}


def choices_of(alias: TypeAliasType) -> tuple[Any, ...]:
    """The values of a `type` statement's Literal."""
    return get_args(alias.__value__)


@dataclass(frozen=True)
class Setting:
    element: str  # its name in a config file
    help: str
    kind: type = int  # tuple stands for priors
    least: float = 1
    most: float = 2**31 - 1
    choices: tuple[str, ...] = ()
    negative: Literal["default", "refused", "kept"] = "default"  # what -1 is
    unit: str = ""  # that may follow the number
    methods: tuple[Method, ...] = choices_of(Method)  # that it applies to
    names: tuple[str, ...] = ()  # that may stand for the numbers from 1
    other_flag: str = ""

    @property
    def is_pairs(self) -> bool:
        return self.kind in _PAIRS

    def parse(self, text: str, name: str) -> Any:
        """Like `check`, for a value that was typed."""
        if self.kind is bool:
            return self.check(_TRUTHS.get(text.lower(), text), name)
        if self.kind is not int or (self.names and text[:1].isalpha()):
            return self.check(text, name)
        if not (
            whole := re.fullmatch(r"([-+]?\d{1,30})(\.0?0?|\.0{4,})?", text)
        ):  # 1.000 may be a thousand
            raise OptionError(f"{name} must be a whole number, not {quoted(text)}.")
        return self.check(int(whole[1]), name)

    def check(self, value: Any, name: str) -> Any:
        """The value as `kind`, or None if it asks for the default."""
        if value is None:
            return None
        if self.kind is str:
            return check_choice(value, self.choices, name) if self.choices else str(value)
        if self.kind is bool:
            if value not in (True, False):
                raise OptionError(f"{name} must be true or false, not {value!r}.")
            return bool(value)
        if self.kind is tuple:
            return _check_priors(value, name)
        if self.is_pairs:
            return _check_pairs(value, name, *_PAIRS[self.kind])
        if self.names and isinstance(value, str):
            return 1 + self.names.index(check_choice(value, self.names, name))
        if self.kind is float:
            return self._check_float(value, name)
        try:
            number = operator.index(value)
        except TypeError:
            raise OptionError(f"{name} must be a whole number, not {value!r}.") from None
        if number == -1 and self.negative != "refused":
            return -1 if self.negative == "kept" else None
        if not self.least <= number <= self.most:
            raise OptionError(f"{name} must be from {self.least} to {self.most:,}, not {number}.")
        return number

    def _check_float(self, value: Any, name: str) -> float | None:
        try:
            number = float(value.removesuffix(self.unit) if isinstance(value, str) else value)
        except TypeError, ValueError, OverflowError:
            raise OptionError(f"{name} must be a number, not {value!r}.") from None
        if number == -1 and self.negative == "default":
            return None
        if not self.least <= number <= self.most:
            raise OptionError(
                f"{name} must be from {self.least:g} to {self.most:g}, not {number:g}."
            )
        return number


def _check_priors(value: Any, name: str) -> Priors:
    if isinstance(value, str) and (word := value.lower().replace("-", "_")) in _BALANCES:
        return "balanced" if word == "balanced" else "balanced_subsample"
    try:
        priors = tuple(
            map(float, re.findall(r"[^\s,;]+", value) if isinstance(value, str) else value)
        )
    except TypeError, ValueError, OverflowError:
        priors = (0.0,)
    if not all(1e-30 <= prior <= 1e30 for prior in priors):
        raise OptionError(
            f"{name} must be balanced, or a positive number for each class, not {value!r}."
        )
    return priors


def directions_in(text: str) -> list[tuple[str, int]]:
    """Each column's name and 1, -1 or 0, from a text such as `age=+,debt=-`."""
    return [(column, _SIGNS[sign]) for column, sign in _DIRECTION.findall(text)]


def costs_in(text: str) -> list[tuple[str, float]]:
    return [(error, float(cost)) for error, cost in _COST.findall(text)]


def _check_pairs(value: Any, name: str, pair: re.Pattern[str], rule: str) -> str:
    text = value
    if isinstance(value, Mapping):
        keys = (":".join(map(str, key)) if isinstance(key, tuple) else key for key in value)
        text = ",".join(f"{key}={each}" for key, each in zip(keys, value.values(), strict=True))
    if not isinstance(text, str) or pair.sub("", text).strip():
        raise OptionError(f"{name} must {rule}, not {value!r}.")
    return text


def check_quantiles(value: Any) -> tuple[float, ...]:
    """From a number, several, or a text with commas."""
    parts = re.findall(r"[^\s,;]+", value) if isinstance(value, str) else value
    try:
        found = tuple(map(float, parts if isinstance(parts, Iterable) else [parts]))
    except TypeError, ValueError, OverflowError:
        found = ()
    if not (found and all(0 < each < 1 for each in found) and len(set(found)) == len(found)):
        raise OptionError(
            f"Quantiles must be different numbers between 0 and 1, as in 0.05,0.95, not {value!r}."
        )
    return found


def check_choice(value: Any, choices: tuple[str, ...], name: str) -> Any:
    word = re.sub(r"[\s_-]", "", str(value).lower())
    known = {choice.replace("_", ""): choice for choice in choices}
    if word == "squarederror" and "variance" in choices:
        return "variance"
    if (found := known.get(word) or known.get(_SYNONYMS.get(word, ""))) is None:
        raise OptionError(f"{name} cannot be {value!r}. {suggest(str(value), choices)}")
    return found
