"""Find a module's compiled kernels, and load them. A file is named after all that went into it."""

import functools
import hashlib
import os
import re
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm

from rfcli.kernels.runtime.targets import Target, usable_targets

KERNELS_FOLDER = Path(__file__).parents[1]
SHIPPED_FOLDER = KERNELS_FOLDER / "compiled"
_IMPORT = re.compile(rb"^from rfcli\.kernels([\w.]*) import (\([^)]*|.*)", re.MULTILINE)
_CHECKSUM_BYTES = 32


def checks_bounds() -> bool:
    return os.environ.get("NUMBA_BOUNDSCHECK", "0") not in ("", "0")


def file_name(module: str, target: Target) -> str:
    name = module.removeprefix("rfcli.kernels.")
    sources, pending = set[str](), [name, "compiler.emit"]
    while pending:
        if (source := pending.pop()) not in sources:
            sources.add(source)
            pending += _read_source(source)[1]
    digests = b"".join(_read_source(source)[0] for source in sorted(sources))
    digest = hashlib.sha256(digests + b"checked" * checks_bounds()).hexdigest()[:16]
    return f"{name}-{digest}-{target}.o"


@functools.cache
def _read_source(name: str) -> tuple[bytes, list[str]]:
    """Its hash, and the modules that it imports. Names are relative to the kernels' package."""
    path = KERNELS_FOLDER.joinpath(*name.split("."))
    text, imported = path.with_suffix(".py").read_bytes(), []
    for source, names in _IMPORT.findall(text):
        if KERNELS_FOLDER.joinpath(*source.decode().split(".")).is_dir():
            listed = names.partition(b"#")[0].decode()
            members = re.findall(r"(\w+)(?: as \w+)?", listed)
            imported += [f"{source.decode()}.{member}"[1:] for member in members]
        else:
            imported.append(source.decode()[1:])
    return hashlib.sha256(text).digest(), imported


def with_checksum(code: bytes) -> bytes:
    return code + hashlib.sha256(code).digest()


def read_object(path: Path) -> bytes | None:
    """None if the file is absent or damaged."""
    try:
        content = path.read_bytes()
    except OSError:
        return None
    code = content[:-_CHECKSUM_BYTES]
    return code if code and with_checksum(code) == content else None


def _find_object(module: str) -> bytes:
    for target in usable_targets():
        if code := read_object(SHIPPED_FOLDER / file_name(module, target)):
            return code
    from rfcli.kernels.runtime.cache import cached_object

    return cached_object(module, usable_targets()[0])


@functools.cache
def load_engine(module: str) -> Any:
    """It owns the loaded code, so it lives as long as the process."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), usable_targets()[0].machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(_find_object(module)))
    engine.finalize_object()
    return engine


def address_of(module: str, kernel: str) -> int:
    if not (address := load_engine(module).get_function_address(kernel)):
        raise LookupError(f"the compiled code of {module} lacks {kernel}")
    return int(address)
