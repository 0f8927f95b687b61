"""What a container declares is taken as it is: types, levels, nulls, masks, names and units."""

import datetime
import decimal
import subprocess
import sys
from pathlib import Path

import awkward
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import uproot
import xlsxwriter
from support import memorise, mixed_frame, run, write_table

import rfcli
from rfcli import DataError, OptionError
from rfcli.data.inputs import training_data

MEANS = [10.5, 20.5, 30.5]


def arff(attributes, rows):
    lines = ["@relation r", *(f"@attribute {a}" for a in attributes), "@data", *rows]
    Path("t.arff").write_text("\n".join(lines))
    return "t.arff"


def test_nominal_levels_that_differ_in_case():
    file = arff(["v numeric", "y {bit,bIt,bat,Bat}"], ["1,bit", "2,bIt", "3,bat", "4,Bat"] * 5)
    assert memorise(file).predict(file)[:4].tolist() == ["bit", "bIt", "bat", "Bat"]


def test_arff_as_weka_documents_it():
    attributes = ["n integer [0,9]", "'a b'\t{x, 'y z', '?'}", "s string", "y real % the target"]
    rows = ["1,x,'it\\'s',1.5,{9} % heavy", "2.5\t'y z'\t\"%\"\t2", "{0 3, 1 '?', 2 ?, 3 4}, {2}"]
    data = training_data(arff(attributes, [*rows, "{2 ?}"]))
    assert [f.categories for f in data.schema.features] == [(), ("?", "x", "y z"), ("%", "it's")]
    assert data.x[:, :2].tolist() == [[1, 1], [2.5, 2], [3, 0], [0, 1]]
    assert (data.y.ravel().tolist(), data.weight.tolist()) == ([1.5, 2, 4, 0], [9, 1, 2, 1])


@pytest.mark.parametrize("kind", ["category", "str", object])
def test_a_level_named_na_is_no_null(kind):
    frame = pd.DataFrame(
        {"region": pd.Series(["NA", "EU", None] * 20, dtype=kind), "y": MEANS * 20}
    )
    frame.to_parquet("t.parquet")
    for data in frame, "t.parquet", pl.from_pandas(frame):
        assert memorise(data, target="y").predict(data)[:3].tolist() == MEANS
    assert memorise(frame[["region"]], frame["y"]).predict(frame)[:3].tolist() == MEANS


@pytest.mark.parametrize(
    "labels",
    [
        pd.Series(["NA", "EU", None, "eu"], dtype="category"),
        pd.Series([3, 1, None, 2], dtype="category"),
        pd.Series(["NA", "null", None, "?"]),
        pd.Series(["01", "1", None, "1.0x"]),
        pd.Series([True, False, None, True], dtype="boolean"),
        pd.Series([2**60, 2**60 + 1, None, 2**60], dtype="Int64"),
    ],
    ids=lambda labels: str(labels.tolist()),
)
def test_y_takes_the_same_road_as_target(labels):
    x = pd.DataFrame({"v": [0.5, 1.5, 2.5, 3.5]})
    for model in memorise(x, labels), memorise(x.assign(y=labels)), memorise(x.to_numpy(), labels):
        assert model.predict(x)[[0, 1, 3]].tolist() == labels.dropna().tolist()
        assert model.forest.n_training_rows == 3


def test_masks_in_features_targets_and_weights():
    x = np.ma.masked_equal([[1.0], [2], [-9], [4]], -9)
    data = training_data((x, np.ma.masked_equal([0.5, -9, 2.5, 3.5], -9)))
    assert np.array_equal(data.x.ravel(), [1, np.nan, 4], equal_nan=True)
    with pytest.raises(DataError, match="weight, row 1: the weight is missing"):
        rfcli.train(x, [0, 1, 0, 1], weight=np.ma.masked_equal([1, 7, 1, 1], 7))


def test_groups_by_every_route():
    frame = pd.DataFrame(
        {"v": range(6), "y": [0, 1] * 3, "a": ["NA", "EU", "x"] * 2, "b": [1, 1, 1, 1, 1, 2]}
    )
    by_name = rfcli.api.training.prepare_training(frame, {"group": ["a", "b"]})[0]
    given = training_data((frame[["v"]], frame["y"], None, frame[["a", "b"]]))
    assert by_name.group.tolist() == given.group.tolist() == [1, 0, 2, 1, 0, 3]


@pytest.mark.parametrize("names", [["age", 2019, 2020], [0, 1, 2], [("a", 1), ("a", 2), ("b", 1)]])
def test_names_that_are_no_text_still_name_their_columns(names):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)), columns=names)
    y = frame.iloc[:, 0] > 0
    model = memorise(frame, y, split_variables=3)
    assert model.predict(frame.iloc[:, ::-1]).tolist() == y.tolist()
    assert model.predict(frame.iloc[7, ::-1]) == y[7]


