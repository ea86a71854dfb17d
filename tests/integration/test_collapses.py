"""With default settings, a collapse reaches a phone despite sensor errors, outages and modes."""

import pytest
from homeassistant.setup import async_setup_component
from pytest_homeassistant_custom_component.common import async_capture_events

from custom_components.earshot.core.common.signature import BAND_COUNT
from custom_components.earshot.core.common.sounds import Sound
from custom_components.earshot.core.hearing.heard import Heard
from custom_components.earshot.core.hearing.listener import SoundEvent

MINUTE = 60
STEP_S = 30
SIGNATURE = (1.0,) * BAND_COUNT
SENSORS = {
    "light": ["light.lamp"],
    "presence": ["binary_sensor.radar"],
    "motion_elsewhere": ["binary_sensor.hall"],
    "call": ["binary_sensor.cord"],
}


def set_states(home, **states):
    for name, state in states.items():
        home.hass.states.async_set(SENSORS[name][0], state)


async def pulse_sensor(home, name):
    for state in "on", "off":
        set_states(home, **{name: state})
        await home.wait(5)


async def set_up_room(home, **options):
    set_states(home, **dict.fromkeys(SENSORS, "off"))
    await home.set_up(**SENSORS, **options)
    await home.wait(2 * MINUTE, STEP_S)


async def enter_room(home):
    set_states(home, light="on", presence="on")
    await home.hear("door", "footsteps", "handling")


async def leave_room(home):
    await home.hear("toilet_flush", "footsteps", "door")
    set_states(home, light="off", presence="off")
    await pulse_sensor(home, "motion_elsewhere")


async def start_collapse(home, **options):
    await set_up_room(home, **options)
    await enter_room(home)
    await home.hear("fall", shape=SIGNATURE)


async def drop_audio(home, duration_s):
    home.sending = False
    await home.wait(duration_s)
    home.sending = True
    await home.wait(5)


def get_calls(home, headline="possible fall"):
    """Return the critical notifications to the first contact whose title ends in `headline`."""
    return [
        notification
        for notification in home.first
        if notification.data["title"].endswith(headline)
        and notification.data["data"].get("channel") == "alarm_stream"
    ]


