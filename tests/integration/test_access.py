"""Who may do what."""

import pytest
from homeassistant.core import Context
from homeassistant.exceptions import Unauthorized
from pytest_homeassistant_custom_component.common import MockUser


@pytest.fixture
async def relative(hass):
    group = await hass.auth.async_get_group("system-users")
    return Context(user_id=MockUser(name="Kim", groups=[group]).add_to_hass(hass).id)


def acknowledged_by(home):
    return home.state("binary_sensor.problem").attributes["incidents"][0]["acknowledged_by"]


async def test_anyone_may_respond_but_deleting_and_teaching_need_an_administrator(
    hass, home, relative
):
    await home.set_up()
    await home.hear("help", "help")
    for action, fields in ("reset", {}), ("forget", {}), ("teach", {"sound": "tap"}):
        with pytest.raises(Unauthorized):
            await home.act(action, relative, **fields)
    with pytest.raises(Unauthorized):
        await hass.services.async_call(
            "button", "press", {"entity_id": "button.bathroom_undo_the_last_lesson"}, True, relative
        )
    await home.act("acknowledge", relative)
    assert acknowledged_by(home) == "Kim"


async def test_mode_switch_shows_who_set_it(hass, home, relative):
    await home.set_up()
    await home.act("away", relative)
    await home.act("visitors")
    target = {"entity_id": "switch.bathroom_pause"}
    await hass.services.async_call("switch", "turn_on", target, True, relative)
    owners = {
        mode: home.state(f"switch.{mode}").attributes["set_by"]
        for mode in ("away", "visitors", "pause")
    }
    assert owners == {"away": "Kim", "visitors": None, "pause": "Kim"}
    await hass.services.async_call("switch", "turn_off", target, True, relative)
    assert home.state("switch.pause").attributes["set_by"] is None


async def test_a_read_only_user_cannot_pause(home, hass_read_only_user):
    await home.set_up()
    with pytest.raises(Unauthorized):
        await home.act("pause", Context(user_id=hass_read_only_user.id))


async def test_a_forged_button_does_nothing(hass, home):
    await home.set_up()
    await home.hear("help", "help")
    going = home.first[0].data["data"]["actions"][0]["action"]
    unsigned = going.rpartition(" ")[0]
    swapped = going.replace("GOING", "FALSE"), going.replace("_first", "_second")
    for action in unsigned, f"{unsigned} {'0' * 24}", f"{unsigned} é", *swapped, None, ["x"]:
        hass.bus.async_fire("mobile_app_notification_action", {"action": action})
    await home.wait(5)
    assert not acknowledged_by(home)
    await hass.config_entries.async_reload(home.entry.entry_id)
    await home.tap(home.first[0], "I'm going")
    assert acknowledged_by(home)


async def test_a_card_that_shows_an_old_alert_cannot_answer_a_new_one(home):
    await home.set_up()
    await home.hear("help", "help")
    await home.act("acknowledge", incident="1-1")
    assert not acknowledged_by(home)


async def test_the_report_needs_a_login(home, hass_client_no_auth):
    await home.set_up()
    assert (await (await hass_client_no_auth()).get("/api/earshot/report/room1")).status == 401
