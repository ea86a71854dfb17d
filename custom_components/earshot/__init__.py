"""Earshot listens out for an older person who lives alone."""

import asyncio
from datetime import timedelta
from functools import partial
from itertools import islice

from homeassistant.const import EVENT_CORE_CONFIG_UPDATE, EVENT_HOMEASSISTANT_STOP, Platform
from homeassistant.core import Event, HomeAssistant, callback
from homeassistant.helpers import config_validation as cv
from homeassistant.helpers.dispatcher import async_dispatcher_connect, async_dispatcher_send
from homeassistant.helpers.event import async_track_time_interval
from homeassistant.helpers.start import async_at_started
from homeassistant.helpers.typing import ConfigType
from homeassistant.util import dt as dt_util

from . import blueprint_files, issues, migration, web
from .carers import heartbeat
from .carers.directory import Directory
from .carers.replies import REPLIES, Replies
from .const import CONF_HEARTBEAT, CONF_MODEL, DOMAIN, MOST_ROOMS
from .coordinator import RoomCoordinator
from .core.common.words import load_catalogue
from .core.detection.model import DetectionModel
from .core.home.drills import drill_is_due
from .home.calibration import async_keep_calibrated
from .home.help_requests import async_register_help_sentences, async_unregister_help_sentences
from .home.runtime import EarshotConfigEntry, Home, async_reload_soon, async_rooms
from .inputs.inbox import async_remove_inbox
from .rooms import device
from .rooms.model import async_choose_model, sweep_uploads
from .rooms.renames import async_follow_renames
from .rooms.shared import ROOMS_CHANGED
from .rooms.store import async_delete, sweep
from .services import async_register_services

CONFIG_SCHEMA = cv.config_entry_only_config_schema(DOMAIN)
_HOURLY = timedelta(hours=1)
PLATFORMS = [
    Platform.BINARY_SENSOR,
    Platform.BUTTON,
    Platform.EVENT,
    Platform.SENSOR,
    Platform.SWITCH,
]


async def async_setup(hass: HomeAssistant, config: ConfigType) -> bool:
    hass.data[REPLIES] = Replies(hass)
    async_register_services(hass)
    async_follow_renames(hass)
    await web.async_serve(hass)
    return True


async def async_migrate_entry(hass: HomeAssistant, entry: EarshotConfigEntry) -> bool:
    if entry.version > 1:
        return False
    migration.async_migrate(hass, entry)
    return True


async def async_setup_entry(hass: HomeAssistant, entry: EarshotConfigEntry) -> bool:
    began_with = _settings(entry)
    model, judgement, words, *_ = await asyncio.gather(
        async_choose_model(hass, entry.options.get(CONF_MODEL)),
        hass.async_add_executor_job(DetectionModel.load),
        hass.async_add_executor_job(load_catalogue, hass.config.language),
        hass.async_add_executor_job(sweep, hass, set(entry.subentries)),
        hass.async_add_executor_job(sweep_uploads, hass, entry.options.get(CONF_MODEL)),
        blueprint_files.async_install(hass),
    )
    issues.async_report(hass, issues.NO_HEARTBEAT, False)
    entry.runtime_data = home = Home(model, judgement, words, Directory(hass, entry.options, words))
    home.has_too_many_rooms = len(entry.subentries) > MOST_ROOMS
    issues.async_report(hass, issues.TOO_MANY_ROOMS, home.has_too_many_rooms, most=str(MOST_ROOMS))
    home.rooms = {
        key: RoomCoordinator(
            hass, entry, room, home, home.async_handle_processed, partial(async_rooms, hass)
        )
        for key, room in islice(entry.subentries.items(), MOST_ROOMS)
        if not device.async_is_disabled(hass, entry, key)
    }
    await asyncio.gather(*(room.async_restore() for room in home.rooms.values()))
    new_room_ids = [key for key, room in home.rooms.items() if not room.device_id]
    await hass.config_entries.async_forward_entry_setups(entry, PLATFORMS)
    for room_id in new_room_ids:
        device.async_assign_area(hass, entry, room_id)
    await web.async_show_panel(hass)
    async_register_help_sentences(hass)

    @callback
    def on_core_config(event: Event) -> None:
        if event.data.keys() & {"language", "time_zone"}:
            async_reload_soon(hass, entry)

    @callback
    def remind(_: object = None) -> None:
        journals = (room.journal for room in home.rooms.values())
        due = drill_is_due(journals, entry.created_at.timestamp(), dt_util.utcnow().timestamp())
        issues.async_report(hass, issues.DRILL_DUE, due)

    @callback
    def start(hass: HomeAssistant) -> None:
        entry.async_on_unload(home.directory.async_start(hass))
        for room in home.rooms.values():
            room.async_start()
            entry.async_on_unload(async_dispatcher_connect(hass, room.event_signal, remind))
        entry.async_on_unload(
            async_track_time_interval(hass, remind, _HOURLY, cancel_on_shutdown=True)
        )
        remind()

    @callback
    def announce() -> None:
        async_dispatcher_send(hass, ROOMS_CHANGED)

    # With every room disabled, nothing else would tell the card that Earshot has loaded.
    entry.async_on_unload(entry.async_on_state_change(announce))
    # An overdue alert fires at once, so automations and notifiers must be ready for it.
    entry.async_on_unload(async_at_started(hass, start))
    if url := entry.options.get(CONF_HEARTBEAT):
        entry.async_on_unload(heartbeat.async_beat(hass, url, lambda: home.watching))
    entry.async_on_unload(async_keep_calibrated(hass, home))
    entry.async_on_unload(hass.bus.async_listen(EVENT_HOMEASSISTANT_STOP, home.async_stop))
    entry.async_on_unload(hass.bus.async_listen(EVENT_CORE_CONFIG_UPDATE, on_core_config))
    entry.async_on_unload(entry.add_update_listener(_async_reload))
    entry.async_on_unload(
        device.async_follow_devices(hass, entry, partial(async_reload_soon, hass, entry))
    )
    if _settings(entry) != began_with:  # they changed before anything listened for that
        hass.loop.call_soon(async_reload_soon, hass, entry)
    return True


def _settings(entry: EarshotConfigEntry) -> object:
    return entry.options, {key: (room.title, room.data) for key, room in entry.subentries.items()}


async def async_unload_entry(hass: HomeAssistant, entry: EarshotConfigEntry) -> bool:
    async_dispatcher_send(hass, ROOMS_CHANGED)
    await entry.runtime_data.async_stop()
    for room_id, room in entry.runtime_data.rooms.items():
        if room_id not in entry.subentries:
            await room.async_remove()
        elif device.async_is_disabled(hass, entry, room_id):
            room.async_withdraw()
    return await hass.config_entries.async_unload_platforms(entry, PLATFORMS)


async def async_remove_entry(hass: HomeAssistant, entry: EarshotConfigEntry) -> None:
    for room_id in entry.subentries:
        async_remove_inbox(hass, room_id)
    await async_delete(hass, entry.subentries)
    await hass.async_add_executor_job(sweep, hass, ())
    await hass.async_add_executor_job(sweep_uploads, hass, None)
    await blueprint_files.async_forget(hass)
    if replies := hass.data.get(REPLIES):
        for room_id in list(replies.messengers):
            replies.messengers.pop(room_id).async_remove()
    issues.async_clear(hass)
    web.async_hide_panel(hass)
    async_unregister_help_sentences(hass)


async def _async_reload(hass: HomeAssistant, entry: EarshotConfigEntry) -> None:
    async_reload_soon(hass, entry)
