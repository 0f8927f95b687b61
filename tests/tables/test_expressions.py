import gzip
import json
import logging
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import uproot
from hypothesis import given
from hypothesis import strategies as st
from support import PENDIGITS, memorise, reloaded, run, run_json

import rfcli
from rfcli import DataError, OptionError, RfcliError
from rfcli.data.inputs import training_data, training_table
from rfcli.settings.reading import Reading

DRAW = Path(__file__).with_name("draw")
TABLE = {
    "x": [1.0, -2.0, None],
    "n": [7, 8, 9],
    "sale price": [1.0, 2, 4],
    "sex": ["m", "Woman", None],
}


def values(expression, data=TABLE, **reading):
    table = training_table(data, Reading.of({"define": f"result={expression}", **reading}), None)
    return table.columns[table.names.places["result"]].to_pylist()


def shop(n_rows=300, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.uniform(1, 9, (n_rows, 3)).round(3), columns=["a", "b", "c"])
    return frame.assign(y=(frame.a / frame.b + random.normal(0, 0.05, n_rows)).round(4) + 1)


def test_expressions_agree_with_roots_draw():
    draws = json.loads(gzip.decompress((DRAW / "draws.json.gz").read_bytes()))
    reading = Reading(define=[f"e{number}={text}" for number, text in enumerate(draws)])
    table, wrong = training_table(DRAW / "events.root", reading, None), {}
    for number, (text, expected) in enumerate(draws.items()):
        found = np.array(table.columns[table.names.places[f"e{number}"]].to_pylist(), float)
        is_close = np.isclose(found, np.array(expected, float), 1e-12, 1e-12, equal_nan=True)
        wrong |= {text: np.flatnonzero(~is_close).tolist()} if not is_close.all() else {}
    assert len(draws) > 300
    # ROOT loops to the end of the shorter array, but past it where that has a single element.
    assert wrong == {"Length$(pt+mu)": [7, 26], "Sum$(pt*mu)": [7, 26]}


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("x + n", [8, 6, None]),
        ("x > 0", [1, 0, None]),
        ("x > 0 || n == 9", [1, 0, 1]),
        ("x > 0 && n < 9", [1, 0, 0]),
        ("n == 9 ? 5 : x", [1, -2, 5]),
        ("Alt$(x, n)", [1, -2, 9]),
        ("IsNaN(x)", [0, 0, 1]),
        ("`sale price` * 2", [2, 4, 8]),
        ("sex == 'woman'", [0, 1, None]),
        ('sex != "m"', [0, 1, None]),
        ("n > 7 ? 'old' : 'new'", ["new", "old", "old"]),
        ("Entry$ % 2", [0, 1, 0]),
    ],
)
def test_missing_cells_words_and_names(expression, expected):
    assert values(expression) == expected


@pytest.mark.parametrize("name", ["t.csv", "t.parquet", "t.xlsx"])
def test_the_parts_of_dates_are_those_of_pandas(name):
    moments = pd.Series(pd.date_range("1969-12-25 00:01:02", periods=60, freq="773h"))
    writers = {"t.csv": "to_csv", "t.parquet": "to_parquet", "t.xlsx": "to_excel"}
    getattr(pd.DataFrame({"t": moments, "y": 1}), writers[name])(name, index=False)
    parts = moments.dt
    expected = {"weekday": parts.day_of_week + 1, "week": parts.isocalendar().week}
    expected["dayofyear"] = parts.day_of_year
    for part in "year", "quarter", "month", "day", "hour", "minute", "second":
        expected[part] = getattr(parts, part)
    for part, own in expected.items():
        assert values(f"{part}(t)", name) == own.tolist()
    assert values("t >= '1972-01-01'", name) == (moments >= "1972-01-01").tolist()


@pytest.mark.parametrize("date", ["2024-07-01", "2024", "01/04/2024", '"01/04/2024"'])
def test_a_date_that_would_be_misread_is_refused(date):
    table = {"sent": ["2024-06-30", "2024-07-02"]}
    assert values('sent >= "2024-07-01"', table) == [0, 1]
    with pytest.raises(OptionError, match="Write a date in quotes"):
        values(f"sent >= {date}", table)


def test_what_a_cut_has_done_is_always_said():
    shop().to_csv("t.csv", index=False)
    for name, cut in ("all", "a > 0"), ("few", "a > 8"):
        printed = run("rf-train", "-d", "t.csv", "--cut", cut, "--trees", 3, "-o", name).stdout
        assert " of 300 rows pass" in printed
    assert "only those" in run("rf-predict", "-c", "all", "-d", "t.csv", "--cut", "a > 8").stderr
    assert "their cuts" in run("rf-model", "merge", "all", "few", "-o", "m", status=1).stderr


