"""What the fuzzer does with a file's bytes. Each target may end only in an RfcliError."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pyarrow as pa

import rfcli
from rfcli import formats
from rfcli.data.inputs import training_data
from rfcli.formats import drawing
from rfcli.model.facts import forest_facts
from rfcli.settings import config
from rfcli.settings.reading import Reading

EVENTS = pa.table(
    {
        "x": [1.5, None, -2.0, 0.0],
        "event": [2**62 + 1, 3, None, 0],
        "pt": [[1.0, 5.0], [], None, [0.0]],
        "word": ["a", None, "B", "a"],
        "day": ["2024-01-31", "1969-02-01", None, "9999-12-31"],
        "y": [0.5, 1, 2, 3],
    }
)
FILE = Path("fuzzed")
# The first byte of a table's input picks one of these.
READINGS = [{}, {"target": -1}, {"target": 1, "transpose": True}, {"target": -1, "weight": 1}]


def table(content):
    """Train on it, and then read it as that model's later file."""
    FILE.write_bytes(content[1:])
    reading = READINGS[content[0] % len(READINGS)] if content else {}
    model = rfcli.train(FILE, trees=2, jobs=1, **reading)
    model.predict(FILE, jobs=1)
    rfcli.analyze.curve(model, FILE, jobs=1)


def model(content):
    FILE.write_bytes(content)
    loaded = rfcli.load(FILE)
    json.dumps(forest_facts(loaded.forest))
    list(drawing.as_text(loaded.forest, 0, 4))
    if loaded.n_features <= 1000:
        rows = np.tile([[0.0], [np.nan]], (9, loaded.n_features))
        answers = loaded._answerer.answer(rows, 1).values
        assert np.isfinite(answers).all()
    formats.save(loaded.forest, FILE)


def native(content):
    """With the checksum, and the length of its description, that let it reach the parser."""
    if (end := content.find(b"}}", content.find(b'"arrays"'))) >= 16:
        content = content[:12] + (end + 2 - 16).to_bytes(4, "little") + content[16:]
    model(content + hashlib.sha256(content).digest())


def settings(content):
    if not content.startswith(b"<"):
        config.gather_options(None, content.decode(errors="replace"), {})
        return
    FILE.write_bytes(content)
    config.gather_options(FILE, None, {})


def expression(content):
    """As a feature, a weight and a cut, on every kind of column."""
    text = content.decode(errors="replace")
    for role in "features", "weight", "cut":
        training_data(EVENTS, Reading.of({"target": "y", "define": "good=pt>1", role: text}))


TARGETS = {target.__name__: target for target in (table, model, native, settings, expression)}
