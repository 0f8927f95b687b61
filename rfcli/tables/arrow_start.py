"""Spare a command the import of pandas, which takes longer than a small job."""

import re
import sys
from pathlib import Path

import pyarrow as pa

_COMMAND = re.compile(r"rf[-_](train|test|predict|model|analyze|tune|report)(\.exe)?")


class _WithoutPandas:
    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)


def keep_pandas_from_arrow() -> None:
    """Arrow looks for pandas once, when it makes its first array, and imports it if it is there.

    A program of the user's may still bring frames, so only our own commands hide it.
    """
    program = Path(sys.argv[0] if sys.argv else "").name
    if _COMMAND.fullmatch(program) and "pandas" not in sys.modules:
        sys.meta_path.insert(0, finder := _WithoutPandas())
        try:
            pa.array([None])
        finally:
            sys.meta_path.remove(finder)
