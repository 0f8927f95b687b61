"""A guess may tidy a spelling. It never merges values, drops rows or rescales numbers."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import uproot
import xlsxwriter
from support import memorise, run, run_json, write_table

import rfcli
from rfcli import DataError, OptionError
from rfcli.data.inputs import training_data
from rfcli.settings.reading import Reading


def classes_of(labels, **reading):
    rows = [f"{place},{label}" for place, label in enumerate(labels.split())]
    return memorise(write_table("v,y", *rows), **reading).classes.tolist()


def column(cells, **reading):
    file = write_table("v;y", *(f"{c};{'ab'[i % 2]}" for i, c in enumerate(cells)), times=1)
    data = training_data(file, Reading.of(reading))
    return data.schema.features[0], data.x[:, 0].tolist()


@pytest.mark.parametrize(
    "labels", ["AABB AaBb aabb AAbb", "AABB aabb CCDD", "hid hId had HAD", "CO Co Ni", "ABC abc"]
)
def test_case_that_carries_meaning(labels):
    assert classes_of(labels) == sorted(labels.split())


def test_case_that_does_not(caplog):
    assert classes_of("Male male MALE Male Female") == ["Female", "Male"]
    assert "exact_spelling=True" in caplog.text
    assert len(classes_of("Male male MALE Female", exact_spelling=True)) == 4


@pytest.mark.parametrize(
    ("labels", "word"), [("NA EU APAC", "NA"), ("NA Europe Asia", "NA"), ("null alt", "null")]
)
def test_a_label_that_looks_missing_is_asked_about(labels, word):
    with pytest.raises(DataError, match=f"not_missing='{word}' or missing='{word}'"):
        classes_of(labels)
    assert classes_of(labels, not_missing=word) == sorted(labels.split())
    assert word not in classes_of(labels, missing=word)


def test_the_flag_for_that_holds_for_later_files():
    file = write_table("v,y", "1,NA", "2,EU", "3,APAC")
    assert "--not-missing NA" in run("rf-train", "-d", file, status=1).stderr
    run("rf-train", "-d", file, "--not-missing", "NA", "-o", "m")
    assert run_json("rf-test", "-c", "m", "-d", file)["confusion"] == (20 * np.eye(3)).tolist()


def test_na_is_missing_where_the_files_numbers_show_that():
    file = write_table("u,v,y", "NA,1,M", "1,2,F", "2,3,NA")
    assert memorise(file).classes.tolist() == ["F", "M"]


@pytest.mark.parametrize(
    "cells", [["NA", "EU", "APAC"], ["NA", "Europe", ""], ["Nat", "Bob", "Na"]]
)
def test_a_category_that_looks_missing_is_kept(cells):
    assert set(column(cells * 3)[0].categories) == set(cells) - {""}


@pytest.mark.parametrize("last", ["Average,4,2.5", "Total,4,2.5", "Mean,2,9"])
def test_a_last_row_is_data_unless_its_numbers_are_totals(last):
    file = write_table("rating,v,y", "Good,1,1.5", "Poor,3,3.5")
    Path(file).write_text(Path(file).read_text() + last)
    assert len(training_data(file).y) == 41


@pytest.mark.parametrize(
    ("text", "flag", "n_rows"),
    [
        ("k,v,y\na,1,1.5\nb,3,3.5\nc,2,4\nTotal,6,9\n", ["--all-rows"], 4),
        ("k,v,y\na,1,b\nk,v,y\nb,2,c\nb,2,c\n", ["--all-rows"], 4),
        ("k\nk,v,y\na,1,b\nb,2,c\n", ["--skip-rows", 1], 2),
    ],
)
def test_each_guess_about_rows_has_a_flag(text, flag, n_rows):
    Path("t").write_text(text)
    assert "left out: 1 row" in run("rf-train", "-d", "t").stdout
    printed = run("rf-train", "-d", "t", *flag).stdout
    assert ("left out" not in printed, f"on {n_rows} rows." in printed) == (
        True,
        True,
    )


def test_a_day_of_the_year_is_no_row_id():
    rng, day = np.random.default_rng(0), np.arange(1, 366)
    y = 10 * np.sin(day / 58) + rng.normal(size=365)
    pd.DataFrame({"day": day, "bid": rng.permutation(365), "y": y}).to_csv("t.csv", index=False)
    model = rfcli.train("t.csv", split_variables=2)
    assert (model.n_features, model.oob_mse[0] < 2.5) == (2, True)


@pytest.mark.parametrize("method", ["forest", "adaboost", "gradient"])
@pytest.mark.parametrize("leak", ["sorted", "weight", "word"])
def test_a_column_that_gives_the_class_away_is_named(method, leak):
    rng, y = np.random.default_rng(0), np.arange(2000) >= 1900
    frame = pd.DataFrame(rng.normal(size=(2000, 30)) + 0.3 * y[:, None]).add_prefix("v").assign(y=y)
    leaks = {"sorted": np.arange(2000) * 3, "weight": np.where(y, 1, rng.choice([0.2, 7], 2000))}
    frame["record"] = leaks.get(leak, np.where(y, "m", rng.choice(["a", "z"], 2000)))
    frame.to_csv("t.csv", index=False)
    arguments = "rf-train", "-d", "t.csv", "--method", method, "--trees", 5
    assert "'record' alone predicts the target" in run(*arguments).stderr
    assert "alone" not in run(*arguments, "--ignore", "record").stderr


def test_a_copy_of_a_regression_target_is_named_and_a_constant_is_not(caplog):
    y = np.sort(np.random.default_rng(0).normal(size=300))
    rfcli.train({"constant": np.zeros(300), "in_cents": (100 * y).round()}, y, trees=2)
    assert ("'in_cents' alone" in caplog.text, "constant" in caplog.text) == (True, False)


def test_limits_lie_beyond_their_numbers():
    _, (below, low, high, above, at_most) = column(["<0.25", "0.25", "5", "> 5", "<=5"])
    assert 0.249 < np.float32(below) < low < high == at_most < np.float32(above) < 5.01
    with pytest.raises(DataError, match="is a limit"):
        training_data(write_table("v,y", "1,<0.25", "2,1.5", "3,2.5", "4,3.5"))
    assert classes_of("<30 >30") == ["<30", ">30"]


@pytest.mark.parametrize("method", ["forest", "adaboost", "gradient"])
def test_infinity_is_high_by_every_route(method):
    x, y = [1.0, 2.0, 1e300, np.inf] * 20, ["low", "low", "high", "high"] * 20
    frame = pd.DataFrame({"v": x, "y": y})
    frame.to_csv("t.csv", index=False)
    Path("t.data").write_text("@n=1\n@m=1\n@class_num=2\n0 inf\n")
    for given in (
        [frame],
        ["t.csv"],
        [np.array(x)[:, None], y],
        [np.array(x[:3] * 9)[:, None], y[:3] * 9],
    ):
        model = rfcli.train(*given, method=method, trees=30)
        for rows in frame[["v"]][3:4], np.array([[np.inf]]), "t.data", {"v": ["inf"]}:
            assert model.predict(rows).tolist() == ["high"]
        assert model.predict([-np.inf]) == "low"


@pytest.mark.parametrize("settings", [{"method": "gradient"}, {"randomness": 2}, {"randomness": 3}])
def test_a_few_infinities_leave_a_column_useful(settings):
    x = np.random.default_rng(0).normal(size=(1000, 1))
    x[:2, 0] = np.inf, -np.inf
    model = rfcli.train(x, x[:, 0] > 0.5, trees=50, max_depth=3, **settings)
    assert (model.predict(x) == (x[:, 0] > 0.5)).mean() > 0.93


def test_money_in_thousands_and_millions():
    assert column(["$33K", "$77.7M", "$900", "-$1.5bn"])[1] == [33e3, 77.7e6, 900, -1.5e9]


NUMBERS = [f"{n}.5" for n in range(40)]


@pytest.mark.parametrize(
    "cells",
    [
        [*NUMBERS, "5-10"],
        [*NUMBERS, "trace", "saturated"],
        [*NUMBERS[:20], *(f"{n}K" for n in NUMBERS[:20])],
        [*(f"{n} kg" for n in NUMBERS[:20]), *(f"{n} g" for n in NUMBERS[:20])],
        [*(f"${n}" for n in NUMBERS[:20]), *(f"€{n}" for n in NUMBERS[:20])],
    ],
    ids=lambda cells: cells[-1],
)
def test_values_that_do_not_fit_their_column_are_asked_about(cells):
    with pytest.raises(DataError, match=r"numeric='v'.*categorical='v'"):
        column(cells)
    assert len(column(cells, categorical="v")[0].categories) == len(cells)
    assert 0 < np.isnan(column(cells, numeric="v")[1]).sum() <= 20


def test_percentages_beside_plain_numbers():
    percent = write_table("v,y", "0%,a", "1%,b", "2%,c", "3%,d")
    plain = write_table("v,y", "0,a", "1,b", "2,c", "3,d", name="plain.csv")
    mixed = write_table("v,y", "0,a", "1%,b", "2,c", "3%,d", name="mixed.csv")
    for ask in (
        lambda: memorise(percent).predict({"v": 0.8}),
        lambda: memorise(percent).predict(np.array([[2.0]])),
        lambda: memorise(plain).predict(percent),
        lambda: memorise(mixed),
    ):
        with pytest.raises(DataError, match="percent='points' or percent='fractions'"):
            ask()
    assert memorise(percent).predict({"v": 0.8}, percent="points") == "b"
    assert memorise(percent).predict({"v": 0.8}, percent="fractions") == "d"
    assert memorise(plain).predict(percent, percent="points")[:4].tolist() == list("abcd")
    assert memorise(mixed, percent="points").predict(mixed)[:4].tolist() == list("abcd")


def test_a_target_in_percent_is_not_tested_against_points():
    memorise(write_table("v,y", "1,10.5%", "2,20.5%"), task="regression").save("m")
    later = write_table("v,y", "1,10.5", "2,20.5")
    assert "--percent points" in run("rf-test", "-c", "m", "-d", later, status=1).stderr
    assert (
        "rmse      0"
        in run("rf-test", "-c", "m", "-d", later, "--percent", "points", "--in-sample").stdout
    )


@pytest.mark.parametrize("is_calculated", [False, True])
def test_formulas_that_were_never_calculated(is_calculated):
    with xlsxwriter.Workbook("t.xlsx") as book:
        book.add_worksheet("empty")
        sheet = book.add_worksheet("data")
        sheet.write_row(0, 0, ["u", "v", "y"])
        for row in range(1, 5):
            sheet.write_row(row, 0, [row, 0, "ab"[row % 2]])
            sheet.write_formula(row, 1, f"=2*A{row + 1}-2", value=(2 * row - 2) * is_calculated)
    if is_calculated:
        assert training_data("t.xlsx").x[:, 1].tolist() == [0, 2, 4, 6]
    else:
        assert "B2 was never calculated" in run("rf-train", "-d", "t.xlsx", status=1).stderr


def test_branches_match_exactly_and_other_loose_matches_are_reported(caplog):
    model = memorise({"mT": [1.0, 2.0], "y": ["a", "b"]})
    with uproot.recreate("t.root") as file:
        file.mktree("events", {"m_t": np.array([1.0, 2.0])})
    with pytest.raises(DataError, match="lacks the model's column"):
        model.predict("t.root")
    assert model.predict({"m_t": [1.0, 2.0]}).tolist() == ["a", "b"]
    assert caplog.text.count("the column 'm_t' is taken for 'mT'") == 1
    with pytest.raises(DataError, match="lacks the model's column"):
        model.predict({"m_t": [1.0]}, exact_spelling=True)


def test_a_column_that_training_had_never_stands_for_another():
    model = memorise({"mT": [1.0, 2.0], "mt": [5.0, 6.0], "y": ["a", "b"]}, ignore="mt")
    with pytest.raises(DataError, match="lacks the model's column"):
        model.predict({"mt": [1.0]})


@pytest.mark.parametrize("weight", ["genWeight,puWeight", "*Weight", ["genWeight", "puWeight"]])
def test_several_weights_are_multiplied(weight):
    file = write_table("v,genWeight,puWeight,y", "1,2,3,a", "2,5,0.5,b", times=1)
    data = training_data(file, Reading.of({"weight": weight}))
    assert (data.weight.tolist(), data.schema.n_features) == ([6, 2.5], 1)
    assert rfcli.data.inputs.labelled_data(data.schema, file).weight.tolist() == [6, 2.5]


def test_tmvas_own_training_tree():
    class_id = np.arange(200) % 2
    pt = np.random.default_rng(0).normal(size=200) - 2 * class_id
    with uproot.recreate("t.root") as file:
        file.mktree("TrainTree", {"classID": class_id.astype(np.int32), "pt": pt})
    with pytest.raises(OptionError, match="signal_class=0"):
        rfcli.train("t.root", target="classID", method="adaboost")
    model = rfcli.train("t.root", target="classID", method="adaboost", signal_class=0, trees=9)
    assert model.response("t.root")[class_id == 0].mean() > 0.3


def test_leading_zeros_that_tell_values_apart():
    assert column(["007", "07", "7"] * 2)[0].categories == ("007", "07", "7")
    assert column(["020", "060", "120"])[1] == [20, 60, 120]
    with pytest.raises(DataError, match="leading zeros"):
        column(["007", *range(20)])


def test_minutes_and_seconds_beside_hours():
    with pytest.raises(DataError, match="h:mm:ss"):
        column(["55:10", "59:50", "1:01:00"])
    assert column(["8:00", "18:00", "9:30:15"])[0].kind == "time"


def test_a_rare_case_of_a_short_word_is_kept_and_named(caplog):
    for n_upper in 15, 1:
        assert "kept apart" not in caplog.text
        labels = ["up"] * 15 + ["down"] * 15 + ["UP"] * n_upper
        Path("t.csv").write_text("x,y\n" + "".join(f"{i % 7},{y}\n" for i, y in enumerate(labels)))
        assert rfcli.train("t.csv", trees=2).classes.tolist() == ["UP", "down", "up"]
    assert "'UP' is kept apart from 'up'" in caplog.text
