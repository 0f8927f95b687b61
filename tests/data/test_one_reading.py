"""A row's prediction depends on that row and the model, not on its neighbours or its route."""

import csv
import dataclasses
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import PENGUINS, memorise, mixed_frame, run, run_json, write_table

import rfcli
from rfcli import DataError
from rfcli.data.inputs import training_data
from rfcli.tables import columns
from rfcli.tables.readers import delimited


def later(*lines):
    return write_table(*lines, times=1, name="later.csv")


@pytest.mark.parametrize("word", ["-", "n.d.", "#DIV/0!"])
def test_a_word_that_training_took_as_missing(word, caplog):
    model = memorise(write_table("v,y", *(f"{n},known" for n in range(12)), f"{word},gap"))
    model.save("m")
    caplog.clear()
    assert rfcli.load("m").predict(later("v", word)).tolist() == ["gap"]
    assert not caplog.text


def test_new_words_in_a_column_of_numbers(caplog):
    model = memorise(write_table("v,y", "1,known", ",gap"))
    assert model.predict(later("v", "unknown")).tolist() == ["gap"]
    assert model.predict(later("v", "1", "unknown")).tolist() == ["known", "gap"]
    assert "'unknown' is not a number. It counts as missing" in caplog.text
    for rows in ["5 kg"], ["1", "2", "5 kg"]:
        with pytest.raises(DataError, match="missing='5 kg'"):
            model.predict(later("v", *rows))


def test_categories_that_are_numbers_match_by_value():
    model = memorise(write_table("v,y", "0.1,a", "0.2,b", "3,c"), categorical="v")
    for rows in later("v", "0.10", "0.20", "3.0"), np.float32([[0.1], [0.2], [3]]):
        assert model.predict(rows).tolist() == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("trained", "rows", "expected"),
    [
        (['"1,500"', '"2,500"'], ['"1,500"'], ["a"]),
        (['"1,5"', '"2,125"'], ['"2,125"'], "decimal="),
        (["01/02/2024", "31/01/2024"], ["01/02/2024"], ["a"]),
        (["01/02/2024", "31/01/2024"], ["01/02/2024", "01/31/2024"], "date_order="),
        (["1.5", "2.5"], ["1.500", '"2,5"'], "decimal="),
        (["1.5", "2.5"], ['"1,234"', '"2,5"'], "decimal="),
    ],
)
def test_training_settles_decimal_marks_and_date_orders(trained, rows, expected):
    model = memorise(write_table("v,y", f"{trained[0]},a", f"{trained[1]},b"))
    file = later("v,other", *(f"{row},0.5" for row in rows))
    if isinstance(expected, list):
        assert model.predict(file).tolist() == expected
    else:
        with pytest.raises(DataError, match=expected):
            model.predict(file)


def test_a_later_block_cannot_contradict_an_earlier_one_unnoticed(monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 1)
    model = memorise(write_table("v,y", "01/02/2024,a", "31/01/2024,b"))
    with pytest.raises(DataError, match=r"line 2.*date_order="):
        model.predict(later("v", *["01/02/2024"] * 600, "01/31/2024"))


@pytest.mark.parametrize("trained_as", [np.float64, np.float32])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"randomness": 2, "cuts": 9},
        {"method": "gradient", "cuts": -1},
        {"method": "adaboost", "cuts": 9},
    ],
    ids=str,
)
def test_short_decimals_go_the_same_way_as_float32(trained_as, settings):
    rng = np.random.default_rng(0)
    x, rows = rng.integers(-10, 11, (300, 3)) / 10, rng.integers(-100, 100, (5000, 3)) / 100
    model = rfcli.train(x.astype(trained_as), rng.random(300) < 0.5, trees=20, **settings)
    assert np.array_equal(model.apply(rows), model.apply(np.float32(rows)))


def test_a_blank_line_in_a_table_of_one_column_is_reported(caplog):
    assert len(memorise({"v": [1, 2], "y": [0, 1]}).predict(later("v", "1", "", "2"))) == 2
    assert "Left out 1 row" in caplog.text


def test_kept_cells_are_copied_as_they_are():
    memorise(write_table("v,y", "1,a", "2,b")).save("m")
    cells = ["NA", 'he said, "hi"', " null ", "two\nlines", 'a, "b", "c"']
    with Path("later.csv").open("w", newline="") as stream:
        csv.writer(stream).writerows([("note", "v"), *((cell, 1) for cell in cells)])
    printed = run("rf-predict", "-c", "m", "-d", "later.csv", "--keep", "note").stdout
    assert [row[0] for row in csv.reader(io.StringIO(printed))] == ["note", *cells]


def header_file(name, n_classes, *rows):
    header = f"@total_sample_num={20 * len(rows)}\n@variable_num=2\n@class_num={n_classes}"
    return write_table(header, *rows, name=name)


