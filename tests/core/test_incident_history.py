"""An open incident's current reason, and the history that the journal keeps."""

from datetime import UTC

from earshot_core.common.clock import DAY, HOUR
from earshot_core.common.faults import Fault
from earshot_core.common.observations import MicrophoneState, Mode, Resolve, SetMode
from earshot_core.common.words import load_catalogue
from earshot_core.incidents.current_reason import get_current_reason
from earshot_core.routine.days import bounds, date_of, days
from earshot_core.routine.journal import Coverage, Journal, VisitRecord
from tests.room_scenario import START, RoomScenario

TODAY = date_of(START, UTC)
DAWN, DUSK, END = bounds(TODAY, UTC)


def get_reason(scenario, kind):
    view = scenario.room.view
    return str(
        get_current_reason(
            view.incidents[kind], view.latest_reasons.get(kind), view.time, view.fault, paused=False
        )
    )


def get_day(journal, now=END):
    (day,) = days(journal, TODAY, TODAY, UTC, now)
    return day


def test_fall_reason_ages_across_a_restart():
    scenario = (
        RoomScenario(lux=0)
        .enter_room(lux=120)
        .play_sounds("fall")
        .wait(minutes=12)
        .restart()
        .wait(minutes=13)
    )
    assert "A fall was heard 25 minutes ago" in get_reason(scenario, "fall")


def test_outage_reason_gives_the_current_fault_and_duration():
    scenario = RoomScenario().submit(MicrophoneState(Fault.UNREACHABLE)).wait(70)
    scenario.submit(MicrophoneState(Fault.WRONG_PASSWORD)).wait(minutes=9)
    assert "for 10 minutes. The microphone refused" in get_reason(scenario, "cannot_hear")
    assert "can hear again" in get_reason(
        scenario.submit(MicrophoneState(None)).wait(5), "cannot_hear"
    )


def test_away_ends_with_the_next_visit_and_not_the_current_one():
    scenario = RoomScenario(lux=0).set_sensors(light=120).play_sounds("door", "footsteps")
    scenario.submit(SetMode(Mode.AWAY, DAY)).restart().play_sounds(
        "handling"
    ).flush_and_wash().leave_room(lux=0)
    assert Mode.AWAY in scenario.wait(hours=1).room.view.modes
    assert not scenario.run_visits(1, lux=120).room.view.modes


def test_record_keeps_its_timeline_and_outcome_after_sounds_expire():
    scenario = RoomScenario(lux=0, expect_visits=False).enter_room(lux=120).play_sounds("fall")
    scenario.repeat_sounds("knock", "cough", interval_s=5, minutes=1).wait(minutes=11)
    scenario.submit(Resolve("Kim", false_alarm=True)).wait(hours=60).restart()
    journal = scenario.room.journal
    record = journal.incidents[0]
    assert not journal.sounds
    assert [name for _, name in record.timeline][:2] == ["door", "lamp_on"]
    assert "fall" in dict(map(reversed, record.timeline))
    assert record.verdict == "false"
    assert record.outcome.say(load_catalogue("de")) == "Kim hat es als Fehlalarm gemeldet."


def test_adjacent_showers_count_once_and_a_correction_applies():
    showers = [VisitRecord(DAWN + at, DAWN + at + 300, "shower", True) for at in (HOUR, HOUR + 400)]
    night = VisitRecord(DUSK + HOUR, DUSK + HOUR + 60, "night_visit", True)
    journal = Journal([*showers, night], coverage=[(DAWN, Coverage.LISTENING)])
    day = get_day(journal)
    assert (len(day.starts), day.washes, day.night_visits) == (2, 1, 1)
    journal.correct(night._replace(activity="wash"), None)
    assert get_day(journal).night_visits == 0


def test_night_outage_is_unheard_and_time_before_setup_is_not():
    day = get_day(
        Journal(coverage=[(DUSK - HOUR, Coverage.LISTENING), (DUSK + HOUR, Coverage.DEAF)])
    )
    assert (day.night_unheard, day.elapsed_s) == (True, 8 * HOUR)
    assert not get_day(Journal(coverage=[(DUSK - HOUR, Coverage.LISTENING)])).unheard
