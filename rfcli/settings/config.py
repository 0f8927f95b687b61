"""Config files: a `<RandomForestConfig>` with one element for each setting that it changes."""

import dataclasses
import re
from typing import Any

from lxml import etree

from rfcli.errors import OptionError, log, suggest
from rfcli.files import MODEL_SIGNATURE, PathLike, open_input, skip_blank_start, write_whole
from rfcli.notes import Option
from rfcli.safe_xml import Element, finished_elements
from rfcli.settings.options import SETTINGS, Options
from rfcli.settings.reading import Samples
from rfcli.settings.setting import Setting
from rfcli.settings.tmva_options import read_tmva_options

_ROOT = "RandomForestConfig"
_NAMES = {setting.element.lower(): name for name, setting in SETTINGS.items()}
_NAMES["ntrees"] = "trees"  # as TMVA has it
_NEGATIVE = re.compile(r"-[\d.]*[1-9][\d.]*")


def gather_options(
    config: PathLike | None, tmva_options: str | None, values: dict[str, Any], data: Any = None
) -> Options:
    """`values` win over a TMVA option string, and that over the config file."""
    layers = _layers(config, tmva_options, values)
    options = Options.from_values(*layers)
    # The sizes of separate samples say nothing of how often signal occurs.
    if options.is_boosted and isinstance(data, Samples):
        return Options.from_values({"balance_classes": True}, *layers)
    return options


def _layers(
    config: PathLike | None, tmva_options: str | None, values: dict[str, Any]
) -> list[dict[str, Any]]:
    from_file = {} if config is None else read_config(config)
    from_tmva = {} if tmva_options is None else read_tmva_options(tmva_options)
    if from_tmva and values.get("method") is not None:
        method = SETTINGS["method"].check(values["method"], "method")
        if method != from_tmva["method"]:
            raise OptionError(
                f"The method is {method}, but the TMVA options mean {from_tmva['method']}. Choose"
                " it there, with BoostType=AdaBoost or BoostType=Grad."
            )
    return [from_file, from_tmva, values]


def options_to_resume(
    own: Options, config: PathLike | None, tmva_options: str | None, values: dict[str, Any]
) -> Options:
    """A model's `own` options with more trees. Any others that are given must be the same."""
    given = _layers(config, tmva_options, values)
    options = Options.from_values(own.in_use(), *given)
    for name, value in options.in_use().items():
        # These two are stored as they were worked out.
        is_open = name in ("split_variables", "signal_class") and value in (-1, "")
        if name != "trees" and not is_open and value != getattr(own, name):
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
    return dataclasses.replace(own, trees=options.trees)


def write_config(path: PathLike, values: dict[str, Any]) -> None:
    root = etree.Element(_ROOT)
    for name, value in values.items():
        text = ",".join(map(str, value)) if isinstance(value, tuple) else str(value)
        etree.SubElement(root, SETTINGS[name].element).text = text
    with write_whole(path) as stream:
        stream.write(
            etree.tostring(root, encoding="utf-8", xml_declaration=True, pretty_print=True)
        )


def read_config(path: PathLike) -> dict[str, Any]:
    try:
        with open_input(path) as stream:
            if stream.peek(8).startswith(MODEL_SIGNATURE):
                raise OptionError("that is a model. A config is expected here.")
            skip_blank_start(stream)
            root = next(finished_elements(stream, (_ROOT,), OptionError))
    except OptionError as error:
        raise OptionError(f"{path}: ", *error.args) from None
    if root.tag.lower() != _ROOT.lower():
        raise OptionError(f"{path}: a config starts with <{_ROOT}>, not <{root.tag}>.")
    for name in (name for name in root.attrib if name.lower() in _NAMES):
        raise OptionError(f"{path}: write {name} as an element, as in <{name}>...</{name}>.")
    values: dict[str, Any] = {}
    for element in root:
        place = f"{path}, line {element.sourceline}: <{element.tag}>"
        name = _NAMES.get(element.tag.lower())
        if name is None:
            known = [setting.element for setting in SETTINGS.values()]
            raise OptionError(f"{place} is not a setting. {suggest(element.tag, known)}")
        if name in values:
            raise OptionError(f"{place} is given twice.")
        values[name] = _read_value(element, SETTINGS[name], place)
    return values


def _read_value(element: Element, setting: Setting, place: str) -> Any:
    text = (element.text or "").strip()
    if not text or len(element):
        raise OptionError(f"{place} holds no value. Give it one, or remove it for the default.")
    if (
        setting.kind is int and setting.least > 0 and re.fullmatch(r"[-+]?0+(\.0*)?", text)
    ):  # as in the original
        log.warning(f"{place} is 0. Using the default.")
        return None
    if setting.kind in (int, float) and setting.negative != "refused" and _NEGATIVE.fullmatch(text):
        text = "-1"  # the original takes every negative value for the default
    return setting.parse(text, place)
