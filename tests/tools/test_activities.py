from datetime import datetime, timedelta
from random import Random

import pytest

from model_tools.activities.diary import read_diary

PLACES = {"R1 sleep": "M001", "Bed_to_toilet": "M007", "Lunch": "M015"}


@pytest.mark.parametrize(
    ("home", "forest", "paper"), [("kasteren_A", 0.943, 0.838), ("kasteren_C", 0.795, 0.762)]
)
def test_earshot_beats_the_forest_and_the_paper_is_reproduced(earshot, homes, home, forest, paper):
    ours, rbf, hmm = earshot(
        "activities", homes / f"{home}.activities.csv", "--sensors", homes / f"{home}.sensors.csv"
    )
    assert [each["model"] for each in (ours, rbf, hmm)] == ["earshot", "paper_rbf", "hmm"]
    assert ours["chronological_accuracy"] >= forest
    assert [rbf["cv_accuracy"], hmm["cv_accuracy"]] == pytest.approx([paper, paper], abs=0.05)


def test_rows_that_end_before_they_start_are_named(homes):
    diary = read_diary(homes / "ordonez_A.activities.csv", homes / "ordonez_A.sensors.csv")
    assert "at line 71, 80, 82" in diary.left_out[0]


@pytest.fixture
def logs(tmp_path):
    """One made-up home, as a CASAS log and as two tables."""
    rng, at = Random(0), datetime.fromisoformat("2009-06-10 03:20:59.080")
    casas, activities, sensors = [], ["Start;End;Activity"], ["start,end,sensor"]
    for name in rng.choices(list(PLACES), k=60):
        at, length = at + timedelta(hours=3), timedelta(minutes=rng.randint(1, 50))
        casas += [
            f"{at}\t{PLACES[name]}\tON\t{name} begin",
            f"{at} T001 21.5",
            f"{at + length} {PLACES[name]} OFF {name} end",
        ]
        activities.append(f"{at};{at + length};{name.upper()}")
        sensors.append(f"{at},{at + length},{PLACES[name]}")
    for name, lines in ("cairo", casas), ("a.csv", activities), ("s.csv", sensors):
        (tmp_path / name).write_text("\n".join(lines))
    return tmp_path


def test_a_casas_log_gives_what_its_tables_do(earshot, logs):
    lines = earshot("activities", logs / "cairo")
    assert lines[0] == {"model": "earshot", "cv_accuracy": 1, "chronological_accuracy": 1}
    assert lines == earshot("activities", logs / "a.csv", "--sensors", logs / "s.csv")
    assert (
        earshot("activities", logs / "cairo", "--merge", "Lunch,r1 sleep,Bed to toilet")[2][
            "cv_accuracy"
        ]
        == 1
    )


def test_mistakes_are_named(earshot, logs):
    assert "--sensors must name" in earshot("activities", logs / "a.csv", fails=True)
    assert "no activity named 'tea'" in earshot(
        "activities", logs / "cairo", "--merge", "tea", fails=True
    )
    (logs / "s.csv").write_text("start,end,sensor\n2001-01-01 00:00,2001-01-01 00:01,M001\n")
    assert "one home" in earshot(
        "activities", logs / "a.csv", "--sensors", logs / "s.csv", fails=True
    )
    (logs / "s.csv").write_text("start,end,sensor\n2009-06-10 06:30,later,M001\n")
    assert "line 2, column end" in earshot(
        "activities", logs / "a.csv", "--sensors", logs / "s.csv", fails=True
    )


@pytest.mark.parametrize("clue", ["order", "before", "gap"])
def test_activities_that_look_alike_are_told_apart_by_their_context(earshot, tmp_path, clue):
    rng, at = Random(1), datetime.fromisoformat("2027-01-01 00:00")
    activities, sensors = ["start,end,activity"], ["start,end,sensor"]

    def live(name, gap_minutes, *used):
        nonlocal at
        start = at + timedelta(minutes=gap_minutes)
        for index, sensor in enumerate(used):
            on = start + timedelta(seconds=10 + 20 * index)
            sensors.append(f"{on},{on + timedelta(seconds=5)},{sensor}")
        at = start + timedelta(minutes=2)
        activities.append(f"{start},{at},{name}")

    for toilet in rng.choices([True, False], k=150):
        live("elsewhere", rng.randint(5, 300), "bed" if toilet and clue == "before" else "sofa")
        used = ("lid", "basin") if toilet and clue == "order" else ("basin", "lid")
        live("toilet" if toilet else "grooming", 1 if toilet and clue == "gap" else 60, *used)
    for name, lines in ("a.csv", activities), ("s.csv", sensors):
        (tmp_path / name).write_text("\n".join(lines))
    ours, *_ = earshot("activities", tmp_path / "a.csv", "--sensors", tmp_path / "s.csv")
    assert ours["chronological_accuracy"] > 0.95  # guessing between the two gives 0.75
