"""Visit names, changes of routine, and the journal's bounds."""

import json
from datetime import UTC, date, datetime, timedelta
from random import Random
from zoneinfo import ZoneInfo

import pytest

from earshot_core.common.clock import DAY, HOUR
from earshot_core.common.observations import Mode, Resolve, SetMode
from earshot_core.routine import journal as journals
from earshot_core.routine.days import days, start_of
from earshot_core.routine.habits import Habits
from earshot_core.routine.journal import Activity, Coverage, Journal, VisitRecord
from earshot_core.storage.journal import encode_journal
from testbed.history import made_up_journal
from tests.room_scenario import RULES_ONLY, RoomScenario

FIRST = date(2027, 3, 1)
USUAL = (1, 6, 10, 15, 21)  # hours after six in the morning


def run_visit(scenario, *sounds):
    scenario.enter_room(lux=120)
    for sound, seconds in sounds:
        scenario.play_sounds(sound, duration_s=seconds, gap_s=20)
    return scenario.leave_room(lux=0).wait(minutes=20).get_events("visit_ended")[-1].visit


@pytest.mark.parametrize(
    ("sounds", "activity"),
    [
        ([("toilet_flush", 6)], "toilet"),
        ([("toilet_flush", 6), ("shower", 3), ("tap", 40)], "toilet"),
        ([("tap", 15), ("tooth_brushing", 80), ("tap", 10)], "wash"),
        ([("tap", 50)], "wash"),
        ([("toilet_flush", 6), ("shower", 420), ("handling", 2)], "shower"),
        ([("tap", 330), *[("splash", 4)] * 12], "bath"),
    ],
)
def test_visits_are_named_on_the_first_day(sounds, activity):
    assert run_visit(RoomScenario(lux=0, model=RULES_ONLY), *sounds).activity == activity


def test_night_uses_the_local_time_zone():
    scenario = RoomScenario(
        lux=0, zone=ZoneInfo("America/Chicago")
    )  # where the scenario starts at 02:00
    assert run_visit(scenario, ("toilet_flush", 6)).activity == "night_visit"
    assert run_visit(scenario, ("shower", 400)).activity == "shower"


def test_correction_is_learned_stored_and_limited_to_similar_visits():
    scenario = RoomScenario(lux=0, model=RULES_ONLY)
    weak_shower = ("tap", 170), ("handling", 1)
    stay = run_visit(scenario, *weak_shower)
    assert stay.activity == "wash"
    scenario.room.journal_writer.correct(stay, Activity.SHOWER)
    assert scenario.restart().room.journal.visits[-1].activity == "shower"
    assert run_visit(scenario, *weak_shower).activity == "shower"
    assert run_visit(scenario, ("toilet_flush", 6), ("tap", 20)).activity == "toilet"
    assert run_visit(scenario, ("tap", 15), ("tooth_brushing", 80)).activity == "wash"


def review_days(plan, zone=UTC):
    """Each entry of `plan` is one day's visit hours, visit minutes and coverage."""
    journal, habits, notices = Journal(), Habits(), []
    for index, (hours, minutes, coverage) in enumerate(plan):
        start = start_of(FIRST + timedelta(index), zone)
        journal.mark(start, coverage)
        for hour in sorted(hours):
            at = start + hour * HOUR
            journal.add_visit(
                VisitRecord(at, at + 60 * minutes, "shower" if hour == 1 else "toilet", True)
            )
        if change := habits.review(journal, zone, start_of(FIRST + timedelta(index + 1), zone)):
            notices.append((index, str(change)))
    return notices


def plan_day(*extra, hours=USUAL, minutes=3, coverage=Coverage.LISTENING):
    return [((*hours, *extra), minutes, coverage)]


@pytest.mark.parametrize("zone", [UTC, ZoneInfo("America/New_York")], ids=["UTC", "clock change"])
def test_lasting_change_is_reported_once(zone):
    notices = review_days(plan_day() * 12 + plan_day(18, 19, 22) * 9, zone)
    assert notices == [(14, "4 night visits on each of the last 3 nights; usually 1.")]


@pytest.mark.parametrize(
    ("changed", "expected_text"),
    [
        (
            plan_day(2, 3, 4, 5, 7, 8, 9),
            "11, 11 and 11 daytime visits on the last 3 days; usually 4.",
        ),
        (plan_day(minutes=14), "Visits have taken about 14 minutes for 3 days; usually 3 minutes."),
        (
            plan_day(hours=(2, 6, 10, 15, 21)),
            "No shower or bath heard for 4 days; usually 7 a week.",
        ),
    ],
)
def test_changes_of_count_duration_and_washing_are_reported(changed, expected_text):
    assert [text for _, text in review_days(plan_day() * 12 + changed * 5)] == [expected_text]


def test_two_nights_or_the_first_week_raise_no_notice():
    assert not review_days(plan_day() * 12 + plan_day(18, 19, 22) * 2 + plan_day() * 5)
    assert not review_days(plan_day() * 3 + plan_day(18, 19, 22) * 4)


