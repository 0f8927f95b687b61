"""Gather the settings from a config file, TMVA's options and keywords."""

import dataclasses
from typing import Any

from rfcli.errors import OptionError
from rfcli.files import PathLike
from rfcli.notes import Option
from rfcli.settings.options import SETTINGS, Options
from rfcli.settings.reading import Samples
from rfcli.settings.tmva_options import read_tmva_options

type Config = PathLike | dict[str, Any] | None  # a file, or the settings that one holds


def with_config(values: dict[str, Any], data: Any = None) -> dict[str, Any]:
    """These keywords, with what their `config` file says about the data where they are silent.

    `config` then holds the file's settings. Samples and a tuple (x, y) need no target.
    """
    if isinstance(path := values.get("config"), dict | None):
        return values
    from rfcli.settings.config_file import read_config  # lxml, which not every run needs

    found = read_config(path)
    settings = {name: found.pop(name) for name in SETTINGS if name in found}
    if isinstance(data, tuple | Samples):
        found.pop("target", None)
    given = {k: v for k, v in values.items() if not isinstance(v, tuple | None) or v}
    return values | found | given | {"config": settings}


def gather_options(
    config: Config,
    tmva_options: str | None,
    values: dict[str, Any],
    data: Any = None,
    is_regression: bool = False,
) -> Options:
    """`values` win over a TMVA option string, and that over the config file."""
    layers = _layers(config, tmva_options, values, is_regression)
    options = Options.from_values(*layers)
    if values.get("bagged_fraction") not in (None, -1, 1) and not options.bagged_boost:
        raise OptionError(Option("bagged_fraction"), " needs ", Option("bagged_boost", True), ".")
    if values.get("weighted_vote") and not options.votes_by_weight:
        raise OptionError(Option("monotone"), " excludes ", Option("weighted_vote", True), ".")
    # The sizes of separate samples say nothing of how often signal occurs.
    if options.is_boosted and isinstance(data, Samples):
        return Options.from_values({"balance_classes": True}, *layers)
    return options


def _layers(
    config: Config, tmva_options: str | None, values: dict[str, Any], is_regression: bool
) -> list[dict[str, Any]]:
    from_file = with_config({"config": config})["config"] or {}
    from_tmva = {} if tmva_options is None else read_tmva_options(tmva_options, is_regression)
    if from_tmva and values.get("method") is not None:
        method = SETTINGS["method"].check(values["method"], "method")
        if method != from_tmva["method"]:
            raise OptionError(
                f"The method is {method}, but the TMVA options mean {from_tmva['method']}. Choose"
                " it there, with BoostType=AdaBoost or BoostType=Grad."
            )
    return [from_file, from_tmva, values]


def options_to_resume(
    own: Options, config: Config, tmva_options: str | None, values: dict[str, Any]
) -> Options:
    """A model's `own` options with more trees. Any others that are given must be the same."""
    given = _layers(config, tmva_options, values, own.task == "regression")
    options = Options.from_values(own.in_use(), *given)
    # Gradient boosting's patience only says how long one run may be.
    changed = {
        name: getattr(options, name)
        for name in ("trees", "patience")[: 1 + (own.method == "gradient")]
    }
    for name, value in options.in_use().items():
        is_open = value in (-1, "", "auto") and name != "cuts"  # stored as it was worked out
        if name not in changed and not is_open and value != getattr(own, name):
            raise OptionError(
                f"The model has {SETTINGS[name].element} {getattr(own, name)}. Resuming cannot"
                " change that."
            )
    if options.trees <= own.trees:
        raise OptionError(
            f"The model has {own.trees} trees already. Give the new total with ",
            Option("trees"),
            ".",
        )
    return dataclasses.replace(own, **changed)
