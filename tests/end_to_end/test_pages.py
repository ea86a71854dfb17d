"""A family's use of the pages, on a phone. The tests share one Home Assistant."""

import gzip
import json
import re
import shutil
import socket
import time
from contextlib import ExitStack, contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Event, Lock
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from earshot_core.common.clock import DAY, HOUR
from earshot_core.detection.model import DetectionModel
from earshot_core.hearing.model import SHIPPED_MODEL
from earshot_core.storage.journal import encode_journal
from model_tools.replay_file import ReplayFile
from testbed.browser import browser, signed_in
from testbed.history import made_up_journal
from testbed.home_assistant import HomeAssistant
from testbed.microphones import LiveRoom, http_microphone, serving, udp_microphone
from testbed.network import HOST, free_udp_ports, wait_for
from tests.end_to_end.pages import PHONE, button, photograph, press

RADAR, LAMP, HALL = "binary_sensor.radar", "light.lamp", "binary_sensor.hall"


def past():
    """Two weeks, with two days unheard."""
    made = made_up_journal(14, now := time.time())
    made.visits[:] = [
        each for each in made.visits if not 8 * DAY < now - each.started_at < 11 * DAY
    ]
    made.coverage[1:1] = [(now - 11 * DAY, "deaf"), (now - 8 * DAY - HOUR, "listening")]
    return encode_journal(made)


@contextmanager
def one_client_at_a_time(url):
    """Stand before a microphone and turn a second caller away, as small firmwares do."""
    busy, stop, place = Lock(), Event(), urlsplit(url)

    class Handler(BaseRequestHandler):
        def handle(self):
            if not busy.acquire(blocking=False):
                return
            with suppress(OSError), socket.create_connection((HOST, place.port), 10) as microphone:
                microphone.sendall(self.request.recv(4096))
                while not stop.is_set() and (data := microphone.recv(4096)):
                    self.request.sendall(data)
            busy.release()

    with ThreadingTCPServer((HOST, 0), Handler) as server, serving(server, stop):
        yield f"http://{HOST}:{server.server_address[1]}{place.path}"


@pytest.fixture(scope="module")
def house(tmp_path_factory, chromium):
    home, (port, dead) = HomeAssistant(tmp_path_factory.mktemp("home")), free_udp_ports(2)
    home.udp_port, home.dead_port = port, dead
    with ExitStack() as stack:
        stack.enter_context(udp_microphone(LiveRoom(), port))
        home.loft_url = stack.enter_context(http_microphone(LiveRoom()))
        home.held_url = stack.enter_context(one_client_at_a_time(home.loft_url))
        sensors = {"presence": [RADAR], "light": [LAMP], "motion_elsewhere": [HALL]}
        rooms = {
            "Bathroom": {"url": f"udp://127.0.0.1:{port}", **sensors},
            "Loft": {"url": home.held_url},
            "Shed": {"url": f"udp://127.0.0.1:{dead}"},
        }
        contacts = [{"name": "Son", "via": "notify.persistent_notification"}]
        contacts.append({"name": "Jo & Al", "via": "notify.gone"})
        home.seed_rooms(rooms, 3, contacts=contacts, note="7 Mill Lane.")
        home.seed("earshot.room0.journal", 2, 1, past())
        stack.enter_context(home)
        for entity in RADAR, LAMP, HALL:
            sense(home, entity, "off")
        home.bathroom = home.device("Bathroom")
        # At some hours the made-up past ends in a change of routine.
        home.call("earshot.resolve", device_id=home.bathroom)
        home.relative = home.add_user("Kim", "system-users")
        home.chromium = stack.enter_context(browser(home)).context.browser
        yield home
        assert "blocking call" not in home.log
        assert "custom_components/earshot" not in home.log


@pytest.fixture
def visit(house):
    """Open a page, by default the bathroom's, as a relative who is no administrator."""
    pages, errors = [], []

    def visit(tokens=house.relative, path="/earshot", language="en", **options):
        page = signed_in(house.chromium, house, tokens, language, **PHONE | options)
        pages.append(page)
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.goto(path)
        if path == "/earshot":
            page.locator("button.room", has_text="Bathroom").press("Enter")
        return page

    yield visit
    for page in pages:
        page.context.close()
    for action in "pause", "visitors", "away", "trial":
        house.call(f"earshot.{action}", device_id=house.bathroom, duration=0)
    house.call("earshot.resolve", device_id=house.bathroom)
    assert not [each for each in errors if "earshot_files" in each]


def sense(home, entity, state):
    home.post(f"/api/states/{entity}", {"state": state})


def alert(home, reason):
    home.call("earshot.raise_alert", device_id=home.bathroom, reason=reason)


