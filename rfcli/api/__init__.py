"""The Python API. `rfcli` exports these names."""

from rfcli.api.applying import evaluate, predict_table
from rfcli.api.model import Model, load, merge
from rfcli.api.training import read_data, train

__all__ = ["Model", "evaluate", "load", "merge", "predict_table", "read_data", "train"]
