"""Steady sounds, unnamed ones, and the network's rest while nothing changes."""

import numpy as np
import pytest

from earshot_core.common.sounds import Sound
from earshot_core.hearing import background
from earshot_core.hearing.heard import hear
from earshot_core.hearing.model import SoundModel
from earshot_core.hearing.scorer import Scorer
from earshot_core.hearing.sounder import Sounder, sounder_in
from earshot_core.hearing.unnamed import Unnamed
from model_tools.scenes import acoustics, alarms
from model_tools.scenes.bathroom import Bathroom
from model_tools.scenes.clips import load_clips
from model_tools.scenes.synthesis import SYNTHESISERS, overlay
from model_tools.sound_log import sounds_in
from tests.clips import clips
from tests.room_scenario import RULES_ONLY, RoomScenario

MODEL = SoundModel()


def sounds(audio):
    return list(sounds_in(MODEL, [audio]))


def rested(audio):
    """Whether each step was given the scores of the one before."""
    return ~np.diff(Scorer(MODEL).feed(audio).scores, axis=0).any(1)


@pytest.mark.parametrize("dbfs", [-75, -55, -30])
@pytest.mark.parametrize("make", [acoustics.room_tone, acoustics.fan])
def test_the_network_rests_in_any_steady_noise_but_never_for_long(make, dbfs):
    resting = rested(make(np.random.default_rng(0), 300, dbfs))
    assert resting.mean() > 0.85
    assert np.diff(np.flatnonzero(~resting), append=len(resting)).max() * 0.16 < 130


@pytest.mark.parametrize("room_dbfs", [-75, -50])
@pytest.mark.parametrize("sound", [Sound.HELP, Sound.FALL, Sound.SPEECH])
def test_a_faint_sound_is_heard_as_if_it_had_not_rested(recordings, monkeypatch, sound, room_dbfs):
    rng = np.random.default_rng(0)
    faint = Bathroom.tiled(rng).play(clips(recordings, [sound])[0], room_dbfs + 3)
    audio = overlay([(0, acoustics.room_tone(rng, 45, room_dbfs)), (30, faint)])
    assert rested(audio)[150:180].all()
    peak = Scorer(MODEL).feed(audio).scores[:, MODEL.labels.index(sound)].max()
    monkeypatch.setattr(background, "_STEADY_DB", 0)
    assert not rested(audio).any()
    awake = Scorer(MODEL).feed(audio).scores[:, MODEL.labels.index(sound)].max()
    assert peak == pytest.approx(awake, abs=0.15)


@pytest.mark.parametrize("seed", range(10))
def test_what_is_new_does_not_depend_on_the_chunks(seed):
    rng = np.random.default_rng(seed)
    levels = rng.normal(0, 0.7, (1500, 16)) + 15 * (rng.random((1500, 1)) < 0.01)
    levels = levels.astype(np.float32)
    whole, pieces = background.Background().follow(levels), background.Background()
    parts = [
        pieces.follow(part) for part in np.split(levels, np.sort(rng.integers(1500, size=200)))
    ]
    assert [each for new, _ in parts for each in new] == whole[0]
    np.testing.assert_array_equal(np.concatenate([excess for _, excess in parts]), whole[1])
    assert 0.1 < np.mean(whole[0]) < 0.9
    assert all(np.array(whole[0])[levels.mean(1) > 10])


@pytest.mark.parametrize("dbfs", [-75, -40])
def test_any_brief_sound_that_stands_out_is_reported(dbfs):
    rng = np.random.default_rng(1)
    brushes = [acoustics.noise(rng, 0.4, 500 + 400 * n, 5000) * np.hanning(6400) for n in range(6)]
    parts = [(10 + 10 * n, acoustics.at_level(each, dbfs + 8)) for n, each in enumerate(brushes)]
    heard = sounds(overlay([(0, acoustics.room_tone(rng, 70, dbfs)), *parts]))
    brief = [each for each in heard if each.label is not Sound.MACHINE]
    assert {round(each.start, -1) for each in brief} == {at for at, _ in parts}
    assert Sound.OTHER in {each.label for each in brief}


def test_a_named_sound_is_not_reported_as_unnamed_too(recordings):
    rng = np.random.default_rng(0)
    knock = acoustics.at_level(clips(recordings, [Sound.KNOCK])[0], -30)
    heard = sounds(overlay([(0, acoustics.room_tone(rng, 20, -62)), (8, knock)]))
    assert {each.label for each in heard} == {Sound.KNOCK}


def test_unnamed_sounds_satisfy_no_floor():
    scenario = (
        RoomScenario(model=RULES_ONLY)
        .enter_room()
        .play_sounds("fall")
        .repeat_sounds("other", interval_s=20, minutes=10)
    )
    assert scenario.get_kinds() == ["fall"]
    assert not RoomScenario().repeat_sounds("other", interval_s=20, minutes=30).events


