"""Model files. The name chooses the format when saving, and the content when loading."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import IO

from rfcli.data.schema import Schema
from rfcli.errors import ModelError, RfcliError, import_extra, log
from rfcli.files import (
    MODEL_SIGNATURE,
    PathLike,
    check_output,
    open_input,
    skip_blank_start,
    write_whole,
)
from rfcli.formats import c as c_source
from rfcli.formats import native
from rfcli.formats import onnx as onnx_graph
from rfcli.formats.opencv import read as opencv_read
from rfcli.formats.opencv import storage as opencv_storage
from rfcli.formats.opencv import write as opencv_write
from rfcli.formats.rf_train import common as rf_common
from rfcli.formats.rf_train import text_read as rf_text_read
from rfcli.formats.rf_train import text_write as rf_text_write
from rfcli.formats.rf_train import xml_read as rf_xml_read
from rfcli.formats.rf_train import xml_write as rf_xml_write
from rfcli.formats.tmva import read as tmva_read
from rfcli.formats.tmva import write as tmva_write
from rfcli.model.forest import Forest
from rfcli.notes import Option, listed
from rfcli.settings.options import ModelFormat

_BY_ENDING: dict[str, ModelFormat] = {
    ".xml": "xml",
    ".txt": "text",
    ".yml": "opencv",
    ".yaml": "opencv",
    ".onnx": "onnx",
    ".c": "c",
}
_WRITERS = {
    "native": native.write,
    "xml": rf_xml_write.write,
    "text": rf_text_write.write,
    "tmva": tmva_write.write,
    "onnx": onnx_graph.write,
}
_CHANGES = {
    "xml": ("The original rf_test", rf_common.changes),
    "text": ("The original rf_test", rf_common.changes),
    "opencv": ("OpenCV", opencv_write.changes),
    "tmva": ("TMVA", tmva_write.changes),
    "onnx": ("ONNX", onnx_graph.changes),
}
_START = 1 << 16  # bytes, which tell the format
EXPORTS = "onnx", "c"  # the formats that rfcli cannot load


def choose_format(
    path: PathLike, format: ModelFormat | None, is_boosted: bool, schema: Schema
) -> ModelFormat:
    """Refuse one that cannot hold such a model. That is known before it is trained."""
    by_ending = _BY_ENDING.get(Path(path).suffix.lower(), "native")
    format = format or ("tmva" if is_boosted and by_ending == "xml" else by_ending)
    if format not in ("native", *EXPORTS) and is_boosted != (format == "tmva"):
        held, other = ("random forests", "tmva") if is_boosted else ("boosted trees", "xml")
        raise RfcliError(f"{path}: the {format} format holds {held} only. Use native or {other}.")
    if format == "tmva" and (names := [f.name for f in schema.features if f.categories]):
        raise RfcliError(
            f"{path}: TMVA's XML has no categories, and the model has {listed(names, 10)}. Use the"
            " native format, as in model.rf, or train with ",
            Option("numeric"),
            ".",
        )
    if format == "opencv" and schema.n_targets > 1:
        raise RfcliError(f"OpenCV predicts one target, and this model has {schema.n_targets}.")
    if format == "onnx":
        import_extra("onnx", "The ONNX export")
    return format


def save(
    forest: Forest, path: PathLike, format: ModelFormat | None = None, allow_changes: bool = False
) -> None:
    # These files also hold the whole model for rfcli, so their name is reason enough.
    is_whole = format is None and Path(path).suffix.lower() in (".xml", ".txt")
    write = choose_writer(forest, path, format, allow_changes or is_whole)
    check_output(path)
    with write_whole(path) as stream:
        write(forest, stream)


def choose_writer(
    forest: Forest,
    path: PathLike,
    format: ModelFormat | None,
    allow_changes: bool,
    prefix: str = c_source.DEFAULT_PREFIX,
) -> Callable[[Forest, IO[bytes]], None]:
    format = choose_format(path, format, forest.options.is_boosted, forest.schema)
    if format in _CHANGES:
        tool, changes = _CHANGES[format]
        _accept(tool, changes(forest), allow_changes)
    if format == "tmva" and forest.output.answers_missing and not forest.saw_missing:
        log.warning(tmva_write.MISSING_NOTICE)
    if format in ("xml", "text") and any(forest.schema.category_counts()):
        log.warning(f"The original rf_test has no categories, so only rfcli can load {path}.")
    if format == "opencv":
        is_yaml = Path(path).suffix.lower() in (".yml", ".yaml")
        return opencv_write.write_yaml if is_yaml else opencv_write.write_xml
    return functools.partial(c_source.write, prefix=prefix) if format == "c" else _WRITERS[format]


def _accept(tool: str, changes: list[str], is_allowed: bool) -> None:
    lines = "".join(f"\n- {change}." for change in changes)
    if changes and not is_allowed:
        raise RfcliError(
            f"{tool}'s predictions would differ from the model's:{lines}\nPass ",
            Option("allow_changes", True),
            " to accept that.",
        )
    if changes:
        log.warning(f"{tool}'s predictions will differ from the model's:{lines}")


def load(path: PathLike) -> tuple[Forest, ModelFormat]:
    format: ModelFormat
    try:
        with open_input(path) as stream:
            skip_blank_start(stream)
            start = stream.peek(_START)[:_START]
            if start.startswith(MODEL_SIGNATURE):
                forest, format = native.read(stream), "native"
            elif opencv_storage.is_storage(start):
                forest = opencv_read.read(opencv_storage.read_model(stream, start))
                format = "opencv"
            elif tmva_read.ROOT_TAG in start:
                forest, format = tmva_read.read(stream), "tmva"
            elif start.startswith(b"<"):
                forest, format = rf_xml_read.read(stream), "xml"
            elif start.startswith(rf_text_read.FIRST_WORD):
                forest, format = rf_text_read.read(stream), "text"
            else:
                raise ModelError(
                    "it is in none of the formats of rfcli, rf_train, OpenCV or TMVA, or not UTF-8."
                )
        forest.check()
    except ModelError as error:
        raise ModelError(f"{path} is not a usable model: ", *error.args) from None
    return forest, format
