"""The forms, the card and the report, in Chromium against a real Home Assistant."""

import re
import time

import numpy as np
import pytest
from playwright.sync_api import expect

from earshot_core.common.sounds import Sound
from earshot_core.storage.journal import encode_journal
from model_tools.scenes import visit
from testbed.browser import browser
from testbed.history import made_up_journal
from testbed.home_assistant import HomeAssistant
from testbed.microphones import LiveRoom, http_microphone, udp_microphone, wyoming_microphone
from testbed.network import free_udp_ports, wait_for
from tests.clips import clips
from tests.end_to_end.pages import PHONE, photograph, press

pytestmark = pytest.mark.usefixtures("chromium")


def play(room, recordings, *sounds):
    room.play(visit.in_a_bathroom(clips(recordings, sounds), np.random.default_rng(0)))


def test_from_the_forms_to_a_successful_drill(home, phone, recordings):
    with wyoming_microphone(room := LiveRoom()) as url, browser(home) as page:
        page.goto("/config/integrations/dashboard/add?domain=earshot")
        page.get_by_role("button", name="OK").click()
        page.get_by_role("textbox", name="Stream address").fill(url)
        page.get_by_role("button", name="Submit").click()
        expect(page.get_by_text("Sensors in this room")).to_be_visible()
        page.get_by_role("button", name="Submit").click()
        page.locator("ha-selector-object").get_by_role("button", name="Add").click()
        page.get_by_role("textbox", name="Name").fill("Daughter")
        page.locator("dialog-form").get_by_role("button", name="Add").click()
        expect(page.get_by_role("textbox", name="Name")).to_be_hidden()
        page.get_by_role("button", name="Submit").click()
        expect(page.get_by_text("open Earshot in the sidebar and press")).to_be_visible()

        page.goto("/earshot")
        expect(page.get_by_text("Listening. Nobody has been heard yet.")).to_be_visible()
        photograph(page, "empty")
        press(page, "Sound check")
        expect(page.get_by_role("button", name="Teach it this sound")).to_be_visible()
        photograph(page, "check")
        press(page, "Teach it this sound")
        room.play(
            visit.in_a_bathroom(
                visit.synthesised([Sound.TAP] * 2, rng := np.random.default_rng(0)), rng
            )
        )
        expect(page.get_by_text("Earshot has learned it.")).to_be_visible()
        expect(page.get_by_text("Hearing now: Quiet")).to_be_visible()
        press(page, "Next")
        room.play(visit.in_a_bathroom(visit.synthesised([Sound.TOILET_FLUSH], rng), rng))
        press(page, "Next")
        press(page, "Start")
        play(room, recordings, Sound.HELP, Sound.HELP)
        expect(page.get_by_text("Earshot heard it.")).to_be_visible()
        time.sleep(5)
        press(page, "Teach it their own call")
        play(room, recordings, Sound.HELP, Sound.HELP)
        expect(page.get_by_text("Earshot has learned it.")).to_be_visible()
        press(page, "Next")
        expect(page.get_by_text("Sounds recognised: 3 of 3.")).to_be_visible()
        assert not phone.pushes
        press(page, "Run a drill")
        wait_for(lambda: phone.pushes, 20, "the drill")
        phone.tap(phone.pushes[0], "I'm going")
        wait_for(lambda: "It worked" in phone.pushes[-1]["message"], 20, "its end")
        assert home.entity("sensor.bathroom_lessons")["attributes"]["taught"] == ["tap", "call"]
        expect(page.get_by_text("Last drill")).to_contain_text("It worked")

        page.goto("/logbook")
        expect(
            page.get_by_text("Daughter acknowledged the drill. It worked.").first
        ).to_be_visible()


