import csv
import re

import numpy as np
import pytest

from earshot_core.detection.model import DetectionModel
from model_tools.occupancy.recording import fit_readings, read_recording


def table(lamp=400):
    rows = ["date,Temperature,Humidity,Light,CO2,Occupancy"]
    for minute in range(600):
        inside = minute % 200 > 130
        ppm = 1000.5 + inside * (minute % 200 - 130) * 6
        time = f"2027-01-20 {minute // 60:02}:{minute % 60:02}:00"
        rows.append(f"{time},21.5,40.25,{lamp * inside},{ppm},{inside:d}")
    return "\n".join(rows) + "\n"


def test_one_model_is_accurate_in_three_rooms(earshot, offices):
    names = "datatest.txt", "datatest2.txt", "Occupancy_Estimation.csv"
    first, second, other = earshot(
        "occupancy", offices / "datatraining.txt", "--test", *(offices / n for n in names)
    )
    assert first["file"].endswith("datatest.txt")
    assert (first["accuracy"] >= 0.978, second["accuracy"] >= 0.9935) == (True, True)
    assert (other["accuracy"] >= 0.96, other["recall"] >= 0.9) == (True, True)


def test_the_papers_study_is_reproduced(earshot, offices):
    tests = offices / "datatest.txt", offices / "datatest2.txt"
    lines = earshot("occupancy", offices / "datatraining.txt", "--paper", "--test", *tests)
    assert lines[0]["pair"] == ["light", "co2"]
    assert {(line["degree"], line["scaling"]) for line in lines} >= {(6, "none"), (4, "each file")}
    best = [
        e["accuracy"]
        for e in lines
        if (e["pair"][0], e["degree"], e["scaling"]) == ("temperature", 1, "none")
    ]
    assert best == pytest.approx([0.9786, 0.9929], abs=1e-4)


def test_shipped_weights_match_the_fit(offices):
    fitted = fit_readings(read_recording(offices / "datatraining.txt"))
    assert DetectionModel.load().occupancy.readings.weights == pytest.approx(
        fitted.weights, abs=0.006
    )


def test_features_do_not_depend_on_later_rows(offices, tmp_path):
    (cut := tmp_path / "cut.csv").write_text(
        "".join((offices / "datatest2.txt").read_text().splitlines(True)[:4200])
    )
    assert np.array_equal(
        read_recording(cut).features(), read_recording(offices / "datatest2.txt").features()[:4199]
    )


def without(column):
    rows = list(csv.reader(table().splitlines()))
    return "\n".join(",".join(row[:column] + row[column + 1 :]) for row in rows)


SAVED = {
    "dimmer": table(lamp=25),
    "european": re.sub(r"2027-01-20", "20.01.2027", table().replace(",", ";").replace(".", ",")),
    "thousands": re.sub(r",1(\d{3}\.5)", r',"1,\1"', table()),
    "title, capitals and empty rows": "My room\n\n"
    + table().upper().replace("\n", "\r\n,,,,,\r\n"),
    "numbered by R": "\n".join(
        f"{n},{row}" if n else row for n, row in enumerate(table().splitlines())
    ),
    "newest first": "\n".join([table().splitlines()[0], *table().splitlines()[:0:-1]]),
    "no CO2": without(4),
    "gaps and nonsense": table().replace("40.25", "", 50).replace(",1000.5,", ",65535,", 5),
}


@pytest.fixture
def judge(earshot, tmp_path):
    def run(text, **options):
        (train := tmp_path / "train.csv").write_text(table())
        (test := tmp_path / "test.csv").write_text(text)
        return earshot("occupancy", train, "--test", test, **options)

    return run


@pytest.mark.parametrize("name", SAVED)
def test_file_format_does_not_change_the_result(judge, name):
    (line,) = judge(SAVED[name])
    assert (line["accuracy"], line["recall"]) == (1, 1)


def test_light_column_is_optional(judge):
    assert judge(without(3))[0]["recall"] > 0.8


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (
            "00:02:00,21.5,40.25",
            "00:02:00,21.5,damp",
            "line 4, column Humidity: 'damp' is not a number",
        ),
        ("2027-01-20 00:01:00", "soon", "line 3, column date: 'soon' is not a date"),
        ("1000.5,0", "1000.5,maybe", "line 2, column Occupancy: 'maybe' is not a number of people"),
        (",1000.5,0", "", "line 2: expected date, Temperature"),
        ("2027-01-20", "01/02/2027", "may have the day or the month first"),
        ("Occupancy", "People", "no header names the columns date, occupancy"),
    ],
)
def test_parse_error_names_the_line_and_column(judge, old, new, words):
    assert words in judge(table().replace(old, new), fails=True)