@pytest.mark.parametrize(
    "coverage", [Coverage.AWAY, Coverage.VISITORS, Coverage.PAUSED, Coverage.DEAF]
)
def test_days_without_coverage_are_excluded(coverage):
    assert not review_days(
        plan_day() * 12 + plan_day(18, 19, 22, coverage=coverage) * 5 + plan_day() * 3
    )
    assert not review_days(
        plan_day() * 8 + plan_day(hours=(3,), coverage=coverage) * 20 + plan_day() * 4
    )


def run_nights(scenario, *counts):
    for count in counts:
        scenario.wait(DAY - scenario.now % DAY)
        for _ in range(count):
            run_visit(scenario, ("toilet_flush", 6))
        run_visit(scenario.wait(hours=11), ("toilet_flush", 6))
    return scenario


def test_change_is_a_notice_unless_the_room_is_shared_or_reset():
    nights = [1] * 8 + [3] * 3
    (notice,) = run_nights(RoomScenario(lux=0, model=RULES_ONLY), *nights).get_events("notice")
    assert notice.incident.kind == "routine_change"
    assert str(notice.incident.reason) == "3 night visits on each of the last 3 nights; usually 1."
    assert not run_nights(RoomScenario(lux=0, personal_routine=False), *nights).get_events("notice")
    scenario = run_nights(RoomScenario(lux=0, model=RULES_ONLY), *nights[:8])
    scenario.room.reset_for_new_resident()
    assert not run_nights(scenario, *nights[8:]).get_events("notice")


def test_second_change_supersedes_the_first_notice():
    scenario = run_nights(RoomScenario(lux=0, model=RULES_ONLY), *[1] * 8, *[3] * 3, 1, 1, *[6] * 3)
    assert [event.type for event in scenario.events if event.incident] == [
        "notice",
        "resolved",
        "notice",
    ]


@pytest.mark.parametrize(("when", "hours"), [(date(2027, 3, 27), 23), (date(2027, 10, 30), 25)])
def test_daylight_saving_neither_loses_nor_repeats_a_visit(when, hours):
    zone, journal = ZoneInfo("Europe/London"), Journal()
    journal.mark(start := start_of(when, zone), Coverage.LISTENING)
    for hour in range(60):
        journal.add_visit(
            VisitRecord(start + hour * HOUR + 1, start + hour * HOUR + 60, "toilet", True)
        )
    changed, following = days(journal, when, when + timedelta(1), zone, start + 3 * DAY)
    assert (len(changed.starts), changed.night_visits, changed.hearing_s) == (
        hours,
        hours - 17,
        hours * HOUR,
    )
    assert datetime.fromtimestamp(following.starts[0], zone).hour == 6


def test_journal_records_the_responder_and_coverage():
    scenario = RoomScenario().play_sounds("help", "help").submit(Resolve("Kim", note="All well."))
    scenario.submit(SetMode(Mode.PAUSE, 600)).wait(minutes=20).restart(downtime_s=3600).wait(60)
    journal = scenario.room.journal
    (case,) = journal.incidents
    assert (case.kind, case.response.who, str(case.outcome)) == (
        "distress",
        "Kim",
        "Kim marked it as resolved. All well.",
    )
    lengths = {
        coverage: round((end - at) / 60) for at, end, coverage in journal.spans(0, scenario.now)
    }
    assert [lengths["paused"], lengths["deaf"]] == pytest.approx([10, 60], abs=1)


@pytest.mark.parametrize("seed", range(3))
def test_journal_stays_bounded_and_sorted(seed):
    rng, journal, now = Random(seed), Journal(), 1.8e9
    for _ in range(12_000):
        now += rng.expovariate(1 / (HOUR, 60, 10 * HOUR)[seed])
        journal.add_visit(VisitRecord(now - rng.choice([1, 1, 1, 500]), now, "toilet", True))
        journal.mark(now, rng.choice(list(Coverage)))
        journal.sound_started(now, rng.choice(["tap", "door"]))
    for rows in journal.visits, journal.coverage[1:], journal.sounds:
        starts = [row[0] for row in rows]
        assert starts == sorted(starts)
        assert starts[0] >= now - journals.KEPT_DAYS * DAY
    assert len(json.dumps(encode_journal(journal))) < 1.5e6


def test_dropouts_and_a_wrong_clock_do_not_erase_history():
    journal, now = made_up_journal(60, 1.8e9), 1.8e9
    stays, marks = len(journal.visits), len(journal.coverage)
    for at in range(int(now), int(now + 20 * DAY), 300):
        journal.mark(at, Coverage.DEAF)
        journal.mark(at + 2, Coverage.LISTENING)
    assert len(journal.coverage) == marks
    for wrong in now - 50 * DAY, now + 3000 * DAY:
        journal.add_visit(VisitRecord(wrong, wrong + 1, "toilet", True))
    assert len(journal.visits) >= stays - 3


def test_flapping_connection_is_one_outage_span():
    journal = Journal(coverage=[(1.8e9, Coverage.LISTENING)])
    for at in range(1_800_000_100, 1_800_003_700, 30):
        journal.mark(at, Coverage.DEAF)
        journal.mark(at + 20, Coverage.LISTENING)
    assert [
        round(end - at, -2) for at, end, coverage in journal.spans(0, 2e9) if coverage == "deaf"
    ] == [3600]
