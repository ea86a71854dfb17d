"""Name each visit. Typical ones serve from the first day, and corrections outweigh them."""

from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import datetime, tzinfo
from itertools import product

from ..common.clock import MINUTE
from ..common.sounds import Sound
from .days import is_night
from .journal import Activity, Journal, SoundRecord, VisitRecord
from .recogniser import Emphasis, Episode, Recogniser

# Steps, doors, voices and handling come with every kind of visit.
_WATER = {Sound.SHOWER, Sound.TAP, Sound.SPLASH}
_TELLING = {*_WATER, Sound.TOILET_FLUSH, Sound.TOOTH_BRUSHING, Sound.DRYER_OR_SHAVER}
_NIGHT, _STEAM, _TRICKLE = "night", "steam", "trickle"
_STEAMY_POINTS = 4
# Water that is heard again this soon, under any name, has not stopped.
_SAME_WATER_S = 15
# The model takes a tap for a shower, but few run one for this long.
_BRIEFEST_SHOWER_S = 75
# Water that starts this soon after a flush is the cistern, unless it outlasts any.
_CISTERN_STARTS_S, _LONGEST_CISTERN_S = 20, 150
# Using the toilet sounds like a splash and then a tap. At the basin, the tap comes first.
_TRICKLE_S = (3, 20)
_LEAD_S = 10
# A visit's length says less here than in a logged home, since its end is only inferred.
_EMPHASIS = Emphasis(length=0.25)
_CORRECTION_TRUST = 30
_HOURS = (1.0, 4.5, 7.0, 13.0, 19.0, 22.0, 23.5)
# Each is an example at several lengths, as someone may linger, or the visit's end be noticed late.
_STRETCHES = (1, 4)
_FLUSH, _TAP, _SPLASH = Sound.TOILET_FLUSH, Sound.TAP, Sound.SPLASH
# Minutes in all, and each sound's seconds, in order. At night, a toilet visit is a night visit.
_TYPICAL: list[tuple[Activity, float, dict[str, float]]] = [
    (Activity.TOILET, 2, {}),
    (Activity.TOILET, 2, {_FLUSH: 6}),
    (Activity.TOILET, 3, {_FLUSH: 6, _TAP: 25}),
    (Activity.TOILET, 2, {_TRICKLE: 10}),
    (Activity.TOILET, 3, {_TRICKLE: 10, _TAP: 20}),
    (Activity.TOILET, 3, {_TRICKLE: 10, _FLUSH: 6}),
    (Activity.TOILET, 4, {_TRICKLE: 10, _FLUSH: 6, _TAP: 20}),
    (Activity.TOILET, 3, {_SPLASH: 4}),
    (Activity.TOILET, 3, {_SPLASH: 4, _FLUSH: 6, _TAP: 20}),
    (Activity.WASH, 2, {_TAP: 35}),
    (Activity.WASH, 6, {_TAP: 90}),
    (Activity.WASH, 5, {_TAP: 50, _SPLASH: 5}),
    (Activity.WASH, 3, {Sound.TOOTH_BRUSHING: 60}),
    (Activity.WASH, 4, {_TAP: 40, Sound.TOOTH_BRUSHING: 70}),
    (Activity.WASH, 6, {_FLUSH: 6, _TAP: 40, Sound.TOOTH_BRUSHING: 70}),
    (Activity.WASH, 6, {_TAP: 20, Sound.DRYER_OR_SHAVER: 150}),
    (Activity.SHOWER, 5, {Sound.SHOWER: 150}),
    (Activity.SHOWER, 15, {Sound.SHOWER: 600, _STEAM: 1}),
    (Activity.SHOWER, 10, {Sound.SHOWER: 300, _TAP: 60, _SPLASH: 10}),
    (Activity.SHOWER, 12, {Sound.SHOWER: 300, Sound.DRYER_OR_SHAVER: 150}),
    (Activity.SHOWER, 12, {_FLUSH: 6, Sound.SHOWER: 300, _TAP: 30}),
    (Activity.SHOWER, 20, {Sound.SHOWER: 400, _TAP: 40, Sound.TOOTH_BRUSHING: 70, _STEAM: 1}),
    (Activity.SHOWER, 8, {_TAP: 400, _STEAM: 1}),
    # Much splashing with no bath run first is a shower that the model does not know.
    (Activity.SHOWER, 15, {_SPLASH: 40}),
    (Activity.BATH, 20, {_TAP: 300, _SPLASH: 40}),
    (Activity.BATH, 30, {_TAP: 420, _SPLASH: 60, _STEAM: 1}),
    (Activity.BATH, 30, {_FLUSH: 6, _TAP: 360, _SPLASH: 40}),
    (Activity.BATH, 20, {_TAP: 400}),
]


