import json
import shutil
from pathlib import Path

import pytest
from homeassistant.exceptions import ServiceValidationError
from homeassistant.helpers import issue_registry as ir

from custom_components.earshot.core.hearing.model import SHIPPED_MODEL

LESSONS = "earshot.room1.lessons"


async def choose(home, path):
    flow = await home.hass.config_entries.options.async_init(home.entry.entry_id)
    answers = {"contacts": home.entry.options["contacts"], "model": str(path)}
    return await home.hass.config_entries.options.async_configure(flow["flow_id"], answers)


async def test_a_model_that_goes_bad_gives_way_to_the_shipped_one(hass, home, tmp_path):
    await home.set_up()
    refused = await choose(home, own := tmp_path / "own.onnx")
    assert (
        "own.onnx cannot be used: it cannot be read" in refused["description_placeholders"]["cause"]
    )
    shutil.copy(SHIPPED_MODEL, own)
    assert (await choose(home, own))["type"] == "create_entry"
    await home.wait(10)
    assert not ir.async_get(hass).issues

    own.write_bytes(own.read_bytes()[:1000])
    await hass.config_entries.async_reload(home.entry.entry_id)
    await home.wait(10)
    issue = ir.async_get(hass).async_get_issue("earshot", "bad_own_model")
    assert "own.onnx cannot be used: it is damaged" in issue.translation_placeholders["cause"]
    assert home.state("sensor.microphone").state == "listening"


async def test_lessons_for_another_model_are_kept_and_named(hass, home, hass_storage):
    stored = json.loads((Path(__file__).parents[1] / "data/lessons_v1.json").read_text())
    hass_storage[LESSONS] = {"version": 1, "key": LESSONS, "data": stored}
    await home.set_up()
    issue = ir.async_get(hass).async_get_issue("earshot", "teach_again_room1")
    assert issue.translation_placeholders == {"room": "Bathroom", "sounds": "nothing, shower"}
    assert home.state("sensor.lessons").state == "0"
    await home.act("forget", sound="nothing")
    assert hass_storage[LESSONS]["data"]["lessons"] == stored["lessons"][:1]
    await home.act("forget")
    assert not ir.async_get(hass).issues


async def test_a_paused_room_takes_no_lesson(home):
    await home.set_up()
    await home.act("pause")
    with pytest.raises(ServiceValidationError) as caught:
        await home.act("teach", sound="shower")
    assert caught.value.translation_key == "lesson_not_hearing"
