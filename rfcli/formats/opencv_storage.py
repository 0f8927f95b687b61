"""OpenCV's containers, XML, YAML and JSON, read into one tree of dicts, lists and strings."""

import gzip
import io
import json
import re
from typing import Any

from rfcli.errors import ModelError
from rfcli.safe_xml import Element, finished_elements


def is_storage(start: bytes) -> bool:
    return start.startswith((b"%YAML", b"{")) or b"<opencv_storage" in start


def read_first_entry(stream: io.BufferedReader | gzip.GzipFile, start: bytes) -> Any:
    """The model, whatever its name."""
    if start.startswith(b"<"):
        trees = []
        for element in finished_elements(stream, ("nodes",), ModelError):
            if element.tag == "nodes":  # converted and freed one tree at a time
                trees.append({"nodes": [_from_xml(node) for node in element]})
                element.clear()
        entry = _from_xml(element[0]) if len(element) else None
        return {**entry, "trees": trees} if isinstance(entry, dict) else entry
    text = stream.read().decode("utf-8-sig", "replace")
    content = _from_yaml(text) if start.startswith(b"%") else _from_json(text)
    return next(iter(content.values()), None) if isinstance(content, dict) else None


def _from_xml(element: Element) -> Any:
    if not len(element):
        return element.text or ""
    if element[0].tag == "_":
        return [_from_xml(child) for child in element]
    return {child.tag: _from_xml(child) for child in element}


def _from_yaml(text: str) -> Any:
    import yaml

    if re.search(r"[\s\[{,:][&*]\w", text) or re.search(r"(?:[\[{][^\]}\[{]*){50}", text):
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
