"""A room learns its harmless impacts, and that never hides a fall."""

from random import Random

import numpy as np
import pytest

from earshot_core.adaptation.sound_memory import SoundExample, SoundMemory
from earshot_core.common.observations import (
    Answer,
    ForgetThuds,
    RaiseAlert,
    Reading,
    Resolve,
    Sensor,
    SoundEnded,
    SoundStarted,
)
from earshot_core.common.signature import Signature
from earshot_core.common.sounds import Sound
from earshot_core.hearing.model import SoundModel
from earshot_core.hearing.signatures import compute_signature
from model_tools.scenes import acoustics
from model_tools.scenes.bathroom import Bathroom
from model_tools.scenes.clips import load_clips
from model_tools.scenes.synthesis import SYNTHESISERS
from model_tools.sound_log import sounds_in
from tests.room_scenario import RULES_ONLY, SHIPPED_MODEL, RoomScenario

LID = tuple(range(10, 26))
BODY = tuple(range(35, 3, -2))


def create_impact(at, levels_db, *embedding):
    return SoundExample(at, Sound.FALL, Signature(levels_db, *embedding))


def play_impact(scenario, shape, score=0.9, rng=Random(0)):  # noqa: B008
    shape = tuple(rng.gauss(level, 1) for level in shape)
    scenario.submit(SoundStarted(Sound.FALL, score)).wait(1)
    return scenario.submit(SoundEnded(Sound.FALL, score, shape)).wait(3)


def run_visit_with_impact(scenario, shape):
    """A flush and an unheard exit follow the impact, which is not recovery evidence."""
    play_impact(scenario.enter_room(), shape).wait(30).play_sounds("handling").wait(20).play_sounds(
        "toilet_flush"
    )
    return scenario.wait(hours=2)


def learn_lid(model):
    scenario = RoomScenario(model=model)
    for _ in range(5):
        play_impact(scenario.enter_room(), LID).wait(30).play_sounds(
            "handling"
        ).flush_and_wash().leave_room().wait(hours=2)
    return scenario


def test_impact_is_learned_from_ordinary_visits_and_survives_a_restart():
    scenario = learn_lid(RULES_ONLY).restart()
    assert [impact.marked for impact in scenario.room.view.familiar_sounds] == [False]
    assert not run_visit_with_impact(scenario, LID).get_kinds()


def test_other_signature_is_not_familiar():
    assert run_visit_with_impact(learn_lid(RULES_ONLY), BODY).get_kinds() == ["fall"]


@pytest.mark.parametrize("model", [RULES_ONLY, SHIPPED_MODEL])
def test_familiar_impact_then_stillness_alerts(model):
    scenario = play_impact(learn_lid(model).enter_room(), LID)
    assert scenario.wait_for_alert() < 10
    assert scenario.get_kinds() == ["fall"]


@pytest.mark.parametrize(
    ("verdict", "alerts"), [({"only_a_noise": True}, 1), ({"false_alarm": True}, 6), ({}, 6)]
)
def test_only_a_noise_mark_makes_an_alerted_impact_familiar(verdict, alerts):
    scenario = RoomScenario(model=RULES_ONLY)
    for _ in range(6):
        play_impact(scenario.enter_room(), LID).wait(30).play_sounds("handling").wait(
            20
        ).play_sounds("toilet_flush")
        scenario.wait(minutes=10).restart().submit(Resolve("A carer", **verdict)).wait(hours=2)
    assert scenario.get_kinds().count("fall") == alerts


def test_familiar_impact_can_be_removed():
    scenario = learn_lid(RULES_ONLY)
    (lid,) = scenario.room.view.familiar_sounds
    assert scenario.submit(ForgetThuds(lid.id + 1)).room.view.familiar_sounds
    assert not scenario.submit(ForgetThuds(lid.id)).room.view.familiar_sounds
    assert run_visit_with_impact(scenario, LID).get_kinds() == ["fall"]


def test_repeats_in_one_visit_count_once():
    (known,) = SoundMemory().learn_visit([create_impact(at, LID) for at in range(9)]).known
    assert (known.visit_count, known.is_familiar) == (1, False)


