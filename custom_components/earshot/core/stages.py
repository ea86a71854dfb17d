"""One room's stages, in the order of the data flow. None of them refers to another."""

from dataclasses import dataclass, field
from typing import Self

from .common.clock import Clock
from .common.signals import Signal
from .detection.collapse import CollapseDetector
from .detection.config import DetectionConfig
from .detection.detection import Context
from .detection.detector import RoomDetector
from .detection.model import DetectionModel
from .features.extractor import FeatureExtractor
from .incidents.manager import IncidentManager
from .incidents.trial import TrialFilter
from .modes import Modes
from .occupancy.learner import VisitLearner
from .occupancy.tracker import VisitTracker
from .routine.habits import Habits


@dataclass(slots=True)
class Stages:
    config: DetectionConfig
    extractor: FeatureExtractor
    tracker: VisitTracker
    learner: VisitLearner
    detector: RoomDetector
    incidents: IncidentManager
    trial_filter: TrialFilter = field(default_factory=TrialFilter)
    habits: Habits = field(default_factory=Habits)
    clock: Clock = field(default_factory=Clock)
    modes: Modes = field(default_factory=Modes)
    signal_states: dict[Signal, dict[str, str]] = field(default_factory=dict)
    """The last state of each cord, button and fall sensor, by entity."""

    @classmethod
    def create(cls, model: DetectionModel, config: DetectionConfig) -> Self:
        detector = RoomDetector(CollapseDetector(model.classifier))
        tracker, incidents = VisitTracker(model.occupancy), IncidentManager(config)
        return cls(config, FeatureExtractor(), tracker, VisitLearner(), detector, incidents)

    def get_context(self, now: float) -> Context:
        features = self.extractor.get_features(now)
        return Context(now, features, self.tracker.occupancy, self.learner.profile, self.config)
