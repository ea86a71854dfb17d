"""Whom Earshot calls, how they answer, and what it then says about that."""

import re
from datetime import timedelta

import pytest
from homeassistant.const import EVENT_HOMEASSISTANT_STARTED
from homeassistant.core import CoreState
from homeassistant.exceptions import ServiceValidationError
from homeassistant.util import dt as dt_util
from pytest_homeassistant_custom_component.common import async_mock_service

FIRST, SECOND = "notify.mobile_app_first", "notify.mobile_app_second"


def watching(hass):
    return hass.states.get("binary_sensor.earshot_watching").state


async def configure(hass, home, **answers):
    step = await hass.config_entries.options.async_init(home.entry.entry_id)
    step = await hass.config_entries.options.async_configure(step["flow_id"], answers)
    await home.wait(10)
    return step


@pytest.mark.parametrize("state", ["listening", "paused", "deaf"])
@pytest.mark.parametrize("entity", ["binary_sensor.cord", "event.pendant"])
async def test_a_cord_or_a_pendant_alerts_at_once(hass, home, entity, state):
    is_event = entity.startswith("event")
    hass.states.async_set(entity, "2020-01-01T00:00:00+00:00" if is_event else "off")
    await home.set_up(call=[entity], speaker="media_player.none")
    assert not home.first
    home.sending = state != "deaf"
    await (home.act("pause") if state == "paused" else home.wait(30))
    hass.states.async_set(entity, dt_util.utcnow().isoformat() if is_event else "on")
    if not is_event:
        hass.states.async_set(entity, "off")
    await home.wait(0)
    assert [each.data["title"] for each in home.first] == ["Earshot, Bathroom: help requested"]
    await home.act("resolve")
    await hass.config_entries.async_reload(home.entry.entry_id)
    await home.wait(10)
    assert "call" not in home.room.view.incidents


async def test_a_link_shows_one_alert_and_only_its_button_answers(hass, home, hass_client_no_auth):
    texts = async_mock_service(hass, "notify", "texts")
    await home.set_up(["notify.texts"], options={"note": "The key is under the pot."})
    await home.act("raise_alert", reason="<b>Stuck</b>")
    path = re.search(r"/api/earshot/answer/\w+$", texts[0].data["message"])[0]
    client = await hass_client_no_auth()
    page = await (await client.get(path)).text()
    assert "&lt;b&gt;Stuck" in page
    assert "key is" not in page
    assert not home.card["incidents"][0]["acknowledged_by"]
    for wrong in path[:-1], f"{path[:-1]}é":
        assert (await client.post(wrong)).status == 404
    assert "Texts is going" in await (await client.post(path)).text()
    assert home.card["incidents"][0]["acknowledged_by"] == "Texts"
    await home.act("resolve")
    await home.act("raise_alert")
    assert (await client.post(path)).status == 404


async def test_an_automation_can_answer_for_a_contact(hass, home):
    async_mock_service(hass, "notify", "texts")
    await home.set_up([{"name": "Son", "via": "notify.texts", "target": "+441632960123"}])
    await home.act("drill")
    with pytest.raises(ServiceValidationError, match="no contact"):
        await home.act("acknowledge", contact="+15550100")
    await home.act("acknowledge", contact="+441632960123")
    assert home.card["drill"]["outcome"] == {
        "template": "{who} acknowledged the drill. It worked.",
        "values": {"who": "Son"},
    }


async def test_those_on_call_come_first_and_the_rest_after_them(home):
    nights = {"name": "Nights", "via": FIRST, "from": "22:00:00", "until": "06:00:00"}
    await home.set_up([nights, SECOND])
    await home.act("raise_alert")
    await home.wait(200)
    assert (len(home.first), len(home.second)) == (0, 4)
    await home.wait(60)
    assert len(home.first) == 1


async def test_heartbeat_requires_a_contact_or_own_automations(hass, home):
    await home.set_up([])
    assert home.repairs("no_contacts")
    assert (watching(hass), home.card["nobody_to_call"]) == ("off", True)
    await configure(hass, home, own_automations=True)
    assert (watching(hass), home.repairs("no_contacts")) == ("on", [])


