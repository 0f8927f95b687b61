"""Model files. The name chooses the format when saving, and the content when loading."""

from pathlib import Path

from rfcli.errors import ModelError
from rfcli.files import PathLike, open_input, write_whole
from rfcli.formats import native, rf_text, rf_xml
from rfcli.model.forest import Forest

_WRITERS = {".xml": rf_xml.write, ".txt": rf_text.write}


def save(forest: Forest, path: PathLike) -> None:
    write = _WRITERS.get(Path(path).suffix.lower(), native.write)
    with write_whole(path) as stream:
        write(forest, stream)


def load(path: PathLike) -> Forest:
    try:
        with open_input(path) as stream:
            start = stream.peek(256).removeprefix(b"\xef\xbb\xbf").lstrip()
            if start.startswith(native.MAGIC):
                forest = native.read(stream)
            elif start.startswith(b"<"):
                forest = rf_xml.read(stream)
            elif start.startswith(rf_text.FIRST_WORD):
                forest = rf_text.read(stream)
            else:
                raise ModelError("it is in none of the formats that rf-train writes.")
        forest.check()
    except ModelError as error:
        raise ModelError(f"{path} is not a usable model: {error}") from None
    return forest