@pytest.mark.parametrize(("few", "many"), [(4, 3000), (2, 5)])
def test_header_parts_that_declare_other_classes(few, many):
    header_file("part1", few, "0 1 2", "1 2 3")
    header_file("part2", many, "0 1 2", f"{many - 1} 3 4")
    assert "same classes" in run("rf-train", "-d", "part*", status=1).stderr
    header_file("part1", many, "0 1 2", "1 2 3")
    assert len(run_json("rf-train", "-d", "part*", "--trees", 2)["classes"]) == many


@pytest.mark.parametrize("field", ["y", "x", "weight"])
def test_no_data_set_holds_an_index_out_of_range(field):
    data = training_data({"c": ["p", "q"], "y": ["a", "b"]})
    bad = {"y": np.int32([0, 2]), "x": np.array([[0.0], [2.0]]), "weight": np.ones(1)}
    with pytest.raises(DataError):
        dataclasses.replace(data, **{field: bad[field]})


@pytest.mark.parametrize("flags", [[], ["--target", 3, "--ignore", 1]])
def test_a_header_file_with_another_column_as_its_target(flags):
    file = header_file("d", 2, "1 0.5 7", "1 1.5 9")
    run("rf-train", "-d", file, "--target", 3, "--ignore", 1, "-o", "m")
    found = run_json("rf-test", "-c", "m", "-d", file, *flags)
    assert (found["classes"], found["error_rate"]) == ([7, 9], 0)


def test_libsvm_files_with_other_highest_indices():
    Path("p1").write_text("1 1:2\n1 1:3\n")
    Path("p2").write_text("0 3:4\n0 2:5 3:6\n")
    for data in "p*", rfcli.Samples("p1", "p2"):
        assert training_data(data).x.tolist() == [[2, 0, 0], [3, 0, 0], [0, 0, 4], [0, 5, 6]]


def test_parquet_parts_and_row_groups_with_other_dictionaries_and_units():
    def part(first, unit, factor):
        words = pd.Categorical([f"w{n}" for n in range(first, first + 100)])
        spans = pa.array(np.arange(100) * factor, pa.duration(unit))
        return pa.table({"word": pa.array(words), "took": spans, "y": np.arange(100.0) / 2})

    pq.write_table(part(0, "s", 1), "p1")
    with pq.ParquetWriter("p2", part(0, "ms", 1).schema) as writer:
        writer.write_table(part(100, "ms", 1000))
        writer.write_table(part(200, "ms", 1000))
    data = training_data("p*")
    words = np.array(data.schema.features[0].categories)[data.x[:, 0].astype(int)]
    assert words.tolist() == [f"w{n}" for n in range(300)]
    assert data.x[:, 1].tolist() == [*range(100)] * 3


def test_more_text_than_one_array_of_strings_holds(monkeypatch):
    monkeypatch.setattr(columns, "_MOST_STRING_BYTES", 10)
    joined = columns.concatenate([pa.array(["abcdef"]), pa.array(["ghijkl"])])
    assert (joined.type, joined.to_pylist()) == (pa.large_string(), ["abcdef", "ghijkl"])


