"""Detect a faulty microphone whose stream is healthy, by other sensors and by its past levels."""

import pytest

from earshot_core.common.faults import Fault
from earshot_core.common.observations import (
    MicrophoneState,
    Mode,
    OnlyHiss,
    RaiseAlert,
    Resolve,
    SetMode,
    SoundEnded,
    SoundStarted,
)
from earshot_core.common.sounds import Sound
from tests.room_scenario import RULES_ONLY, RoomScenario


def create_room(**settings):
    return RoomScenario(lux=0, model=RULES_ONLY, expect_visits=False, **settings).wait(hours=1)


def run_silent_visits(scenario, count, *, co2_rate=20, apart_hours=2, sounds=()):
    for _ in range(count):
        scenario.co2_rate = co2_rate
        scenario.set_sensors(light=120).play_sounds(*sounds).wait(minutes=6)
        scenario.co2_rate = 0
        scenario.set_sensors(light=0).wait(hours=apart_hours)
    return scenario


def run_flushes(scenario, levels_db):
    for level_db in levels_db:
        scenario.enter_room(120).submit(SoundStarted(Sound.TOILET_FLUSH)).wait(7)
        scenario.submit(SoundEnded(Sound.TOILET_FLUSH, level_db=level_db)).leave_room(0).wait(
            hours=1
        )
    return scenario


def test_silent_visits_with_co2_raise_one_notice_until_a_visit_is_heard():
    scenario = run_silent_visits(create_room(co2=True), 3).restart().wait(hours=1)
    assert not scenario.get_kinds("notice")
    assert run_silent_visits(scenario, 20).get_kinds("notice") == ["cannot_hear"]
    assert (scenario.room.view.doubt, scenario.get_kinds()) == (Fault.HEARS_NOBODY, [])
    assert not scenario.run_visits(1, lux=120).room.view.incidents


def test_silent_visits_without_co2_need_a_longer_period():
    scenario = run_silent_visits(create_room(), 10, co2_rate=0, apart_hours=0.75)
    assert not scenario.get_kinds("notice")
    assert run_silent_visits(scenario, 4, co2_rate=0).get_kinds("notice") == ["cannot_hear"]


def test_any_sound_in_a_visit_clears_the_silent_count():
    assert not run_silent_visits(create_room(co2=True), 20, sounds=["other"]).get_kinds("notice")


def test_falling_level_raises_a_notice_that_a_carer_can_dismiss():
    scenario = run_flushes(create_room(), [20] * 20 + [20 - n / 2 for n in range(50)])
    assert (scenario.room.view.doubt, scenario.get_kinds("notice")) == (
        Fault.FAINT,
        ["cannot_hear"],
    )
    assert not run_flushes(scenario.submit(Resolve("A carer")), [0] * 30).room.view.doubt


def test_flush_outside_a_visit_is_not_measured():
    scenario = run_flushes(create_room(), [20] * 20)
    for _ in range(30):
        scenario.submit(SoundStarted(Sound.TOILET_FLUSH)).wait(7)
        scenario.submit(SoundEnded(Sound.TOILET_FLUSH, level_db=0)).wait(hours=1)
    assert not scenario.get_kinds("notice")


def test_occasional_low_level_raises_no_notice():
    assert not run_flushes(create_room(), [20] * 20 + [0, 0, 0, 20] * 8).get_kinds("notice")


@pytest.mark.parametrize("away", [False, True])
def test_hiss_counts_only_while_the_resident_is_home(away):
    scenario = (
        RoomScenario(model=RULES_ONLY).submit(SetMode(Mode.AWAY, 86_400 * away)).wait(hours=12)
    )
    assert scenario.submit(OnlyHiss()).wait(60).get_kinds("notice") == (
        [] if away else ["cannot_hear"]
    )
    assert not scenario.play_sounds("other").wait(minutes=11).room.view.doubt


def test_suspected_fault_survives_a_restart_until_dismissed():
    scenario = RoomScenario(model=RULES_ONLY).submit(OnlyHiss()).wait(60).restart().wait(hours=2)
    assert scenario.room.view.doubt
    assert (
        not scenario.submit(Resolve("A carer"))
        .wait(300)
        .submit(OnlyHiss())
        .wait(60)
        .room.view.doubt
    )


def test_lamp_timer_raises_no_notice_in_away_mode():
    scenario = create_room().submit(SetMode(Mode.AWAY, 7 * 86_400))
    assert not run_silent_visits(scenario, 12, co2_rate=0, apart_hours=12).get_kinds("notice")


def test_stillness_is_inferred_under_loud_noise():
    scenario = (
        RoomScenario(model=RULES_ONLY)
        .set_sensors(presence=1)
        .enter_room()
        .submit(MicrophoneState(Fault.DROWNED))
    )
    assert "no_movement" in scenario.wait(minutes=35).get_kinds()


def test_resolving_another_incident_keeps_the_suspected_fault():
    scenario = (
        RoomScenario(model=RULES_ONLY).submit(OnlyHiss()).wait(60).submit(RaiseAlert("Stuck"))
    )
    assert (
        scenario.submit(Resolve("A carer", scenario.get_latest_incident().id))
        .wait(60)
        .room.view.doubt
    )


def test_dismissing_an_outage_does_not_dismiss_hiss():
    scenario = RoomScenario(model=RULES_ONLY).submit(MicrophoneState(Fault.STALLED)).wait(90)
    scenario.submit(Resolve("A carer")).submit(MicrophoneState(None)).wait(minutes=5)
    assert scenario.submit(OnlyHiss()).room.view.doubt


def test_hiss_is_ignored_while_out_or_during_an_outage():
    assert not RoomScenario().set_sensors(person=0).submit(OnlyHiss()).room.view.doubt
    assert (
        not RoomScenario().submit(MicrophoneState(Fault.STALLED)).submit(OnlyHiss()).room.view.doubt
    )
