"""The home's profile adapts to ordinary visits, within bounds, and never to an incident."""

import pytest

from earshot_core.adaptation.profile import HomeProfile, add_traits
from earshot_core.adaptation.traits import TRAIT_NAMES
from earshot_core.common.observations import Acknowledge, Mode, Resolve, SetMode
from tests.room_scenario import RULES_ONLY, SHIPPED_MODEL, RoomScenario


def get_trait_mean(scenario, trait):
    return scenario.room.view.profile.get(trait, (None,))[0]


@pytest.mark.parametrize(("lamp_s", "prompt"), [(0, 1), (180, 0)])
def test_lamp_timer_is_learned(lamp_s, prompt):
    scenario = RoomScenario(lux=0)
    for _ in range(4):
        scenario.enter_room(lux=120).flush_and_wash().leave_room().wait(lamp_s).set_sensors(
            light=0
        ).wait(hours=1)
    assert get_trait_mean(scenario, "prompt_lamp_off") == prompt


def test_background_sounds_are_learned():
    scenario = RoomScenario(lux=0)
    for _ in range(4):
        scenario.run_visits(1, lux=120).repeat_sounds("splash", interval_s=300, minutes=60).wait(
            minutes=5
        )
    assert get_trait_mean(scenario, "stray_splash") > 0.2
    assert get_trait_mean(scenario, "stray_handling") == 0


def test_quiet_resident_gets_a_longer_timeout():
    def measure_alert_minutes(quiet_s):
        scenario = RoomScenario(lux=0).set_sensors(presence=0)
        for _ in range(30):
            scenario.set_sensors(presence=1).enter_room(lux=120).wait(
                quiet_s
            ).flush_and_wash().leave_room(lux=0)
            scenario.set_sensors(presence=0).wait(hours=2)
        return scenario.set_sensors(presence=1).enter_room(lux=120).wait_for_alert()

    assert measure_alert_minutes(10) < measure_alert_minutes(270) < 30


@pytest.mark.parametrize("answer", [None, Acknowledge("A"), Resolve("A"), Resolve("A", None, True)])
def test_incident_is_not_learned(answer):
    scenario = RoomScenario(lux=0).run_visits(3, lux=120)
    for _ in range(4):
        scenario.enter_room(lux=120).play_sounds("fall").wait(minutes=30).submit(
            *filter(None, [answer])
        )
        scenario.flush_and_wash().leave_room(lux=0).wait(hours=2)
    assert scenario.run_visits(3, lux=120).get_kinds().count("fall") == 4
    assert get_trait_mean(scenario, "has_fall") == 0


@pytest.mark.parametrize(("answer", "is_learned"), [([], True), ([Acknowledge("A")], False)])
def test_alerted_visit_is_learned_unless_acknowledged(answer, is_learned):
    scenario = (
        RoomScenario(lux=0).enter_room(lux=120).play_sounds("fall").wait(minutes=10).submit(*answer)
    )
    assert scenario.flush_and_wash().leave_room(lux=0).wait(hours=2).get_kinds() == ["fall"]
    assert bool(get_trait_mean(scenario.run_visits(2, lux=120), "has_fall")) == is_learned


def test_visitors_and_hall_sounds_are_not_learned():
    scenario = (
        RoomScenario(lux=0)
        .submit(SetMode(Mode.VISITORS, 8 * 3600))
        .run_visits(3, lux=120)
        .wait(hours=3)
    )
    for _ in range(5):
        scenario.play_sounds("door", "footsteps").wait(hours=1)
    assert not scenario.room.view.profile
    assert not scenario.get_kinds()


@pytest.mark.parametrize("value", [0, 1])
def test_extreme_traits_keep_inputs_in_bounds(value):
    means = {}
    for _ in range(300):
        means = add_traits(means, dict.fromkeys(TRAIT_NAMES, value))
    profile = HomeProfile(means)
    assert max(map(abs, profile.classifier_inputs[:-1])) < 1
    assert min(profile.get_trust(name.removeprefix("stray_")) for name in TRAIT_NAMES) > 0.2


def test_unheard_visits_do_not_delay_a_co2_alert():
    def measure_alert_minutes(unheard_visits):
        scenario = RoomScenario(lux=0, co2=True).run_visits(3, lux=120)
        for _ in range(unheard_visits):
            scenario.co2_rate = 20
            scenario.wait(minutes=6).co2_rate = 0
            scenario.wait(hours=3)
        scenario.co2_rate = 20
        return scenario.wait_for_alert()

    assert measure_alert_minutes(2) == pytest.approx(measure_alert_minutes(0), abs=10)


@pytest.mark.parametrize(("minutes", "ordinary"), [(5, True), (25, False)])
@pytest.mark.parametrize("model", [RULES_ONLY, SHIPPED_MODEL])
def test_alerted_visit_is_ordinary_only_after_a_prompt_exit(model, minutes, ordinary):
    scenario = RoomScenario(lux=0, model=model).enter_room(lux=120).play_sounds("help", "help")
    scenario.wait(minutes=minutes).flush_and_wash().leave_room(lux=0).wait(minutes=5)
    assert [visit.ordinary for visit in scenario.room.journal.visits] == [ordinary]


def test_second_alert_does_not_make_the_visit_ordinary():
    scenario = RoomScenario(lux=0, model=RULES_ONLY).enter_room(lux=120).play_sounds("help", "help")
    scenario.wait(minutes=31).play_sounds("help", "help").wait(10).flush_and_wash().leave_room(
        lux=0
    ).wait(minutes=5)
    assert [visit.ordinary for visit in scenario.room.journal.visits] == [False]


def test_visit_that_awaits_learning_survives_a_restart():
    scenario = RoomScenario(lux=0, model=RULES_ONLY)
    for _ in range(4):
        scenario.run_visits(1, lux=120).restart(downtime_s=60).wait(minutes=5)
    assert len(scenario.room.snapshot()["stay_durations_s"]) == 3
