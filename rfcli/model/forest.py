"""A forest, random or boosted: its trees, the columns that it expects, and how it was grown."""

import dataclasses
import functools
import json
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from rfcli.data.events import usual_signal
from rfcli.data.schema import Schema
from rfcli.errors import ModelError, OptionError
from rfcli.model.boosting import Boosting
from rfcli.model.intervals import Calibration
from rfcli.model.trees import Trees
from rfcli.settings.options import Options
from rfcli.tables.limits import MAX_FEATURES, MAX_OUTPUTS

# Of the description, and so of every format that stores one.
FORMAT_VERSION = 4
_SWITCHES = "single_precision", "float32_max_is_missing", "nan_goes_right", "saw_missing"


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
    nan_goes_right: bool = False  # at a threshold, as in OpenCV, where NaN is no marker
    saw_missing: bool = False  # in training
    boosting: Boosting | None = None
    fingerprint: str | None = None  # of the data that rfcli trained it on, a holdout included
    merged_runs: tuple[tuple[int, int], ...] = ()  # each one's seed and trees

    @property
    def runs(self) -> tuple[tuple[int, int], ...]:
        return self.merged_runs or ((self.options.seed, len(self.trees)),)

    @functools.cached_property
    def leaf_schema(self) -> Schema:
        """What the leaves hold. In boosted trees that is one number, as for one target."""
        if self.boosting is None:
            return self.schema
        return dataclasses.replace(self.schema, classes=(), n_targets=1)

    @property
    def marker_range(self) -> tuple[float, float]:
        """With `float32_max_is_missing`: the values that count as that marker."""
        return 3.4028234e38, 3.40282356e38 if self.nan_goes_right else math.inf

    @property
    def signal(self) -> int:
        """The place of signal among two classes."""
        return self.boosting.signal if self.boosting else usual_signal(self.schema)

    @functools.cached_property
    def weighted_trees(self) -> Trees:
        """The trees whose leaves are to be added up."""
        if self.boosting is None:
            return self.trees
        weights = np.repeat(self.boosting.tree_weight, self.trees.leaves_per_tree())
        return dataclasses.replace(self.trees, entry_value=self.trees.entry_value * weights)

    @property
    def voting_trees(self) -> Trees:
        """The same, with each leaf holding just what it adds."""
        return self.weighted_trees.for_voting(
            self.options.voting if self.leaf_schema.classes else "soft"
        )

    def check(self) -> None:
        schema = self.schema
        if not (1 <= schema.n_features <= MAX_FEATURES and 1 <= schema.n_outputs <= MAX_OUTPUTS):
            raise ModelError("its number of features, classes or targets is out of range.")
        if not 0 <= self.n_training_rows <= 2**53:
            raise ModelError("its number of training rows is out of range.")
        if self.options.trees != len(self.trees):
            raise ModelError(f"it declares {self.options.trees} trees but holds {len(self.trees)}.")
        if self.options.is_boosted != (self.boosting is not None):
            raise ModelError("its method and its trees disagree.")
        seeds, counts = zip(*self.runs, strict=True)
        if sum(counts) != len(self.trees) or min(*seeds, *counts) < 0 or max(seeds) >= 2**63:
            raise ModelError("its list of merged runs is damaged.")
        self.trees.check(self.leaf_schema)
        most = float(np.finfo("f4" if self.single_precision else "f8").max) / len(self.trees)
        if max(self.trees.entry_value.max(), -self.trees.entry_value.min()) > most:
            raise ModelError("its leaves are too large to be added up.")
        if self.boosting:
            self.boosting.check(self.trees, schema, self.options)

    def describe(self) -> dict[str, Any]:
        """Everything but the trees, as JSON values. Every format of ours stores this."""
        return {
            **self.schema.describe(),
            "options": self.options.in_use(),
            "n_training_rows": self.n_training_rows,
            "calibration": self.calibration and self.calibration.describe(),
            "boosting": self.boosting and self.boosting.describe(),
            "fingerprint": self.fingerprint,
            "merged_runs": self.merged_runs,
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
        schema = Schema.restore(description, version)
        options = stored_options(description["options"])
        calibration, boosting, fingerprint = map(
            description.get, ("calibration", "boosting", "fingerprint")
        )
        try:
            runs = tuple((int(seed), int(n)) for seed, n in description.get("merged_runs", ()))
        except (TypeError, ValueError, OverflowError):
            raise ModelError("its list of merged runs is damaged.") from None
        if version == 1:  # it had no missing values
            trees.check(schema)
            trees = trees.with_missing_to_heavier_side()
        return Forest(
            trees,
            schema,
            options,
            description["n_training_rows"],
            None if calibration is None else Calibration.restore(calibration, schema.n_targets),
            boosting=None if boosting is None else Boosting.restore(boosting),
            merged_runs=runs,
            fingerprint=None if fingerprint is None else str(fingerprint),
            **{name: bool(description.get(name)) for name in _SWITCHES},
        )


def stored_options(settings: dict[str, Any]) -> Options:
    """Settings read from a model file, where a bad one is the file's fault."""
    try:
        return Options.from_values(settings)
    except OptionError as error:
        raise ModelError("its settings are not usable. ", *error.args) from None


def parse_description(text: bytes) -> dict[str, Any]:
    try:
        description = json.loads(text)
    except (ValueError, RecursionError):
        description = None
    if not isinstance(description, dict):
        raise ModelError("its description is damaged.")
    return description
