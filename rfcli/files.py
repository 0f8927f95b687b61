"""Opening inputs, and writing outputs whole or not at all."""

import codecs
import contextlib
import errno
import glob
import gzip
import io
import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any, Literal

from zlib_ng import gzip_ng, zlib_ng

from rfcli.errors import RfcliError

type PathLike = str | os.PathLike[str]
MODEL_SIGNATURE = b"\x89RFCLI\r\n"
MAX_LINE = 200_000_000  # characters
TABLE_SIGNATURES: dict[bytes, Literal["parquet", "root", "workbook"]] = {
    b"PAR1": "parquet",
    b"root\0": "root",
    b"PK\x03\x04": "workbook",
    b"\xd0\xcf\x11\xe0": "workbook",
}
_MODEL_START = re.compile(
    rb"\x89RFCLI|Trees_in_forest|%YAML|.{0,200}<(Random\w+ForestModel|MethodSetup|opencv_storage)",
    re.DOTALL,
)
# XML, HTML, JSON, C, PDF and ONNX
_DOCUMENT_START = re.compile(rb"(\xef\xbb\xbf)?\s*(<[?!a-zA-Z]|\{|/\*|%PDF|\x08)")


@contextlib.contextmanager
def open_input(path: PathLike) -> Iterator[io.BufferedReader | gzip.GzipFile]:
    """The bytes of the file, or of stdin for -, unpacked if gzipped. The stream can `peek`."""
    stream: Any
    try:
        with _stdin() if path == "-" else Path(path).open("rb", buffering=1 << 16) as stream:
            is_packed = stream.peek(2)[:2] == b"\x1f\x8b"
            yield gzip_ng.GzipFile(fileobj=stream) if is_packed else stream  # type: ignore[no-untyped-call]
    except (EOFError, zlib_ng.error, gzip.BadGzipFile) as error:  # type: ignore[misc]
        raise RfcliError(f"{path}: the gzip file is damaged or cut short ({error}).") from None
    except BrokenPipeError:
        raise  # the reader of an output that is written meanwhile has left
    except OSError as error:
        if error.errno == errno.ENOMEM:
            raise MemoryError from None
        raise RfcliError(f"{path}: cannot read it ({error.strerror or error}).") from None


@contextlib.contextmanager
def _stdin() -> Iterator[io.BufferedReader]:
    if sys.stdin is None:
        raise OSError("stdin is closed")
    raw: Any = sys.stdin.buffer
    stream = io.BufferedReader(raw)
    try:
        yield stream
    finally:
        stream.detach()


def skip_blank_start(stream: io.BufferedReader | gzip.GzipFile) -> None:
    """XML allows nothing before its declaration, but TMVA and editors are less strict."""
    while size := len(start := stream.peek(3)) - len(start.removeprefix(codecs.BOM_UTF8).lstrip()):
        stream.read(size)


def split_tree(path: PathLike) -> tuple[PathLike, str | None]:
    """`file.root:tree` as its two parts. A file whose name has a colon comes first."""
    file, _, tree = os.fspath(path).rpartition(":")
    is_split = not Path(path).exists() and (".root" in file.lower() or Path(file).is_file())
    return (file, tree or None) if is_split else (path, None)


def list_parts(path: PathLike) -> list[PathLike]:
    """The files of a folder or of a name with *, in order, each with the name's tree.

    Files whose names start with . or _ are other programs' notes.
    """
    file, tree = split_tree(path)
    if path == "-" or (Path(file).exists() and not Path(file).is_dir()):
        return [path]
    is_folder = Path(file).is_dir()
    names = map(str, Path(file).iterdir()) if is_folder else glob.glob(os.fspath(file))  # noqa: PTH207
    found = [name for name in names if Path(name).name[0] not in "._"]
    for folder in {parent for name in found for parent in Path(name).absolute().parents}:
        if any((folder / log).is_dir() for log in ("_delta_log", ".hoodie")):
            raise RfcliError(
                f"{folder} is a Delta Lake or Hudi table, whose folder also keeps rows that were"
                " removed. Export its current rows to Parquet."
            )
    if folders := [name for name in found if Path(name).is_dir()]:
        raise RfcliError(
            f"{folders[0]} is a folder. Name the files with a pattern, such as 'data/*/*.csv'."
        )
    if is_folder and not found:
        raise RfcliError(f"{path}: that folder has no files.")
    # part2 comes before part10.
    found.sort(key=lambda name: (re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name))
    return [f"{name}:{tree}" if tree else name for name in found] or [path]


def display_name(path: PathLike) -> str:
    return "stdin" if path == "-" else str(path)


