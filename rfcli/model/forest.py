"""A forest: its trees, the columns that it expects, and how it was grown."""

import dataclasses
import json
from dataclasses import dataclass
from typing import Any

from rfcli.data.dataset import MAX_FEATURES, MAX_OUTPUTS, Schema
from rfcli.errors import ModelError, OptionError
from rfcli.model.trees import Trees
from rfcli.options import Options


@dataclass(frozen=True)
class Forest:
    trees: Trees
    schema: Schema
    options: Options  # `voting` applies to prediction too
    n_training_rows: int
    # The original adds up votes in float32, which decides near ties. Its models keep doing so.
    single_precision: bool = False

    def check(self) -> None:
        schema = self.schema
        if not (1 <= schema.n_features <= MAX_FEATURES and 1 <= schema.n_outputs <= MAX_OUTPUTS):
            raise ModelError("its number of features, classes or targets is out of range.")
        if self.options.trees != len(self.trees):
            raise ModelError(f"it declares {self.options.trees} trees but holds {len(self.trees)}.")
        self.trees.check(schema)

    def describe(self) -> dict[str, Any]:
        """Everything but the trees, as JSON values. Every format stores this."""
        return {
            "n_features": self.schema.n_features,
            "classes": list(self.schema.classes),
            "n_targets": self.schema.n_targets,
            "options": dataclasses.asdict(self.options),
            "n_training_rows": self.n_training_rows,
            "single_precision": self.single_precision,
        }

    @staticmethod
    def restore(description: Any, trees: Trees) -> "Forest":
        """The inverse of `describe`, for a description read from a file."""

        def field(name: str, kind: type) -> Any:
            if not isinstance(description, dict) or not isinstance(description.get(name), kind):
                raise ModelError(f"its description lacks {name!r}.")
            return description[name]

        classes, n_targets = field("classes", list), field("n_targets", int)
        if bool(classes) == bool(n_targets) or not all(
            isinstance(label, int | float | str) for label in classes
        ):
            raise ModelError("its description has no usable classes or targets.")
        try:
            options = Options().updated(field("options", dict))
        except OptionError as error:
            raise ModelError(f"its settings are not usable. {error}") from None
        schema = Schema(field("n_features", int), tuple(classes), n_targets)
        n_rows, single_precision = field("n_training_rows", int), field("single_precision", bool)
        return Forest(trees, schema, options, n_rows, single_precision)


def parse_description(text: bytes) -> dict[str, Any]:
    try:
        description = json.loads(text)
    except (ValueError, RecursionError):
        description = None
    if not isinstance(description, dict):
        raise ModelError("its description is damaged.")
    return description
