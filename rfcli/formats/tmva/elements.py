"""The numbers in the attributes of an element."""

from lxml import etree

from rfcli.errors import ModelError
from rfcli.safe_xml import Element


def read_number(element: Element, name: str, default: str = "") -> float:
    try:
        return float(element.get(name, default))
    except ValueError:
        raise ModelError(f"line {element.sourceline}: {name} is missing or no number.") from None


def read_whole(element: Element, name: str, default: str = "") -> int:
    if not (number := read_number(element, name, default)).is_integer() or abs(number) >= 2**31:
        raise ModelError(f"line {element.sourceline}: {name} is not a whole number.")
    return int(number)


def add_element(
    parent: Element, tag: str, text: str | None = None, **attributes: object
) -> Element:
    element = etree.SubElement(parent, tag, {k: str(value) for k, value in attributes.items()})
    element.text = text
    return element
