import gzip
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rfcli import RfcliError
from rfcli.data.inputs import from_matrices
from rfcli.tables.readers import number_text
from rfcli.tables.source import read_header_file

HEADER = "@totoal_sample_num=3\n@variable_num=2\n@class_num=3\n"
ROWS = "0 1.5 -2\n2 3e2 .5\n1 7 8\n"


def read(content, task=None):
    Path("d").write_bytes(content if isinstance(content, bytes) else content.encode())
    return from_matrices(read_header_file("d", task))


@pytest.fixture(params=[1, 1 << 20], autouse=True)
def _block_size(request, monkeypatch):
    monkeypatch.setattr(number_text, "_BLOCK_CHARACTERS", request.param)


@pytest.mark.parametrize(
    "content",
    [
        HEADER + ROWS,
        HEADER.replace("totoal", "total").replace("=", " =\t ").upper() + ROWS,
        "\ufeff" + (HEADER + ROWS).replace("\n", " \r\n\r\n"),
        (HEADER + ROWS).replace("\n", "\r"),
        (HEADER + ROWS).replace(" ", " \t ").rstrip(),
        HEADER.replace("\n", ",,\n") + ROWS.replace(" ", ",") + ",,\n",
        HEADER + ROWS.replace(" ", "; "),
        "Run 7, by hand\n\n" + HEADER + "# label a b\n" + ROWS,
        "@class_num=3\n@variable_num=2 features\n@total_sample_num=3\n" + ROWS,
        "@rows=3\n@columns=2\n@kinds=3\n" + ROWS,
        "3\n2\n3\n" + ROWS,
        HEADER + ROWS.replace(" ", "\n"),
        HEADER + ROWS.replace("\n", " "),
        HEADER + ROWS.replace("1 7", "1.0 +7."),
        gzip.compress((HEADER + ROWS).encode(), mtime=0),
    ],
)
def test_forms_of_the_same_file(content):
    data = read(content)
    assert data.x.tolist() == [[1.5, -2], [300, 0.5], [7, 8]]
    assert (data.y.tolist(), data.schema.classes) == ([0, 2, 1], (0, 1, 2))


def test_targets_come_first():
    data = read("@totoal_sample_num= 3\n@variable_num_x=1\n@variable_num_y=2\n" + ROWS)
    assert (data.x.tolist(), data.y[1].tolist()) == ([[-2], [0.5], [8]], [2, 300])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            HEADER.replace("=3", "=4", 1) + ROWS,
            "line 6: the file ends after 3 rows, but the header declares 4",
        ),
        (HEADER.replace("=3", "=2", 1) + ROWS, "line 6: more rows than the 2"),
        (HEADER.replace("=3", f"={10**12}", 1) + ROWS, "declares 1000000000000 rows"),
        (HEADER.replace("=3", f"={10**9}", 1) + ROWS, "ends after 3 rows"),
        (HEADER.replace("=2", "=0") + ROWS, "declares 0 features"),
        (HEADER.replace("=2", "=2.5") + ROWS, "line 2: expected"),
        (HEADER.replace("=2", "=3") + ROWS, "line 4, column 4: expected 4 columns"),
        (HEADER + ROWS.replace("3e2", "1.2.3"), "d, line 5, column 2: '1.2.3' is not"),
        (HEADER + ROWS.replace("3e2", "1_0"), "line 5, column 2"),
        (HEADER + ROWS.replace("3e2", "-"), "line 5, column 2"),
        (HEADER + ROWS.replace("3e2 ", ""), "line 5, column 3: expected 3 columns .* found 2"),
        (HEADER + ROWS.replace("3e2 ", "").replace("8", "8 1"), "line 5, column 3"),
        (HEADER + ROWS.replace("1.5", "1,5"), "line 4, column 4: .* decimals with a point"),
        (HEADER + ROWS.replace("1 7", "5 7"), "line 6, column 1: 5 is not a label"),
        (HEADER + ROWS.replace("1 7", "1.7 7"), "line 6, column 1: 1.7 is not a label"),
        (HEADER + ROWS.replace("1 7", "-1 7"), "line 6, column 1"),
        (HEADER, "ends after 0 rows"),
        (HEADER[:21] + ROWS, "line 2: expected"),
        ("", "no header"),
        ((HEADER + ROWS).encode("utf-16"), "UTF-8"),
        (gzip.compress((HEADER + ROWS).encode(), mtime=0)[:-9], "cut short"),
    ],
)
def test_faults_are_located(content, message):
    with pytest.raises(RfcliError, match=message):
        read(content)


def test_the_task_must_agree_with_the_header():
    with pytest.raises(RfcliError, match="holds classification data"):
        read(HEADER + ROWS, "regression")


@given(
    st.lists(
        st.one_of(
            st.from_regex(r"[-+]?[0-9]{0,22}\.?[0-9]{0,22}([eE][-+]?[0-9]{0,5})?", fullmatch=True),
            st.floats(allow_nan=False).map(repr),
            st.builds("{:.{}g}".format, st.floats(-1e25, 1e25), st.integers(1, 17)),
        ).filter(bool),
        min_size=1,
        max_size=30,
    )
)
def test_numbers_read_exactly_as_python_reads_them(words):
    def to_float(word):
        try:
            return float(word)
        except ValueError:
            return np.nan

    values = number_text.parse_numbers(" ".join(words).encode(), 1).values
    assert np.array_equal(values, [to_float(word) for word in words], equal_nan=True)
