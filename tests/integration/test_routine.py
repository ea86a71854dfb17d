"""Activities, the routine, the report and calibration, as Home Assistant shows them."""

import csv
import re
from datetime import timedelta

import pytest
from homeassistant.exceptions import ServiceValidationError
from homeassistant.util import dt as dt_util
from pytest_homeassistant_custom_component.components.recorder.common import (
    async_wait_recording_done,
)

from custom_components.earshot.core.routine.journal import VisitRecord
from earshot_core.storage.journal import encode_journal
from testbed.history import made_up_journal


@pytest.fixture
def fortnight(home, hass_storage):
    past = made_up_journal(14, dt_util.utcnow().timestamp())
    hass_storage["earshot.room1.journal"] = {"version": 2, "data": encode_journal(past)}


async def test_a_visit_is_named_counted_and_can_be_corrected(hass, home):
    await home.set_up()
    with pytest.raises(ServiceValidationError):
        await home.act("correct_activity", activity="bath")
    await home.visit("tap", "tooth_brushing")
    assert home.state("sensor.activity").state == "wash"
    assert home.state("event.visit").attributes["event_type"] == "wash"
    assert home.state("sensor.visits_today").state == "1"
    assert home.state("sensor.visits_today").attributes["state_class"] == "total_increasing"
    await home.act("correct_activity", activity="shower")
    assert home.state("sensor.washes_this_week").state == "1"
    await hass.config_entries.async_reload(home.entry.entry_id)
    await home.wait(300)
    await home.visit("tap", "tooth_brushing")
    assert home.state("event.visit").attributes["event_type"] == "shower"


async def test_a_new_resident_starts_afresh(home, fortnight, hass_storage):
    await home.set_up()
    assert home.state("sensor.routine_learned").state == "100"
    assert home.state("sensor.night_visits").attributes["usual"] > 0
    await home.act("reset")
    assert home.state("sensor.routine_learned").state == "0"
    assert not hass_storage["earshot.room1.journal"]["data"]["visits"]["started_at"]


async def test_the_summary_has_last_night_and_what_is_open(hass, home, fortnight):
    await home.set_up()
    await home.hear("help", "help")
    rooms = {"device_id": home.room.device_id}
    summary = await hass.services.async_call(
        "earshot", "summary", rooms, True, return_response=True
    )
    assert re.search(
        r"Night visits: \d; usually \d. Still open: call for help.$", summary["message"]
    )


async def test_an_earlier_visit_is_corrected_by_its_time(home, fortnight):
    await home.set_up()
    time = dt_util.utc_from_timestamp(home.room.journal.visits[5].started_at + 30)
    await home.act("correct_activity", activity="bath", time=time)
    assert [
        index for index, each in enumerate(home.room.journal.visits) if each.activity == "bath"
    ] == [5]


async def test_a_shared_bathroom_has_no_routine(home):
    await home.set_up(shared=True)
    assert home.state("sensor.activity")
    assert not home.state("sensor.night_visits")


async def test_the_report_keeps_names_and_notes_as_text(hass, home, fortnight, hass_client):
    await home.set_up()
    hass.config_entries.async_update_subentry(
        home.entry, home.entry.subentries["room1"], title="=1+1<b>{{7*7}}"
    )
    await home.wait(10)
    await home.hear("help", "help")
    await home.act("resolve", note='<script>alert("x")</script>')
    client = await hass_client()
    page = await (await client.get("/api/earshot/report/room1")).text()
    assert "&lt;b&gt;{{7*7}}" in page
    assert "&lt;script&gt;" in page
    assert "<script" not in page
    assert page.count("<svg") == 5
    text = await (await client.get("/api/earshot/report/room1?format=csv")).text("utf-8-sig")
    rows = list(csv.DictReader(text.splitlines()))
    assert {row["Room"] for row in rows} == {"'=1+1<b>{{7*7}}"}
    assert sum(int(row["Visits"] or 0) for row in rows) == pytest.approx(
        len(home.room.journal.visits), abs=4
    )
    assert rows[-1]["Responded"].startswith("Someone, ")
    assert min(int(row["Could hear, %"] or 100) for row in rows[1:]) < 100
    for query in "from=soon", "from=2027-02-01&to=2027-01-01", "from=2020-01-01", "to=0001-01-01":
        assert (await client.get(f"/api/earshot/report/room1?{query}")).status == 400


async def test_a_room_is_calibrated_from_the_recorder(recorder_mock, hass, home, freezer):
    began, visits = dt_util.utcnow().timestamp(), []
    for step in range(160):  # a lamp that is nearly always on
        freezer.tick(timedelta(minutes=10))
        hass.states.async_set("sensor.lux", str(100 * (step % 80 > 1)))
        hass.states.async_set("sensor.air", str(500 + 200 * (step % 12 == 0) + step % 2))
        visits += [dt_util.utcnow().timestamp()] * (step % 12 == 0)
    await async_wait_recording_done(hass)
    await home.set_up(light="sensor.lux", co2="sensor.air")
    home.room.journal.coverage[:] = [(began, "listening")]
    home.room.journal.visits[:] = [VisitRecord(at, at + 300, "toilet", True) for at in visits]
    assert not home.state("sensor.sensor_problems").attributes["calibrated"]
    await home.wait(300)
    for _ in range(50):
        await async_wait_recording_done(hass)
        await home.wait(5)
    shown = home.state("sensor.sensor_problems").attributes
    assert shown["calibrated"]
    assert shown["weights"]["bias"] + shown["weights"]["lit"] < 0
