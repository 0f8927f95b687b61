"""A forest: its trees, the columns that it expects, and how it was grown."""

import dataclasses
import json
from dataclasses import dataclass
from typing import Any

from rfcli.data.schema import MAX_FEATURES, MAX_OUTPUTS, Schema
from rfcli.errors import ModelError, OptionError
from rfcli.model.calibration import Calibration
from rfcli.model.trees import Trees
from rfcli.options import Options

_SWITCHES = "single_precision", "float32_max_is_missing", "saw_missing"


@dataclass(frozen=True)
class Forest:
    trees: Trees
    schema: Schema
    options: Options  # `voting` applies to prediction too
    n_training_rows: int
    calibration: Calibration | None = None
    # The original adds up votes in float32, which decides near ties. Its models keep doing so.
    single_precision: bool = False
    float32_max_is_missing: bool = False  # OpenCV's marker
    saw_missing: bool = False  # in training

    def check(self) -> None:
        schema = self.schema
        if not (1 <= schema.n_features <= MAX_FEATURES and 1 <= schema.n_outputs <= MAX_OUTPUTS):
            raise ModelError("its number of features, classes or targets is out of range.")
        if not 0 <= self.n_training_rows <= 2**53:
            raise ModelError("its number of training rows is out of range.")
        if self.options.trees != len(self.trees):
            raise ModelError(f"it declares {self.options.trees} trees but holds {len(self.trees)}.")
        self.trees.check(schema)

    def describe(self) -> dict[str, Any]:
        """Everything but the trees, as JSON values. Every format of ours stores this."""
        return {
            **self.schema.describe(),
            "options": dataclasses.asdict(self.options),
            "n_training_rows": self.n_training_rows,
            "calibration": self.calibration and self.calibration.describe(),
            **{name: getattr(self, name) for name in _SWITCHES},
        }

    @staticmethod
    def restore(description: Any, trees: Trees, version: int) -> "Forest":
        """The inverse of `describe`, for a file of this format version."""
        kinds = {"options": dict, "n_training_rows": int}
        if not isinstance(description, dict) or not all(
            isinstance(description.get(k), kind) for k, kind in kinds.items()
        ):
            raise ModelError("its description is damaged.")
        schema = Schema.restore(description)
        options = stored_options(Options(), description["options"])
        calibration = description.get("calibration")
        if version == 1:  # it had no missing values
            trees.check(schema)
            trees = trees.with_missing_to_heavier_side()
        return Forest(
            trees,
            schema,
            options,
            description["n_training_rows"],
            None if calibration is None else Calibration.restore(calibration, schema.n_targets),
            **{name: bool(description.get(name)) for name in _SWITCHES},
        )


def stored_options(defaults: Options, settings: dict[str, Any]) -> Options:
    """Settings read from a model file, where a bad one is the file's fault."""
    try:
        return defaults.updated(settings)
    except OptionError as error:
        raise ModelError(f"its settings are not usable. {error}") from None


def parse_description(text: bytes) -> dict[str, Any]:
    try:
        description = json.loads(text)
    except (ValueError, RecursionError):
        description = None
    if not isinstance(description, dict):
        raise ModelError("its description is damaged.")
    return description
