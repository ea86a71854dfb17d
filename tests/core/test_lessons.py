import json
from pathlib import Path

import numpy as np
import pytest

from earshot_core.common.observations import SoundConfirmed, SoundEnded, SoundStarted
from earshot_core.common.sounds import CALLS_FOR_HELP, Sound
from earshot_core.hearing import lessons
from earshot_core.hearing.heard import hear
from earshot_core.hearing.lessons import Lesson, LessonError, Refusal, TaughtSounds, learn
from earshot_core.hearing.model import SoundModel
from earshot_core.hearing.scorer import Scorer
from model_tools.scenes import acoustics
from model_tools.scenes.bathroom import Bathroom
from model_tools.scenes.clips import load_clips
from model_tools.scenes.synthesis import SYNTHESISERS
from tests.clips import clips as named_clips
from tests.room_scenario import RULES_ONLY, RoomScenario

MODEL = SoundModel()
ROOM_POWER = 1e-6


def in_the_room(dry, seed=0):
    rng = np.random.default_rng(seed)
    wet = np.pad(Bathroom.tiled(np.random.default_rng(0)).play(dry, rng.uniform(-30, -24)), 8000)
    return wet + acoustics.room_tone(rng, len(wet) / 16000, -60)


def lesson(sound, audio):
    return learn(MODEL, sound, Scorer(MODEL).feed(audio), ROOM_POWER)


def heard(audio, *taught):
    (knowing := TaughtSounds(MODEL)).use(taught)
    return {event.sound for each in hear(MODEL, [audio], knowing) for event in each.events}


def test_a_shower_that_is_taken_for_something_else_can_be_taught(recordings):
    clips = [c for c in load_clips(recordings, "dev") if c.source_label == "frying_pan"]
    halves = [np.array_split(clip.read(), 2) for clip in clips]
    pairs = [[in_the_room(half, seed) for seed, half in enumerate(each)] for each in halves]
    missed = [(shown, later) for shown, later in pairs if Sound.SHOWER not in heard(later)]
    assert missed
    for shown, later in missed:
        assert Sound.SHOWER in heard(later, taught := lesson(Sound.SHOWER, shown))
    others = named_clips(recordings, [Sound.SPEECH, Sound.COUGH, Sound.FALL, Sound.KNOCK])
    for audio in map(in_the_room, [*others, np.zeros(80_000, np.float32)]):
        assert heard(audio, taught) == heard(audio)


def test_a_noise_can_be_taught_to_mean_nothing():
    audio = in_the_room(SYNTHESISERS[Sound.TAP](np.random.default_rng(0)))
    assert Sound.TAP in heard(audio)
    assert Sound.TAP not in heard(audio, lesson(None, audio))


@pytest.mark.parametrize("sound", sorted(CALLS_FOR_HELP))
@pytest.mark.parametrize("taught_as", lessons.NOISES)
def test_not_even_a_forged_lesson_changes_a_fall_or_a_cry(recordings, sound, taught_as):
    clips = [clip for clip in load_clips(recordings, "dev") if clip.label == sound][::7]
    steps = Scorer(MODEL).feed(np.concatenate([in_the_room(clip.read()) for clip in clips]))
    examples = steps.embeddings / np.linalg.norm(steps.embeddings, axis=1, keepdims=True)
    (taught := TaughtSounds(MODEL)).use(
        [Lesson(taught_as, MODEL.checksum, examples.tolist(), 0, [*Sound])]
    )
    corrected, columns = taught.correct(steps), [MODEL.labels.index(s) for s in CALLS_FOR_HELP]
    sounding = (steps.scores >= MODEL.thresholds)[:, columns].any(1)
    assert sounding.any()
    assert not np.array_equal(corrected, steps.scores)
    np.testing.assert_array_equal(corrected[:, columns], steps.scores[:, columns])


@pytest.mark.parametrize(
    ("sound", "taught_as", "refusal"),
    [
        (Sound.FALL, None, Refusal.ALARMING),
        (Sound.ALARM, Sound.MACHINE, Refusal.ALARMING),
        (None, Sound.TOILET_FLUSH, Refusal.TOO_FAINT),
    ],
)
def test_what_would_hide_a_collapse_is_refused(sound, taught_as, refusal):
    dry = SYNTHESISERS[sound](np.random.default_rng(1)) if sound else np.zeros(80_000, np.float32)
    with pytest.raises(LessonError) as caught:
        lesson(taught_as, in_the_room(dry))
    assert caught.value.refusal is refusal


