"""OpenCV's containers, XML, YAML and JSON, read into one tree of dicts, lists and strings."""

import gzip
import io
import itertools
import json
import re
from typing import Any

from rfcli.errors import ModelError
from rfcli.safe_xml import Element, finished_elements


def is_storage(start: bytes) -> bool:
    return start.startswith((b"%YAML", b"{")) or b"<opencv_storage" in start


def read_model(stream: io.BufferedReader | gzip.GzipFile, start: bytes) -> Any:
    """The first entry that has trees, whatever its name and wherever it stands."""
    if start.startswith(b"<"):
        elements = finished_elements(stream, ("nodes",), ModelError)
        trees = (e for e in elements if e.tag == "nodes" and _model_of(e) is not None)
        if (first := next(trees, None)) is None:
            raise ModelError("it is a file of OpenCV, but holds no random trees.")
        # The header comes before the trees, which are converted and freed one at a time.
        model = _model_of(first)
        before = itertools.takewhile(lambda entry: entry.tag != "trees", model)
        own = (tree for tree in itertools.chain([first], trees) if _model_of(tree) is model)
        return {entry.tag: _from_xml(entry) for entry in before} | {"trees": map(_take_tree, own)}
    text = stream.read().decode("utf-8-sig", "replace")
    queue = [_from_yaml(text) if start.startswith(b"%") else _from_json(text)]
    for entry in queue:
        if isinstance(entry, dict) and "trees" in entry:
            return entry
        queue += (
            entry.values() if isinstance(entry, dict) else entry if isinstance(entry, list) else ()
        )
    raise ModelError("it holds no random trees of OpenCV.")


def _model_of(nodes: Element) -> Any:
    return next((trees.getparent() for trees in nodes.iterancestors("trees")), None)


def _take_tree(nodes: Element) -> dict[str, Any]:
    tree = {"nodes": _from_xml(nodes)}
    nodes.clear()
    return tree


def _from_xml(element: Element) -> Any:
    entries = [(c.tag, _from_xml(c) if len(c) else c.text or "") for c in element]
    if not entries:
        return element.text or ""
    return [value for _, value in entries] if entries[0][0] == "_" else dict(entries)


def _from_yaml(text: str) -> Any:
    import yaml

    if re.search(r"[\s\[{,:][&*]\w", text) or re.search(
        r"(?:[\[{][^\]}\[{]*){50}|(?:[-?] +){50}", text
    ):
        raise ModelError("its YAML has anchors or deep nesting, which OpenCV never writes.")
    # Its first line is no valid directive, and its flow maps have no space after the colon.
    text = re.sub(r"(?<=[a-z]):(?=\S)", ": ", text.partition("\n")[2])
    try:
        # This loader builds nothing but dicts, lists and strings.
        return yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError) as error:
        raise ModelError(
            f"its YAML is malformed or cut short ({' '.join(str(error).split())})."
        ) from None


def _from_json(text: str) -> Any:
    try:
        return json.loads(re.sub(r"(?<=\d\.)(?!\d)", "0", text))  # it writes 3. for 3.0
    except (ValueError, RecursionError) as error:
        raise ModelError(f"its JSON is malformed or cut short ({error}).") from None
