"""Model files. The name chooses the format when saving, and the content when loading."""

from pathlib import Path

from rfcli.errors import ModelError, RfcliError, log
from rfcli.files import PathLike, open_input, write_whole
from rfcli.formats import native, opencv_read, opencv_storage, opencv_write, rf_text, rf_xml
from rfcli.model.forest import Forest
from rfcli.options import ModelFormat

_BY_ENDING: dict[str, ModelFormat] = {".xml": "xml", ".txt": "text"}
_WRITERS = {"native": native.write, "xml": rf_xml.write, "text": rf_text.write}
YAML_ENDINGS = ".yml", ".yaml"


def save(
    forest: Forest, path: PathLike, format: ModelFormat | None = None, allow_changes: bool = False
) -> None:
    ending = Path(path).suffix.lower()
    format = format or _BY_ENDING.get(ending, "native")
    if format == "opencv":
        write = opencv_write.write_yaml if ending in YAML_ENDINGS else opencv_write.write_xml
        changes = "".join(f"\n- {change}." for change in opencv_write.changes(forest))
        if changes and not allow_changes:
            raise RfcliError(
                f"OpenCV's predictions would differ from the model's:{changes}\nPass"
                " --allow-changes to accept that."
            )
        if changes:
            log.warning(f"OpenCV's predictions will differ from the model's:{changes}")
    else:
        write = _WRITERS[format]
        if format != "native" and any(forest.schema.category_counts()):
            log.warning(f"The original rf_test has no categories, so only rfcli can load {path}.")
    with write_whole(path) as stream:
        write(forest, stream)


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
            elif start.startswith(b"<"):
                forest, format = rf_xml.read(stream), "xml"
            elif start.startswith(rf_text.FIRST_WORD):
                forest, format = rf_text.read(stream), "text"
            else:
                raise ModelError("it is in none of the formats of rfcli, rf_train or OpenCV.")
        forest.check()
    except ModelError as error:
        raise ModelError(f"{path} is not a usable model: {error}") from None
    return forest, format
