"""Model files. The name chooses the format when saving, and the content when loading."""

from pathlib import Path

from rfcli.data.schema import Schema
from rfcli.errors import ModelError, RfcliError, listed, log
from rfcli.files import PathLike, open_input, write_whole
from rfcli.formats import (
    native,
    opencv_read,
    opencv_storage,
    opencv_write,
    rf_text,
    rf_xml,
    tmva_read,
    tmva_write,
)
from rfcli.model.forest import Forest
from rfcli.options import ModelFormat

_BY_ENDING: dict[str, ModelFormat] = {".xml": "xml", ".txt": "text"}
_WRITERS = {
    "native": native.write,
    "xml": rf_xml.write,
    "text": rf_text.write,
    "tmva": tmva_write.write,
}
YAML_ENDINGS = ".yml", ".yaml"


def choose_format(
    path: PathLike, format: ModelFormat | None, is_boosted: bool, schema: Schema
) -> ModelFormat:
    """Refuse one that cannot hold such a model. That is known before it is trained."""
    by_ending = _BY_ENDING.get(Path(path).suffix.lower(), "native")
    format = format or ("tmva" if is_boosted and by_ending == "xml" else by_ending)
    if format != "native" and is_boosted != (format == "tmva"):
        held, other = ("random forests", "tmva") if is_boosted else ("boosted trees", "xml")
        raise RfcliError(f"{path}: the {format} format holds {held} only. Use native or {other}.")
    if format == "tmva" and (names := [f.name for f in schema.features if f.categories]):
        raise RfcliError(
            f"{path}: TMVA's XML has no categories, and the model has {listed(names, 10)}. Use the"
            " native format, as in model.rf, or train with --numeric."
        )
    return format


def save(
    forest: Forest, path: PathLike, format: ModelFormat | None = None, allow_changes: bool = False
) -> None:
    # Whoever names no other tool's format wants the model for rfcli, which reads it whole.
    allow_changes = allow_changes or format is None
    format = choose_format(path, format, forest.options.is_boosted, forest.schema)
    if format == "opencv":
        is_yaml = Path(path).suffix.lower() in YAML_ENDINGS
        write = opencv_write.write_yaml if is_yaml else opencv_write.write_xml
        _accept("OpenCV", opencv_write.changes(forest), allow_changes)
    else:
        write = _WRITERS[format]
        if format == "tmva":
            _accept("TMVA", tmva_write.changes(forest), allow_changes)
        elif format != "native" and any(forest.schema.category_counts()):
            log.warning(f"The original rf_test has no categories, so only rfcli can load {path}.")
    with write_whole(path) as stream:
        write(forest, stream)


def _accept(tool: str, changes: list[str], is_allowed: bool) -> None:
    lines = "".join(f"\n- {change}." for change in changes)
    if changes and not is_allowed:
        raise RfcliError(
            f"{tool}'s predictions would differ from the model's:{lines}\nPass --allow-changes to"
            " accept that."
        )
    if changes:
        log.warning(f"{tool}'s predictions will differ from the model's:{lines}")


def load(path: PathLike) -> tuple[Forest, ModelFormat]:
    format: ModelFormat
    try:
        with open_input(path) as stream:
            start = stream.peek(1024)[:1024].removeprefix(b"\xef\xbb\xbf").lstrip()
            if start.startswith(native.MAGIC):
                forest, format = native.read(stream), "native"
            elif opencv_storage.is_storage(start):
                forest, format = (
                    opencv_read.read(opencv_storage.read_first_entry(stream, start)),
                    "opencv",
                )
            elif tmva_read.ROOT_TAG in start:
                forest, format = tmva_read.read(stream), "tmva"
            elif start.startswith(b"<"):
                forest, format = rf_xml.read(stream), "xml"
            elif start.startswith(rf_text.FIRST_WORD):
                forest, format = rf_text.read(stream), "text"
            else:
                raise ModelError("it is in none of the formats of rfcli, rf_train, OpenCV or TMVA.")
        forest.check()
    except ModelError as error:
        raise ModelError(f"{path} is not a usable model: {error}") from None
    return forest, format
