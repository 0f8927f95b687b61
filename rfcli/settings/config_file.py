"""Read and write the XML file of settings."""

import dataclasses
import re
from typing import Any

from lxml import etree

from rfcli.errors import OptionError, log, suggest
from rfcli.files import MODEL_SIGNATURE, PathLike, open_input, skip_blank_start, write_whole
from rfcli.safe_xml import Element, finished_elements
from rfcli.settings.options import SETTINGS, TaskName
from rfcli.settings.reading import Reading
from rfcli.settings.setting import Setting, choices_of

_ROOT = "RandomForestConfig"
_NEGATIVE = re.compile(r"-[\d.]*[1-9][\d.]*")


def _reading_element(field: dataclasses.Field[Any]) -> Setting:
    kind = int if field.name == "skip_rows" else bool if "bool" in str(field.type) else str
    return Setting(field.name.title().replace("_", ""), "", kind, least=0, negative="refused")


# Besides the settings, a config may say how to read the data. A list repeats its element.
_ELEMENTS = {
    "task": Setting("Task", "", str, choices=choices_of(TaskName)),
    **{field.name: _reading_element(field) for field in dataclasses.fields(Reading)},
    **SETTINGS,
}
_LISTS = {field.name for field in dataclasses.fields(Reading) if field.default == ()}
_NAMES = {setting.element.lower(): name for name, setting in _ELEMENTS.items()}
_NAMES |= {"ntrees": "trees", "positiveclass": "signal_class"}  # the first as TMVA has it
_BLANKS = {"\t": "tab", " ": "space"}


def write_config(path: PathLike, values: dict[str, Any]) -> None:
    root = etree.Element(_ROOT)
    for name, given in values.items():
        for value in given if name in _LISTS else [given]:
            text = ",".join(map(str, value)) if isinstance(value, tuple) else str(value)
            try:
                if text := _BLANKS.get(text, text) if name == "separator" else text.strip():
                    etree.SubElement(root, _ELEMENTS[name].element).text = text
            except ValueError:
                raise OptionError(f"{path}: XML cannot hold the {name} {text!r}.") from None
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
            known = [setting.element for setting in _ELEMENTS.values()]
            raise OptionError(f"{place} is not a setting. {suggest(element.tag, known)}")
        if name in values and name not in _LISTS:
            raise OptionError(f"{place} is given twice.")
        value = _read_value(element, _ELEMENTS[name], place)
        values[name] = (*values.get(name, ()), value) if name in _LISTS else value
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