@pytest.mark.parametrize(
    "column",
    [
        pd.arrays.SparseArray([0.5, 0, np.nan, 1.234], fill_value=0),
        np.array([np.float64(0.5), 0, "?", np.float32(1.234)], object),
        [decimal.Decimal("0.5"), decimal.Decimal(0), None, decimal.Decimal("1.234")],
        pd.array([0.5, 0, None, 1.234], "Float64"),
    ],
)
def test_numbers_in_unusual_columns(column):
    data = training_data(pd.DataFrame({"v": column, "y": list("abab")}))
    assert np.array_equal(data.x.ravel(), [0.5, 0, np.nan, 1.234], equal_nan=True)


def test_text_with_leading_zeros_in_a_typed_source_is_a_code():
    model = memorise({"zip": ["007", "07", "7"], "y": MEANS})
    assert model.predict({"zip": ["7", "007", "07"]}).tolist() == [30.5, 10.5, 20.5]


def test_periods_are_dates_also_where_pandas_is_not_loaded():
    frame = pd.DataFrame({"month": pd.period_range("2024-01", periods=3, freq="M"), "y": MEANS})
    frame.to_parquet("t.parquet")
    assert training_data(frame).x[1, 0] == pd.Timestamp("2024-02-01", tz="UTC").timestamp()
    script = "import rfcli; print(rfcli.train('t.parquet').features[0].kind)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "date\n"


def test_intervals_are_categories():
    frame = pd.DataFrame({"age": pd.cut([5, 30, 70], [0, 18, 65, 99]), "y": MEANS})
    frame.to_csv("t.csv", index=False)
    assert memorise(frame).predict("t.csv").tolist() == MEANS


def test_hours_above_24_in_a_workbook_are_a_duration():
    with xlsxwriter.Workbook("t.xlsx") as book:
        sheet, hours = book.add_worksheet(), book.add_format({"num_format": "[h]:mm"})
        sheet.write_row(0, 0, ["took", "y"])
        for row, days in enumerate([0.25, 1.5, 4], 1):
            sheet.write_number(row, 0, days, hours)
            sheet.write_number(row, 1, row + 0.5)
    data = training_data("t.xlsx")
    assert (data.schema.features[0].kind, (data.x.ravel() / 3600).tolist()) == (
        "duration",
        [6, 36, 96],
    )


def test_binary_labels_in_parquet_are_text():
    pq.write_table(pa.table({"v": [b"x", b"y"], "y": [b"a", b"b"]}), "t.parquet")
    model = memorise("t.parquet")
    assert (model.classes.tolist(), model.features[0].categories) == (["a", "b"], ("x", "y"))


def test_a_frames_index_is_no_feature():
    frame = mixed_frame(40)
    pd.concat([frame, frame]).to_parquet("t.parquet")
    frame.set_index("town").to_parquet("named.parquet")
    names = [f.name for f in memorise("t.parquet", target="kind").features]
    assert names == ["size", "colour", "town", "score"]
    assert (
        "town (the frame's index)"
        in run("rf-train", "-d", "named.parquet", "--target", "kind").stdout
    )


def test_integer_categories_stay_categories_in_parquet():
    pd.DataFrame({"shop": pd.Categorical([3, 1, 2]), "y": MEANS}).to_parquet("t.parquet")
    assert memorise("t.parquet").features[0].categories == ("1", "2", "3")