def test_a_second_tap_lands_on_nothing_and_a_note_outlasts_its_alert(house, visit):
    page = visit(has_touch=True)
    alert(house, "She rang.")
    (over := button(page, "It is dealt with")).tap()
    expect(over).to_have_count(0)
    # Whatever has slid under the finger, and even Pause itself, does not stop the listening.
    (pause := button(page, "Pause")).scroll_into_view_if_needed()
    box = pause.bounding_box()
    for _ in range(2):
        page.touchscreen.tap(box["x"] + 9, box["y"] + 9)
    assert house.entity("switch.bathroom_pause")["state"] == "off"

    page = visit()
    alert(house, "She rang again.")
    page.locator(".incident").get_by_label("A note for the report").fill("<b>Dizzy</b>")
    expect(page.locator(".incident")).to_contain_text("Raised")
    photograph(page, "alert")
    house.call("earshot.resolve", device_id=house.bathroom)
    case = page.locator(".cases details", has_text="She rang again.")
    expect(case.locator(".note")).to_have_text("Kim wrote: <b>Dizzy</b>")
    (note_field := case.get_by_label("A note for the report")).fill("Better now.")
    press(case, "Save the note")
    expect(case.locator(".note")).to_have_text(
        ["Kim wrote: <b>Dizzy</b>", "Kim wrote: Better now."]
    )
    expect(note_field).to_have_value("")
    expect(case.locator(".entries")).to_contain_text(re.compile("Son was called.*Carer marked it"))
    press(case, "It was false")
    expect(case.locator("summary")).to_contain_text("Marked as false.")
    press(page, "Report a missed fall")
    page.get_by_label("Time").fill("2199-01-01T10:00")
    press(page, "Save")
    expect(page.locator(".missed .problem")).to_contain_text("not in the future")
    page.get_by_label("Time").fill(time.strftime("%Y-%m-%dT%H:%M", time.gmtime()))
    press(page, "Save")
    expect(page.locator(".record")).to_contain_text(
        re.compile("In simulation.*radar.*False: 1.*Falls missed: 1.*False alerts a month: 2.1")
    )
    photograph(page, "past")


def test_a_mode_says_what_is_off_and_until_when(house, visit):
    page = visit()
    press(page, "Visitors")
    page.get_by_label("How long").select_option("3 days")
    photograph(page, "choose")
    press(page, "Start")
    until = re.compile(r"Visitors, until \w{3}, \w{3} \d+, \d+:\d\d\s[AP]M")
    expect(page.locator(".mode")).to_contain_text(until)
    expect(page.locator(".mode")).to_contain_text("Set by Kim.")
    expect(page.locator(".mode")).to_contain_text("an unused room raises no alert")
    press(page, "Trial")
    press(page, "Start")
    expect(page.get_by_text("Trial, until")).to_be_visible()
    expect(page.locator("header .warn")).to_contain_text("on trial")
    photograph(page, "modes")
    press(page.locator(".mode", has_text="Trial"), "End it now")
    expect(page.locator("header")).to_have_text(re.compile("Notice: End of the trial"))
    expect(page.locator("header .warn")).to_be_visible()
    expect(page.locator(".incident")).to_contain_text("False: 0")

    press(page, "All rooms")
    press(page, "Away, for the whole home")
    press(page, "Start")
    expect(page.locator("button.room", has_text="Away, until")).to_have_count(3)
    expect(page.locator("button.room", has_text="Bathroom")).to_contain_text(until)
    photograph(page, "away")
    press(page, "Home again")
    house.await_state("switch.loft_away", "off")


def test_the_sound_check_knows_a_pause_and_spares_a_second_call(house, visit):
    page = visit()
    page.clock.install()
    house.call("earshot.pause", device_id=house.bathroom)
    press(page, "Sound check")
    expect(page.locator(".check")).to_contain_text("Earshot is paused.")
    press(page, "End it now")
    for step in "1/4", "2/4":
        expect(page.locator(".ask")).to_contain_text(step)
        press(page, "Skip")
    press(page, "Start")
    expect(page.get_by_text("This raises no alert.")).to_be_visible()
    page.clock.fast_forward(40_000)
    expect(page.get_by_text("Earshot did not recognise it.")).to_be_visible()
    expect(button(page, "Start")).to_be_visible()
    expect(page.locator("header")).to_contain_text("Being tested.")
    photograph(page, "missed")
    press(page, "Close")
    expect(page.locator("header")).to_contain_text("Listening.")


