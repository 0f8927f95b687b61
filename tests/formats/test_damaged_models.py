import dataclasses
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ARM, MODEL_NAMES, PENGUINS, ROOT, mixed_frame

import rfcli
from rfcli import formats
from rfcli.prediction.answers import Answerer


@pytest.fixture(scope="module", params=[PENGUINS, ARM, "table"])
def model(request):
    if request.param == "table":
        return rfcli.train(
            mixed_frame(), target="kind", features="size,colour", trees=2, max_depth=2
        )
    return rfcli.train(request.param, trees=2, max_depth=2)


def saved(model, name):
    model.save(name)
    return Path(name).read_bytes()


def load(content):
    Path("damaged").unlink(missing_ok=True)  # writing over a file waits for the disk
    Path("damaged").write_bytes(content)
    return rfcli.load("damaged")


@pytest.mark.parametrize("name", MODEL_NAMES)
def test_every_truncation_is_refused(model, name):
    content = saved(model, name)
    for size in range(len(content) - (name == "m.xml")):
        with pytest.raises(rfcli.ModelError, match="damaged is not a usable model"):
            load(content[:size])


def test_the_checksum_catches_any_changed_byte(model):
    content = saved(model, "m")
    for place in range(len(content)):
        with pytest.raises(rfcli.ModelError):
            load(content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :])


@given(
    st.integers(0, 10**6),
    st.sampled_from(["", "0", "-1", "7", "1e99", "nan", "2.5"]),
    st.booleans(),
)
def test_a_changed_number_in_tmvas_format(place, word, as_tmva):
    text = (ROOT / "tests/models/v3/gradient.xml").read_text()
    check_changed(text.replace('name="rfcli"', 'name="other"') if as_tmva else text, place, word)


@pytest.mark.parametrize("name", MODEL_NAMES[1:])
@pytest.mark.parametrize("as_original", [False, True])
@given(
    st.integers(0, 10**6),
    st.sampled_from(["", "0", "-1", "7", "1e99", "nan", "x", "2.5", "99999999999"]),
)
def test_a_changed_number_gives_an_error_or_a_sound_model(model, name, as_original, place, word):
    text = saved(model, name).decode()
    if as_original:
        text = re.sub(r"<rfcli>.*</rfcli>| rfcli=.*", "", text)
    check_changed(text, place, word)


def check_changed(text, place, word):
    numbers = list(re.finditer(r"-?\d[\d.]*", text))
    start, end = numbers[place % len(numbers)].span()
    try:
        loaded = load((text[:start] + word + text[end:]).encode())
    except rfcli.ModelError:
        return
    assert np.isfinite(
        Answerer(loaded.forest).answer(np.zeros((1, loaded.n_features)), 1).values
    ).all()


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("m.txt", rb"\n1 3 4 ", b"\n1 0 4 ", "links form no tree"),
        ("m.txt", rb"\n0 1 2 \d+", b"\n0 1 2 99", "feature outside"),
        ("m.txt", rb"\n(0 1 2 \d+) \S+", rb"\n\1 77", "exact copy disagree"),
        ("m.xml", rb'N="[02]"', b'N="3"', "declares 3 trees but holds 2"),
        ("m.xml", rb'type="1"', b'type="2"', "level 2"),
        ("m.xml", rb"\?>", b'?><!DOCTYPE m [<!ENTITY a "b">]>', "DOCTYPE"),
        ("m.xml", rb"version%22%3A\d+", b"version%22%3A99", "later rfcli"),
        ("m.xml", rb"n_targets%22%3A\d+", b"n_targets%22%3A2147483647", "out of range"),
        ("m", rb"(?s)\r\n.", b"\r\n\x63", "format version 99"),
    ],
)
def test_faults_are_named(model, name, old, new, message):
    with pytest.raises(rfcli.ModelError, match=message):
        load(re.sub(old, new, saved(model, name), count=1))


@pytest.mark.parametrize(
    ("field", "change"),
    [
        ("feature", lambda a: np.roll(a, 1)),
        ("feature", lambda a: np.where(a >= 0, 99, a)),
        ("tree_size", lambda a: a + np.int32([2, -2])),
        ("leaf_size", lambda a: a + 1),
        ("entry_output", lambda a: a + 1),
        ("entry_value", lambda a: a * np.nan),
    ],
)
def test_a_valid_checksum_does_not_vouch_for_the_trees(model, field, change):
    trees = model.forest.trees
    trees = dataclasses.replace(trees, **{field: change(getattr(trees, field))})
    formats.save(dataclasses.replace(model.forest, trees=trees), "m")
    with pytest.raises(rfcli.ModelError):
        rfcli.load("m")
