"""The detection stage: every detector of one room."""

from dataclasses import dataclass, field

from ..common.observations import Mode
from ..common.settings import Settings
from .absence import NoVisitClock
from .collapse import CollapseDetector
from .conditions import ComfortMonitor, detect_continuous_sounds, detect_outage
from .detection import Context, Detection
from .microphone_check import MicrophoneCheck


@dataclass(slots=True)
class RoomDetector:
    collapse: CollapseDetector
    no_visit: NoVisitClock = field(default_factory=NoVisitClock)
    comfort: ComfortMonitor = field(default_factory=ComfortMonitor)
    microphone: MicrophoneCheck = field(default_factory=MicrophoneCheck)

    def detect(self, context: Context, settings: Settings) -> list[Detection]:
        """During a pause, only the falls and calls from before it are detected."""
        features, expects_visits = context.features, settings.expect_visits
        detections = self.collapse.detect(context, has_speaker=settings.speaker)
        no_visit = self.no_visit.update(context)
        if Mode.PAUSE in features.modes:
            return detections
        detections += detect_outage(context)
        detections += detect_continuous_sounds(context)
        if self.comfort.exceeded_since:
            detections += self.comfort.detect(context.now, context.config)
        if not features.outage.fault:
            is_home = not features.modes and self.no_visit.out_since is None
            detections += self.microphone.update(
                context, is_home=is_home, expects_visits=expects_visits
            )
        return detections + no_visit if expects_visits else detections
