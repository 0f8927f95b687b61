"""The exceptions that rfcli raises, and its logger."""

import importlib
import logging
from collections.abc import Iterable
from typing import Any

from rfcli.notes import listed, worded

log = logging.getLogger("rfcli")


class RfcliError(Exception):
    """A failure that the user can act on. The message names the file, the place and the remedy.

    Its arguments are the message's parts: text, and each `notes.Option` that it names.
    """

    def __str__(self) -> str:
        return worded(self.args)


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
    import difflib

    by_lower = {name.lower(): name for name in known}
    if close := difflib.get_close_matches(word.lower(), by_lower, n=1):
        return f"Did you mean {by_lower[close[0]]}?"
    return f"Choose from {listed(list(by_lower.values()))}."