def test_sparks_last_date():
    last = datetime.datetime(9999, 12, 31)
    table = pa.table({"until": [datetime.datetime(2020, 1, 1), last], "y": ["ended", "open"]})
    pq.write_table(table, "t.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    assert training_data("t.parquet").x[1, 0] == last.replace(tzinfo=datetime.UTC).timestamp()


@pytest.mark.parametrize("name", ["lake", "lake/*.parquet"])
def test_a_delta_table_is_refused(name):
    Path("lake/_delta_log").mkdir(parents=True)
    mixed_frame().to_parquet("lake/part-0.parquet")
    assert "Delta Lake" in run("rf-train", "-d", name, "--target", "kind", status=1).stderr


def test_a_time_zone_on_one_side_only():
    hours = pd.date_range("2024-06-01", periods=24, freq="h")
    naive, y = pd.DataFrame({"t": hours}), np.arange(24) + 0.5
    zoned = pd.DataFrame({"t": hours.tz_localize("Asia/Tokyo")})
    for trained, later in (naive, zoned), (zoned, naive):
        model = memorise(trained, y)
        later.to_csv("later.csv", index=False)
        for rows in later, "later.csv":
            with pytest.raises(DataError, match="time_zone="):
                model.predict(rows)
            assert model.predict(rows, time_zone="Asia/Tokyo").tolist() == y.tolist()


def test_durations_on_one_side_only():
    days, spans = (
        pd.DataFrame({"t": [1, 2, 3]}),
        pd.DataFrame({"t": pd.to_timedelta([1, 2, 3], "D")}),
    )
    for trained, later in (days, spans), (spans, days):
        model = memorise(trained, MEANS)
        later.to_csv("later.csv", index=False)
        for rows in later, "later.csv":
            with pytest.raises(DataError, match="duration_unit="):
                model.predict(rows)
            assert model.predict(rows, duration_unit="days").tolist() == MEANS


def test_keywords_mean_the_same_for_a_frame_as_for_a_file():
    frame = mixed_frame().assign(w=np.arange(400) % 7 + 1.0)
    frame.to_csv("t.csv", index=False)
    model = rfcli.train(frame[:100], target="kind", ignore="w", trees=5)

    def error(data, **keywords):
        return rfcli.analyze.curve(model, data, **keywords).table["error_rate"].tolist()

    assert error(frame, weight="w") == error("t.csv", weight="w") != error(frame)
    assert error((frame, frame["kind"]), weight="w") == error(frame, weight="w")
    for analysis in rfcli.analyze.curve, rfcli.analyze.explain:
        with pytest.raises(DataError, match="no column 'nosuch'"):
            analysis(model, frame, weight="nosuch")


@pytest.mark.parametrize(
    "keywords",
    [{"sheet": "a"}, {"ignore": "v"}, {"categorical": "v"}, {"features": "u"}],
    ids=str,
)
def test_a_keyword_that_cannot_be_honoured_is_refused(keywords):
    model = memorise(file := write_table("u,v,y", "1,1,a", "1,2,b"))
    with pytest.raises(OptionError, match=f"{min(keywords)}="):
        model.predict(file, **keywords)


@pytest.mark.parametrize(
    "keywords", [{"separator": ";"}, {"header": False}, {"encoding": "cp1252"}]
)
def test_options_for_text_are_refused_for_typed_sources(keywords):
    (frame := mixed_frame(20)).to_parquet("t.parquet")
    for data in frame, "t.parquet":
        with pytest.raises(OptionError, match="does not apply"):
            rfcli.train(data, target="kind", **keywords)


def test_an_rntuples_array_gives_a_column_for_each_element():
    p = np.arange(60.0).reshape(20, 3)
    with uproot.recreate("t.root") as file:
        file.mkrntuple(
            "events", {"p": awkward.from_numpy(p, regulararray=True), "label": np.arange(20) % 2}
        )
    data = training_data("t.root")
    assert [feature.name for feature in data.schema.features] == ["p[0]", "p[1]", "p[2]"]
    assert np.array_equal(data.x, p)


def test_an_rntuples_optional_field_has_missing_values():
    fields = {"mass": [1.5, None] * 10, "tag": [None, True, False, True] * 5, "label": [0, 1] * 10}
    with uproot.recreate("t.root") as file:
        file.mkrntuple("events", {name: awkward.Array(own) for name, own in fields.items()})
    expected = np.array([fields["mass"], fields["tag"]], float).T
    assert np.array_equal(training_data("t.root").x, expected, equal_nan=True)


def test_a_number_that_is_a_name_and_a_position_is_asked_about():
    frame = pd.DataFrame([[0.5, 1.5, "u"], [1.5, 2.5, "v"]])
    with pytest.raises(DataError, match="'2' or '1'"):
        rfcli.train(frame, target=2)
    assert memorise(frame, target="2").classes.tolist() == ["u", "v"]


def test_an_array_is_asked_about_durations_too():
    model = memorise({"t": pd.to_timedelta([1, 2, 3], "D")}, MEANS)
    with pytest.raises(DataError, match="duration_unit="):
        model.predict(np.array([[1], [2]]))


def test_a_period_by_every_route():
    frame = pd.DataFrame({"t": pd.period_range("2020Q3", periods=3, freq="Q"), "y": MEANS})
    frame.to_csv("t.csv", index=False)
    model = memorise(frame)
    assert (
        model.predict("t.csv").tolist() == [model.predict(frame.iloc[i]) for i in range(3)] == MEANS
    )


def test_a_workbooks_percent_format():
    with xlsxwriter.Workbook("t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["y", "share"])
        sheet.write_column(1, 0, MEANS)
        sheet.write_column(1, 1, [0.01234, 0.35, 1.2], book.add_format({"num_format": "0.0%"}))
    model = memorise("t.xlsx")
    assert model.predict({"share": ["1.234%", "35%", "120%"]}).tolist() == MEANS
    with pytest.raises(DataError, match="percent="):
        model.predict({"share": [35]})


def test_parts_that_declare_other_types():
    pd.DataFrame({"t": pd.to_timedelta([1, 2], "D"), "y": [0, 1]}).to_parquet("p1")
    pd.DataFrame({"t": [1, 2], "y": [0, 1]}).to_parquet("p2")
    with pytest.raises(DataError, match="durations in p1 and numbers in p2"):
        rfcli.train("p*")
