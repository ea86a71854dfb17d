"""Visits as the sound model really hears them, with one run of water under several names."""

from datetime import UTC

import pytest

from earshot_core.routine.journal import Journal, SoundRecord, VisitRecord
from earshot_core.routine.naming import VisitNamer

NOON = 1_800_014_400


@pytest.mark.parametrize(
    ("minutes", "sounds", "activity"),
    [
        (2, [("splash", 30, 9), ("tap", 31, 8)], "toilet"),
        (2, [("tap", 30, 14), ("splash", 32, 3)], "wash"),
        (3, [("toilet_flush", 70, 2), ("shower", 75, 90), ("tap", 75, 90)], "toilet"),
        (6, [("toilet_flush", 20, 2), ("shower", 30, 280), ("tap", 30, 280)], "shower"),
        (25, [("splash", 20, 9), ("tap", 22, 8), ("toilet_flush", 60, 3)], "toilet"),
        (25, [("tap", 10, 330), ("splash", 500, 4), ("splash", 800, 4)], "bath"),
    ],
)
def test_preceding_sound_names_a_water_run(minutes, sounds, activity):
    journal = Journal(
        sounds=[SoundRecord(NOON + at, NOON + at + s, name) for name, at, s in sounds]
    )
    assert (
        VisitNamer(UTC).name(journal, VisitRecord(NOON, NOON + 60 * minutes, "", True), {})
        == activity
    )