@pytest.mark.parametrize("dbfs", [-55, -45, -35])
@pytest.mark.parametrize("seed", range(3))
def test_a_fan_is_one_event_at_most(seed, dbfs):
    assert len(sounds(acoustics.fan(np.random.default_rng(seed), 600, dbfs))) <= 1


def test_recorded_showers_are_not_heard_in_snatches(recordings):
    rng, late = np.random.default_rng(0), []
    for clip in load_clips(recordings, "dev"):
        if clip.label == Sound.SHOWER and clip.seconds > 5:  # a shorter one loops like footsteps
            dry = clip.read()
            middle = np.resize(dry[len(dry) // 4 : -len(dry) // 4], 120 * 16000)
            heard = sounds(Bathroom.tiled(rng).play(middle, -28))
            late.append(sum(each.start > 10 and each.label is not Sound.OTHER for each in heard))
    assert np.median(late) <= 1


def test_water_ends_as_soon_as_it_stops():
    rng = np.random.default_rng(0)
    water = acoustics.at_level(np.resize(SYNTHESISERS[Sound.TAP](rng), 60 * 16000), -28)
    audio = overlay([(0, acoustics.room_tone(rng, 96, -60)), (10, water)])
    told = enumerate(hear(MODEL, audio.reshape(-1, 7680)))
    ends = [0.48 * n for n, heard in told for e in heard.events if e.over and e.sound is Sound.TAP]
    assert ends == [pytest.approx(72, abs=2)]


def is_taken_for_fire(pattern, seed):
    rng = np.random.default_rng(seed)
    wet = Bathroom.tiled(rng).play(alarms.sound(pattern, rng, 30), rng.uniform(-35, -15))
    audio = wet + acoustics.room_tone(rng, len(wet) / 16000, -55)
    return any(each.alarm_cadence for each in hear(MODEL, np.array_split(audio, 60)))


def test_fire_alarms_of_every_pattern_are_mostly_known_in_half_a_minute():
    known = [
        [is_taken_for_fire(each, seed) for seed in range(5)] for each in alarms.FIRE_ALARMS.values()
    ]
    assert np.mean(known, 1).min() >= 0.4
    assert np.mean(known) >= 0.8


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("name", "sounder"),
    [
        ("fast sweep (BS 5839)", Sounder.SWEEP),
        ("two tones (BS 5839)", Sounder.SWEEP),
        ("three beeps (ISO 8201)", Sounder.BEEPER),
        ("clock radio", Sounder.BEEPER),
    ],
)
def test_a_sounder_is_known_without_the_network(name, sounder, seed):
    rng = np.random.default_rng(seed)
    dry = alarms.sound((alarms.FIRE_ALARMS | alarms.ALARM_CLOCKS)[name], rng, 9.6) / 20
    assert sounder_in(MODEL.front_end.mel(dry + acoustics.room_tone(rng, 9.6, -62)), 8) is sounder


def test_a_ticking_clock_and_a_whining_fan_are_no_sounders():
    rng, time = np.random.default_rng(0), acoustics.timeline(9.6)
    tone = np.sin(2 * np.pi * 2000 * time) / 20
    for sound in tone * np.exp(-(time % 1) / 0.05), tone:
        audio = acoustics.floats(sound + acoustics.room_tone(rng, 9.6, -62))
        assert sounder_in(MODEL.front_end.mel(audio), 8) is Sounder.NONE


def test_a_beeper_that_may_be_a_fire_alarm_counts_as_one_after_a_while():
    rng = np.random.default_rng(1)
    doubtful = Bathroom.tiled(rng).play(
        alarms.sound(alarms.FIRE_ALARMS["march time"], rng, 200), -25
    )
    assert any(each.alarm_cadence for each in hear(MODEL, np.array_split(doubtful, 400)))


@pytest.mark.parametrize("name", alarms.ALARM_CLOCKS)
def test_an_alarm_clock_is_not_taken_for_one(name):
    assert sum(is_taken_for_fire(alarms.ALARM_CLOCKS[name], seed) for seed in range(10)) <= 1


def test_shuffling_that_goes_on_is_reported():
    rng = np.random.default_rng(0)
    unnamed, found = Unnamed(), []
    for step in range(100):
        unnamed.follow(
            0.16 * step, 0.16 * (step + 1), rng.uniform(1, 5) * (step % 3 == 0), named=False
        )
        if unnamed.is_over(0.16 * (step + 1)):
            found.append(unnamed.finish())
    assert len(found) >= 4
    assert all(found)
