"""Situations that must alert. `start` plays the visit up to the onset, and returns its time."""

from dataclasses import dataclass

from earshot_core.common.sounds import Sound
from tests.invariants.home import Impact


@dataclass(frozen=True)
class Emergency:
    onset: Impact | float | None
    """A fall, the score of one call of "help", or None for a silent collapse."""
    activity_s: int = 60
    """The ordinary activity before the onset."""
    flushes_first: bool = False
    """Evidence that she was on her feet before the onset must not count after it."""
    shower_runs: bool = False

    def start(self, scenario):
        scenario.enter()
        scenario.stay_active(self.activity_s)
        if self.flushes_first:
            scenario.flush_and_wash()
        if self.shower_runs:
            scenario.microphone.start_sound(Sound.SHOWER)
            scenario.stay_active(30)
        onset_at = scenario.now
        if isinstance(self.onset, Impact):
            scenario.make_impact(self.onset)
        elif self.onset is not None:
            scenario.make_sound(Sound.HELP, score=self.onset)
        return onset_at
