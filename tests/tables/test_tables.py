"""A table in any format, and as people really save it, reads like the clean one."""

import gzip
import re
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from support import PENGUINS, mixed_frame

import rfcli
from rfcli.data.inputs import rows_to_predict, training_data
from rfcli.settings.reading import Reading
from rfcli.tables.readers import delimited, libsvm

FRAME = mixed_frame(150)
CLEAN = FRAME.to_csv(index=False)
HEADER, BODY = CLEAN.split("\n", 1)


def read(content=None, task=None, **reading):
    if content is not None:
        Path("t").write_bytes(content if isinstance(content, bytes) else content.encode())
    return training_data("t", Reading.take_from(reading), task)


def assert_like_clean(data):
    clean = read(CLEAN, target="kind")
    assert [f.facts() for f in data.schema.features] == [f.facts() for f in clean.schema.features]
    assert data.schema.classes == clean.schema.classes
    assert np.array_equal(data.x, clean.x, equal_nan=True)
    assert np.array_equal(data.y, clean.y)


def test_the_clean_table():
    data = read(CLEAN, target="kind")
    assert [(f.name, f.kind) for f in data.schema.features] == [
        ("size", "number"),
        ("colour", "category"),
        ("town", "category"),
        ("score", "number"),
    ]
    assert np.array_equal(data.x[:, 0], FRAME["size"], equal_nan=True)
    assert np.array_equal(np.array(data.schema.classes)[data.y], FRAME["kind"])
    assert f"colour (4 values, {FRAME['colour'].isna().sum()} missing)" in str(data.notes[2])


VARIANTS = {
    "gzip": gzip.compress(CLEAN.encode()),
    "Windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r").rstrip(),
    "tabs": FRAME.to_csv(index=False, sep="\t", na_rep="NA"),
    "decimal commas": FRAME.to_csv(index=False, sep=";", decimal=",", na_rep="?"),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "pipes": FRAME.to_csv(index=False, sep="|", na_rep="n/a"),
    "spaces": FRAME.to_csv(index=False, sep=" ", na_rep="NaN"),
    "quotes and spaces": FRAME.to_csv(index=False, quoting=1).replace(",", ", "),
    "title": f"Survey of 2024\nExported by,me\n\n{CLEAN}",
    "padded title": f"Survey of 2024,,,,\n,,,,\n{CLEAN}",
    "Excel's sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "groups and units": f"in,in,in,out,out\n{HEADER}\ncm,,,,points\n{BODY}",
    "empty rows and columns": CLEAN.replace("\n", ",\n").replace("\n", "\n\n,,,,,\n  \n", 9)
    + ",,,,,\n",
    "totals": CLEAN + "Total,,,,12.5\n",
    "row names": FRAME.to_csv(),
    "R's row names": FRAME.to_csv(index_label=False),
    "case and stops": CLEAN.replace(",red,", ",RED,", 2).replace(",low,", ", Low. ,", 1),
    "code fence": f"```csv\n{CLEAN}```\n",
    "row without a target": CLEAN + "1,red,town 1,NA,2\n",
}


