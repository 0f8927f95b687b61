"""The exceptions that rfcli raises, and how it words things for users."""

import difflib
import importlib
import logging
from collections.abc import Iterable, Sequence
from typing import Any

log = logging.getLogger("rfcli")


class RfcliError(Exception):
    """A failure that the user can act on. The message names the file, the place and the remedy."""


class DataError(RfcliError, ValueError):
    """The data is malformed, or does not fit the model."""


class NoTargetError(DataError):
    """The data has no labels or targets, which not every analysis needs."""


class NoAnswersError(NoTargetError):
    """The data has their column, but all its cells are missing."""


class NoTreeHelpsError(DataError):
    """Boosting has found no split."""


class ModelError(RfcliError, ValueError):
    """A model file is damaged, or is no model."""


class OptionError(RfcliError, ValueError):
    """A setting is unknown or out of range."""


def import_extra(module: str, purpose: str) -> Any:
    """A library that rfcli does not install by default."""
    try:
        return importlib.import_module(module)
    except ImportError:
        package = module.partition(".")[0]
        raise RfcliError(f"{purpose} needs {package}: pip install {package}") from None


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or lists them."""
    by_lower = {name.lower(): name for name in known}
    if close := difflib.get_close_matches(word.lower(), by_lower, n=1):
        return f"Did you mean {by_lower[close[0]]}?"
    return f"Choose from {listed(list(by_lower.values()))}."


def quoted(text: str) -> str:
    """Users' text for a message: short, and without control characters."""
    return repr(text if len(text) <= 40 else text[:40] + "...")


def listed(items: Sequence[str], most: int = 30) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if len(items) > most else "")
