"""Files as people and their programs save them: the same result as a clean one, or the cause."""

import datetime
import re
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from support import BIN, run

import rfcli

AMOUNTS = [round(1.37 * number - 20, 2) for number in np.random.default_rng(0).permutation(40)]
ROWS = [("NS"[place % 2], amount, 3.5 * place) for place, amount in enumerate(AMOUNTS)]


def lines(spell=str, rows=ROWS):
    return "".join(f"{region},{spell(amount)},{y}\n" for region, amount, y in rows)


CLEAN = "region,amount,y\n" + lines()
SUMS = f"{sum(AMOUNTS):.2f},{sum(row[2] for row in ROWS)}"


def write(text, name="t.csv", encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return name


def trees_of(file, **reading):
    model = rfcli.train(file, trees=3, **reading)
    return [array.tolist() for array in vars(model.forest.trees).values()]


def as_negative(form):
    return lambda amount: form.format(-amount) if amount < 0 else amount


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
        "Sales in 2026\n\n" + CLEAN,
        "# " + CLEAN,
        CLEAN + "\x1a",
        "region,amount,y\n"
        + lines(rows=ROWS[:9])
        + "\ufeffregion,amount,y\n"
        + lines(rows=ROWS[9:]),
        CLEAN + f"Total,{SUMS}\nSource: our books,,\n",
        CLEAN + f"Total,{SUMS}\nAverage,6.7,68.25\n",
        CLEAN + f"All,{SUMS}\n",
        CLEAN + f",{SUMS}\n",
        "region,amount,y\n" + lines(as_negative("({})")),
        "region,amount,y\n" + lines(as_negative("{}-")),
        "region,amount,y\n" + lines(as_negative("\u2013{}")),
        "region,amount,y\n" + lines("${}".format),
        "region,amount,y\n" + lines('="{}"'.format),
        pd.DataFrame(ROWS, np.arange(40) * 7 % 40, ["region", "amount", "y"]).to_csv(),
    ],
    ids=lambda text: re.sub(r"\W", "", text[:12] + text[-24:]),
)
def test_the_same_model_as_from_a_clean_file(text):
    assert trees_of(write(text)) == trees_of(write(CLEAN))


@pytest.mark.parametrize("last", ["N,500,9000", f"N,{SUMS}"])
def test_a_last_row_of_data_stays(last):
    assert rfcli.train(write(CLEAN + last), trees=1).forest.n_training_rows == 41


def test_codes_and_names_are_not_taken_for_something_else():
    rows = "".join(f"{n * 37 % 101},({n % 3}),{n / 2},{n % 2}\n" for n in range(30))
    model = rfcli.train(write("column1,column2,# of rooms,y\n" + rows), trees=1)
    found = [(feature.name, feature.kind, feature.unit) for feature in model.features]
    assert found == [
        ("column1", "number", ""),
        ("column2", "category", ""),
        ("# of rooms", "number", ""),
    ]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_another_encoding_is_named_and_then_read(encoding):
    file = write(CLEAN.replace("region", "région").replace(",", "\t"), "other.txt", encoding)
    with pytest.raises(rfcli.DataError, match="encoding="):
        trees_of(file)
    assert trees_of(file, encoding=encoding) == trees_of(write(CLEAN))


@pytest.mark.parametrize(
    ("trained", "later", "cause"),
    [
        (CLEAN, "region;amount\nN;1,125\n", "decimals or thousands"),
        ("a,y\n1000,p\n4000,q\n", "a;b\n3.500;x\n", "decimals or thousands"),
        ("a,y\n10%,p\n40%,q\n", "a\n35\n", "training has %"),
        ("a,y\n10%,p\n40%,q\n", "a\n120%\n35\n", "line 3.*training has %"),
        ("1 1:2 2:1\n0 1:3\n", "1 0:2 1:1\n", "indices from 0, and the model from 1"),
        ("1 0:2 1:1\n0 0:3\n", "1 1:2 2:1\n", "indices from 1, and the model from 0"),
        (CLEAN, CLEAN + "Source: our books\n", "line 42.*'Source: our books' is a note"),
    ],
)
def test_an_ambiguous_later_file_names_the_cause(trained, later, cause):
    model = rfcli.train(write(trained), trees=1)
    with pytest.raises(rfcli.DataError, match=cause):
        model.predict(write(later))


