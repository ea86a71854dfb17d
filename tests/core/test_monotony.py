"""Audio that flows and could carry no fall, and healthy rooms that only sound dull."""

from itertools import product

import numpy as np
import pytest

from earshot_core.common.faults import Fault
from earshot_core.hearing.heard import hear
from earshot_core.hearing.model import SoundModel
from earshot_core.microphone.monotony import Monotony
from model_tools.scenes import acoustics, alarms
from model_tools.scenes.bathroom import transmit
from tests.clips import clips

MODEL, CHUNK = SoundModel(), 7680


def flaws(audio):
    chunks = audio[: len(audio) // CHUNK * CHUNK].astype(np.float32).reshape(-1, CHUNK)
    return [each.flaw for each in hear(MODEL, chunks, None, Monotony()) if each.samples]


@pytest.mark.parametrize(
    ("samples", "codec"),
    [(320, None), *product([512, 1600, 1733, 16_000], [None, "g711", "opus", "aac"])],
)
def test_a_loop_is_noticed_through_any_codec(samples, codec):
    audio = np.resize(acoustics.room_tone(np.random.default_rng(0), 2, -55)[:samples], 20 * 16000)
    assert set(flaws(transmit(audio, codec) if codec else audio)[-20:]) == {Fault.REPEATING}


@pytest.mark.parametrize(("dbfs", "seconds"), [(-14, 75), (-26, 50 * 60)])
def test_loud_steady_noise_is_noticed(dbfs, seconds):
    noise = np.random.default_rng(0).standard_normal(seconds * 16000, np.float32)
    found = flaws(noise * 10 ** (dbfs / 20))
    assert (found[60], found[-1]) == (None, Fault.DROWNED)


@pytest.mark.parametrize("seed", range(4))
def test_a_very_quiet_room_a_hum_and_a_fan_are_healthy(seed):
    rng, time = np.random.default_rng(seed), acoustics.timeline(30)
    hum = sum(np.sin(2 * np.pi * 50 * n * time) / n for n in range(1, 8)) / 50
    for audio in (
        acoustics.room_tone(rng, 30, -80),
        acoustics.room_tone(rng, 30, -62) + hum,
        acoustics.room_tone(rng, 30, -66) + (time * 50 * (1 + seed % 2) % 1 - 0.5) / 150,
        acoustics.room_tone(rng, 30, -66) + (time * 100 % 1 < 0.02) / 100,
        acoustics.fan(rng, 30, -32),
    ):
        assert set(flaws(audio)) == {None}


@pytest.mark.parametrize("name", list(alarms.FIRE_ALARMS))
def test_a_fire_alarm_is_no_loop(name):
    rng = np.random.default_rng(0)
    alarm = acoustics.at_level(alarms.sound(alarms.FIRE_ALARMS[name], rng, 20), -20)
    # It may pass for one until it is named, which is sooner than a flaw becomes a fault.
    assert set(flaws(alarm + acoustics.room_tone(rng, 30, -62)[: len(alarm)])[-10:]) == {None}


@pytest.mark.parametrize("sound", ["speech", "help", "cough"])
def test_a_loop_that_sounds_like_a_beeper_is_a_fault_and_no_fire(recordings, sound):
    (clip,) = clips(recordings, [sound])
    loop = np.resize(clip[max(np.abs(clip).argmax() - 800, 0) :][:1600] / 4, (60, CHUNK))
    heard = list(hear(MODEL, loop, None, Monotony()))
    assert heard[59].flaw is Fault.REPEATING
    assert not any(each.alarm_cadence for each in heard)


def test_hiss_is_reported_only_after_half_a_day_in_which_nothing_stood_out():
    monotony, rng, reported = Monotony(), np.random.default_rng(0), []
    minute = rng.standard_normal(60 * 16000, np.float32) / 1000
    for number in range(18 * 60):
        monotony.flaw_in(minute, stood_out=number == 5 * 60, running=False, alarm=False)
        reported.append(monotony.has_long_been_hiss())
    assert reported.index(True) == 17 * 60 + 1
    assert sum(reported) == 12
