"""A family proves Earshot in their own home: the walk test, the trial and the replay file."""

import csv
import gzip
import json
import re
from datetime import timedelta

import pytest
from homeassistant.core import Context
from homeassistant.exceptions import ServiceValidationError
from homeassistant.util import dt as dt_util

from custom_components.earshot.core.common.observations import UnlearnPeriod
from custom_components.earshot.core.diagnostics.walk_sensors import Step
from custom_components.earshot.rooms import replay_files

REPLAY = "/api/earshot/replay/room1"
REPORT = "/api/earshot/report/room1"


async def test_the_walk_tests_thud_raises_nothing_but_a_call_does(home):
    await home.set_up(fall_wait=15)
    walk_test = home.room.walk_test
    await walk_test.async_begin(Step.ENTER)
    await home.hear("door", "footsteps", "handling", "handling")
    for step in Step.STILL, Step.THUD:
        await walk_test.async_begin(step)
    await home.hear("fall")
    await home.wait(60)
    assert not home.first
    await walk_test.async_begin(Step.LEAVE)
    said = [str(each.text) for each in await walk_test.async_begin(Step.FINISH)]
    assert "Earshot heard the thud as a fall." in said
    with pytest.raises(ServiceValidationError):
        await walk_test.async_begin(Step.STILL)
    for step in Step.ENTER, Step.STILL, Step.THUD:
        await walk_test.async_begin(step)
    await home.hear("help", "help")
    assert home.first


async def test_a_trial_sends_a_quiet_notice_that_says_so_and_a_call_still_rings(home):
    await home.set_up(fall_wait=15)
    await home.act("trial")
    await home.hear("door", "footsteps", "handling", "handling", "fall")
    await home.wait(180)
    (notice,) = home.first
    assert notice.data["data"]["importance"] == "low"
    assert "In a trial" in notice.data["message"]
    assert home.state("binary_sensor.problem").state == "off"
    await home.hear("help", "help")
    assert home.first[-1].data["data"]["channel"] == "alarm_stream"
    assert "In a trial" not in home.first[-1].data["message"]


async def test_every_entry_is_stored_reported_and_erased(hass, home, hass_client, hass_storage):
    kim, lee = [
        Context(user_id=(await hass.auth.async_create_user(name, group_ids=["system-users"])).id)
        for name in ("Kim", "Lee")
    ]
    await home.set_up()
    await home.act("raise_alert")
    await home.act("acknowledge", kim)
    await home.act("resolve", lee)
    await home.act("mark_incident", kim, verdict="real", note="She was dizzy.")
    await home.act("mark_incident", lee, note="<b>Doctor</b> {who}")
    await home.act("report_missed_fall", lee, time=dt_util.now(), note="By the bath.")
    await home.act("visitors", kim)
    with pytest.raises(ServiceValidationError):
        await home.act("mark_incident", incident="none", verdict="real")
    await hass.config_entries.async_reload(home.entry.entry_id)

    client = await hass_client()
    table = await (await client.get(f"{REPORT}?format=csv")).text("utf-8-sig")
    alert, missed = (row for row in csv.DictReader(table.splitlines()) if row["Incident"])
    assert alert["Responded"] == "Kim, 12:00"
    assert alert["How it ended"].endswith("Marked as real. She was dizzy. <b>Doctor</b> {who}")
    assert alert["History"].split(" | ") == [
        "12:00 An alert was raised.",
        "12:00 First was called.",
        "12:00 Kim said that they were going.",
        "12:00 Lee marked it as resolved.",
        "12:00 Kim marked it as real.",
        "12:00 Kim wrote: She was dizzy.",
        "12:00 Lee wrote: <b>Doctor</b> {who}",
    ]
    assert missed["History"] == "12:00 Lee reported this fall. | 12:00 Lee wrote: By the bath."
    page = await (await client.get(REPORT)).text()
    assert "Lee wrote: &lt;b&gt;Doctor" in page
    assert "Set by Kim." in page

    private_text = re.compile("Kim|Lee|First|dizzy|Doctor|bath")
    replay = gzip.decompress(await (await client.get(REPLAY)).read()).decode()
    marks = json.loads(replay.splitlines()[0])["marks"]
    assert [(mark["stage"], mark["is"]) for mark in marks] == [
        ("alert", "real"),
        ("missed", "real"),
    ]
    assert not private_text.search(replay)
    await home.act("reset")
    assert not private_text.search(json.dumps(hass_storage["earshot.room1.journal"]))


async def test_only_real_incidents_are_unlearned(home, monkeypatch):
    await home.set_up()
    await home.act("raise_alert")
    raised_at, observations = dt_util.utcnow().timestamp(), []
    await home.wait(10)
    monkeypatch.setattr(home.room, "async_submit_observation", observations.append)
    await home.act("mark_incident", verdict="false", note="Probably the cat.")
    await home.act("mark_incident", verdict="real")
    await home.act("report_missed_fall", time=dt_util.utc_from_timestamp(raised_at - 3600))
    assert observations == [
        UnlearnPeriod(raised_at - 600, raised_at),
        UnlearnPeriod(raised_at - 4200, raised_at - 3000),
    ]


async def test_only_an_administrator_gets_the_replay_file(
    home, hass_client, hass_read_only_access_token
):
    await home.set_up()
    assert (await (await hass_client(hass_read_only_access_token)).get(REPLAY)).status == 403
    refused = await (await hass_client()).get(f"{REPLAY}?to=2001-01-01&language=de")
    assert "aus diesem Zeitraum keine Daten" in await refused.text()


async def test_the_log_is_bounded_outlasts_a_torn_file_and_is_deleted_with_the_history(
    hass, home, hass_client, freezer, tmp_path, monkeypatch
):
    def files():
        return sorted(tmp_path.glob(".storage/earshot.room1.replay.*"))

    async def stretch(**later):
        freezer.tick(timedelta(**later))
        await hass.config_entries.async_reload(home.entry.entry_id)
        await home.wait(5)
        await home.hear("toilet_flush")
        await home.room.replay_files.async_save()

    await home.set_up(expect_visits=False)
    await stretch(minutes=1)
    torn, _ = files()
    torn.write_bytes(torn.read_bytes()[:-20])
    file = await (await (await hass_client()).get(REPLAY)).read()
    assert b"toilet_flush" in gzip.decompress(file)
    await stretch(days=22)
    assert len(files()) == 1
    monkeypatch.setattr(replay_files, "_MOST_BYTES", 100)
    await stretch(minutes=1)
    assert len(files()) == 1
    await home.act("reset")
    await home.room.replay_files.async_save()
    assert b"sound_started" not in gzip.decompress(b"".join(e.read_bytes() for e in files()))