def test_the_walk_test_says_what_is_wrong_with_each_sensor(house, visit):
    page = visit()
    press(page, "Walk test")
    changes = [
        [],
        [(LAMP, "on"), (RADAR, "on")],
        [(RADAR, "off"), (LAMP, "off")],
        [],
        [(HALL, "on")],
    ]
    for step, sensed in enumerate(changes):
        expect(page.locator(".ask")).to_contain_text(f"{step + 1}/5")
        for entity, state in sensed:
            sense(house, entity, state)
        if step == 3:
            expect(page.get_by_text("This raises no alert.")).to_be_visible()
        press(page, "Next" if step else "Start")
    results = page.locator(".results")
    expect(results).to_contain_text(re.compile(r"radar: The radar lost you after \d+ seconds"))
    expect(results).to_contain_text("lamp: The light is on a timer")
    expect(results).to_contain_text("hall: It works.")
    expect(results).to_contain_text("did not hear the thud")
    expect(results).to_contain_text("Had you stayed still")
    photograph(page, "walk")
    sense(house, HALL, "off")


def test_a_reader_abroad_who_may_only_look(house, visit):
    reader = house.add_user("Lee", "system-read-only")
    page = visit(reader, language="de", timezone_id="Asia/Tokyo", has_touch=True)
    house.call("earshot.drill", device_id=house.bathroom)
    expect(page.locator(".incident")).to_contain_text("Dies ist nur ein Probealarm.")
    expect(page.locator(".zone")).to_contain_text("UTC")
    expect(page.locator("ha-card button")).to_have_text(["Alle Räume", "Bericht"])
    page.locator("summary", has_text="Besuche heute").press("Enter")
    expect(page.locator(".visits select")).to_have_count(0)
    house.call("earshot.resolve", device_id=house.bathroom)

    bars, reading = page.locator(".bars").first, page.locator(".reading").first
    today = page.locator("summary", has_text="Besuche heute").inner_text().split()[-1]
    expect(reading).to_have_text(re.compile(rf"\d\d\.\d\d\.\d{{4}}: ({today}|Nicht gehört)"))
    bars.locator("i.deaf").first.tap()
    expect(reading).to_contain_text("Nicht gehört")
    for key in "End", "ArrowLeft":
        bars.press(key)
    expect(reading).to_have_text(re.compile(r": \d+$"))
    date, count = reading.inner_text().split(": ")
    expect(page.locator("h4").last).to_have_text(f"{date}. Besuche: {count}")
    photograph(page, "reader")

    press(page, "Bericht")
    for start, message in ("", "beide Daten"), ("2001-01-01", "höchstens 400 Tage"):
        page.get_by_label("Von").fill(start)
        expect(page.locator(".report .problem")).to_contain_text(message)
    page.get_by_label("Von").fill(time.strftime("%Y-%m-%d", time.gmtime(time.time() - 28 * DAY)))
    expect(page.get_by_text("Wiedergabedatei")).to_have_count(0)
    with page.expect_popup() as opened:
        page.get_by_role("link", name="Zum Drucken öffnen").press("Enter")
    report = opened.value
    report.emulate_media(media="print")
    report.set_viewport_size({"width": 680, "height": 1000})  # A4, within its margins
    row = report.locator("tr", has_text=date).last
    expect(row.locator("td").nth(1)).to_have_text(count)
    assert row.bounding_box()["height"] < 30
    expect(report.locator(".cases")).to_contain_text("Dies ist nur ein Probealarm.")
    expect(report.locator("dd").first).to_have_text(re.compile(r"\d,\d"))
    assert 70 < int(report.locator("dd").last.inner_text()) < 85
    assert not re.search(r"\d{4}-\d\d-\d\d", report.locator("body").inner_text())
    photograph(report, "printed")


def test_the_microphone_form_keeps_what_was_typed_and_tries_what_earshot_holds(house, visit):
    def errors(**answers):
        return house.change_room("room0", {"name": "Bathroom", **answers}).get("errors")

    assert errors(url=f"udp://127.0.0.2:{house.udp_port}") == {"base": "nothing_sent"}
    assert not errors(url=f"udp://127.0.0.1:{house.udp_port}?bits=16")
    assert not house.change_room("room1", {"name": "Loft", "url": f"{house.held_url}?b"})["errors"]
    for room in "bathroom", "loft":
        house.await_state(f"sensor.{room}_microphone", "listening")

    page = visit(house.tokens, "/config/integrations/integration/earshot")
    page.get_by_role("button", name="Add a room").first.click()
    typed = {"Stream address": f"{house.loft_url}?key=1", "User name": "mic", "Password": "p#ss"}
    for name, text in typed.items():
        page.get_by_role("textbox", name=name).fill(text)
    page.get_by_role("button", name="Submit").click()
    expect(page.get_by_text("Another room has that name.")).to_be_visible()
    for name, text in (typed | {"Password": "\u2022" * 4}).items():
        expect(page.get_by_role("textbox", name=name)).to_have_value(text)
    page.get_by_role("textbox", name="Name of the room").fill("Cellar")
    page.get_by_role("button", name="Submit").click()
    expect(page.get_by_text("would help most: a light sensor")).to_be_visible()
    photograph(page, "sensors")

    page.goto("/config/repairs")
    expect(page.get_by_text("Earshot cannot reach Jo & Al")).to_be_visible()
    offered = house.ask("blueprint/list", domain="automation")
    assert offered["earshot/let_help_in.yaml"]["metadata"]["name"].startswith("Earshot")


