"""An outage, a restart or a pause neither removes an alert nor raises one."""

import pytest

from earshot_core.common.clock import HOUR, MINUTE
from earshot_core.common.faults import Fault
from earshot_core.common.observations import MicrophoneState, Mode, SetMode
from tests.room_scenario import RULES_ONLY, RoomScenario


def pause(scenario, duration_s):
    return scenario.submit(SetMode(Mode.PAUSE, duration_s)).wait(duration_s)


def restart(scenario, duration_s):
    return scenario.restart(downtime_s=duration_s)


def disconnect(scenario, duration_s):
    scenario.submit(MicrophoneState(Fault.UNREACHABLE)).wait(duration_s)
    return scenario.submit(MicrophoneState(None))


@pytest.mark.parametrize("interrupt", [pause, restart])
@pytest.mark.parametrize("duration_s", [45 * MINUTE, 5 * HOUR])
def test_radar_stillness_alerts_after_a_long_interruption(interrupt, duration_s):
    scenario = RoomScenario(model=RULES_ONLY).set_sensors(presence=0).wait(60)
    interrupt(scenario.set_sensors(presence=1).enter_room(), duration_s)
    assert "no_movement" in scenario.wait(minutes=32).get_kinds()


@pytest.mark.parametrize("interrupt", [pause, disconnect])
def test_co2_stillness_alerts_after_an_interruption_that_spans_its_timeout(interrupt):
    scenario = RoomScenario(co2=True, model=RULES_ONLY).enter_room().wait(minutes=27)
    assert "no_movement" in interrupt(scenario, 15 * MINUTE).wait(minutes=5).get_kinds()


@pytest.mark.parametrize("interrupt", [pause, restart, disconnect])
def test_hand_wash_before_an_interruption_is_not_running_water(interrupt):
    scenario = RoomScenario(lux=0, model=RULES_ONLY).enter_room(lux=120).flush_and_wash()
    interrupt(scenario.leave_room(lux=0).wait(5), 40 * MINUTE).wait(minutes=5)
    assert "water_running" not in scenario.get_kinds() + scenario.get_kinds("notice")


def test_sensed_exit_during_a_pause_raises_no_alert():
    scenario = RoomScenario(lux=0).run_visits(3, lux=120).enter_room(lux=120)
    scenario.submit(SetMode(Mode.PAUSE, HOUR)).wait(minutes=5).leave_room(lux=0)
    assert not scenario.wait(hours=2).get_kinds()


def test_pause_keeps_the_visit_and_ignores_sounds():
    scenario = RoomScenario(model=RULES_ONLY).enter_room().start_sound("shower")
    scenario.submit(SetMode(Mode.PAUSE, 60))
    assert (scenario.is_occupied, scenario.room.view.sounds) == (True, ())
    assert not scenario.play_sounds("help", "help").wait(minutes=12).get_kinds()