def test_an_export_to_tmva_names_what_root_cannot_compute(caplog):
    features = "TMath::Abs(a), sqrt(b), nint(c), IsNaN(a), (b>2)==true, Sum$(c)"
    model = rfcli.train(shop(), features=features, method="gradient", trees=2, loss="squared")
    model.convert("m.weights.xml", allow_changes=True)
    assert "do not know nint, IsNaN, true." in caplog.text


def test_an_hour_is_that_of_the_named_time_zone():
    Path("t.csv").write_text("t,y\n2024-07-01T10:00:00Z,1\n2024-01-01T10:00:00Z,2\n")
    assert values("hour(t)", "t.csv") == [10, 10]
    assert values("hour(t)", "t.csv", time_zone="Europe/Paris") == [12, 11]


@pytest.mark.parametrize("name", ["t.csv", "t.parquet", "t.root"])
def test_event_numbers_keep_every_digit(name):
    events = [2**53 + 1, 2**64 - 1, 2**63 + 6, 4]
    table = pa.table({"event": pa.array(events, pa.uint64()), "y": [1.0] * 4})
    pq.write_table(table, "t.parquet")
    Path("t.csv").write_text("event,y\n" + "".join(f"{event},1\n" for event in events))
    with uproot.recreate("t.root") as file:
        file["t"] = {"event": np.array(events, np.uint64)}
    assert values("event % 10", name) == [event % 10 for event in events]
    assert values("(event * 3 + 1) % 7", name) == [(event * 3 + 1) % 7 for event in events]
    assert values("event >> 1 & 3", name) == [event >> 1 & 3 for event in events]
    assert values("event == 9007199254740993", name) == [1, 0, 0, 0]
    assert values("event - 1", name) == [event - 1 for event in events]
    with pytest.raises(OptionError, match="last digits"):
        values("event / 1 % 2", name)


