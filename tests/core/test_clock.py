"""A jump of the wall clock changes no duration and loses no history."""

import pytest

from earshot_core.common.clock import DAY, HOUR
from earshot_core.common.observations import Mode, SetMode
from tests.room_scenario import RoomScenario


def test_corrected_boot_time_changes_no_duration():
    scenario = RoomScenario(lux=0).run_visits(2, lux=120).submit(SetMode(Mode.AWAY, 14 * DAY))
    until, scenario.wall_offset_s = scenario.room.view.modes[Mode.AWAY], -30 * DAY
    scenario.restart(downtime_s=120).wait(minutes=10)
    scenario.wall_offset_s = 0
    assert scenario.wait(hours=1).room.view.modes[Mode.AWAY] == pytest.approx(until, abs=150)
    assert not scenario.get_kinds()
    visits = scenario.run_visits(1, lux=120).room.journal.visits
    assert visits[-1].started_at == pytest.approx(scenario.now - 2 * HOUR, abs=300)


@pytest.mark.parametrize("days", [-30, -0.01, 0.5, 1100])
def test_brief_clock_error_loses_no_fall_and_no_history(days):
    scenario = RoomScenario(lux=0).run_visits(8, lux=120).enter_room(lux=120).play_sounds("fall")
    journal = scenario.room.journal
    visits, sounds, scenario.wall_offset_s = journal.visits[:], journal.sounds[:], days * DAY
    assert 0.5 < scenario.wait_for_alert() < 10
    (alert,) = scenario.get_events("alert")
    assert "hours" not in str(alert.incident.reason)
    assert alert.incident.opened_at == pytest.approx(scenario.now + days * DAY, abs=10)
    scenario.wall_offset_s = 0
    scenario.wait(minutes=5)
    assert (journal.visits, journal.sounds) == (visits, sounds)


def test_lasting_clock_change_is_adopted():
    scenario = RoomScenario(lux=0, expect_visits=False).run_visits(1, lux=120)
    scenario.wall_offset_s = 30 * DAY
    visits = scenario.wait(hours=7).run_visits(1, lux=120).room.journal.visits
    assert visits[1].started_at - visits[0].started_at == pytest.approx(
        30 * DAY + 9 * HOUR, abs=600
    )


def test_boot_time_a_month_ahead_ends_no_mode():
    scenario = RoomScenario().submit(SetMode(Mode.AWAY, 7 * DAY))
    scenario.wall_offset_s = 30 * DAY
    scenario.restart(downtime_s=60).wait(60).wall_offset_s = 0
    assert scenario.wait(60).room.view.modes[Mode.AWAY] == pytest.approx(
        scenario.now + 7 * DAY, abs=300
    )
