"""Inputs on which the fuzzer has once found a traceback. Each name starts with its target."""

import contextlib
import runpy
from pathlib import Path

import pytest

import rfcli

HERE = Path(__file__).parent
TARGETS = runpy.run_path(str(HERE / "targets.py"))["TARGETS"]


@pytest.mark.parametrize("file", sorted((HERE / "found").iterdir()), ids=lambda file: file.name)
def test_it_is_served_or_ends_in_a_message(file):
    """Those that are served say so at the end of their name."""
    with (
        contextlib.nullcontext()
        if file.name.endswith("-served")
        else pytest.raises(rfcli.RfcliError)
    ):
        TARGETS[file.name.partition("-")[0]](file.read_bytes())