@pytest.mark.parametrize("block", [50, 1 << 22])
@pytest.mark.parametrize("note", ["one\ntwo; three\n", "x" * 140_000, "5'11\" tall"], ids=len)
def test_cells_with_line_breaks_or_of_great_length(note, block, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", block)
    monkeypatch.setattr(delimited, "_LEAST_BLOCK_LINES", 1)
    pd.DataFrame({"note": note, "v": np.arange(30) / 2, "y": ["a", "b"] * 15}).to_csv(
        "t", index=False
    )
    assert training_data("t").x[:, 1].tolist() == (np.arange(30) / 2).tolist()


def test_a_cover_sheet():
    with pd.ExcelWriter("t.xlsx", engine="xlsxwriter") as book:
        pd.DataFrame({"About": ["Our survey", "2024"]}).to_excel(
            book, sheet_name="Cover", index=False
        )
        mixed_frame(30).to_excel(book, sheet_name="Data", index=False)
    arguments = "rf-train", "-d", "t.xlsx", "--target", "kind", "--quiet"
    assert "of 'Cover', 'Data'; --sheet" in run(*arguments, status=1).stderr
    run(*arguments, "--sheet", "Data")


def test_columns_of_the_same_name_are_numbered():
    file = write_table("v,v,v.1,y", "1,1,1,a", "1,2,1,b")
    assert "several columns are named v" in run("rf-train", "-d", file, "-o", "m").stdout
    model = rfcli.load("m")
    assert [feature.name for feature in model.features] == list(pd.read_csv(file))[:3]
    assert model.predict(file)[:2].tolist() == ["a", "b"]
    with pytest.raises(DataError, match="several columns named 'v'"):
        memorise({"v": [1, 2], "y": [0, 1]}).predict(file)


def test_rows_keep_their_numbers_when_a_header_file_lacks_a_label():
    lines = PENGUINS.read_text().splitlines(True)
    Path("d").write_text("".join([*lines[:3], "?" + lines[3][1:], *lines[4:]]))
    assert training_data("d").numbers[0] == 1


# Each column of a generated table draws its cells from one of these.
AWKWARD = [
    [0.1, 0.2, 0.3, 1.234, 1e-7, -2.5, 1e15, None],
    [1, 2, 3, 1000, -7, 0],
    [1, 2, None, 4],
    [True, False],
    [True, False, None],
    ["NA", "EU", "APAC", None],
    ["Male", "male", "MALE", "Female", " Female"],
    ["AABB", "AaBb", "aabb", "hid", "hId"],
    ["007", "07", "7", "x"],
    ["1.1", "1.10", "1.2", "beta"],
    ["a,b", 'say "hi"', "two\nlines", "x;y", "é", "#1", "-", "?"],
    ["N/A", "null", "None", "yes", "no"],
    [1.5, 2, "?", "-", 1.234, 7],
    ["1,234", "2,500.5", "17"],
    ["1,5", "2,125", "3"],
    ["10%", "35.5%", "0%", None],
    ["$33K", "$1.5M", "$900"],
    ["<0.25", "0.25", "1", ">5"],
    [1.0, np.inf, -np.inf, 1e300],
    ["01/02/2024", "31/01/2024", "03/03/2024"],
    list(pd.to_datetime(["2024-01-31 00:00:00", "1999-12-01 10:30:00", None])),
    list(pd.to_datetime(["2024-01-31 00:00Z", "2024-07-01 10:30Z"]).tz_convert("Asia/Tokyo")),
    list(pd.to_timedelta(["1h", "30h", "4D", None])),
]
NAMES = ["age", "Age", "a b", "2019", "x,y", "温度", "Total", "NA", "v.1"]


@st.composite
def tables(draw):
    pools = draw(st.lists(st.sampled_from(AWKWARD), min_size=1, max_size=4))
    names = draw(st.permutations(NAMES))
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    n_rows = draw(st.sampled_from([4, 12, 25]))
    cells = {
        name: pd.Series([pool[i] for i in rng.integers(len(pool), size=n_rows)])
        for name, pool in zip(names, pools, strict=False)
    }
    frame = pd.DataFrame(cells).assign(
        noise=rng.random(n_rows).round(2), y=rng.random(n_rows).round(4)
    )
    is_declared = draw(st.booleans()) and frame[names[0]].map(type).isin([str]).all()
    return frame.astype({names[0]: "category"}) if is_declared else frame


def routes(frame):
    """The frame, and its files in each format that can hold it."""
    frame.to_csv("t.csv", index=False)
    found = [frame, "t.csv"]
    for name, write in ("t.parquet", frame.to_parquet), ("t.xlsx", frame.to_excel):
        try:
            write(name, index=False)
        except ValueError, TypeError:  # a mixed column, or a time zone
            continue
        found.append(name)
    return found


def asked(call):
    """The call's result, or None if it stops with the keyword that would settle its doubt."""
    try:
        return call()
    except DataError as error:
        problem = error
    assert any(isinstance(part, rfcli.notes.Option) for part in problem.args), problem
    return None


def train(data):
    return asked(lambda: rfcli.train(data, target="y", trees=4, min_samples_split=1, jobs=1))


@given(tables())
def test_every_route_gives_the_same_predictions_or_asks(frame):
    every = routes(frame)
    for source in every:
        if model := train(source):
            own = model.predict(source)  # every training file can be predicted
            for other in every:
                found = asked(lambda: model.predict(other))  # noqa: B023
                assert found is None or np.array_equal(found, own)


@settings(max_examples=settings().max_examples // 2)
@given(tables(), st.booleans())
def test_each_row_alone_gives_its_answer_in_the_batch(frame, is_csv):
    def given_as(rows):
        rows.to_csv("rows.csv", index=False)
        return "rows.csv" if is_csv else rows

    if model := train(given_as(frame)):
        together = model.predict(given_as(frame)).tolist()
        assert [model.predict(given_as(frame[i : i + 1]))[0] for i in range(len(frame))] == together
        if not is_csv:
            assert list(map(model.predict, frame.to_dict("records"))) == together


@given(tables(), st.randoms(use_true_random=False))
def test_the_order_of_the_columns_changes_nothing(frame, random):
    shuffled = frame[random.sample(list(frame), frame.shape[1])]
    frame.to_csv("t.csv", index=False)
    shuffled.to_csv("shuffled.csv", index=False)
    for first, second in (frame, shuffled), ("t.csv", "shuffled.csv"):
        model, other = train(first), train(second)
        assert (model is None) == (other is None)
        if model:
            assert set(model.features) == set(other.features)
            assert np.array_equal(model.predict(first), model.predict(second))
