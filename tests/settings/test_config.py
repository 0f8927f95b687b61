from pathlib import Path

import pytest
from support import ROOT

from rfcli import OptionError
from rfcli.settings.config import gather_options
from rfcli.settings.options import Options


def read(body, before=""):
    Path("c.xml").write_text(f"{before}<RandomForestConfig>\n{body}</RandomForestConfig>")
    return gather_options("c.xml", None, {})


@pytest.mark.parametrize("name", ["classification", "regression", "default"])
def test_shipped_configs_hold_the_defaults(name):
    assert gather_options(ROOT / f"configs/{name}.xml", None, {}) == Options()


def test_values_as_people_type_them():
    body = """<treesnum> 30 </treesnum> <!-- a note --> <MaxDepth>-1</MaxDepth> <nCuts>7.0</nCuts>
    <Voting>Hard</Voting> <Bootstrap>False</Bootstrap> <Seed>0</Seed>"""
    assert read(body) == Options(trees=30, cuts=7, voting="hard", bootstrap=False)


def test_zero_means_the_default_as_in_the_original(caplog):
    assert read("<TreesNum>0</TreesNum>") == Options()
    assert "<TreesNum> is 0" in caplog.text


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("<TreeNum>3</TreeNum>", r"line 2: <TreeNum> is not a setting\. Did you mean TreesNum\?"),
        ("<MaxDepth/>", "holds no value"),
        ("<MaxDepth>4.5</MaxDepth>", "whole number"),
        ("<Randomness>4</Randomness>", "from 1 to 3"),
        ("<Bootstrap>maybe</Bootstrap>", "true or false"),
        ("<Seed>1</Seed><Seed>2</Seed>", "twice"),
        ("<Seed>1</Sed>", "malformed"),
    ],
)
def test_bad_elements(body, message):
    with pytest.raises(OptionError, match=message):
        read(body)


@pytest.mark.parametrize("entity", ['"7"', 'SYSTEM "secret"'])
def test_entities_are_refused(entity):
    Path("secret").write_text("7")
    with pytest.raises(OptionError, match="DOCTYPE"):
        read("<TreesNum>&n;</TreesNum>", f"<!DOCTYPE c [<!ENTITY n {entity}>]>")
