"""The fitted network that decides whether someone is down, and the kind of its detections."""

from dataclasses import dataclass

import numpy as np

from ..common.audio import Floats
from ..common.clock import HOUR, MINUTE, NEVER
from ..common.sounds import Sound
from ..features.counters import FeatureEvent
from ..occupancy.evidence import FIXTURE_EVENTS, get_last_activity_at
from . import reasons
from .detection import Context, Detection, Kind, Stage

CLASSIFIER = "classifier"


@dataclass(frozen=True)
class CollapseClassifier:
    layers: list[tuple[Floats, Floats]]
    """Weights and biases, with a ReLU between consecutive layers."""

    def get_log_odds(self, inputs: Floats) -> float:
        """A value above zero is a detection."""
        *hidden, (weights, bias) = self.layers
        for hidden_weights, hidden_bias in hidden:
            inputs = np.maximum(inputs @ hidden_weights + hidden_bias, 0)
        return float((inputs @ weights + bias)[0])


def explain_collapse(context: Context, stage: Stage) -> Detection:
    """Name a positive classification after the most specific sound that preceded it."""
    now, features, occupancy, _, config, _ = context
    counters, visit = features.counters, occupancy.last_visit
    fell_at, called_at = counters[Sound.FALL].at, counters[Sound.HELP].at
    active_at = get_last_activity_at(features, visit)
    start_at = max(
        counters[FeatureEvent.FLUSHED].at,
        counters[FeatureEvent.WALKED].repeated_at,
        now - config.reason_window_s,
        visit.started_at - MINUTE if visit else NEVER,
    )
    if start_at < fell_at < called_at:
        reason = reasons.describe_fall_then_call(context, fell_at)
        return Detection(Kind.FALL, fell_at, reason, Stage.ALERT, source=CLASSIFIER)
    start_at = max(start_at, counters.get_latest(*FIXTURE_EVENTS))
    if fell_at > max(start_at, called_at):
        kind, since, reason = Kind.FALL, fell_at, reasons.describe_fall(context, fell_at)
    elif called_at > start_at:
        kind, since, reason = Kind.DISTRESS, called_at, reasons.describe_call(context, called_at)
    elif reasons.is_vocalizing(context):
        return Detection(Kind.DISTRESS, active_at, reasons.VOCALIZING, stage, True, CLASSIFIER)
    else:
        is_in_outage = features.audio_lost_at < active_at + HOUR < features.audio_restored_at
        kind, since = Kind.NO_MOVEMENT, active_at if is_in_outage else max(active_at, now - HOUR)
        reason = reasons.describe_stillness(context, since)
    return Detection(kind, since, reason, stage, kind is Kind.NO_MOVEMENT, CLASSIFIER)