def is_familiar(memory, signature):
    return memory.assess_novelty(Sound.FALL, signature)[1]


def test_unfamiliar_impacts_do_not_evict_a_familiar_one():
    memory, rng = SoundMemory().add_recent(create_impact(0, LID)).mark_harmless(0), Random(0)
    for at in range(1, 100):
        impact = create_impact(at, tuple(rng.uniform(0, 40) for _ in LID))
        memory = memory.add_recent(impact).learn_visit([impact])
    assert len(memory.known) + len(memory.recent) <= 60
    assert is_familiar(memory, Signature(LID))


def test_signature_from_the_sound_model_matches_itself_and_few_real_falls(
    recordings,
):
    model, rng = SoundModel(), np.random.default_rng(0)
    bathroom = Bathroom.tiled(rng)

    def get_signatures(dry):
        wet = np.pad(
            bathroom.play(dry, rng.uniform(-31, -25)), (rng.integers(30_000, 40_000), 20_000)
        )
        air = wet + acoustics.room_tone(rng, len(wet) / 16000, -62)
        return [sound.signature for sound in sounds_in(model, [air]) if sound.label is Sound.FALL]

    falls = [clip.read() for clip in load_clips(recordings, "dev") if clip.label == "fall"][::3]
    memory, cupboard = SoundMemory(), SYNTHESISERS[Sound.FALL](rng)
    for at in range(3):
        memory = memory.learn_visit(
            [SoundExample(at, Sound.FALL, s) for s in get_signatures(cupboard)]
        )
    assert all(is_familiar(memory, get_signatures(cupboard)[0]) for _ in range(5))
    assert (
        sum(is_familiar(memory, shape) for dry in falls for shape in get_signatures(dry))
        <= len(falls) / 5
    )


@pytest.mark.parametrize("after", [(), ("cough",)])
def test_familiar_impact_after_footsteps_then_stillness_alerts_while_the_lamp_is_on(after):
    scenario = (
        learn_lid(RULES_ONLY)
        .set_sensors(light=0)
        .enter_room(lux=120)
        .flush_and_wash()
        .play_sounds("footsteps")
    )
    assert play_impact(scenario, LID).wait(4).play_sounds(*after).wait_for_alert() < 10


def test_impact_at_every_exit_stops_alerting():
    scenario = RoomScenario(model=RULES_ONLY)
    for _ in range(12):
        play_impact(scenario.enter_room().flush_and_wash().play_sounds("footsteps"), LID).wait(
            hours=2
        )
    assert 0 < len(scenario.get_kinds()) <= 5


def test_impact_at_entries_and_some_exits_stops_alerting():
    scenario = RoomScenario(model=RULES_ONLY)
    for number in range(24):
        play_impact(scenario.play_sounds("footsteps"), LID).play_sounds("handling").wait(
            30
        ).play_sounds("footsteps").wait(20)
        scenario.flush_and_wash().play_sounds("footsteps")
        (play_impact(scenario, LID) if number % 3 == 0 else scenario.play_sounds("door")).wait(
            hours=2
        )
    assert len(scenario.get_kinds()) <= 3


def test_impact_in_alerted_visits_is_learned_after_an_unaided_exit():
    scenario = RoomScenario(model=RULES_ONLY)
    for _ in range(10):
        play_impact(scenario.enter_room(), LID).repeat_sounds("handling", interval_s=40, minutes=11)
        scenario.flush_and_wash().leave_room().wait(hours=2)
    assert 0 < len(scenario.get_kinds()) <= 5


def test_low_score_impact_then_stillness_alerts():
    assert play_impact(learn_lid(SHIPPED_MODEL).enter_room(), BODY, 0.7).wait_for_alert() < 10


def test_impact_before_a_cry_is_not_learned():
    scenario = RoomScenario(model=RULES_ONLY)
    for _ in range(6):
        play_impact(scenario.enter_room(), BODY).play_sounds("distress").wait(minutes=3)
        scenario.play_sounds("footsteps").wait(15).flush_and_wash().leave_room().wait(hours=2)
    assert not scenario.room.view.familiar_sounds


