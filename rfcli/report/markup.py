"""The pieces of a page. All text is escaped here, and a picture is an image, which runs nothing."""

import base64
from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

from rfcli.evaluation.result import Result
from rfcli.report import figures
from rfcli.tables.spelling import figure_text

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2330; background: #fff;
  max-width: 64rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h1 { margin-bottom: .2rem }
h2 { margin-top: 2.2rem; border-bottom: 1px solid #d5dae1 }
nav a { margin-right: 1rem; color: #0072b2; white-space: nowrap }
img { max-width: 100%; vertical-align: top }
figure { display: grid; grid-template-columns: repeat(auto-fill, minmax(19rem, 1fr)); gap: .8rem;
  margin: .8rem 0 }
figure img { width: 100% }
.lead { font-size: 1.15rem }
.wide img { max-width: none }
@media (min-width: 50rem) { .wide img { max-width: 100% } }
div { overflow-x: auto; margin: .8rem 0 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .15rem .7rem; text-align: right; border-bottom: 1px solid #e8ebef;
  white-space: nowrap }
@media (max-width: 30rem) { th, td { padding: .15rem .35rem; font-size: .85rem } }
th:first-child, td:first-child { text-align: left }
"""
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def table(header: Sequence[Any], rows: Iterable[Sequence[Any]], shades: Any = None) -> str:
    """`shades` gives each cell after the first column a share of colour."""

    def cell(value: Any, row: int, column: int) -> str:
        is_shaded = shades is not None and column
        style = (
            f' style="background: #0072b2{int(150 * shades[row][column - 1]):02x}"'
            if is_shaded
            else ""
        )
        return f"<td{style}>{escape(figure_text(value))}</td>"

    lines = ["".join(f"<th>{escape(str(name))}</th>" for name in header)]
    lines += [
        "".join(cell(value, i, j) for j, value in enumerate(row)) for i, row in enumerate(rows)
    ]
    return "<div><table>" + "".join(f"<tr>{line}</tr>\n" for line in lines) + "</table></div>"


def picture(result: Result, description: str) -> str:
    content = base64.b64encode(figures.render(result, "svg")).decode()
    return f'<img alt="{escape(description)}" src="data:image/svg+xml;base64,{content}">'


def side_by_side(pictures: Iterable[str]) -> str:
    """Small ones, as many in a row as there is room for."""
    return f"<figure>{''.join(pictures)}</figure>"


def wide(picture: str) -> str:
    """On a phone it scrolls, where shrinking would make its text too small."""
    return f'<div class="wide">{picture}</div>'


def document(title: str, lead: Sequence[str], sections: dict[str, list[str]]) -> str:
    links = " ".join(f'<a href="#s{i}">{escape(name)}</a>' for i, name in enumerate(sections))
    lines = [
        '<!DOCTYPE html>\n<html lang="en">\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        f"<title>{escape(title)}</title>\n<style>{_STYLE}</style>",
        f'<h1>{escape(title)}</h1>\n<p class="lead">{escape(lead[0])}</p>',
        *map(paragraph, lead[1:]),
        f"<nav>{links}</nav>",
    ]
    for number, (name, pieces) in enumerate(sections.items()):
        lines += f'<h2 id="s{number}">{escape(name)}</h2>', *pieces
    return "\n".join([*lines, "</html>\n"])
