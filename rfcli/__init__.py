"""Fast, exact random forests and boosted trees. Start with `train` and `load`."""

import importlib
from typing import TYPE_CHECKING, Any

from rfcli.errors import DataError, ModelError, OptionError, RfcliError
from rfcli.settings.reading import Samples

if TYPE_CHECKING:
    from rfcli.api import (
        Model,
        evaluate,
        from_sklearn,
        load,
        merge,
        predict_table,
        read_data,
        train,
    )

__version__ = "0.4.0"
__all__ = [
    "DataError",
    "Model",
    "ModelError",
    "OptionError",
    "RfcliError",
    "Samples",
    "evaluate",
    "from_sklearn",
    "load",
    "merge",
    "predict_table",
    "read_data",
    "train",
]


def __getattr__(name: str) -> Any:
    # The API imports NumPy, which `--help` must not wait for.
    if name == "analyze":
        return importlib.import_module("rfcli.analyze")
    if name not in __all__:
        raise AttributeError(f"module 'rfcli' has no attribute {name!r}")
    from rfcli import api

    return getattr(api, name)