async def wait_for_call(home, timeout_s, headline="possible fall"):
    call_count = len(get_calls(home, headline))
    for _ in range(timeout_s // STEP_S):
        await home.wait(STEP_S, STEP_S)
        if calls := get_calls(home, headline)[call_count:]:
            return calls[0]
    pytest.fail(f"No {headline!r} call in {timeout_s} s. Open incidents: {home.get_incidents()}")


def get_stages(home):
    return {incident["kind"]: incident["stage"] for incident in home.get_incidents()}


async def test_radar_loss_and_hall_motion_neither_prevent_nor_end_alert(home):
    await start_collapse(home)
    set_states(home, presence="off")
    await pulse_sensor(home, "motion_elsewhere")
    await wait_for_call(home, 9 * MINUTE + STEP_S)
    for name in "presence", "motion_elsewhere":
        await pulse_sensor(home, name)
    await home.wait(15 * MINUTE, STEP_S)
    assert get_stages(home) == {"fall": "alert"}


async def test_earlier_faint_impacts_and_coughs_do_not_delay_alert(home):
    await set_up_room(home)
    for _ in range(3):
        await enter_room(home)
        await home.hear("fall", score=0.4, shape=SIGNATURE)
        await leave_room(home)
        await home.wait(11 * MINUTE, STEP_S)
    assert not home.first
    await enter_room(home)
    await home.hear("fall", score=0.75, shape=tuple(map(float, range(0, 4 * BAND_COUNT, 4))))
    for _ in range(9):
        await home.hear("cough")
        await home.wait(MINUTE, STEP_S)
    assert get_calls(home)


@pytest.mark.parametrize("interruption", ["dropout", "reload", "visitors"])
async def test_long_stay_alerts_after_interruption(hass, home, interruption):
    await set_up_room(home)
    await enter_room(home)
    if interruption == "dropout":
        await drop_audio(home, 30)
    elif interruption == "reload":
        await hass.config_entries.async_reload(home.entry.entry_id)
    else:
        await home.act("visitors")
    for _ in range(24):
        assert not get_calls(home, "")
        await home.hear("footsteps", "handling")
        await home.wait(160, 160)
    await wait_for_call(home, 4 * MINUTE, "")
    assert get_stages(home) == {"long_stay": "alert"}


@pytest.mark.parametrize("error", ["footstep", "shower_after_dropout"])
async def test_calls_restart_when_nobody_arrives(hass, home, error):
    await set_up_room(home)
    trigger = {"trigger": "earshot.alert", "target": {"entity_id": "event.bathroom_incident"}}
    trigger["options"] = {"kind": ["fall"]}
    automation = {"triggers": trigger, "actions": {"event": "alert_triggered"}}
    assert await async_setup_component(hass, "automation", {"automation": automation})
    triggers = async_capture_events(hass, "alert_triggered")
    await enter_room(home)
    if error == "shower_after_dropout":
        home.send("shower")
        await home.wait(MINUTE, STEP_S)
    await home.hear("fall")
    await home.tap(await wait_for_call(home, 10 * MINUTE), "I'm going")
    call_count = len(get_calls(home))

    await home.wait(MINUTE, STEP_S)
    if error == "footstep":
        await home.hear("footsteps", score=0.4)
        await home.wait(150, STEP_S)
    else:
        await drop_audio(home, 150)
        home.send("shower")
    await home.wait(16 * MINUTE, STEP_S)
    assert (len(get_calls(home)), len(triggers)) == (call_count, 1)
    call = await wait_for_call(home, MINUTE)
    assert call.data["message"].startswith("Nobody has been heard arriving.")
    assert len(triggers) == 2


async def test_calls_do_not_restart_after_arrival(home):
    await start_collapse(home)
    await home.tap(await wait_for_call(home, 10 * MINUTE), "I'm going")
    await home.wait(MINUTE, STEP_S)
    await home.hear("door", "footsteps", "tap")
    await home.wait(21 * MINUTE, STEP_S)
    assert len(get_calls(home)) == 1


@pytest.mark.parametrize("button", ["False alarm", "That was only a noise"])
async def test_dismissing_fall_keeps_cord_alert_and_learns_nothing(home, button):
    await start_collapse(home)
    fall_call = await wait_for_call(home, 10 * MINUTE)
    await pulse_sensor(home, "call")
    assert [panel["kinds"] for panel in home.card["incidents"]] == [["call"], ["fall"]]
    await home.tap(fall_call, button)
    await wait_for_call(home, 2 * MINUTE, "help requested")
    assert get_stages(home) == {"call": "alert"}
    assert not home.card["thuds"]


async def test_pause_warns_of_pending_fall_and_alerts_on_time(home):
    await start_collapse(home)
    await home.act("pause")
    (warning,) = home.first
    assert warning.data["title"].endswith("possible fall")
    assert (get_stages(home), get_calls(home)) == ({"fall": "notice"}, [])
    assert [panel["pending"] for panel in home.card["incidents"]] == [True]
    await wait_for_call(home, 5 * MINUTE)


async def test_dismissing_pause_warning_cancels_pending_fall(home):
    await start_collapse(home)
    await home.act("pause")
    await home.tap(home.first[0], "False alarm")
    await home.wait(11 * MINUTE, STEP_S)
    assert (get_stages(home), get_calls(home)) == ({}, [])


async def test_visit_in_another_room_neither_prevents_nor_ends_alert(home):
    async def visit_other_room():
        _, other_room = home.entry.runtime_data.rooms.values()
        for sound in Sound.DOOR, Sound.FOOTSTEPS, Sound.HANDLING, Sound.TOILET_FLUSH:
            events = [SoundEvent(sound, 0, 1, 0.9, over) for over in (False, True)]
            other_room.audio_input.async_handle_chunk(Heard(0, None, events))
            await home.wait(5)
        await home.wait(STEP_S, STEP_S)
        assert other_room.view.visit_confirmed

    await start_collapse(home, others=["Neighbour"])
    set_states(home, presence="off")
    await visit_other_room()
    await wait_for_call(home, 9 * MINUTE + STEP_S)
    await visit_other_room()
    await home.wait(15 * MINUTE, STEP_S)
    assert get_stages(home) == {"fall": "alert"}
