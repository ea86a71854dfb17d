import asyncio

import numpy as np
import pytest
from homeassistant.exceptions import ServiceValidationError

from custom_components.earshot.core.hearing.heard import hear
from model_tools.scenes import acoustics, visit
from tests.clips import clips


async def teach(home, audio, sound):
    chunks = np.array_split(np.resize(audio, 12 * 16000), 25)
    hum = acoustics.room_tone(np.random.default_rng(0), 1, -62)
    home.room.audio_input.async_handle_chunk(next(hear(home.room.model, [hum])))
    teaching = asyncio.create_task(home.act("teach", sound=sound))
    for heard in hear(home.room.model, chunks):
        await asyncio.sleep(0)
        home.room.audio_input.async_handle_chunk(heard)
    await teaching


async def test_lessons_are_taken_refused_undone_and_forgotten(hass, home):
    await home.set_up()
    rng = np.random.default_rng(0)
    water = visit.in_a_bathroom(visit.synthesised(["tap"], rng), rng)[: 3 * 16000]
    for sound in "shower", "fan", "tap":
        await teach(home, water, sound)
    with pytest.raises(ServiceValidationError, match="stood out"):
        await teach(home, acoustics.room_tone(rng, 12, -70), "tap")
    await hass.services.async_call(
        "button", "press", {"entity_id": "button.bathroom_undo_the_last_lesson"}, True
    )
    await home.act("forget", sound="fan")
    assert home.state("sensor.lessons").attributes["taught"] == ["shower"]
    await home.act("pause")
    with pytest.raises(ServiceValidationError, match="cannot hear"):
        await home.act("teach", sound="tap")


async def test_she_can_teach_her_own_call_without_raising_an_alert(home, recordings):
    await home.set_up()
    rng = np.random.default_rng(0)
    with pytest.raises(ServiceValidationError, match="heard no call"):
        await teach(home, acoustics.room_tone(rng, 12, -62), "call")
    call = np.pad(acoustics.at_level(clips(recordings, ["help"])[0], -28), 4000)
    await teach(home, call + acoustics.room_tone(rng, len(call) / 16000, -62), "call")
    assert home.state("sensor.lessons").attributes["taught"] == ["call"]
    assert not home.first
    await home.wait(20)
    await home.hear("help", "help")
    assert home.first


async def test_a_carer_can_say_that_a_thud_was_only_a_noise_and_take_it_back(hass, home):
    async def thud():
        await home.hear("door", "footsteps", "handling")
        home.send("fall")
        home.send("fall", over=True, shape=tuple(range(16)))
        await home.wait(20)
        await home.hear("handling", "handling")
        await home.wait(120)

    async def go_out():
        await home.wait(10)
        await home.hear("toilet_flush", "tap", "footsteps", "door")
        await home.wait(1200)

    await home.set_up(["notify.mobile_app_first"], fall_wait=120)
    await thud()
    await home.tap(home.first[0], "That was only a noise")
    assert "First said that it was only a noise" in home.first[-1].data["message"]
    await hass.config_entries.async_reload(home.entry.entry_id)
    await go_out()
    assert home.state("sensor.lessons").attributes["familiar_thuds"] == [1]
    await thud()
    assert "fall" not in home.room.view.incidents
    await home.act("forget_thuds", thud=1)
    await go_out()
    await thud()
    assert "fall" in home.room.view.incidents
