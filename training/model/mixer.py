"""Mix training segments in batches, on the device that holds the audio library.

The layout of a batch is drawn with NumPy, and all signal processing is done in PyTorch.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import pad

from earshot_core.common.audio import SAMPLE_RATE, Floats
from earshot_core.common.sounds import Sound
from model_tools.scenes.acoustics import tiled_room

from ..fit import Tensors
from . import dsp
from .library import NO_LABEL, AudioLibrary
from .network import FRAMES_PER_STEP, FRONT_END
from .outputs import OUTPUTS

SEGMENT_STEPS = 128
STEP_SAMPLES = FRAMES_PER_STEP * FRONT_END.hop
SEGMENT_SAMPLES = SEGMENT_STEPS * STEP_SAMPLES
_EVENT_SLOTS = 10
_EVENT_BUFFER_SAMPLES = 2**17
_MAX_EVENT_SAMPLES = _EVENT_BUFFER_SAMPLES - SAMPLE_RATE - 512  # leaves room for the reverberation
_PRE_ROLL_SAMPLES = 512  # for the pre-ringing of zero-phase filters
_TAIL_SAMPLES = SAMPLE_RATE // 4
_SIMULATED_ROOM_COUNT = 500
_RECEPTIVE_FIELD_STEPS = 32
_STEPS_AFTER_FALL = 3  # what follows an impact distinguishes it from footsteps and knocks
_TEACHER_LEVEL_DBFS = -24
_STEADY = [Sound.SHOWER, Sound.TAP, Sound.DRYER_OR_SHAVER, Sound.MACHINE, Sound.ALARM, Sound.MUSIC]
_REMOTE_SOUNDS = [Sound.DOOR, Sound.KNOCK, Sound.FOOTSTEPS]
_FALL_INDEX, _MACHINE_INDEX = OUTPUTS.index(Sound.FALL), OUTPUTS.index(Sound.MACHINE)

Array = NDArray[Any]


@dataclass(frozen=True)
class Augmentation:
    """The probability of each augmentation.

    Args:
        warp: For an event: a change of speed or a reversal so strong that only teachers label it.
        remote_impact: For an event: an impact on another floor, which is never a fall.
        background: For a segment without a fan: running water, a machine, music or an alarm.
        fan: For a segment: broadband noise 3 to 20 dB below the events.
        electrical_tone: For a segment: mains hum, or the whine of a power supply.
        noise_suppression: For a segment: spectral subtraction, as in a voice satellite.
        gain_control: For a segment: automatic gain control.
        dropouts: For a segment: up to 12 gaps of 20 to 200 ms.
        telephone: For a segment: a bandwidth of 4 kHz, and half of the time G.711 companding.
    """

    warp: float = 0.18
    remote_impact: float = 0.03
    background: float = 0.42
    fan: float = 0.38
    electrical_tone: float = 0.2
    noise_suppression: float = 0.1
    gain_control: float = 0.12
    dropouts: float = 0.1
    telephone: float = 0.18


@dataclass(frozen=True)
class MixedBatch:
    audio: Tensor
    """[segment, sample], as the microphone delivers it."""
    clean_audio: Tensor
    """For the teachers: at a fixed level, without room noise and device effects."""
    targets: Tensors
    """`absent` [segment, step, output], and for each [segment, slot]: `spans` (first step and
    end step), `labels` (as in `AudioLibrary`) and `excerpts` (library index, or -1)."""


@dataclass(frozen=True)
class _Events:
    """Each array is [segment, slot]."""

    excerpts: Array
    is_used: Array
    is_warped: Array
    is_remote: Array
    speeds: Array
    starts: Array
    lengths: Array


@dataclass(frozen=True)
class _Scenes:
    """Each array is [segment]."""

    levels_db: Array
    noise_margins_db: Array
    has_fan: Array
    has_background: Array
    is_sparse: Array
    """The background is labelled, and is heard alone for longer than the receptive field."""
    backgrounds: Array
    rooms: Array


class _Random:
    """Draws parameters with NumPy, and noise on the device."""

    def __init__(self, rng: Generator, device: torch.device) -> None:
        self.rng, self.device = rng, device
        self._generator = torch.Generator(device).manual_seed(int(rng.integers(2**62)))

    def to_column(self, values: Array) -> Tensor:
        return torch.as_tensor(values, dtype=torch.float32, device=self.device)[:, None]

    def draw_uniform(self, low: float, high: float, row_count: int) -> Tensor:
        return self.to_column(self.rng.uniform(low, high, row_count))

    def draw_log_uniform(self, low: float, high: float, row_count: int) -> Tensor:
        return self.draw_uniform(np.log(low), np.log(high), row_count).exp()

    def draw_mask(self, probability: float | Array, row_count: int) -> Tensor:
        return self.to_column(self.rng.random(row_count) < probability).bool()

    def draw_normal(self, *shape: int) -> Tensor:
        return torch.randn(shape, generator=self._generator, device=self.device)

    def draw_equaliser(self, hz: Tensor, spread_db: float, row_count: int) -> Tensor:
        terms_db = spread_db * self.draw_normal(row_count, dsp.EQUALISER_TERMS)
        return dsp.compute_equaliser_gain(hz, terms_db)

    def draw_noise(self, row_count: int, sample_count: int) -> Tensor:
        """Rumble or rushing air above a microphone's hiss, with an RMS of 1."""
        hz = dsp.get_frequencies(sample_count, self.device)
        low_hz = self.draw_uniform(25, 120, row_count)
        gain = dsp.compute_band_gain(hz, low_hz, self.draw_log_uniform(100, 2500, row_count), 1)
        gain = gain + self.draw_log_uniform(0.003, 0.2, row_count)
        gain = gain * self.draw_equaliser(hz, 2.5, row_count)
        noise = dsp.apply_response(self.draw_normal(row_count, sample_count), gain)
        return noise / dsp.compute_rms(noise)

    def apply_to_some(
        self, audio: Tensor, probability: float | Array, effect: Callable[[Tensor, Array], Tensor]
    ) -> None:
        """Replace random rows of `audio` by `effect(rows, row_indices)`."""
        indices = np.flatnonzero(self.rng.random(len(audio)) < probability)
        if len(indices):
            rows = torch.as_tensor(indices, device=self.device)
            audio[rows] = effect(audio[rows], indices)


