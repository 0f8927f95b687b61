"""Turn a result into a picture. Matplotlib is imported on use, and needs no display."""

import io
import warnings
from pathlib import Path

from rfcli.errors import OptionError, import_extra
from rfcli.evaluation.result import Result
from rfcli.files import PathLike, write_whole
from rfcli.report.plots import PLOTS

# Without a date, the same result gives the same file.
_METADATA = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
_STYLE = {
    "text.parse_math": False,  # users' names stay text
    "svg.fonttype": "none",
    "svg.hashsalt": "rfcli",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "0.92",
    "legend.edgecolor": "white",
    "legend.framealpha": 0.9,
}


def picture_format(path: PathLike) -> str:
    """Refuse, before the work, a picture that could not be drawn."""
    if (format := Path(path).suffix.lower()[1:]) not in _METADATA:
        raise OptionError(f"{path}: name the plot .png, .svg or .pdf.")
    import_extra("matplotlib", "A plot")
    return format


def render(result: Result, format: str) -> bytes:
    with import_extra("matplotlib", "A plot").rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = import_extra("matplotlib.figure", "A plot").Figure((7, 4.2), layout="constrained")
        PLOTS[result.analysis](figure, result)
        picture = io.BytesIO()
        figure.savefig(picture, format=format, dpi=130, metadata=_METADATA[format])
    return picture.getvalue()


def save(result: Result, path: PathLike) -> None:
    picture = render(result, picture_format(path))
    with write_whole(path) as stream:
        stream.write(picture)