def test_the_card_in_each_state(tmp_path, recordings):
    names, ports = ["Bathroom", "<img src=x> Loft"], free_udp_ports(2)
    home = HomeAssistant(tmp_path)
    rooms = {
        name: {"url": f"udp://127.0.0.1:{port}"} for name, port in zip(names, ports, strict=True)
    }
    home.seed_rooms(rooms, contacts=["notify.persistent_notification"])
    home.seed("earshot.room0.journal", 2, 1, encode_journal(made_up_journal(380, time.time())))
    home.seed("earshot.room0", 1, 1, {"checked": time.time()})
    bathroom, loft, errors = LiveRoom(), LiveRoom(), []
    with (
        udp_microphone(bathroom, ports[0]),
        udp_microphone(loft, ports[1]),
        home,
        browser(home, **PHONE) as page,
    ):
        page.on("pageerror", lambda error: errors.append(error.message))
        # At some hours the made-up past ends in a change of routine.
        home.call("earshot.resolve", device_id=home.device("Bathroom"))
        page.goto("/earshot")
        rows = page.locator("button.room")
        expect(rows).to_have_text(
            [re.compile("<img src=x> Loft.*Listening"), re.compile("Bathroom.*Last heard")]
        )
        rows.last.press("Enter")
        expect(page.locator(".bars").first.locator("i")).to_have_count(28)
        photograph(page, "ordinary")
        page.get_by_label("Period").select_option("365")
        expect(page.locator(".bars").first.locator("i")).to_have_count(365)
        assert page.locator("ha-card").evaluate("card => card.scrollWidth <= card.clientWidth")
        page.locator("summary", has_text="Visits today").press("Enter")
        page.locator(".visits select").first.select_option("bath")
        home.await_state("sensor.bathroom_activity", "bath")
        page.locator("summary", has_text="Visits today").press("Enter")
        page.get_by_label("Period").select_option("28")

        play(bathroom, recordings, Sound.TOILET_FLUSH, Sound.HELP, Sound.HELP, Sound.HELP)
        alert = page.get_by_role("alert").filter(has_text="Call for help")
        expect(alert).to_contain_text("Toilet flush")
        expect(alert).to_contain_text("Persistent notification")
        photograph(page, "alerting")
        loft.frozen = True
        press(page, "All rooms")
        expect(rows).to_have_text([re.compile("Needs attention"), re.compile("Cannot hear")])
        photograph(page, "list")
        rows.first.click()
        press(page, "I'm going")
        expect(page.get_by_text("Carer is going.")).to_be_visible()
        alert.get_by_label("A note for the report").fill("<b>All well</b>")
        press(page, "It is dealt with")
        expect(alert).to_have_count(0)

        press(page, "Report")
        expect(link := page.get_by_text("Open to print")).to_have_attribute(
            "href", re.compile("authSig")
        )
        with page.expect_popup() as opened:
            link.click()
        expect(opened.value.locator(".entry", has_text="<b>All well</b>")).to_be_visible()
        photograph(opened.value, "report")
        with page.expect_download() as saved:
            page.get_by_text("Download as CSV").click()
        assert "Carer, " in saved.value.path().read_text()
        press(page, "Close")

        press(page, "All rooms")
        page.get_by_text("Loft").click()
        expect(page.get_by_text("Nothing arrives on that UDP port")).to_be_visible()
        photograph(page, "deaf")
        home.crash()
        expect(page.get_by_text("No connection to Home Assistant.")).to_be_visible()
    assert not errors


def test_a_cord_is_answered_by_a_link_and_a_thud_is_learned(tmp_path, recordings):
    def texts():
        return [each["message"] for each in home.ask("persistent_notification/get")]

    neighbour = {"name": "Neighbour", "via": "notify.persistent_notification"}
    home = HomeAssistant(tmp_path)
    room, sensors = LiveRoom(), {"call": ["binary_sensor.cord"], "fall_wait": 15}
    with http_microphone(room) as url:
        contacts = [{"name": "Son", "via": "notify.gone"}, neighbour]
        home.seed_rooms(
            {"Bathroom": {"url": url, **sensors}}, 3, contacts=contacts, note="7 Mill Lane."
        )
        with home, browser(home, **PHONE) as page:
            page.goto("/earshot")
            home.post("/api/states/binary_sensor.cord", {"state": "on"})
            alert = page.get_by_role("alert").filter(has_text="Help requested")
            expect(alert).to_contain_text(re.compile("CalledNeighbour.*Could not be reachedSon"))
            photograph(page, "cord")
            (text,) = (each for each in texts() if "7 Mill Lane." in each)
            stranger = page.context.browser.new_page(**PHONE)
            stranger.goto(home.url + re.search(r"/api/\S+", text)[0])
            photograph(stranger, "link")
            press(stranger, "I'm going")
            for each in stranger, page:
                expect(each.get_by_text("Neighbour is going.")).to_be_visible()
            press(page, "It is dealt with")

            play(room, recordings, Sound.DOOR, Sound.HANDLING, Sound.COUGH, Sound.FALL)
            page.get_by_role("button", name="That was only a noise").click(timeout=60_000)
            expect(familiar := page.locator(".thuds")).to_contain_text("a carer said")
            familiar.scroll_into_view_if_needed()
            photograph(page, "thuds")
            press(page, "Forget it")
            expect(familiar).to_have_count(0)
    assert "blocking call" not in home.log


def test_the_card_on_a_dashboard_with_its_editor_in_another_language(home):
    with http_microphone(LiveRoom()) as url, browser(home, "ru") as page:
        home.set_up({"name": "Bathroom", "url": url}, {}, {})
        home.ask("lovelace/dashboards/create", url_path="at-home", title="Home")
        view = {"cards": [{"type": "custom:earshot-card", "rooms": [home.device("Bathroom")]}]}
        home.ask("lovelace/config/save", url_path="at-home", config={"views": [view]})
        page.goto("/at-home/0?edit=1")
        expect(page.locator("earshot-card strong")).to_have_text(re.compile("[\u0430-\u044f]"))
        page.locator("hui-card-options ha-button").first.click()
        page.locator("earshot-card-editor input").first.fill("Mum")
        expect(page.locator("hui-dialog-edit-card earshot-card h2")).to_have_text("Mum")
        photograph(page, "editor")