class SegmentMixer:
    def __init__(
        self, library: AudioLibrary, measured_rooms: list[Floats], augmentation: Augmentation
    ) -> None:
        self._library, self._augmentation = library, augmentation
        self._device, rng = library.samples.device, np.random.default_rng(0)
        rooms = [np.ones(1, np.float32), *(tiled_room(rng) for _ in range(_SIMULATED_ROOM_COUNT))]
        rooms += [room[max(0, int(np.abs(room).argmax()) - 100) :] for room in measured_rooms]
        padded = [np.pad(room, (0, SAMPLE_RATE))[:SAMPLE_RATE] for room in rooms]
        self._rooms = torch.from_numpy(np.array(padded)).to(self._device)
        # Room 0 is anechoic: the recordings have rooms of their own.
        weights = [0.22, *[0.56 / _SIMULATED_ROOM_COUNT] * _SIMULATED_ROOM_COUNT]
        weights += [0.22 / len(measured_rooms) for _ in measured_rooms]
        self._room_probabilities = np.array(weights) / sum(weights)

    def mix(self, segment_count: int, rng: Generator) -> MixedBatch:
        random = _Random(rng, self._device)
        scenes = self._draw_scenes(segment_count, rng)
        events = self._draw_events(scenes, rng)
        sound = self._render_events(scenes, events, random)
        self._add_backgrounds(sound, scenes, random)
        noise = random.draw_noise(segment_count, SEGMENT_SAMPLES)
        clean_audio = (sound + 0.01 * noise) * 10 ** (_TEACHER_LEVEL_DBFS / 20)
        random.apply_to_some(
            noise,
            self._augmentation.electrical_tone + 0.3 * scenes.has_fan,
            lambda rows, _: _add_tones(rows, random),
        )
        # The other segments have the digital silence of a file or a noise gate.
        noise *= random.draw_mask(np.where(scenes.has_fan, 1, 0.9), segment_count)
        audio = sound + noise * dsp.to_amplitude(-random.to_column(scenes.noise_margins_db))
        audio *= dsp.to_amplitude(random.to_column(scenes.levels_db))
        audio = self._apply_device_effects(audio, random)
        return MixedBatch(audio, clean_audio, self._create_targets(scenes, events))

    def _draw_scenes(self, count: int, rng: Generator) -> _Scenes:
        has_fan = rng.random(count) < self._augmentation.fan
        has_background = ~has_fan & (rng.random(count) < self._augmentation.background)
        is_typical = rng.random(count) < 0.7
        return _Scenes(
            np.where(is_typical, rng.uniform(-38, -20, count), rng.uniform(-58, -12, count)),
            np.where(has_fan, rng.uniform(3, 20, count), rng.uniform(20, 55, count)),
            has_fan,
            has_background,
            has_background & (rng.random(count) < 0.4),
            _draw_indices(self._library.background_probabilities, (count,), rng),
            _draw_indices(self._room_probabilities, (count,), rng),
        )

    def _draw_events(self, scenes: _Scenes, rng: Generator) -> _Events:
        library, shape = self._library, (len(scenes.rooms), _EVENT_SLOTS)
        is_remote = rng.random(shape) < self._augmentation.remote_impact
        is_warped = ~is_remote & (rng.random(shape) < self._augmentation.warp)
        excerpts = np.where(
            is_remote,
            _draw_indices(library.impact_probabilities, shape, rng),
            _draw_indices(library.event_probabilities, shape, rng),
        )
        speeds = np.exp(rng.uniform(-1, 1, shape) * np.where(is_warped, 0.55, 0.2))
        lengths = np.minimum(library.lengths[excerpts] / speeds, _MAX_EVENT_SAMPLES).astype(int)
        speeds[is_warped & (rng.random(shape) < 0.15)] *= -1
        gaps = np.where(
            rng.random(shape) < 0.9,
            rng.uniform(0.4, 2.2, shape) * SAMPLE_RATE,
            -rng.uniform(0, 0.8, shape) * lengths,
        )
        gaps[scenes.is_sparse] = SEGMENT_SAMPLES / 2
        max_first = np.where(scenes.is_sparse, SEGMENT_SAMPLES / 2, 1.5 * SAMPLE_RATE)
        first = _PRE_ROLL_SAMPLES + rng.uniform(0, max_first)[:, None]
        starts = (first + (lengths + gaps).cumsum(1) - lengths - gaps).astype(int)
        is_used = starts + lengths + _TAIL_SAMPLES < SEGMENT_SAMPLES
        return _Events(excerpts, is_used, is_warped, is_remote, speeds, starts, lengths)

    def _render_events(self, scenes: _Scenes, events: _Events, random: _Random) -> Tensor:
        """Return the sum of each segment's events, each at about 0 dB."""
        used, rng = events.is_used, random.rng
        segments, excerpts, count = used.nonzero()[0], events.excerpts[used], int(used.sum())
        lengths, speeds = (random.to_column(v[used]) for v in (events.lengths, events.speeds))
        time = torch.arange(_EVENT_BUFFER_SAMPLES, device=self._device) - _PRE_ROLL_SAMPLES
        fade = (time / 32).minimum((lengths - time) / 160).clamp(0, 1)
        audio = self._library.read(excerpts, time * speeds) * fade
        labels = self._library.labels[excerpts, 0]
        is_brief = ~np.isin(labels, [OUTPUTS.index(sound) for sound in _STEADY])
        _hide_corpus(audio, lengths, fade, is_brief, random)

        hz = dsp.get_frequencies(_EVENT_BUFFER_SAMPLES, self._device)
        rooms = torch.fft.rfft(self._rooms[scenes.rooms], _EVENT_BUFFER_SAMPLES)
        is_remote = events.is_remote[used]
        cutoff_hz = random.to_column(np.where(is_remote, rng.uniform(100, 450, count), 1e5))
        gain = dsp.compute_band_gain(hz, hz[:1], cutoff_hz, random.draw_uniform(2, 4, count))
        audio = dsp.apply_response(
            audio, gain * random.draw_equaliser(hz, 2, count) * rooms[segments]
        )
        # A fall in the room tends to be louder than other sounds, and a remote impact quieter.
        levels_db = rng.uniform(-6, 6, count) + 2 * (labels == _FALL_INDEX) - 10 * is_remote
        audio *= dsp.to_amplitude(random.to_column(levels_db)) / dsp.compute_rms(audio, lengths)

        width = SEGMENT_SAMPLES + _EVENT_BUFFER_SAMPLES
        mixed = torch.zeros(len(used) * width, device=self._device)
        offsets = torch.as_tensor(segments * width + events.starts[used], device=self._device)
        mixed.index_add_(0, (offsets[:, None] + time).flatten(), audio.flatten())
        return mixed.view(-1, width)[:, :SEGMENT_SAMPLES].contiguous()

    def _add_backgrounds(self, sound: Tensor, scenes: _Scenes, random: _Random) -> None:
        def add_background(rows: Tensor, indices: Array) -> Tensor:
            count, time = len(rows), torch.arange(SEGMENT_SAMPLES, device=self._device)
            positions = time * random.draw_log_uniform(0.83, 1.2, count)
            positions += random.draw_uniform(0, 5 * SAMPLE_RATE, count)
            response = torch.fft.rfft(self._rooms[scenes.rooms[indices]], SEGMENT_SAMPLES)
            response *= random.draw_equaliser(
                dsp.get_frequencies(len(time), self._device), 2, count
            )
            looped = self._library.read(scenes.backgrounds[indices], positions)
            background = dsp.apply_response(looped, response)
            margins_db = random.rng.uniform(0, np.where(scenes.is_sparse[indices], 8, 18))
            gain = dsp.to_amplitude(-random.to_column(margins_db)) / dsp.compute_rms(background)
            return rows + background * gain

        random.apply_to_some(sound, scenes.has_background, add_background)

    def _apply_device_effects(self, audio: Tensor, random: _Random) -> Tensor:
        count, settings, uniform = len(audio), self._augmentation, random.draw_uniform
        hz = dsp.get_frequencies(SEGMENT_SAMPLES, self._device)
        low_hz = torch.where(random.draw_mask(0.4, count), uniform(40, 350, count), 5)
        high_hz = torch.where(random.draw_mask(0.3, count), uniform(3000, 9000, count), 1e5)
        gain = dsp.compute_band_gain(hz, low_hz, high_hz, uniform(1, 2, count))
        is_telephone = random.rng.random(count) < settings.telephone
        # Resamplers fade out below 4 kHz, so the edge and its slope vary.
        edge = ((uniform(3700, 4100, count) - hz) / uniform(200, 700, count)).clamp(0, 1) ** 2
        band_limit = torch.where(random.to_column(is_telephone).bool(), edge, 1)
        audio = dsp.apply_response(audio, gain * random.draw_equaliser(hz, 1.2, count))

        def suppress_noise(rows: Tensor, _: Array) -> Tensor:
            lengths = torch.full_like(rows[:, :1], SEGMENT_SAMPLES)
            strength, floor_db = uniform(0.7, 2, len(rows)), uniform(-20, -6, len(rows))
            return dsp.suppress_noise(rows, lengths, strength, floor_db)

        def control_gain(rows: Tensor, _: Array) -> Tensor:
            target_db, slope = uniform(-20, -4, len(rows)), uniform(0.4, 1, len(rows))
            return dsp.control_gain(rows, target_db, slope, uniform(6, 30, len(rows)))

        def drop_samples(rows: Tensor, _: Array) -> Tensor:
            starts = uniform(0, SEGMENT_SAMPLES - 1, len(rows) * 12).view(-1, 12)
            lengths = random.draw_log_uniform(0.02, 0.2, starts.numel()) * SAMPLE_RATE
            lengths *= random.draw_mask(0.6, starts.numel())
            return dsp.drop_samples(rows, starts, lengths.view_as(starts))

        random.apply_to_some(audio, settings.noise_suppression, suppress_noise)
        random.apply_to_some(audio, settings.gain_control, control_gain)
        audio = audio.clamp(-1, 1)
        random.apply_to_some(audio, is_telephone / 2, lambda rows, _: dsp.apply_mu_law(rows))
        audio = dsp.apply_response(audio, band_limit)
        random.apply_to_some(audio, settings.dropouts, drop_samples)
        random.apply_to_some(audio, 0.6, lambda rows, _: dsp.quantise(rows, 2**-15))
        return audio

    def _create_targets(self, scenes: _Scenes, events: _Events) -> Tensors:
        """The last slot describes the background."""
        library, steps = self._library, np.arange(SEGMENT_STEPS)
        is_labelled = events.is_used & ~events.is_warped & ~events.is_remote
        labels = np.where(is_labelled[..., None], library.labels[events.excerpts], NO_LABEL)
        possible = library.possible[events.excerpts] | events.is_warped[..., None]
        possible |= events.is_remote[..., None] & np.isin(OUTPUTS, _REMOTE_SOUNDS)
        first_steps = events.starts // STEP_SAMPLES
        end_steps = (events.starts + events.lengths + _TAIL_SAMPLES) // STEP_SAMPLES + 1
        end_steps += _STEPS_AFTER_FALL * (labels[..., 0] == _FALL_INDEX)
        is_active = (steps >= first_steps[..., None]) & (steps <= end_steps[..., None])
        is_active &= events.is_used[..., None]
        absent = is_active.transpose(0, 2, 1).astype("f4") @ possible.astype("f4") == 0
        absent &= ~(library.possible[scenes.backgrounds] & scenes.has_background[:, None])[:, None]
        absent[scenes.has_fan, :, _MACHINE_INDEX] = False

        delays = is_labelled * library.label_delays[events.excerpts] / events.speeds
        first_steps = (events.starts + delays.astype(int)) // STEP_SAMPLES
        spans = np.stack([first_steps, end_steps.clip(max=SEGMENT_STEPS)], 2)
        sparse = scenes.is_sparse[:, None, None]
        background_labels = np.where(sparse, library.labels[scenes.backgrounds, None], NO_LABEL)
        background_spans = sparse * np.array([_RECEPTIVE_FIELD_STEPS, SEGMENT_STEPS])
        excerpts = np.where(is_labelled, events.excerpts, -1)
        targets = {
            "absent": absent,
            "spans": np.hstack([spans * events.is_used[..., None], background_spans]),
            "labels": np.hstack([labels, background_labels]),
            "excerpts": np.pad(excerpts, ((0, 0), (0, 1)), constant_values=-1),
        }
        return {name: torch.as_tensor(v, device=self._device) for name, v in targets.items()}


