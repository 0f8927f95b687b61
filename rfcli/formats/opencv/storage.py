"""OpenCV's containers, XML, YAML and JSON, read into one tree of dicts, lists and strings.

A model's "trees" become `Nodes`.
"""

import gzip
import io
import itertools
import json
import re
from typing import Any

from rfcli.errors import ModelError
from rfcli.formats.opencv.nodes import Nodes
from rfcli.formats.tags import without_comments
from rfcli.parallel import count_jobs, map_threads
from rfcli.safe_xml import Element, finished_elements

_PIECE_BYTES = 1 << 21


def is_storage(start: bytes) -> bool:
    return start.startswith((b"%YAML", b"{")) or b"<opencv_storage" in start


def read_model(stream: io.BufferedReader | gzip.GzipFile, start: bytes) -> Any:
    """The first entry that has trees, whatever its name and wherever it stands."""
    if start.startswith(b"<"):
        return _xml_model(stream.read())
    text = stream.read().decode("utf-8-sig", "replace")
    queue = [_from_yaml(text) if start.startswith(b"%") else _from_json(text)]
    for entry in queue:
        if isinstance(entry, dict) and "trees" in entry:
            return entry | {"trees": map(Nodes.of_entries, [entry["trees"]])}
        queue += (
            entry.values() if isinstance(entry, dict) else entry if isinstance(entry, list) else ()
        )
    raise ModelError("it holds no random trees of OpenCV.")


def _xml_model(text: bytes) -> Any:
    """lxml reads all but the trees."""
    text = bytes(without_comments(bytearray(text))) if b"!" in text else text
    first = text.find(b"<nodes>")
    start, end = text.rfind(b"<trees>", 0, max(first, 0)), text.find(b"</trees>", first)
    if start < 0:
        raise ModelError("it is a file of OpenCV, but holds no random trees.")
    rest = io.BytesIO(text[:start] + b"<trees><nodes/>" + text[end:] * (end > 0))
    *_, root = finished_elements(rest, ("nodes",), ModelError)
    model = root.find(".//trees/nodes").getparent().getparent()
    before = itertools.takewhile(lambda entry: entry.tag != "trees", model)
    bounds = [start + len(b"<trees>")]
    while (last := text.rfind(b"</nodes>", bounds[-1], end)) >= 0:
        following = text.find(b"</nodes>", bounds[-1] + _PIECE_BYTES, end)
        bounds.append((last if following < 0 else following) + len(b"</nodes>"))

    def read_piece(piece: tuple[int, int]) -> Nodes:
        return Nodes.of_xml(text[slice(*piece)])

    trees = map_threads(read_piece, list(itertools.pairwise(bounds)), count_jobs(None))
    return {entry.tag: _from_xml(entry) for entry in before} | {"trees": trees}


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
