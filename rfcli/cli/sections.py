"""The headings under which `--help` lists a command's flags."""

import dataclasses
from collections.abc import Sequence

from rfcli.settings.options import SETTINGS
from rfcli.settings.reading import Reading

Line = tuple[str, str]  # a flag, and what it does

_FEW_FLAGS = 20  # need no headings
_COMMON = "Common options"
_SECTIONS = {
    _COMMON: "data model output target task method trees config seed",
    "Validation": "cv cv_predictions folds fold_by holdout time group metric in_sample"
    " fail_under fail_over validation",
    "Answers": "signal_class positive_class threshold costs target_transform calibrate voting",
    "Columns": "features ignore categorical numeric weight spectator define cut training_cut",
    "Trees and weights": "max_depth split_variables min_samples_leaf cuts priors monotone patience"
    " resume",
    "Random forests": " ".join(k for k, s in SETTINGS.items() if s.methods == ("forest",)),
    "Boosting": " ".join(k for k, s in SETTINGS.items() if "forest" not in s.methods),
    "Samples and TMVA": "signal background class validation_signal validation_background"
    " validation_class"
    " tmva_options",
    "The form of the file": " ".join(field.name for field in dataclasses.fields(Reading)),
    "Processes and clusters": "backend scheduler partitioned share_rows scratch",
}


def in_sections(lines: Sequence[tuple[str | None, Line]]) -> dict[str, list[Line]]:
    """From each flag's name and line. One that no section lists is a common one."""
    if len(lines) <= _FEW_FLAGS:
        return {"Options": [line for _, line in lines]}
    left, found = dict(lines), {}
    for title, names in _SECTIONS.items():
        found[title] = [left.pop(name) for name in names.split() if name in left]
    found[_COMMON] += left.values()
    return {title: own for title, own in found.items() if own}