@pytest.mark.parametrize("block", [300, 1 << 22])
@pytest.mark.parametrize("variant", VARIANTS)
def test_ways_to_save_a_csv(variant, block, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", block)
    monkeypatch.setattr(delimited, "_LEAST_BLOCK_LINES", 1)
    assert_like_clean(read(VARIANTS[variant], target="KIND"))


def test_other_formats():
    FRAME.to_parquet("t")
    assert_like_clean(read(target=4))
    with pd.ExcelWriter("t.xlsx", engine="xlsxwriter") as book:
        pd.DataFrame([["A title"]]).to_excel(book, index=False, header=False)
        FRAME.to_excel(book, index=False, startrow=2, startcol=1)
    assert_like_clean(read(Path("t.xlsx").read_bytes(), target="kind"))
    assert_like_clean(read(FRAME.T.to_csv(header=False), target=-2, transpose=True))
    assert_like_clean(read(CLEAN.encode("utf-16"), target="kind", encoding="utf-16"))
    attributes = (
        "size real",
        "colour {red,green,blue,white}",
        "town string",
        "score numeric",
        "kind {low,middle,high}",
    )
    rows = FRAME[["size", "colour", "town", "score", "kind"]].to_csv(
        index=False, header=False, na_rep="?"
    )
    arff = "% note\n@RELATION r\n" + "".join(f"@attribute {a}\n" for a in attributes) + "@data\n"
    assert_like_clean(read(arff + re.sub(r"(town \d+)", r"'\1'", rows)))


@pytest.mark.parametrize(
    "form",
    [
        lambda f: f,
        lambda f: f.astype({"colour": "category"}),
        pl.from_pandas,
        lambda f: f.to_dict("list"),
    ],
)
def test_frames_train_and_predict_like_their_file(form):
    Path("t").write_text(CLEAN)
    from_file, from_frame = (rfcli.train(x, target="kind", trees=5) for x in ("t", form(FRAME)))
    expected = from_file.predict_proba("t")
    assert np.array_equal(from_frame.predict_proba(form(FRAME.iloc[:, ::-1])), expected)
    for row in FRAME.iloc[3], FRAME.iloc[3].to_dict(), FRAME.iloc[3].drop("kind").to_list():
        assert np.array_equal(from_frame.predict_proba(row), expected[3])


def test_libsvm(monkeypatch):
    monkeypatch.setattr(libsvm, "_BLOCK_CHARACTERS", 1)
    data = read("+1 1:0.5 2:-1 # note\n\n-1 qid:3 4:2e1\n-1\n")
    assert data.x.tolist() == [[0.5, -1, 0, 0], [0, 0, 0, 20], [0, 0, 0, 0]]
    assert (data.schema.classes, data.y.tolist()) == ((-1, 1), [1, 0, 0])
    model = rfcli.train("t", trees=1, bootstrap=False, min_samples_split=1)
    Path("later").write_text("0 1:0.5 2:-1\n")
    assert model.predict("later").tolist() == [1]


def test_a_table_without_a_header_goes_by_position():
    data = read(BODY, target=4)
    assert (len(data.y), data.schema.features[0].name) == (150, "column1")
    model = rfcli.train("t", target=4, trees=5)
    Path("later").write_text(FRAME.drop(columns="kind")[:1].to_csv(index=False, header=False))
    assert np.array_equal(model.predict_proba("later"), model.predict_proba("t")[:1])
    words = FRAME[["colour", "kind"]].fillna("?")
    assert [len(read(words.to_csv(index=False, header=h), target=2).y) for h in (True, False)] == [
        150,
        150,
    ]


def test_a_header_file_and_its_csv_give_the_same_trees():
    x, y = rfcli.read_data(PENGUINS)
    pd.DataFrame(x, columns=list("abcd")).assign(label=y).to_csv("t", index=False)
    from_csv, from_header = (
        rfcli.train("t", task="classification", trees=9),
        rfcli.train(PENGUINS, trees=9),
    )
    assert np.array_equal(from_csv.predict_proba(PENGUINS), from_header.predict_proba("t"))


def test_header_files_take_missing_values_and_column_flags():
    data = read(
        "@total_sample_num=4\n@variable_num=3\n@class_num=3\n0 nan 7 1\n? 1 1 1\n1 -9 4 ?\n0 2 4"
        " 0\n",
        missing=-9,
        categorical="x2",
        ignore="x3",
    )
    assert np.array_equal(data.x, [[np.nan, 1], [np.nan, 0], [2, 0]], equal_nan=True)
    assert (data.schema.features[1].categories, data.schema.classes) == (("4", "7"), (0, 1, 2))
    assert np.isnan(read().x[:, [0, 2]]).tolist() == [[True, False], [False, True], [False, False]]


def one_column(*cells, separator=";", **reading):
    rows = [f"{cell}{separator}{'ab'[i % 2]}\n" for i, cell in enumerate(cells)]
    data = read(f"v{separator}y\n" + "".join(rows), **reading)
    return data.schema.features[0].kind, data.x[:, 0].tolist()


@pytest.mark.parametrize(
    "cells",
    [
        ("2024-01-31", "2024-02-01"),
        ("31/01/2024", "01/02/2024"),
        ("1/31/24", "2/1/24"),
        ("31.01.2024", "1.2.2024"),
        ("2024/01/31", "2024/2/1"),
        ("31 Jan 2024", "February 1, 2024"),
        ("2024-01-31T01:00:00+01:00", "2024-02-01 00:00Z"),
        ("1/31/2024 12:00 AM", "2/1/2024 0:00:00"),
    ],
)
def test_dates(cells):
    assert one_column(*cells) == ("date", [1706659200, 1706745600])


def test_times_and_spelt_numbers():
    assert one_column("18.00.00", "1:30 am") == ("time", [64800, 5400])
    assert one_column("1,234.5", "$7", "\u22122", "\uff13") == ("number", [1234.5, 7, -2, 3])
    assert one_column("50%", "0", "7 %") == ("number", [0.5, 0, 0.07])
    assert one_column("1.234,5", "1.000", "2 000") == ("number", [1234.5, 1000, 2000])
    assert one_column("1,234", "5", decimal=",") == ("number", [1.234, 5])
    assert one_column('"1,234"', "5", separator=",") == ("number", [1234, 5])
    assert one_column("01/02/2024", "03/02/2024", date_order="mdy")[1][0] == 1704153600
    assert one_column("2", "3", "4", "5more", "5more")[0] == "category"
    assert one_column(*(f"{n}.5 mm" for n in range(12)))[1][:2] == [0.5, 1.5]
    assert one_column("AA", "Aa", "aa")[1] == [0, 1, 2]


def test_a_stray_word_is_reported_and_the_column_stays_numeric(caplog):
    kind, values = one_column("1", '"2\n"', "three", "4")
    assert (kind, np.isnan(values).tolist()) == ("number", [False, False, True, False])
    assert "t, line 5, column 'v': 'three' is not a number" in caplog.text


def test_what_is_left_out_and_how_to_keep_it():
    extra = FRAME.assign(
        OrderID=np.arange(150) * 7 % 151,
        No=range(1, 151),
        note=[f"call {i} back" for i in range(150)],
        blank=None,
    )
    data = read(extra.to_csv(index=False), target="kind")
    assert (
        str(data.notes[-1])
        == "left out: OrderID (row id), No (row id), note (free text), blank (empty)"
    )
    kept = read(target="kind", numeric="No", categorical=["note"], ignore="size,town")
    assert [f.name for f in kept.schema.features] == ["colour", "score", "No", "note"]
    assert [f.name for f in read(target="kind", features=["No", 1]).schema.features] == [
        "No",
        "size",
    ]


@pytest.mark.parametrize(
    ("labels", "task", "expected"),
    [
        ("a b c", None, "classification"),
        ("3 7 3", None, "classification"),
        ("1 2.5 3", None, "regression"),
        ("1 2 3", "regression", "regression"),
        ("1 2 x", "classification", "classification"),
    ],
)
def test_the_task(labels, task, expected):
    assert (
        read("v,y\n" + "".join(f"1,{label}\n" for label in labels.split()), task).schema.task
        == expected
    )


@pytest.mark.parametrize(
    ("content", "reading", "message"),
    [
        (CLEAN, {}, "choose the column to predict with target=. Its columns are size, "),
        (CLEAN, {"target": "knd"}, "Did you mean kind"),
        (CLEAN, {"target": 0}, "from 1 to 5"),
        (CLEAN, {"target": "kind", "features": "kind"}, "cannot also be a feature"),
        (
            CLEAN,
            {"target": "kind", "weight": "score"},
            r"line \d+, column 'score': the weight is negative",
        ),
        (CLEAN, {"target": "kind", "group": "town"}, "the group is missing"),
        (CLEAN + "1,red\n", {"target": "kind"}, "line 152: expected 5 columns, found 2"),
        (CLEAN + '1,"red,a,low,2\n' + BODY, {"target": "kind"}, "line 152"),
        (CLEAN.replace("red", "röd").encode("cp1252"), {"target": "kind"}, "encoding="),
        (CLEAN.encode("utf-16"), {"target": "kind"}, "encoding="),
        (HEADER, {"target": "kind"}, "no rows"),
        ("", {}, "is empty"),
        ("v,y\n1,1\n2,2\n3,3\n", {}, "Pass task='classification'"),
        ("v,y\n1,1.5\n2,oops\n3,3\n", {}, "line 3, column 'y': 'oops' is not a number"),
        ("v;y\n1,234;a\n5;b\n", {}, "line 2, column 'v'.* decimal="),
        ("a;b;v;y\n1,5;2.5;3.250;a\n1;2;3;b\n", {}, "column 'v'.* decimal="),
        ('v,y\n1.234,a\n"2,5",b\n', {}, "line 2, column 'v'.* decimal="),
        ("v;y\n1.200;a\n800;b\n", {}, "line 2, column 'v'.* decimal="),
        ('v,y\n1,a\n2,"b\n3,a\n4,b\n', {}, "line 3: a quote is never closed"),
        ('v,y\n1,a\n2,"b\n3,a\n4,"b\n5,a\n', {}, "line 3: a quote is never closed"),
        ("v,y\n1,5,a\n9,5,b\n", {}, "line 2: expected 2 columns, found 3"),
        ("v,y\n1,1.5\n2,-\n3,n.d.\n4,2.5\n5,2.7\n", {}, "line 3, column 'y'"),
        ("v,y\n" + "".join(f"1,{n}.5 kg\n" for n in range(20)), {}, "differs in nearly every"),
        ('{"v": 1, "y": "a"}\n', {}, "is JSON"),
        ("v,y\n01/02/2024,a\n03/04/2024,b\n", {}, "line 2, column 'v'.* date_order="),
        ("1 1:2 2:3\n0 1:2 x\n", {}, "line 2: expected a label"),
        ("1 1:2 1:3\n", {}, "index 1 is given twice"),
        ("1 1:2 99999999999:3\n", {}, "line 1: an index must be under"),
        ("@relation r\n@attribute a {x}\n@data\ny\n", {}, "not a usable ARFF"),
        (b"PAR1 cut short", {}, "not a usable Parquet"),
        (b"PK\x03\x04 cut short", {}, "not a usable workbook"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_faults_name_their_cause(content, reading, message):
    with pytest.raises(rfcli.DataError, match=message):
        read(content, **reading)


@pytest.mark.parametrize(
    ("file", "reading", "shape"),
    [
        ("adult.csv.gz", {"target": -1}, (32561, 14)),
        ("adult_test.csv", {"target": -1}, (16281, 14)),
        ("air_quality.csv", {"target": "CO(GT)", "missing": -200}, (7674, 14)),
        ("ames.tsv", {"target": "SalePrice"}, (2930, 79)),
        ("ames_kaggle.csv", {"target": "SalePrice"}, (1460, 79)),
        ("bank_marketing.csv.gz", {}, (41188, 20)),
        ("credit_g.arff", {}, (1000, 20)),
        ("flights.csv.gz", {"target": "origin"}, (336776, 18)),
        ("heart_scale.libsvm", {}, (270, 13)),
        ("labor.arff", {}, (57, 16)),
        ("mushroom.csv", {"target": 1}, (8124, 22)),
        ("penguins.csv", {"target": "species"}, (344, 7)),
        ("penguins_raw.csv", {"target": "Species"}, (344, 15)),
        ("titanic.csv", {"target": "Survived"}, (891, 7)),
        ("winequality_red.csv", {"target": "quality"}, (1599, 11)),
        ("winequality_white.csv", {"target": "quality"}, (4898, 11)),
    ],
)
def test_published_files_read_as_they_are(shared, file, reading, shape, caplog):
    task = "regression" if file.startswith(("ames", "wine")) else None
    assert (
        training_data(shared / "data/raw" / file, Reading.take_from(reading), task).x.shape == shape
    )
    assert not caplog.text


def test_mushrooms_from_1000_rows(shared):
    lines = np.random.default_rng(0).permutation(
        (shared / "data/raw/mushroom.csv").read_text().splitlines(True)
    )
    Path("train").write_text("".join(lines[:1000]))
    Path("test").write_text("".join(lines[1000:]))
    assert (
        rfcli.train("train", target=1).predict("test") != [line[0] for line in lines[1000:]]
    ).mean() < 0.01


@pytest.mark.parametrize(
    ("content", "target", "n_rows"),
    [
        ("id,a,b,y\nr1,<LOD,<LOD,u\nr2,1,5,v\nr3,9,5,u\n", "y", 3),
        ("q,v,y\ngood,1,a\npoor,2,b\ngood,3,a\naverage,4,b\n", "y", 4),
        ("v,y\n1,Na\n2,K\n3,Na\n", "y", 3),
        (
            "sun,hot,no\nrain,mild,yes\nsun,cool,yes\nrain,hot,no\nrain,cool,no\nsun,mild,yes\n",
            -1,
            6,
        ),
        ("2019,2020,y\n1,2,u\n2,3,v\n3,4,u\n4,5,v\n", -1, 4),
        ("# a b y\n1 2 0\n3 4 1\n", "y", 2),
    ],
)
def test_rows_that_only_look_like_trimmings_are_kept(content, target, n_rows):
    assert len(read(content, target=target).y) == n_rows


@pytest.mark.parametrize(
    "labels", [("1.1", "1.10"), ("007", "8"), ("1" * 19 + "1", "1" * 19 + "2")]
)
def test_labels_that_are_codes_stay_as_written(labels):
    assert set(read("v,y\n1,{}\n2,{}\n".format(*labels), "classification").schema.classes) == set(
        labels
    )


def test_later_files_keep_the_decimal_mark_and_their_own_columns():
    Path("t").write_text("T;t;y\n1.200;5;hi\n800,5;5;lo\n")
    model = rfcli.train("t", trees=1, bootstrap=False, min_samples_split=1)
    Path("later").write_text("T;t\n1.200;1\n800;2\n")
    assert (
        model.predict("later").tolist()
        == model.predict([{"T": 1200, "t": 1}, {"T": 800, "t": 1}]).tolist()
        == ["hi", "lo"]
    )
    with pytest.raises(rfcli.DataError, match=r"lacks the model's column.*'T'"):
        model.predict({"t": 5})


@pytest.mark.parametrize("separator", [",", "\t", ";"])
def test_a_wide_file_is_read_as_a_narrow_one_is(separator, monkeypatch):
    random = np.random.default_rng(0)
    kinds = [
        lambda: f"{random.normal():.4g}",
        lambda: str(random.integers(50)),
        lambda: random.choice(["1.5", "", "NA", "2e3", "-.5", "inf", " 7"]),
        lambda: random.choice(["007", "7", "08"]),
        lambda: random.choice(["a", '"b"', ""]),
        lambda: random.choice(["5%", "12.5%"]),
        lambda: "",
    ]
    rows = [[kinds[column % 7]() for column in range(600)] for _ in range(60)]
    lines = [["id", *(f'"c{i}"' for i in range(600)), "y"], [""] * 602]
    lines += [[str(number), *row, "ab"[number % 2]] for number, row in enumerate(rows)]
    Path("t.csv").write_text("".join(separator.join(line) + "\n" for line in [*lines, lines[0]]))
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 1)
    monkeypatch.setattr(delimited, "_LEAST_BLOCK_LINES", 25)
    found = []
    for least_width in 10**6, 500:
        monkeypatch.setattr(delimited, "_MANY_COLUMNS", least_width)
        data = training_data("t.csv", Reading(target=["y"], cut=["c1 > 3"] * (separator == "\t")))
        found.append((data.schema, data.notes, data.x, rows_to_predict(data.schema, "t.csv")[0]))
    np.testing.assert_equal(*found)
