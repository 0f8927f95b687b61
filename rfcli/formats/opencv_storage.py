"""OpenCV's containers, XML, YAML and JSON, read into one tree of dicts, lists and strings."""

import gzip
import io
import itertools
import json
import re
from collections.abc import Iterator
from typing import Any

from rfcli.errors import ModelError
from rfcli.safe_xml import Element, finished_elements


def is_storage(start: bytes) -> bool:
    return start.startswith((b"%YAML", b"{")) or b"<opencv_storage" in start


def read_first_entry(stream: io.BufferedReader | gzip.GzipFile, start: bytes) -> Any:
    """The model, whatever its name."""
    if start.startswith(b"<"):
        elements = finished_elements(stream, ("nodes",), ModelError)
        first = next(elements)
        storage = first.getroottree().getroot()
        if not len(storage):
            return None
        # The header comes before the trees, which are converted and freed one at a time.
        header = {entry.tag: _from_xml(entry) for entry in storage[0] if entry.tag != "trees"}
        return header | {"trees": _trees_in_xml(itertools.chain([first], elements))}
    text = stream.read().decode("utf-8-sig", "replace")
    content = _from_yaml(text) if start.startswith(b"%") else _from_json(text)
    return next(iter(content.values()), None) if isinstance(content, dict) else None


def _trees_in_xml(elements: Iterator[Element]) -> Iterator[dict[str, Any]]:
    for element in elements:
        if element.tag == "nodes":
            yield {"nodes": _from_xml(element)}
            element.clear()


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