async def test_a_notice_moves_on_when_the_first_contact_fails(hass, home):
    async def broken(_):
        raise OSError

    hass.services.async_register("notify", "broken", broken)
    await home.set_up(["notify.broken", FIRST, SECOND])
    home.sending = False
    await home.wait(90)
    assert (len(home.first), len(home.second)) == (1, 0)
    assert home.repairs("unreachable_contact")
    await configure(hass, home, contacts=[FIRST])
    assert not home.repairs("unreachable_contact")


async def test_a_button_pressed_during_a_reload_counts(hass, home):
    await home.set_up()
    await home.act("raise_alert")
    await hass.config_entries.async_unload(home.entry.entry_id)
    await home.tap(home.first[0], "I'm going")
    await hass.config_entries.async_setup(home.entry.entry_id)
    await home.wait(5)
    assert home.card["incidents"][0]["acknowledged_by"] == "First"


@pytest.mark.parametrize("what", ["room", "everything"])
async def test_deleting_a_room_clears_its_alert_from_phones(hass, home, what):
    await home.set_up()
    await home.act("raise_alert")
    if what == "room":
        hass.config_entries.async_remove_subentry(home.entry, "room1")
    else:
        await hass.config_entries.async_remove(home.entry.entry_id)
    await home.wait(5)
    alert, cleared = (each.data for each in home.first)
    assert (cleared["message"], cleared["data"]["tag"]) == (
        "clear_notification",
        alert["data"]["tag"],
    )


async def test_a_carer_who_never_came_stays_on_the_page_and_in_the_report(home, hass_client):
    await home.set_up()
    await home.act("raise_alert")
    await home.tap(home.first[0], "I'm going")
    await home.wait(1340)
    await home.tap(home.second[-1], "I'm going")
    (incident,) = home.card["incidents"]
    assert (incident["never_came"], incident["acknowledged_by"]) == (["First"], "Second")
    table = await (await (await hass_client()).get("/api/earshot/report/room1?format=csv")).text()
    assert "First said that they were going, and was not heard arriving. Second, " in table


async def test_a_drill_is_asked_for_after_three_months_and_needs_a_contacts_own_answer(
    hass, home, freezer
):
    await home.set_up()
    freezer.tick(timedelta(days=92))
    await home.wait(10)
    assert home.repairs("drill_due")
    await home.act("drill")
    await home.act("acknowledge")
    assert "no contact answered" in home.card["drill"]["outcome"]["template"]
    assert not home.repairs("drill_due")


async def test_the_user_is_told_if_no_carer_outside_could_answer(hass, home):
    await home.set_up()
    assert not home.repairs("no_remote_access")
    hass.config.external_url = None
    await home.wait(10)
    assert home.repairs("no_remote_access")


async def test_a_contact_that_keeps_failing_is_nobody_to_call_even_after_a_reload(hass, home):
    async def broken(_):
        raise OSError

    hass.services.async_register("notify", "chat", broken)
    await home.set_up(["notify.chat"])
    await home.act("drill")
    await home.wait(70)
    await hass.config_entries.async_reload(home.entry.entry_id)
    await home.wait(10)
    assert (watching(hass), len(home.repairs("unreachable_contact"))) == ("off", 1)
    async_mock_service(hass, "notify", "chat")
    await home.wait(70)
    assert (watching(hass), home.repairs("unreachable_contact")) == ("on", [])


async def test_a_brief_pull_during_start_up_counts_and_a_dead_cord_is_reported(hass, home, freezer):
    hass.set_state(CoreState.starting)
    await home.set_up(call=["binary_sensor.cord"])
    for state in "on", "off", "unavailable":
        hass.states.async_set("binary_sensor.cord", state)
    await home.wait(0)
    hass.bus.async_fire(EVENT_HOMEASSISTANT_STARTED)
    await home.wait(5)
    assert home.first
    freezer.tick(timedelta(hours=1))
    await home.wait(10)
    assert (
        "binary_sensor.cord is unavailable"
        in home.repairs("bad_sensors")[0].translation_placeholders["cause"]
    )
