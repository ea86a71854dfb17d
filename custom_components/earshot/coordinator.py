"""Run one `RoomPipeline` in Home Assistant and publish its view and events."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Collection, Sequence
from contextlib import asynccontextmanager
from datetime import datetime, timedelta
from functools import partial

from homeassistant.config_entries import ConfigEntry, ConfigSubentry
from homeassistant.core import CALLBACK_TYPE, HomeAssistant, callback
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers.dispatcher import async_dispatcher_send
from homeassistant.helpers.event import async_track_time_interval
from homeassistant.util import dt as dt_util
from homeassistant.util.signal_type import SignalType

from . import issues
from .access import refuse
from .carers.messenger import Messenger
from .carers.replies import REPLIES
from .carers.telephone import build_tel_uri
from .check_in.controller import CheckInController
from .check_in.repairs import SpeakerRepairs
from .const import CONF_CAPTURE, CONF_SPEAKER, CONF_TELEPHONE, DOMAIN
from .core.common import observations as obs
from .core.common.faults import Fault
from .core.common.observations import Mode, Observation, Reading
from .core.common.sounds import CALLS_FOR_HELP, Sound
from .core.diagnostics.replay_log import ReplayLog
from .core.incidents.events import RoomEvent
from .core.pipeline import RoomPipeline
from .core.routine.journal import Journal
from .core.routine.status import RoutineStatus
from .core.view import RoomView
from .inputs.audio import AudioInput
from .inputs.inbox import async_get_inbox, async_remove_inbox
from .inputs.sensors import SensorInput
from .inputs.signals import SignalInput
from .rooms import device
from .rooms.evaluation_timer import EvaluationTimer
from .rooms.lessons import RoomLessons
from .rooms.microphone import CaptureSwitch, Microphone, async_pin_certificate
from .rooms.rehearsal import Rehearsal
from .rooms.repairs import RoomRepairs
from .rooms.replay_files import ReplayFiles
from .rooms.shared import ROOMS_CHANGED, Shared
from .rooms.store import RoomStore
from .rooms.walk_test import WalkTestRunner

_LOGGER = logging.getLogger(__name__)
_TICK_INTERVAL = timedelta(seconds=5)


class RoomCoordinator:
    def __init__(
        self,
        hass: HomeAssistant,
        entry: ConfigEntry,
        room: ConfigSubentry,
        home: Shared,
        on_processed: Callable[["RoomCoordinator", RoomView, Sequence[Observation]], None],
        get_running_room_ids: Callable[[], Collection[str]],
    ) -> None:
        """`on_processed` receives this room, its previous view and the observations processed."""
        self._hass, self._entry, self._on_processed = hass, entry, on_processed
        self.id, self.name = room.subentry_id, device.async_name(hass, entry, room)
        self.config, self.model, self.directory = room.data, home.model, home.directory
        self.changed_signal = SignalType[()](f"{DOMAIN}_{self.id}_changed")
        self.event_signal = SignalType[RoomEvent](f"{DOMAIN}_{self.id}_event")
        self.pipeline = RoomPipeline(home.judgement, home.settings_of(room.data))
        self.lessons = RoomLessons(hass, self.id, self.name, self.model, self.changed_signal)
        self.rehearsal = Rehearsal(hass)

        self._inbox = async_get_inbox(hass, self.id)
        self._signal_input = SignalInput(hass, self.config, self._inbox.async_submit)
        self._sensor_input = SensorInput(hass, self.config, self._handle_readings)
        self.sensors = self._sensor_input.entities_by_sensor
        self.walk_test = WalkTestRunner(hass, self, self._sensor_input.get_readings)
        self.check_in = self._create_check_in()
        self.audio_input = AudioInput(
            hass,
            self.id,
            self.lessons,
            self.rehearsal,
            self.walk_test,
            self.check_in.playback.async_filter_chunk if self.check_in else None,
            self._handle_audio,
        )
        self.audio_signal = self.audio_input.chunk_signal
        self._microphone = Microphone(
            hass,
            self.config,
            self.model,
            self.lessons.taught,
            self.audio_input.async_handle_chunk,
            self._handle_stream_closed,
            partial(async_pin_certificate, hass, entry, self.id),
        )
        self._capture_switch = CaptureSwitch(hass, self.config.get(CONF_CAPTURE, ""))

        submit, signal_ids = self.async_submit_observation, self._signal_input.entity_ids
        self.tel_uri = build_tel_uri(self.config.get(CONF_TELEPHONE, ""))
        self._messenger = Messenger(
            hass,
            self.id,
            self.name,
            self.pipeline,
            submit,
            home.outages,
            home.directory,
            self.tel_uri,
        )
        self.repairs = RoomRepairs(hass, self.id, self.name, self.pipeline, signal_ids)
        self.log = ReplayLog(self.pipeline, [*self._sensor_input.entity_ids, *signal_ids])
        self.replay_files = ReplayFiles(hass, self.id, self.log)
        self._store = RoomStore(hass, self.id, self.pipeline, get_running_room_ids)

        self._timer = EvaluationTimer(hass, self._process)
        self.running = self._stopped = self._pipeline_failed = False
        self._microphone_release_count = 0
        self._deferred_events: list[RoomEvent] = []
        self._subscriptions: list[CALLBACK_TYPE] = []

    def _create_check_in(self) -> CheckInController | None:
        repairs = SpeakerRepairs(self._hass, self.id, self.name, self.pipeline.settings.words)
        if CONF_SPEAKER not in self.config:
            repairs.async_publish()  # clears the items of a speaker that was removed
            return None
        return CheckInController(
            self._hass,
            self._entry,
            self.config,
            self.pipeline,
            repairs,
            self.async_submit_observation,
            self._sensor_input.async_suppress_light,
        )

    @property
    def is_media_playing(self) -> bool:
        return self.check_in is not None and self.check_in.playback.is_media_playing

    @property
    def device_id(self) -> str | None:
        room_device = device.async_device(self._hass, self._entry, self.id)
        return room_device.id if room_device else None

    @property
    def journal(self) -> Journal:
        return self.pipeline.journal

    @property
    def view(self) -> RoomView:
        return self.pipeline.view

    @property
    def routine_status(self) -> RoutineStatus:
        return self.pipeline.journal_writer.routine_status(self.pipeline.journal_time)

    @property
    def paused(self) -> bool:
        return Mode.PAUSE in self.view.modes

    @property
    def fault(self) -> Fault | None:
        if self._pipeline_failed:
            return Fault.INTERNAL_ERROR
        return None if self.paused else self._microphone.shown_fault

    @property
    def fault_or_doubt(self) -> Fault | None:
        return self.fault or (None if self.paused else self.view.doubt)

    @property
    def hearing(self) -> bool:
        return not (self.fault or self.paused)

    @property
    def healthy(self) -> bool:
        """False for a flapping connection, even while it is up."""
        audio_ok = self.paused or not (self.view.deaf or self.view.doubt or self.fault)
        return self.running and audio_ok and not (self._pipeline_failed or self._store.failing)

    @property
    def status(self) -> str:
        if fault := self.fault_or_doubt:
            return fault.value
        return "paused" if self.paused else "listening"

    def now(self) -> float:
        return self.pipeline.time(self._hass.loop.time(), dt_util.utcnow().timestamp())

    async def async_restore(self) -> None:
        """Load the stored state and accept commands. Evaluation begins with `async_start`."""
        await asyncio.gather(self.lessons.async_restore(), self._store.async_restore())
        self.log.begin(self.now())
        self._subscriptions.append(self._messenger.async_start(self._store.secret))
        self._inbox.async_attach(self._handle_submitted)
        # A press can be shorter than a start-up or reload, so this subscription spans both.
        self._inbox.async_replace_source(self._signal_input.async_subscribe())
        self._hass.data[REPLIES].async_join(self.id, self._messenger)

    @callback
    def async_start(self) -> None:
        self._subscriptions += [
            *self._sensor_input.async_subscribe(),
            async_track_time_interval(self._hass, self._handle_tick, _TICK_INTERVAL),
            self._timer.async_cancel,
        ]
        self.running = True
        while self._deferred_events:
            self._dispatch_event(self._deferred_events.pop(0))
        self._process(self._sensor_input.get_initial_readings(), self._signal_input.get_signals())

    async def async_stop(self, *, back_soon: bool) -> None:
        self.running = False
        # No coordinator follows a shutdown, so this one keeps storing commands for the next start.
        if not self._hass.is_stopping:
            self._stopped = True
            self._inbox.async_detach()
        while self._subscriptions:
            self._subscriptions.pop()()
        closing = self._microphone.async_close(back_soon=back_soon)
        await asyncio.gather(self._store.async_save_all(), closing)
        await self.replay_files.async_save()

    @callback
    def async_withdraw(self) -> None:
        """Remove the notifications and Repairs items of a room that is disabled or removed."""
        self._hass.data[REPLIES].messengers.pop(self.id, None)
        self._messenger.async_remove()
        issues.async_clear(self._hass, self.id)

    async def async_remove(self) -> None:
        self.async_withdraw()
        async_remove_inbox(self._hass, self.id)
        self._capture_switch.async_follow(paused=False, owed=self._store.capture_owed)
        await self._store.async_remove()
        await self.lessons.async_remove()
        await self.replay_files.async_delete()

    @asynccontextmanager
    async def async_release_microphone(self) -> AsyncIterator[None]:
        """Close the stream so that a config flow can probe it. This counts as an audio outage."""
        self._microphone_release_count += 1
        try:
            await self._microphone.async_close(back_soon=True)
            self._process()
            yield
        finally:
            self._microphone_release_count -= 1
            self._process()

    @callback
    def async_submit_observation(self, observation: Observation) -> None:
        """After `async_stop`, the observation goes to the room's next coordinator."""
        self._inbox.async_submit([observation])

    async def async_submit_and_save(self, observation: Observation) -> None:
        self.async_submit_observation(observation)
        await self.async_save_state()

    async def async_save_state(self) -> None:
        """Return when the state is on disk, so that a crash cannot undo a confirmed action."""
        if not self._stopped:
            await self._store.async_save_state()

    async def async_revised(self) -> None:
        """Publish and save a change that was made directly to the journal or the model."""
        self._process()
        await self._store.async_save_all()

    async def async_reset(self) -> None:
        self.pipeline.reset_for_new_resident()
        try:
            await self.replay_files.async_delete()
            await self._hass.async_add_executor_job(self._store.delete_old_journals)
            erased = True
        except OSError:
            erased = False
        self.log.begin(self.now())
        await self.async_revised()
        if self._store.failing or not erased:
            raise HomeAssistantError(translation_domain=DOMAIN, translation_key="not_erased")

    async def async_teach(self, sound: Sound | None) -> None:
        if not self.hearing:
            raise refuse("lesson_not_hearing")
        await self.lessons.async_teach(sound)

    @callback
    def _handle_tick(self, _: datetime) -> None:
        """Poll the microphone's health, and run periodic saves. `_timer` times the evaluations."""
        self._process()
        self.walk_test.async_take([])
        self.repairs.async_report(self.fault_or_doubt)
        if self.check_in:
            self.check_in.async_handle_tick()

    @callback
    def _handle_submitted(self, observations: Sequence[Observation]) -> None:
        if self.check_in:
            self.check_in.async_handle_observations(observations)
        if self.running:
            self._process(observations)
            return
        for observation in observations:
            self._deferred_events += self.log.respond(self.now(), observation)
        self._store.async_save_soon()

    @callback
    def _handle_readings(self, readings: Sequence[Reading]) -> None:
        self._process(readings)
        self.walk_test.async_take(readings)

    @callback
    def _handle_audio(self, observations: Sequence[Observation]) -> None:
        if observations or self.view.fault:  # any chunk may end a fault
            self._process(*([observation] for observation in observations))

    @callback
    def _handle_stream_closed(self) -> None:
        """A stream that reconnects without a fault reports no end for its ongoing sounds."""
        if self.check_in:
            self.check_in.playback.async_reset()
        ongoing_sounds = () if self.fault else self.view.sounds
        self._process([obs.SoundEnded(sound) for sound in ongoing_sounds])

    def _process(self, *batches: Sequence[Observation]) -> None:
        """Process `batches` in order. The observations within a batch are simultaneous."""
        if not self.running:
            return
        now, previous_view = self.now(), self.view
        events = [event for batch in batches or [[]] for event in self._process_batch(now, batch)]
        observations = [observation for batch in batches for observation in batch]
        self._timer.async_schedule(self.pipeline.next_evaluation_at, now)
        if self.check_in and self.paused:
            self.check_in.playback.async_reset()
        self._microphone.async_set_open(not (self.paused or self._microphone_release_count))
        if CONF_CAPTURE in self.config:
            self._store.capture_owed = self._capture_switch.async_follow(
                paused=self.paused, owed=self._store.capture_owed
            )
        if events or self._store.due or any(map(_requires_save, observations)):
            self._store.async_save_soon()
            self._hass.async_create_task(self.replay_files.async_save(), eager_start=False)
        async_dispatcher_send(self._hass, self.changed_signal)
        async_dispatcher_send(self._hass, ROOMS_CHANGED)
        for event in events:
            self._dispatch_event(event)
        self._on_processed(self, previous_view, observations)

    def _process_batch(self, now: float, observations: Sequence[Observation]) -> list[RoomEvent]:
        fault = None if self.paused else self._microphone.fault
        if fault != self.view.fault:
            observations = [*observations, obs.MicrophoneState(fault)]
        try:
            events = self.log.update(now, observations)
        except Exception:
            # An unreported failure would leave the room showing a healthy state.
            if not self._pipeline_failed:
                _LOGGER.exception("Earshot failed in room %s", self.name)
            self._pipeline_failed = True
            return self.pipeline.update_after_failure(now)
        self._pipeline_failed = False
        return events

    def _dispatch_event(self, event: RoomEvent) -> None:
        async_dispatcher_send(self._hass, self.event_signal, event)
        self._messenger.async_relay(event)
        if self.check_in:
            self.check_in.async_handle_event(event)


def _requires_save(observation: Observation) -> bool:
    """True for a command, and for the start and the end (with its peak score) of a fall or cry."""
    if isinstance(observation, obs.SoundStarted | obs.SoundConfirmed | obs.SoundEnded):
        return observation.sound in CALLS_FOR_HELP
    return type(observation) in obs.RESPONSES