def test_noise_mark_applies_to_one_impact_and_not_before_a_call():
    scenario = play_impact(
        play_impact(RoomScenario(model=RULES_ONLY).enter_room(), LID), BODY
    ).wait(minutes=10)
    assert (
        len(scenario.submit(Resolve("A carer", only_a_noise=True)).room.view.familiar_sounds) == 1
    )
    scenario = (
        play_impact(RoomScenario(model=RULES_ONLY).enter_room(), BODY)
        .play_sounds("help")
        .wait(minutes=10)
    )
    assert not scenario.submit(Resolve("A carer", only_a_noise=True)).room.view.familiar_sounds


def test_impact_without_a_signature_is_not_familiar():
    assert run_visit_with_impact(learn_lid(RULES_ONLY), ()).get_kinds() == ["fall"]


def test_signature_excludes_an_earlier_louder_sound():
    levels = np.zeros((26, 16))
    levels[20] = BODY
    alone = compute_signature(levels, 8, np.ones(96), "model")
    levels[8] = 60
    assert compute_signature(levels, 8, np.ones(96), "model") == alone


def test_familiar_impact_does_not_cancel_an_earlier_fall():
    scenario = play_impact(play_impact(learn_lid(RULES_ONLY).enter_room(), BODY), LID)
    assert scenario.wait_for_alert() < 5


@pytest.mark.parametrize(("shape", "familiar"), [(LID, True), (BODY, False)])
def test_familiar_impact_is_a_classifier_input(shape, familiar):
    scenario = learn_lid(RULES_ONLY).enter_room()
    heard_at = scenario.now
    counters = play_impact(scenario, shape).room.snapshot()["counters"]
    assert (counters.get("familiar_thud", {}).get("at") == heard_at) is familiar


@pytest.mark.parametrize(("seen_leaving", "alerts"), [(True, []), (False, ["fall"])])
def test_familiar_impact_is_cancelled_by_an_exit_only_if_the_radar_agrees(seen_leaving, alerts):
    scenario = (
        learn_lid(RULES_ONLY)
        .set_sensors(presence=0)
        .set_sensors(presence=1)
        .enter_room()
        .flush_and_wash()
    )
    scenario.submit(Reading(Sensor.PRESENCE, 0 if seen_leaving else 1))
    assert play_impact(scenario.leave_room(), LID).wait(minutes=10).get_kinds() == alerts


def test_noise_mark_on_another_kind_learns_no_impact():
    scenario = play_impact(RoomScenario(model=RULES_ONLY).enter_room(), LID).submit(
        RaiseAlert("Stuck")
    )
    assert not scenario.submit(Resolve("A carer", only_a_noise=True)).room.view.familiar_sounds


def test_novelty_falls_from_the_first_visit_and_familiarity_takes_three():
    memory, results = SoundMemory(), []
    for at in range(4):
        results.append(memory.assess_novelty(Sound.FALL, Signature(LID)))
        memory = memory.learn_visit([create_impact(at, LID)])
    assert [round(novelty, 2) for novelty, _ in results] == [1, 0.67, 0.33, 0]
    assert [familiar for _, familiar in results] == [False, False, False, True]
    assert memory.assess_novelty(Sound.FALL, Signature(BODY)) == (1, False)
    assert memory.assess_novelty(Sound.KNOCK, Signature(LID)) == (1, False)


def test_embedding_separates_sounds_with_the_same_levels():
    memory = SoundMemory().add_recent(create_impact(0, LID, (1, 0), "a")).mark_harmless(0)
    assert is_familiar(memory, Signature(LID, (1, 0), "a"))
    assert not is_familiar(memory, Signature(LID, (0, 1), "a"))


@pytest.mark.parametrize("stored", [(), ((1, 0), "old")])
def test_impact_from_another_model_matches_by_levels_and_takes_the_new_embedding(stored):
    memory = SoundMemory().add_recent(create_impact(0, LID, *stored)).mark_harmless(0)
    assert is_familiar(memory, Signature(LID, (0, 1), "new"))
    assert not is_familiar(memory, Signature(BODY, (0, 1), "new"))
    (known,) = memory.learn_visit([create_impact(9, LID, (0, 1), "new")]).known
    assert (known.is_marked, known.signature) == (True, (LID, (0, 1), "new"))


