"""Every threshold of detection and of incidents. Durations are in seconds.

The constants in `features/` and `occupancy/` are not thresholds of this kind: they define the
fitted models' inputs, so changing one needs `scripts/train classifier`.
"""

from dataclasses import dataclass, replace
from math import inf

from ..common.clock import DAY, HOUR, MINUTE


@dataclass(frozen=True)
class LimitBounds:
    minimum: float
    initial: float
    maximum: float
    min_example_count: int = 150
    """The limit goes below `initial` only after this many ordinary examples."""


@dataclass(frozen=True)
class ComfortLimit:
    threshold: float
    release_threshold: float
    min_duration_s: float


@dataclass(frozen=True)
class DetectionConfig:
    # Falls and calls.
    min_clear_score: float = 0.55
    min_distinct_score: float = 0.8
    event_timeout_s: float = 9.25 * MINUTE  # leaves time to reach a phone within 10 minutes
    still_fall_timeout_s: float = 4.25 * MINUTE
    min_fall_wait_s: float = 0
    early_check_in_s: float = 45  # a question costs little, so it is asked sooner
    call_window_s: float = 3 * MINUTE
    min_call_interval_s: float = 1.5
    # The sound model reports "help" a few times in an hour of ordinary speech.
    min_call_count: int = 2
    min_call_count_during_speech: int = 3
    min_background_call_count: int = 4
    min_background_help_sum: float = 0.5  # about four calls in the empty room, hours apart
    exit_margin_s: float = 30  # a person can fall just after switching the light off

    # Recovery evidence.
    min_recovery_count: int = 3  # so that no two sensor errors are enough
    recovery_window_s: float = 10 * MINUTE
    impact_settling_s: float = 4  # a fall's own impacts can be labelled as steps, or open the door
    min_sound_interval_s: float = 2  # closer labels may come from one sound
    max_support_lead_s: float = 30
    min_exit_count: int = 2
    exit_sounds_s: float = 15  # the last sounds of a visit can follow the first evidence of exit

    # Stillness and limits.
    stillness_timeout_s: float = 30 * MINUTE
    min_water_run_s: float = 30  # the end of a run this long is a tap being turned off
    min_stillness_co2_climb: float = 2  # a home's own CO2 drifts over half an hour
    max_co2_evidence_s: float = 40 * MINUTE
    long_stay_repeat_s: float = 20 * MINUTE
    stay_limit: LimitBounds = LimitBounds(60 * MINUTE, 70 * MINUTE, 110 * MINUTE)
    no_visit_limit: LimitBounds = LimitBounds(12 * HOUR, 20 * HOUR, 24 * HOUR)

    # The classifier. Each interval applies above its log-odds.
    classifier_window_s: float = 40 * MINUTE
    classifier_intervals_s: tuple[tuple[float, float], ...] = (
        *((1, 60), (-2, 15), (-4, 30), (-7, 60), (-inf, 180)),
    )
    check_in_log_odds: float = -1  # while a sensor shows someone inside who could answer
    interrupted_stillness_s: float = 20 * MINUTE
    min_stillness_s: float = 5 * MINUTE
    reason_window_s: float = 20 * MINUTE
    min_vocalization_sum: float = 1.6

    # Check-ins and incidents.
    check_in_timeout_s: float = 45
    answer_latency_s: float = 8  # speech-to-text, and restoring the speaker's volume
    check_in_repeat_s: float = 6 * MINUTE
    speaker_retry_s: float = 15 * MINUTE
    calls_per_contact: int = 2
    # Each interval applies from that round of calls. A phone accepts 500 pushes a day.
    call_intervals_s: tuple[tuple[int, float], ...] = ((17, 900), (5, 300), (0, 60))
    arrival_timeout_s: float = 20 * MINUTE
    cord_arrival_delay_s: float = 3 * MINUTE  # whoever pulled the cord may be walking about
    cord_repeat_s: float = 10 * MINUTE
    realert_interval_s: float = 9 * MINUTE
    distress_repeat_s: float = 30 * MINUTE
    visit_hold_s: float = HOUR
    recent_activity_s: float = 2 * MINUTE
    dismissal_s: float = 12 * HOUR
    comfort_repeat_s: float = DAY
    drill_expiry_s: float = 15 * MINUTE
    notice_expiry_s: float = 7 * DAY

    # Conditions.
    water_notice_s: float = 5 * MINUTE
    water_alert_s: float = 30 * MINUTE
    smoke_alarm_s: float = 12
    other_alarm_s: float = 20 * MINUTE  # it may be a fire alarm after all
    outage_notice_s: float = MINUTE
    outage_alert_in_visit_s: float = 3 * MINUTE
    outage_alert_s: float = HOUR
    # The WHO's indoor minimum is 18 °C, and CO2 above 1,500 ppm means poor ventilation.
    temperature_limit: ComfortLimit = ComfortLimit(18, 19, 30 * MINUTE)
    co2_limit: ComfortLimit = ComfortLimit(1500, 1200, 30 * MINUTE)
    humidity_limit: ComfortLimit = ComfortLimit(75, 65, 3 * HOUR)

    # Microphone checks. A pet can light a lamp all night, but it hardly raises the CO2.
    silent_visit_s: float = 30 * MINUTE
    co2_delay_s: float = 10 * MINUTE
    max_silent_visits_with_co2: int = 4
    max_silent_visits: int = 8
    silent_visits_period_s: float = 12 * HOUR
    level_sample_count: int = 20
    max_level_drop_db: float = 10

    def with_fall_wait(self, wait_s: float | None) -> "DetectionConfig":
        """Apply the user's "Wait after a fall", which replaces both timeouts."""
        if not wait_s:
            return self
        return replace(
            self, event_timeout_s=wait_s, still_fall_timeout_s=wait_s, min_fall_wait_s=wait_s
        )


DEFAULT_CONFIG = DetectionConfig()
