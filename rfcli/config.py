"""Config files: a `<RandomForestConfig>` with one element for each setting that it changes."""

import re
from typing import Any

from rfcli.errors import OptionError, log, quoted, suggest
from rfcli.files import PathLike, open_input
from rfcli.options import SETTINGS, Options, Setting
from rfcli.safe_xml import Element, finished_elements

_ROOT = "RandomForestConfig"
_NAMES = {setting.element.lower(): name for name, setting in SETTINGS.items()}
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def read_config(path: PathLike) -> Options:
    try:
        with open_input(path) as stream:
            root = next(finished_elements(stream, (_ROOT,), OptionError))
    except OptionError as error:
        raise OptionError(f"{path}: {error}") from None
    if root.tag.lower() != _ROOT.lower():
        raise OptionError(f"{path}: a config starts with <{_ROOT}>, not <{root.tag}>.")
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
    return Options().updated(values)


def _read_value(element: Element, setting: Setting, place: str) -> Any:
    text = (element.text or "").strip()
    if not text or len(element):
        raise OptionError(f"{place} holds no value. Give it one, or remove it for the default.")
    if setting.kind is bool:
        return setting.check(_TRUTHS.get(text.lower(), text), place)
    if setting.kind is not int:
        return setting.check(text, place)
    if not (whole := re.fullmatch(r"([-+]?\d{1,30})(\.0*)?", text)):
        raise OptionError(f"{place} must be a whole number, not {quoted(text)}.")
    if int(whole[1]) == 0 < setting.least:  # as in the original's configs
        log.warning(f"{place} is 0. Using the default.")
        return None
    return setting.check(int(whole[1]), place)