def test_stored_lessons_open_whole():
    stored = json.loads((Path(__file__).parents[1] / "data/lessons_v1.json").read_text())
    assert lessons.dump(restored := lessons.restore(stored)) == stored
    assert [each.sound for each in restored] == [Sound.SHOWER, None]
    assert not any(map(TaughtSounds(MODEL).fits, restored))


@pytest.mark.parametrize("sound", [each for each in lessons.NOISES if each])
def test_after_a_fall_a_lesson_alone_is_no_sign_of_getting_up(sound):
    scenario = (
        RoomScenario(model=RULES_ONLY)
        .enter_room()
        .play_sounds("fall")
        .wait(20)
        .play_sounds("footsteps")
        .wait(20)
    )
    scenario.submit(SoundStarted(sound, taught=True)).wait(9)
    assert scenario.submit(SoundEnded(sound)).wait_for_alert() < 9


@pytest.mark.parametrize("sound", [Sound.TAP, Sound.TOILET_FLUSH])
def test_but_it_is_once_the_model_agrees(sound):
    scenario = (
        RoomScenario(model=RULES_ONLY)
        .enter_room()
        .play_sounds("fall")
        .wait(20)
        .play_sounds("footsteps")
        .wait(20)
    )
    scenario.submit(SoundStarted(sound, taught=True)).wait(1).submit(SoundConfirmed(sound)).wait(5)
    assert (
        not scenario.submit(SoundEnded(sound))
        .wait(3)
        .play_sounds("door")
        .wait(minutes=12)
        .get_kinds()
    )


def test_events_say_whether_a_lesson_alone_heard_them():
    audio = in_the_room(SYNTHESISERS[Sound.TAP](np.random.default_rng(0)))
    (taught := TaughtSounds(MODEL)).use([lesson(Sound.SHOWER, audio)])
    told = [each for heard in hear(MODEL, [audio], taught) for each in heard.observations()]
    showers = [o for o in told if isinstance(o, SoundStarted) and o.sound is Sound.SHOWER]
    assert {each.taught for each in showers} == {True}


def test_a_lesson_that_is_not_a_number_changes_nothing():
    steps = Scorer(MODEL).feed(in_the_room(SYNTHESISERS[Sound.FALL](np.random.default_rng(1))))
    example = [np.nan] * MODEL.embedding_size
    (taught := TaughtSounds(MODEL)).use([Lesson(Sound.TAP, MODEL.checksum, [example], 0, [])])
    np.testing.assert_array_equal(taught.correct(steps), steps.scores)


def test_her_own_call_only_ever_adds_to_help(recordings):
    calls = [c for c in load_clips(recordings, "dev") if c.source_label == "word_stop"]
    hers = [c.read() for c in calls if c.group == calls[0].group]
    shown = np.concatenate([in_the_room(hers[0], seed) for seed in range(3)])
    later, taught = in_the_room(hers[0], 7), lesson(Sound.HELP, shown)
    assert Sound.HELP in heard(later, taught) - heard(later)
    others = named_clips(recordings, [Sound.SPEECH, Sound.HELP, Sound.FALL, Sound.TAP])
    steps = Scorer(MODEL).feed(np.concatenate([later, *map(in_the_room, others)]))
    (knowing := TaughtSounds(MODEL)).use([taught])
    gains = knowing.correct(steps) - steps.scores
    assert gains.min() == 0
    assert np.flatnonzero(gains.any(0)).tolist() == [MODEL.labels.index(Sound.HELP)]
    assert Sound.HELP not in heard(in_the_room(others[0]), taught)


def test_a_call_needs_a_voice():
    with pytest.raises(LessonError, match="no_call"):
        lesson(Sound.HELP, in_the_room(SYNTHESISERS[Sound.DOOR](np.random.default_rng(0))))


def test_a_lesson_of_the_last_model_still_works():
    stored = json.loads((Path(__file__).parents[1] / "data/lessons_model_3.json").read_text())
    (nothing,) = lessons.restore(stored)
    audio = in_the_room(SYNTHESISERS[Sound.TAP](np.random.default_rng(0)))
    assert nothing.model != MODEL.checksum
    assert Sound.TAP in heard(audio) - heard(audio, nothing)