def test_percentages_may_come_back_as_fractions():
    model = rfcli.train(write("a,y\n" + "10%,p\n40%,q\n" * 10), trees=5)
    assert list(model.predict(write("a\n0.1\n0.4\n"))) == ["p", "q"]


@pytest.mark.parametrize("words", ["1 0", "yes no", "Y N", "t f", "TRUE FALSE"])
def test_yes_and_no_in_another_spelling(words):
    model = rfcli.train(write("a,y\n" + "True,p\nFalse,q\n" * 10), trees=5)
    assert list(model.predict(write("a\n" + words.replace(" ", "\n")))) == ["p", "q"]


@pytest.mark.parametrize(("form", "cell"), [("yy-MM-dd", "24-10-16"), ("yyyyMMdd", "20241016")])
def test_arff_dates_follow_their_declared_form(form, cell):
    model = rfcli.train(write("d,y\n" + "2016-10-24,p\n2024-10-16,q\n" * 10), trees=5)
    text = f'@relation r\n@attribute d date "{form}"\n@attribute y {{p,q}}\n@data\n{cell},p\n'
    assert list(model.predict(write(text))) == ["q"]


def test_merged_cells_fill_their_rows_and_hidden_sheets_are_passed_over():
    rows = sorted(ROWS, key=lambda row: row[0])
    with xlsxwriter.Workbook("t.xlsx") as book:
        hidden, sheet = book.add_worksheet(), book.add_worksheet()
        hidden.write_row(0, 0, ["lists", "y"])
        sheet.activate()
        hidden.hide()
        for place, row in enumerate([("region", "amount", "y"), *rows]):
            sheet.write_row(place, 0, row)
        sheet.merge_range("A2:A21", "N")
        sheet.merge_range("A22:A41", "S")
    assert trees_of("t.xlsx") == trees_of(write("region,amount,y\n" + lines(rows=rows)))


def test_dates_that_a_spreadsheet_has_half_swapped_are_refused():
    days = [datetime.date(2024, 3, 1) + datetime.timedelta(day) for day in range(60)]
    cells = [f"{day:%Y-%d-%m}" if day.day <= 12 else f"{day:%d/%m/%Y}" for day in days]
    with pytest.raises(rfcli.DataError, match="swapped days and months"):
        rfcli.train({"day": cells, "y": [0, 1] * 30})


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ('<RandomForestConfig TreesNum="7"/>', "as an element"),
        ("<RandomForestConfig><TreesNum>1.000</TreesNum></RandomForestConfig>", "whole number"),
        ("\x89RFCLI\r\n", "that is a model"),
    ],
)
def test_a_config_is_never_half_understood(config, cause):
    arguments = "-d", write(CLEAN), "-c", write(config, "c.xml", "latin-1")
    assert cause in run("rf-train", *arguments, status=1).stderr


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace('"', "'").replace(" index=", "\n index = "),
        lambda text: text.replace("</Tree>", "</Tree >"),
        lambda text: text.replace("<Tree ", "<!-- <Tree > </Tree> --><Tree "),
        lambda text: re.sub(r"(<elem_node .*)/>", r"\1></elem_node>", text),
        lambda text: re.sub(r'( class0="\S+")( class1="\S+")', r"\2\1", text),
    ],
)
@pytest.mark.parametrize("piece", [50, 1 << 20])
def test_an_xml_model_as_editors_save_it(resave, piece, monkeypatch):
    monkeypatch.setattr("rfcli.formats.rf_train.xml_read._PIECE_BYTES", piece)
    model = rfcli.train(write(CLEAN), target="region", trees=4)
    model.save("m.xml")
    loaded = rfcli.load(write(resave(Path("m.xml").read_text()), "m.xml"))
    assert np.array_equal(loaded.predict_proba("t.csv"), model.predict_proba("t.csv"))


def test_the_model_is_written_although_nobody_reads_the_report():
    command = [BIN / "rf-train", "-d", write(CLEAN), "-o", "m.rf"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert (process.returncode, rfcli.load("m.rf").n_trees) == (0, 200)