def test_parquets_lists_are_arrays():
    pq.write_table(pa.table({"pt": [[1.0, 5.0], [], None], "y": [1, 2, 3]}), "t.parquet")
    assert values("Sum$(pt)", "t.parquet") == [6, 0, 0]
    assert values("pt[1]", "t.parquet") == [5, None, None]


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("x +", "ends too early"),
        ("x = 1", "Write == to compare"),
        ("x > 1 and n", "Write &&"),
        ("sale price", "backticks"),
        ("1 < x < 2", "1 < x && x < 2"),
        ("n % 4 * 2", "parentheses"),
        ("sqr(x)", "Did you mean sqrt"),
        ("pow(x)", "takes 2 argument"),
        ("sexx + 1", "no column 'sexx'.*Did you mean sex"),
        ("sex + 1", "words are used as numbers"),
        ("sex == m", "put it in quotes"),
        ("x != NaN", "IsNaN"),
        ("x > 7,5", "decimal point"),
        ("year(n)", "takes dates"),
        ("x[0]", "takes no index"),
        ("result + 1", "no column 'result'"),
        ("__import__('os')", "no function __import__"),
        ("x" + "+x" * 300, "200 operations deep"),
        ("(" * 6000 + "x" + ")" * 6000, "10,000 characters"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_expression_is_explained(expression, message):
    with pytest.raises(RfcliError, match=message):
        values(expression)


def test_definitions_cannot_grow_without_end():
    doubling = ["d0=x+x", *(f"d{i + 1}=d{i}+d{i}" for i in range(40))]
    for definitions in doubling, ["p=q+1", "q=p+1"]:
        with pytest.raises(OptionError, match=r"in all|uses itself"):
            training_table(TABLE, Reading(define=definitions), None)


_WORDS = [*"+-*/%^()[],?:!<>&|", "&&", "==", "<<", "x", "n", "big", "sex", "v", "1", "0", "2.5"]
_WORDS += ["'m'", "Sum$(", "Alt$(", "MaxIf$(", "hour(", "log(", "1e308", "9007199254740993"]
_TREES = st.recursive(
    st.sampled_from(["x", "n", "big", "sex", "v", "0", "63", "'m'", "1e308", "9007199254740993"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            [f"({{}}{sign}{{}})" for sign in [*"+-*/%^&<", "<<", ">>", "==", "||"]]
            + ["({}?{}:{})", "Alt$({},{})", "MinIf$({},{})", "v[{}]", "-{}", "!({})"]
            + [f"{name}({{}})" for name in ("Sum$", "Length$", "abs", "hour", "erf", "IsNaN")]
        ),
        *[inner] * 3,
    ),
    max_leaves=12,
)


@given(st.lists(st.sampled_from(_WORDS), max_size=9).map("".join) | _TREES, st.sampled_from([0, 3]))
def test_any_text_gives_a_column_or_a_message(text, n_rows):
    table = pa.table(TABLE | {"big": [2**60 + 1, None, 3], "v": [[1, 2**62], [], [None]]})
    try:
        assert len(values(text, table[:n_rows], features="result")) == n_rows
    except RfcliError as error:
        assert str(error)  # noqa: PT017


def test_roots_number_for_something_undefined_gets_a_warning_unless_it_is_guarded(caplog):
    assert values("n != 8 ? 1 / (n - 8) : 5") == [-1, 5, 1]
    assert not caplog.records
    assert values("1 / (n - 8)") == [-1, 0, 1]
    assert "row 1: 'result' divides by 0" in caplog.text


@pytest.mark.parametrize("name", ["m.rf", "m.xml", "m.txt"])
def test_a_model_computes_its_features_from_the_raw_table(name):
    frame, new = shop(), shop(seed=1)
    by_hand = [f.assign(r=f.a / f.b, s=np.log(f.c))[["r", "s", "y"]] for f in (frame, new)]
    expected = rfcli.train(by_hand[0], target="y", trees=5).predict(by_hand[1])
    features = "r, s := log(c)"
    model = reloaded(
        rfcli.train(frame, target="y", define={"r": "a/b"}, features=features, trees=5), name
    )
    new.to_csv("new.csv", index=False, sep=";", decimal=",")
    for rows in new, "new.csv", new.to_numpy(), new.to_numpy()[:, :3], by_hand[1]:
        assert model.predict(rows) == pytest.approx(expected)
    assert model.predict(new.iloc[0].to_dict()) == pytest.approx(expected[0])
    with pytest.raises(DataError, match="no column 'b'"):
        model.predict(new.drop(columns="b"))
    with pytest.raises(DataError, match="computes its features"):
        model.predict(new.to_numpy()[:, :2])


@pytest.mark.parametrize("kind", ["headerless", "header", "libsvm", "arrays", "arff"])
def test_every_format_takes_expressions(kind):
    frame, rows = shop(), shop().to_numpy()
    expected = memorise({"r": frame.a / frame.b}, frame.y, task="regression")
    expected = expected.predict({"r": frame.a / frame.b})
    lines = [",".join(map(str, row)) for row in rows]
    libsvm = [f"{y} 1:{a} 2:{b} 3:{c}" for a, b, c, y in rows]
    arff = ["@relation r", *(f"@attribute x{i} numeric" for i in "1234"), "@data", *lines]
    header = ["@totoal_sample_num=300", "@variable_num_x=3", "@variable_num_y=1"]
    header += [f"{y} {a} {b} {c}" for a, b, c, y in rows]
    texts = {"headerless": lines, "libsvm": libsvm, "arff": arff, "header": header}
    if kind == "arrays":
        model, data = memorise(rows[:, :3], rows[:, 3], features="x1/x2"), rows[:, :3]
    else:
        Path(data := "t.txt").write_text("\n".join(texts[kind]) + "\n")
        ratio = "column1/column2" if kind == "headerless" else "x1/x2"
        target = {"target": -1} if kind in ("headerless", "arff") else {}
        model = memorise(data, features=ratio, **target)
    assert reloaded(model, "m.rf").predict(data) == pytest.approx(expected)


def test_a_columns_own_name_wins_and_a_product_that_is_a_pattern_too_asks():
    frame = shop().assign(**{"a-b": 1.5, "a_to_b": 2.5})
    data = training_data(frame, Reading(target=["y"], features=["a-b", "(a-b)", "max(a,b),c"]))
    assert np.allclose(
        data.x, np.c_[frame["a-b"], frame.a - frame.b, frame[["a", "b"]].max(axis=1), frame.c]
    )
    with pytest.raises(OptionError, match="as a pattern it matches a-b, a_to_b"):
        training_data(frame, Reading(target=["y"], weight=["a*b"]))
    with pytest.raises(OptionError, match="Define another name"):
        training_data(frame, Reading(target=["y"], define=["a=b"]))


def test_what_gives_the_target_away_is_no_feature():
    def features(**reading):
        return [f.name for f in training_data(shop(), Reading.of(reading)).schema.features]

    assert features(target="log(y)") == ["a", "b", "c"]
    assert features(target="y", define=["per=y/a", "d=a-b"]) == ["a", "b", "c", "d"]
    assert features(target="high", define=["high=y>2", "twice=2*y"]) == ["a", "b", "c"]
    assert features(target="y", weight="1/c", spectator="b") == ["a"]
    assert features(target="y", weight="c", define="size=abs(c)") == ["a", "b"]
    with pytest.raises(DataError, match="cannot use the target"):
        features(target="y", fold_by="y > 2")
    assert features(target="y", weight="a", features="a,b") == ["a", "b"]


def test_the_training_cut_applies_to_tests_and_to_predictions_only_when_asked():
    frame, new = shop(), shop(seed=1)
    frame.to_csv("t.csv", index=False)
    new.to_csv("new.csv", index=False)
    flags = "--target", "y", "--cut", "a > 3", "--cut", "c < 8", "--trees", 30, "--spectator", "c"
    report = run(
        "rf-train", "-d", "t.csv", *flags, "--cv", 2, "--cv-predictions", "cv.csv", "-o", "m.rf"
    )
    kept, n_new = frame.query("a > 3 and c < 8"), len(new.query("a > 3 and c < 8"))
    assert f"cuts: {len(kept)} of 300 rows pass" in report.stdout
    folds = pd.read_csv("cv.csv")
    assert (folds.row.tolist(), folds.c.tolist()) == (kept.index.tolist(), kept.c.tolist())
    expected = rfcli.train(kept, target="y", ignore="c", trees=30).predict(new)
    for more, n_rows in (
        ([], n_new),
        (["--no-training-cut"], 300),
        (["--cut", "b < 0 || Entry$ < 1000"], n_new),
    ):
        assert run_json("rf-test", "-c", "m.rf", "-d", "new.csv", *more)["rows"] == n_rows
    assert run_json("rf-test", "-c", "m.rf", "-d", "t.csv")["basis"] == "out-of-bag"
    run("rf-predict", "-c", "m.rf", "-d", "new.csv", "-o", "all.csv")
    found = pd.read_csv("all.csv")
    assert list(found) == ["prediction", "c"]
    assert found.prediction.tolist() == pytest.approx(expected)
    run("rf-predict", "-c", "m.rf", "-d", "new.csv", "--training-cut", "-o", "some.csv")
    assert len(pd.read_csv("some.csv")) == n_new


def test_a_cut_takes_rows_from_y_too_and_spares_no_row_of_totals(caplog):
    frame = shop()
    model = rfcli.train(frame[["a", "b"]], frame.y, cut="a > 5", trees=5)
    kept = frame[frame.a > 5]
    assert model.predict(frame) == pytest.approx(
        rfcli.train(kept[["a", "b"]], kept.y, trees=5).predict(frame)
    )
    frame.insert(0, "name", "shop")
    total = f"Total,{','.join(map(str, frame.iloc[:, 1:].sum().round(4)))}\n"
    Path("t.csv").write_text(frame.to_csv(index=False) + total)
    with caplog.at_level(logging.INFO):
        assert rfcli.train("t.csv", target="y", cut="a > 5", trees=1).forest.n_training_rows == len(
            kept
        )


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--cut", "x1 > 1000"], "none of the 7494 rows passes"),
        (["--cut", "20"], "Did you mean --cuts"),
        (["--define", "x1 + x2"], "NAME=EXPRESSION"),
        (["--features", "x1 + x99"], "no column 'x99'"),
    ],
)
def test_commands_refuse(flags, message):
    assert message in run("rf-train", "-d", PENDIGITS, *flags, status=1).stderr


def test_a_tuned_config_and_a_partitioned_run_keep_the_expressions():
    Path("parts").mkdir()
    for seed in 0, 1:
        shop(seed=seed).to_csv(f"parts/{seed}.csv", index=False)
    flags = "-d", "parts", "--target", "y", "--features", "r := a/b", "--cut", "c<8 && a>1.5"
    run("rf-tune", *flags, "--trees", 10, "--sweep", "randomness=1", "-o", "best.xml")
    run("rf-train", "-d", "parts", "-c", "best.xml", "-o", "tuned.rf")
    run("rf-train", *flags, "--trees", 10, "--partitioned", "-j", 1, "-o", "shares.rf")
    for name in "tuned.rf", "shares.rf":
        info = run_json("rf-model", "info", name)
        assert (info["definitions"], info["cut"]) == ({"r": "a/b"}, ["c<8 && a>1.5"])
        assert rfcli.evaluate(rfcli.load(name), shop(seed=2))["r2"][0] > 0.9
