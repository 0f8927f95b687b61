"""The Python API. `rfcli` exports these names."""

from rfcli.api.applying import evaluate, predict_table
from rfcli.api.model import Model, from_sklearn, load, merge
from rfcli.api.training import read_data, train

__all__ = [
    "Model",
    "evaluate",
    "from_sklearn",
    "load",
    "merge",
    "predict_table",
    "read_data",
    "train",
]