class TextInput:
    """A stream as text, whose `start` can be examined before it is read."""

    def __init__(
        self, stream: io.BufferedReader | gzip.GzipFile, encoding: str | None = None
    ) -> None:
        self._rest = io.TextIOWrapper(stream, encoding or "utf-8")
        self.start = (self._rest.read(1 << 16) + self._next_line()).removeprefix("\ufeff")
        self._start = io.StringIO(self.start)

    def read(self, size: int = -1) -> str:
        text = self._start.read(size)
        return text + self._rest.read(-1 if size < 0 else size - len(text))

    def readline(self) -> str:
        return self._start.readline() or self._next_line()

    def _next_line(self) -> str:
        if len(line := self._rest.readline(MAX_LINE)) == MAX_LINE:
            raise OSError(f"a line has over {MAX_LINE:,} characters")
        return line


def check_output(
    path: PathLike,
    inputs: Iterable[PathLike | None] = (),
    holds: Literal["predictions", "rows"] | None = None,
) -> None:
    """Refuse now an output that could not be written after the work, or would destroy a file.

    An output that `holds` rows of text or data replaces no model, and any other output no table.
    Predictions replace no table but earlier predictions.
    """
    with _writing(path):
        if _is_stream(path):
            return
        target = Path(path).resolve()
        if target.is_dir() or os.fspath(path).endswith(os.sep):
            raise RfcliError(f"{path}: that is a folder. Name a file to write.")
        if target.exists():
            if any(os.path.samestat(target.stat(), other) for other in _statuses(inputs)):
                raise RfcliError(f"{path}: that is also an input. Choose another output name.")
            content = _content_of(target)
            is_foreign = (
                holds == "predictions" and content == "a table" and not _is_predictions(target)
            )
            if is_foreign or content == ("a model" if holds else "a table"):
                raise RfcliError(
                    f"{path} holds {content}, which this would replace. Choose another output name,"
                    " or remove that file first."
                )
            target.open("ab").close()
        draft = _draft_of(target)
        draft.touch(exist_ok=False)
        draft.unlink()


def _statuses(inputs: Iterable[PathLike | None]) -> Iterator[os.stat_result]:
    for file in (part for each in inputs if each for part in list_parts(each)):
        with contextlib.suppress(OSError):
            yield os.fstat(0) if file == "-" else Path(split_tree(file)[0]).stat()


def _is_predictions(table: Path) -> bool:
    """Whether its columns have the names that rfcli gives to predictions."""
    with table.open("rb") as stream:
        start = stream.read(1 << 22)
    kind = TABLE_SIGNATURES.get(start[:4]) or TABLE_SIGNATURES.get(start[:5])
    if kind == "root":
        return b"\x05TTree\x0bpredictions" in start  # a key: its class and name, with their sizes
    if kind == "parquet":
        import pyarrow.parquet

        try:
            names = pyarrow.parquet.read_schema(table).names
        except pyarrow.ArrowException:
            return False
    else:
        names = re.split('[,\t"\r]', start.partition(b"\n")[0].decode(errors="replace"))
    has_several = sum(name.startswith("prediction_") for name in names) > 1
    return has_several or any(n == "prediction" or n.endswith("(predicted)") for n in names)


def _content_of(file: Path) -> Literal["a model", "a table"] | None:
    try:
        with open_input(file) as stream:
            start = stream.read(1 << 16)
    except RfcliError:
        return None
    if _MODEL_START.match(start):
        return "a model"
    is_text = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" not in start
    has_rows = (
        is_text
        and not _DOCUMENT_START.match(start)
        and (len(start.splitlines()) > 1 or len(start) == 1 << 16)
    )
    return "a table" if has_rows or start.startswith(tuple(TABLE_SIGNATURES)) else None


@contextlib.contextmanager
def write_whole(path: PathLike) -> Iterator[IO[bytes]]:
    """A stream whose content replaces the file only if the block ends without an error."""
    with _writing(path):
        if _is_stream(path):
            with Path(path).open("ab") as stream:
                yield stream
            return
        target = Path(path).resolve()
        draft = _draft_of(target)
        try:
            with draft.open("x+b") as stream:
                if target.exists():
                    shutil.copymode(target, draft)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def _is_stream(path: PathLike) -> bool:
    """Pipes and devices are written to, never replaced."""
    file = Path(path)
    return file == Path("/dev/stdout") or file.is_char_device() or file.is_fifo()


def _draft_of(target: Path) -> Path:
    return target.with_name(f".rfcli-{os.urandom(8).hex()}.part")


@contextlib.contextmanager
def _writing(path: PathLike) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        missing = isinstance(error, FileNotFoundError)
        reason = "its folder does not exist" if missing else error.strerror or error
        raise RfcliError(f"{path}: cannot write it ({reason}).") from None