def pad_for_streaming(audio: Tensor) -> Tensor:
    """Prepend the silence that a stream starts with, so that frames align with steps."""
    return pad(audio, (FRONT_END.window - FRONT_END.hop, 0))


def _draw_indices(probabilities: Array, shape: tuple[int, ...], rng: Generator) -> Array:
    return np.asarray(rng.choice(len(probabilities), shape, p=probabilities))


def _hide_corpus(
    audio: Tensor, lengths: Tensor, fade: Tensor, is_brief: Array, random: _Random
) -> None:
    """Randomise what identifies a clip's corpus: its background, dynamics and bit depth."""
    uniform = random.draw_uniform

    def remove_background(rows: Tensor, indices: Array) -> Tensor:
        strength, floor_db = uniform(0.7, 2, len(rows)), uniform(-25, -10, len(rows))
        return dsp.suppress_noise(rows, lengths[indices], strength, floor_db)

    def change_dynamics(rows: Tensor, _: Array) -> Tensor:
        return dsp.change_dynamics(rows, uniform(-0.3, 0.35, len(rows)))

    def add_background(rows: Tensor, indices: Array) -> Tensor:
        level = dsp.compute_rms(rows, lengths[indices]) * dsp.to_amplitude(
            uniform(-28, -10, len(rows))
        )
        return rows + level * fade[indices] * random.draw_noise(*rows.shape)

    def reduce_bit_depth(rows: Tensor, _: Array) -> Tensor:
        return dsp.quantise(rows, rows.abs().amax(1, keepdim=True) / 128 + 1e-9)

    random.apply_to_some(audio, 0.3 * is_brief, remove_background)
    random.apply_to_some(audio, 0.3 * is_brief, change_dynamics)
    random.apply_to_some(audio, 0.25 * is_brief, add_background)
    random.apply_to_some(audio, 0.06, reduce_bit_depth)


def _add_tones(noise: Tensor, random: _Random) -> Tensor:
    """Add harmonics of the mains or of a motor, and sometimes one high tone."""
    count, rng = len(noise), random.rng
    mains_hz = rng.choice([50, 60, 100, 120], count)
    base_hz = random.to_column(
        np.where(rng.random(count) < 0.6, mains_hz, rng.uniform(40, 240, count))
    )
    tones = [(n * base_hz, random.draw_uniform(0, 1, count) ** 2 / n) for n in range(1, 9)]
    whine = random.draw_log_uniform(0.02, 1, count) * random.draw_mask(0.35, count)
    tones.append((random.draw_log_uniform(800, 7500, count), whine))
    # Double precision, since single precision adds phase noise after a few seconds.
    seconds = torch.arange(noise.shape[1], device=noise.device).double() / SAMPLE_RATE
    level = random.draw_log_uniform(0.2, 4, count)
    for hz, amplitude in tones:
        noise = noise + level * amplitude * (2 * torch.pi * (hz * seconds).frac().float()).sin()
    return noise / dsp.compute_rms(noise)
