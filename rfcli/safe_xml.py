"""Parsing XML without entities, DTDs or network access."""

import io
from collections.abc import Iterator
from typing import Any

from lxml import etree

from rfcli.errors import RfcliError

type Element = etree._Element


def finished_elements(
    stream: io.BufferedIOBase, tags: tuple[str, ...] | None, failure: type[RfcliError]
) -> Iterator[Element]:
    """Each element with one of these tags as it ends, and last of all the root.

    The caller may clear an element to free its memory. Errors do not name the file.
    """
    parser: Any = etree.iterparse(
        stream,
        tag=tags,
        resolve_entities=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
        remove_blank_text=True,
    )
    try:
        for _, element in parser:
            _refuse_doctype(element, failure)
            if element.getparent() is not None:
                yield element
    except etree.XMLSyntaxError as error:
        raise failure(f"the XML is malformed or cut short ({error.msg}).") from None
    _refuse_doctype(parser.root, failure)
    yield parser.root


def _refuse_doctype(element: Any, failure: type[RfcliError]) -> None:
    if element.getroottree().docinfo.doctype:
        raise failure("XML with a DOCTYPE or entities is not accepted. Remove the DOCTYPE.")