def play_signed(scenario, sound):
    scenario.submit(SoundStarted(sound, 0.9)).wait(1)
    return scenario.submit(SoundEnded(sound, 0.9, LID)).wait(3)


def get_counter_time(scenario, name):
    return scenario.room.snapshot()["counters"].get(name, {}).get("at")


def test_familiar_call_is_a_classifier_input_and_still_alerts():
    scenario = RoomScenario(model=RULES_ONLY)
    for _ in range(5):
        play_signed(scenario.enter_room(), Sound.HELP).wait(30).play_sounds("footsteps")
        scenario.flush_and_wash().leave_room().wait(hours=2)
    assert [known.sound for known in scenario.room.view.familiar_sounds] == [Sound.HELP]
    heard_at = scenario.enter_room().now
    assert get_counter_time(play_signed(scenario, Sound.HELP), "familiar_vocalization") == heard_at
    assert scenario.repeat_sounds("handling", interval_s=40, minutes=10).get_kinds() == ["distress"]


@pytest.mark.parametrize("is_heard_after_exit", [False, True])
def test_unnamed_sound_is_activity_only_if_the_empty_room_never_makes_it(is_heard_after_exit):
    scenario = RoomScenario(model=RULES_ONLY)
    for _ in range(5):
        play_signed(scenario.enter_room(), Sound.OTHER).flush_and_wash().leave_room().wait(120)
        if is_heard_after_exit:
            play_signed(scenario, Sound.OTHER)
        scenario.wait(hours=2)
    assert bool(scenario.room.view.familiar_sounds) is not is_heard_after_exit


@pytest.mark.parametrize(("is_fine", "visit_counts"), [(True, [1]), (False, [])])
def test_answered_check_in_makes_its_impact_an_example_once(is_fine, visit_counts):
    scenario = play_impact(RoomScenario(model=RULES_ONLY, speaker=True).enter_room(), LID).wait(50)
    (incident,) = scenario.room.view.incidents.values()
    scenario.submit(Answer(incident.id, fine=is_fine))

    def get_visit_counts():
        return [known["visit_count"] for known in scenario.room.snapshot()["known_sounds"]]

    assert get_visit_counts() == visit_counts
    if is_fine:
        for _ in range(2):
            scenario.flush_and_wash().leave_room().wait(hours=2).enter_room()
        assert get_visit_counts() == visit_counts


def test_answer_before_the_impact_has_ended_cancels_it():
    scenario = RoomScenario(model=RULES_ONLY, speaker=True).enter_room()
    scenario.submit(SoundStarted(Sound.FALL, 0.9)).wait(50)
    (incident,) = scenario.room.view.incidents.values()
    scenario.submit(Answer(incident.id, fine=True)).wait(1).submit(SoundEnded(Sound.FALL, 0.9))
    assert not scenario.room.snapshot()["pending"]


def answer_after_impact(scenario, shape):
    incident = play_impact(scenario, shape).wait(50).room.view.incidents["fall"]
    return scenario.submit(Answer(incident.id, fine=True))


def test_check_ins_count_once_in_a_visit_and_not_after_a_real_incident():
    scenario = RoomScenario(model=RULES_ONLY, speaker=True).enter_room()
    for _ in range(3):
        answer_after_impact(scenario, BODY).wait(20).play_sounds("handling")
    assert [known["visit_count"] for known in scenario.room.snapshot()["known_sounds"]] == [1]
    assert not scenario.submit(RaiseAlert("Stuck")).room.snapshot()["known_sounds"]


def test_fall_just_before_a_spoken_answer_arrives_is_neither_cancelled_nor_learned():
    scenario = play_impact(RoomScenario(model=RULES_ONLY, speaker=True).enter_room(), LID).wait(55)
    (incident,) = scenario.room.view.incidents.values()
    play_impact(scenario, BODY).submit(Answer(incident.id, fine=True))
    assert len(scenario.room.snapshot()["known_sounds"]) == 1
    assert scenario.wait_for_alert() < 10