class VisitNamer:
    def __init__(self, zone: tzinfo) -> None:
        self._zone = zone
        self._taught: object = None

    def name(self, journal: Journal, visit: VisitRecord, ongoing: Mapping[str, float]) -> Activity:
        if self._taught is not journal.corrections:
            self._taught, self._recogniser = journal.corrections, _learn(journal)
        return Activity(self._recogniser.name([self._episode(journal, visit, ongoing)])[0])

    def correct(self, journal: Journal, visit: VisitRecord, activity: Activity) -> None:
        """A visit whose sounds are forgotten is renamed, but teaches nothing."""
        remembered = journal.sounds and journal.sounds[0].started_at <= visit.ended_at
        episode = self._episode(journal, visit, {}) if remembered else None
        journal.correct(visit._replace(activity=activity), episode)

    def _episode(
        self, journal: Journal, visit: VisitRecord, ongoing: Mapping[str, float]
    ) -> Episode:
        start, sound_records = visit.started_at - _LEAD_S, []
        for began, noted_end, sound in [each for each in journal.sounds if each.sound in _TELLING]:
            ended = visit.ended_at if ongoing.get(sound) == began else noted_end
            if began <= visit.ended_at and ended >= start:
                sound_records.append(
                    SoundRecord(max(began, start), min(ended, visit.ended_at), sound)
                )
        seconds: Counter[str] = Counter()
        for began, ended, sound in _by_their_order(sound_records):
            seconds[sound] += round(ended - began) + 1
        seconds[_STEAM] = visit.steam >= _STEAMY_POINTS
        time = datetime.fromtimestamp(visit.started_at, self._zone)
        return _episode(time.hour + time.minute / 60, visit.ended_at - visit.started_at, +seconds)


def _by_their_order(sound_records: list[SoundRecord]) -> Iterator[SoundRecord]:
    """The model gives one run of water several names. What came before it tells which is right."""
    runs: list[list[SoundRecord]] = []
    for sound_record in [each for each in sound_records if each.sound in _WATER]:
        if (
            runs
            and sound_record.started_at < max(each.ended_at for each in runs[-1]) + _SAME_WATER_S
        ):
            runs[-1].append(sound_record)
        else:
            runs.append([sound_record])
    others = [each for each in sound_records if each.sound not in _WATER]
    flushes = [each.started_at for each in others if each.sound == _FLUSH]
    water = (_water(run, flushes, first=run is runs[0]) for run in runs)
    return iter(sorted([*others, *filter(None, water)]))


def _water(run: list[SoundRecord], flushes: list[float], *, first: bool) -> SoundRecord | None:
    began, ended = run[0].started_at, max(each.ended_at for each in run)
    seconds = {s: sum(e.ended_at - e.started_at for e in run if e.sound == s) for s in _WATER}
    after_flush = any(-_SAME_WATER_S / 3 < began - at < _CISTERN_STARTS_S for at in flushes)
    if after_flush and ended - began < _LONGEST_CISTERN_S:
        return None
    if seconds[Sound.SHOWER] >= _BRIEFEST_SHOWER_S:
        return SoundRecord(began, ended, Sound.SHOWER)
    splash_leads = any(each.sound == _SPLASH and each.started_at <= began for each in run)
    if first and splash_leads and _TRICKLE_S[0] <= ended - began <= _TRICKLE_S[1]:
        return SoundRecord(began, ended, _TRICKLE)
    runs_on = seconds[_TAP] + seconds[Sound.SHOWER] > max(seconds[_SPLASH] / 2, _TRICKLE_S[0])
    return SoundRecord(began, ended, _TAP if runs_on else _SPLASH)


def _episode(hour: float, seconds: float, heard: Mapping[str, float]) -> Episode:
    """A sound's length stands for its events, since the model may hear one tap as five."""
    states = {}
    if _STEAM in heard:
        states[_STEAM] = seconds
    if is_night(hour):
        states[_NIGHT] = seconds
    events = {str(name): max(length, 10) ** 0.5 for name, length in heard.items()}
    events |= dict.fromkeys(states, 3.0)
    return Episode(hour, seconds, events, {str(k): v for k, v in heard.items()} | states)


def _typical() -> Iterator[tuple[Episode, str]]:
    for hour, stretch in product(_HOURS, _STRETCHES):
        for activity, minutes, heard in _TYPICAL:
            # At night the flush is often spared, or missed, and a tap is all that is heard.
            brief = activity is Activity.TOILET or (heard.keys() == {Sound.TAP} and minutes < 5)
            name = Activity.NIGHT_VISIT if brief and is_night(hour) else activity
            yield _episode(hour, stretch * minutes * MINUTE, heard), name


def _learn(journal: Journal) -> Recogniser:
    typical = [(episode, name, 1) for episode, name in _typical()]
    taught = [(each.episode, each.activity, _CORRECTION_TRUST) for each in journal.corrections]
    episodes, names, trust = zip(*typical, *taught, strict=True)
    return Recogniser(episodes, names, trust, _EMPHASIS)
