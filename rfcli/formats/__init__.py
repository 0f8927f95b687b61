"""Model files. The name chooses the format when saving, and the content when loading."""

import functools
import importlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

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
from rfcli.model.forest import Forest
from rfcli.model.output import Output
from rfcli.notes import Option, listed
from rfcli.settings.options import ModelFormat, Options

_BY_ENDING: dict[str, ModelFormat] = {
    ".xml": "xml",
    ".txt": "text",
    ".yml": "opencv",
    ".yaml": "opencv",
    ".onnx": "onnx",
    ".c": "c",
}
# Each format's module with `write`, and that with `changes` if its tool can predict differently.
_WRITERS = {
    "native": "native",
    "xml": "rf_train.xml_write",
    "text": "rf_train.text_write",
    "opencv": "opencv.write",
    "tmva": "tmva.write",
    "onnx": "onnx",
    "c": "c",
}
_CHANGES = {
    "xml": ("The original rf_test", "rf_train.common"),
    "text": ("The original rf_test", "rf_train.common"),
    "opencv": ("OpenCV", "opencv.write"),
    "tmva": ("TMVA", "tmva.write"),
    "onnx": ("ONNX", "onnx"),
}
DEFAULT_PREFIX = "rfcli"  # of the names in a C export
_START = 1 << 16  # bytes, which tell the format
_XGBOOST_START = re.compile(rb'\{(\s*"|L\0{7}.)learner', re.DOTALL)
_LIGHTGBM_START = re.compile(rb"tree\r?\nversion=")
EXPORTS = "onnx", "c"  # the formats that rfcli cannot load


def _module(name: str) -> Any:
    """A command needs one or two formats, and should not wait for the others' imports."""
    return importlib.import_module(f"{__name__}.{name}")


def choose_format(
    path: PathLike, format: ModelFormat | None, options: Options, schema: Schema
) -> ModelFormat:
    """Refuse one that cannot hold such a model. That is known before it is trained."""
    is_boosted = options.is_boosted
    by_ending = _BY_ENDING.get(Path(path).suffix.lower(), "native")
    format = format or ("tmva" if is_boosted and by_ending == "xml" else by_ending)
    if schema.label_classes and format != "native":
        raise RfcliError(
            f"{path}: the {format} format cannot hold several columns of labels. Use the native"
            " format, as in model.rf."
        )
    if schema.has_fold and format not in ("native", "tmva"):
        raise RfcliError(
            f"{path}: the {format} format holds one model, not several folds. Use the native"
            " format, as in model.rf, from which `rf-model convert --fold` takes one."
        )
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
    is_logarithmic = options.loss == "poisson" or options.target_transform != "none"
    if format == "tmva" and (schema.n_targets > 1 or is_logarithmic):
        lacked = "a logarithmic link or transform" if is_logarithmic else "several targets"
        raise RfcliError(
            f"{path}: TMVA's trees cannot hold {lacked}. Use the native format, as in model.rf."
        )
    if format == "opencv" and schema.n_targets > 1:
        raise RfcliError(f"OpenCV predicts one target, and this model has {schema.n_targets}.")
    if format == "onnx":
        import_extra("onnx", "The ONNX export")
    return format


def check_holds_median(format: ModelFormat) -> None:
    if format in EXPORTS:
        raise RfcliError(f"TMVA's AdaBoostR2 takes a median of trees, which {format} cannot hold.")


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
    prefix: str = DEFAULT_PREFIX,
) -> Callable[[Forest, IO[bytes]], None]:
    format = choose_format(path, format, forest.options, forest.schema)
    if forest.output.pooling == "median":
        check_holds_median(format)
    if format in _CHANGES:
        tool, name = _CHANGES[format]
        lacked = _lacked_steps(forest.output) if format not in ("tmva", "onnx") else []
        models = forest.folds.models if forest.folds else [forest]
        changes = dict.fromkeys(each for model in models for each in _module(name).changes(model))
        _accept(tool, [*changes, *lacked], allow_changes)
    writer = _module(_WRITERS[format])
    if format == "tmva" and (notice := writer.missing_notice(forest)):
        log.warning(notice)
    if format == "tmva" and forest.folds:
        return _module("tmva.folds").writer(forest, Path(path))
    layout = forest.schema.layout
    if format in EXPORTS and layout and layout.missing:
        log.warning(f"{path} takes only NaN as missing. Pass it for {listed(layout.missing)}.")
    if format not in ("native", "tmva") and layout and layout.derives_features:
        log.warning(
            f"{path} takes the values of the features. Another program must compute them by the"
            " expressions that `rf-model info` lists."
        )
    if format in ("xml", "text") and any(forest.schema.category_counts()):
        log.warning(f"The original rf_test has no categories, so only rfcli can load {path}.")
    if format == "opencv":
        is_yaml = Path(path).suffix.lower() in (".yml", ".yaml")
        return writer.write_yaml if is_yaml else writer.write_xml
    return functools.partial(writer.write, prefix=prefix) if format == "c" else writer.write


def _lacked_steps(output: Output) -> list[str]:
    """For a tool that only takes the vote or the mean of its trees."""
    found = [
        "It takes the largest vote, and the model has a threshold or costs"
    ] * output.has_decision
    if output.target_transform != "none":
        found.append(f"It answers with {output.target_transform}(target), which the trees hold")
    return found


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


def load(path: PathLike) -> tuple[Forest, str]:
    try:
        with open_input(path) as stream:
            skip_blank_start(stream)
            forest, format = _read(stream, stream.peek(_START)[:_START], Path(path))
        forest.check()
    except ModelError as error:
        raise ModelError(f"{path} is not a usable model: ", *error.args) from None
    return forest, format


def _read(stream: Any, start: bytes, path: Path) -> tuple[Forest, str]:
    if start.startswith(MODEL_SIGNATURE):
        return _module("native").read(stream), "native"
    if _XGBOOST_START.match(start):
        return _module("boosters.xgboost").read(stream.read()), "xgboost"
    if re.match(rb'\{\s*"name":\s*"tree"', start):
        raise ModelError("it is what LightGBM's dump_model gives. Save the model with save_model.")
    if _LIGHTGBM_START.match(start):
        return _module("boosters.lightgbm").read(stream.read()), "lightgbm"
    if (storage := _module("opencv.storage")).is_storage(start):
        return _module("opencv.read").read(storage.read_model(stream, start)), "opencv"
    if (tmva := _module("tmva.read")).ROOT_TAG in start:
        if b'Method="CrossValidation::' in start:
            return _module("tmva.folds").read(stream, path), "tmva"
        return tmva.read(stream), "tmva"
    if start.startswith(b"<"):
        return _module("rf_train.xml_read").read(stream), "xml"
    if start.startswith((text := _module("rf_train.text_read")).FIRST_WORD):
        return text.read(stream), "text"
    raise ModelError(
        "it is in none of the formats of rfcli, rf_train, OpenCV, TMVA, LightGBM or XGBoost"
        " (.json and .ubj), or not UTF-8."
    )