def test_a_box_that_is_left_open_says_what_is_true_now(house, visit):
    page = visit()
    press(page, "All rooms")
    page.locator("button.room", has_text="Shed").press("Enter")
    box = page.locator(".incident")
    expect(box).to_contain_text("Nothing arrives on that UDP port", timeout=90_000)
    with udp_microphone(LiveRoom(), house.dead_port):
        expect(box).to_contain_text("Earshot can hear again")
        expect(page.locator("header .warn")).to_contain_text("Listening. Notice: Cannot hear")
        photograph(page, "hears-again")


def test_a_model_is_uploaded_through_the_form(house, visit, tmp_path):
    page = visit(house.tokens, "/config/integrations/integration/earshot")
    page.get_by_role("button", name="Configure").first.click()
    (own := tmp_path / "mine.onnx").write_bytes(SHIPPED_MODEL.read_bytes()[:1000])
    for answer in "mine.onnx cannot be used: it is damaged", "Options successfully saved":
        with page.expect_response("**/api/file_upload"):
            page.locator("ha-selector-file input[type=file]").set_input_files(own)
        expect(page.locator("ha-selector-file")).to_contain_text("mine.onnx")
        page.get_by_role("button", name="Submit").click()
        expect(page.get_by_text(answer)).to_be_visible()
        photograph(page, f"upload-{own.stat().st_size}")
        shutil.copy(SHIPPED_MODEL, own)
    (kept,) = house.folder.glob("earshot/uploaded/*")
    assert kept.read_bytes() == own.read_bytes()
    house.await_state("sensor.bathroom_microphone", "listening")


def test_the_card_follows_a_device_and_says_when_its_room_is_gone(house, visit):
    loft = house.device("Loft")
    house.ask("lovelace/dashboards/create", url_path="at-home", title="Home")
    cards = [{"type": "custom:earshot-card", "rooms": [each]} for each in (loft, "gone")]
    house.ask("lovelace/config/save", url_path="at-home", config={"views": [{"cards": cards}]})
    page = visit(path="/at-home/0")
    card, other = page.locator("earshot-card").first, page.locator("earshot-card").last
    expect(other).to_contain_text("A room of this card has been removed.")
    house.ask("config/device_registry/update", device_id=loft, name_by_user="Attic")
    expect(card.locator("header")).to_contain_text("AtticListening.")
    house.call("earshot.raise_alert", device_id=loft)
    wait_for(lambda: "Earshot, Attic" in str(house.ask("persistent_notification/get")), 20, "it")
    house.call("earshot.resolve", device_id=loft)
    house.ask("config/device_registry/update", device_id=loft, disabled_by="user")
    expect(card).to_contain_text("this room's device is disabled")


def test_the_page_comes_back_after_a_restart_and_all_of_it_replays(house, visit):
    page = visit(house.tokens)
    alert(house, "Mum's pendant.")
    press(page, "I'm going")
    expect(page.get_by_text("Carer is going.")).to_be_visible()
    house.stop()
    house.start()
    expect(page.get_by_text("Carer is going.")).to_be_visible(timeout=60_000)
    if not page.locator(".incident").count():
        page.locator("button.room", has_text="Bathroom").press("Enter")
    press(page, "False alarm")
    expect(page.locator(".incident")).to_have_count(0)
    press(page, "Report")
    photograph(page, "report-form")
    with page.expect_download() as saved:
        page.get_by_role("link", name="Download a replay file").click()

    text = gzip.decompress(saved.value.path().read_bytes()).decode()
    for private in "Mum", "Kim", "Son", "Carer", "Mill", "Bathroom", "127.0", "Dizzy", RADAR:
        assert private not in text
    assert json.loads(text.splitlines()[0])["marks"][-1]["is"] == "false"
    file = ReplayFile(saved.value.path())
    assert list(file.play(DetectionModel.load()))
    assert file.replayed == file.recorded
    assert [each.event for each in file.recorded if each.kind == "call"][-3:] == [
        "alert",
        "acknowledged",
        "resolved",
    ]
