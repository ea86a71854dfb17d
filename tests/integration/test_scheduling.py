"""When the coordinator evaluates the pipeline and saves its state."""

from math import inf
from unittest.mock import Mock

import pytest
from pytest_homeassistant_custom_component.common import async_fire_time_changed_exact

from custom_components.earshot.rooms.evaluation_timer import EvaluationTimer
from custom_components.earshot.rooms.store import RoomStore


def advance_time(hass, freezer, seconds):
    freezer.tick(seconds)
    async_fire_time_changed_exact(hass)


async def test_pipeline_is_evaluated_between_ticks(hass, home, freezer):
    await home.set_up()
    await home.act("visitors", duration=2)
    advance_time(hass, freezer, 1.9)
    assert home.state("switch.visitors").state == "on"
    advance_time(hass, freezer, 0.2)
    assert home.state("switch.visitors").state == "off"


@pytest.mark.parametrize("deadline_at", [0, 100, inf])
async def test_past_or_infinite_deadline_sets_no_timer(hass, freezer, deadline_at):
    timer = EvaluationTimer(hass, evaluate := Mock())
    timer.async_schedule(101, now=100)
    timer.async_schedule(deadline_at, now=100)
    advance_time(hass, freezer, 60)
    evaluate.assert_not_called()


async def test_start_and_peak_of_fall_are_saved_immediately(home, monkeypatch):
    await home.set_up()
    await home.hear("door", "footsteps", "handling")
    monkeypatch.setattr(RoomStore, "due", False)
    monkeypatch.setattr(RoomStore, "async_save_soon", save := Mock())
    home.send("cough")
    assert save.call_count == 0
    home.send("fall")
    assert save.call_count == 1
    home.send("fall", over=True)
    assert save.call_count == 2
