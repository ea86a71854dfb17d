"""Hypothesis strategies for homes, emergencies and the actions that are inserted into them."""

from hypothesis import strategies as st

from earshot_core.common.observations import Mode, Sensor
from earshot_core.common.sounds import Sound
from tests.invariants import actions
from tests.invariants.emergencies import Emergency
from tests.invariants.home import (
    ALL_SENSORS,
    BODY_SHAPE,
    LID_SHAPE,
    RECOMMENDED_SENSORS,
    Home,
    Impact,
    Speaker,
)

UPRIGHT_SOUNDS = (Sound.FOOTSTEPS, Sound.TOILET_FLUSH, Sound.TAP, Sound.DOOR)
FLOOR_SOUNDS = (Sound.COUGH, Sound.HANDLING, Sound.SPEECH, Sound.KNOCK, Sound.BREATHING)
_OTHER_MISHEARD_SOUNDS = (Sound.TOOTH_BRUSHING, Sound.DRYER_OR_SHAVER, Sound.SHOWER, Sound.SPLASH)

clear_scores = st.sampled_from([0.75, 0.55, 0.6, 0.85, 1.0])
clear_falls = st.builds(Impact, clear_scores, st.sampled_from([None, BODY_SHAPE]))
# None of these matches a fall from `clear_falls`: each is faint, or has another shape.
_harmless_impacts = st.sampled_from(
    [None, Impact(0.5), Impact(0.4, LID_SHAPE), Impact(0.9, LID_SHAPE)]
)


def generate_homes(required_sensors=frozenset(), **overrides):
    sensor_kits = st.one_of(
        st.sampled_from([RECOMMENDED_SENSORS, ALL_SENSORS]),
        st.frozensets(st.sampled_from(sorted(ALL_SENSORS))),
    )
    fields = {
        "sensors": sensor_kits.map(lambda sensors: sensors | required_sensors),
        "speaker": st.just(Speaker.ABSENT) | st.sampled_from(Speaker),
        "lamp_timeout_s": st.none() | st.integers(90, 600),
        "co2_interval_s": st.sampled_from([300, 60, 600]),
        "earlier_visit_count": st.sampled_from([1, 0, 3, 4]),
        "harmless_impact": _harmless_impacts,
    }
    return st.builds(Home, **fields | overrides)


def generate_emergencies(onsets, **overrides):
    fields = {
        "activity_s": st.integers(10, 300),
        "flushes_first": st.booleans(),
        "shower_runs": st.sampled_from([False, False, True]),
    }
    return st.builds(Emergency, onsets, **fields | overrides)


def generate_clear_emergencies(**overrides):
    """A clear fall, or one clear call."""
    return generate_emergencies(clear_falls | clear_scores, **overrides)


def generate_errors(home):
    """One ordinary error of the microphone, or of a sensor that `home` has."""
    durations_s, scores = st.integers(1, 8), st.sampled_from([0.9, 0.4, 0.6, 1.0])
    misheard_sounds = st.sampled_from(UPRIGHT_SOUNDS * 2 + _OTHER_MISHEARD_SOUNDS)
    sensor_errors = {
        Sensor.PRESENCE: st.builds(actions.RadarLoss, st.none() | st.integers(5, 900)),
        Sensor.LIGHT: st.builds(actions.WrongLightReading, st.integers(1, 120)),
        Sensor.CO2: st.builds(actions.WrongCo2Reading, st.sampled_from([400, 1400])),
    } | {
        sensor: st.builds(actions.SpuriousPulse, st.just(sensor), st.integers(1, 60))
        for sensor in (Sensor.MOTION_ELSEWHERE, Sensor.DOOR, Sensor.MOTION)
    }
    return st.one_of(
        st.builds(actions.DetectedSound, misheard_sounds, durations_s, scores),
        *(errors for sensor, errors in sensor_errors.items() if sensor in home.sensors),
    )


@st.composite
def generate_error_pairs(draw, home, max_delay_s):
    """Two `(delay_s, error)` pairs. Half are close together, as a real exit would be."""
    first_delay_s = draw(st.integers(0, max_delay_s))
    gap_s = draw(st.integers(12, 40) | st.integers(0, max_delay_s))
    errors = generate_errors(home)
    first_error = draw(errors)
    # Hypothesis favours equal values, and a repeated error rarely resembles an exit.
    other_errors = errors.filter(lambda error: error != first_error)
    return [(first_delay_s, first_error), (first_delay_s + gap_s, draw(other_errors))]


def generate_timed_actions(action_strategy, max_delay_s, min_size=0, max_size=3):
    timed_actions = st.tuples(st.integers(0, max_delay_s), action_strategy)
    return st.lists(timed_actions, min_size=min_size, max_size=max_size)


def generate_repetitions(action_strategy):
    return st.builds(
        actions.RepeatedAction, action_strategy, st.integers(15, 120), st.integers(1, 30)
    )


floor_activity = generate_timed_actions(
    generate_repetitions(
        st.builds(actions.DetectedSound, st.sampled_from(FLOOR_SOUNDS), st.integers(1, 3))
        | st.just(actions.FloorMovement())
    ),
    max_delay_s=120,
)

_interruption_durations_s = st.sampled_from([3, 20, 150, 400, 900])
microphone_outages = st.builds(actions.MicrophoneOutage, _interruption_durations_s)
restarts = st.builds(actions.Restart, _interruption_durations_s, st.integers(0, 60), st.booleans())
outages = microphone_outages | restarts | st.builds(actions.SensorOutage, _interruption_durations_s)
mode_periods = st.builds(
    actions.ModePeriod, st.sampled_from(Mode), st.sampled_from([60, 600, 3600])
)
interruptions = outages | mode_periods
