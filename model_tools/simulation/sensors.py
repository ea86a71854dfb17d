"""What each kind of sensor reports of a household, with the faults that such sensors have."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from math import pi, sin
from random import Random

import numpy as np

from earshot_core.common.clock import DAY, HOUR, MINUTE
from earshot_core.common.observations import Reading, Sensor

from .household import Household, is_daytime
from .person import Scene
from .spans import Span, Spans, draw_poisson_times
from .traits import Quirk, draw_log_uniform

Series = list[tuple[float, float | None]]
_STEP_S = 30
_SPURIOUS_PULSE_INTERVALS_S = (2 * MINUTE, 10 * MINUTE)


class Sensors:
    """Each sensor has its own random stream, so its readings do not depend on the others."""

    def __init__(self, household: Household, seed: float) -> None:
        self._home, self._perturbations, self._seed = household, household.quirks, seed

    def readings(self, sensor: Sensor) -> list[tuple[float, Reading]]:
        """Return only the changes, as Home Assistant does."""
        rng = Random(f"{self._seed} {sensor}")
        series = self._get_simulators()[sensor](rng)
        if Quirk.SENSOR_OUTAGES in self._perturbations:
            series = self._add_outages(series, rng)
        changes = [series[0], *(new for old, new in pairwise(series) if new[1] != old[1])]
        if sensor is Sensor.LIGHT:  # as a state, so that codes such as 65534 are parsed
            return [
                (at, Reading.of_state(sensor, "" if v is None else str(v))) for at, v in changes
            ]
        return [(at, Reading(sensor, value)) for at, value in changes]

    def _get_simulators(self) -> dict[Sensor, Callable[[Random], Series]]:
        home = self._home
        return {
            Sensor.LIGHT: self._simulate_light,
            Sensor.CO2: self._simulate_co2,
            Sensor.TEMPERATURE: lambda rng: self._simulate_steam(
                rng, 21, draw_log_uniform(rng, 0.03, 0.3), 1
            ),
            Sensor.HUMIDITY: lambda rng: self._simulate_steam(
                rng, 45, draw_log_uniform(rng, 0.4, 3), 0
            ),
            Sensor.DOOR: lambda _: self._build_binary_series(home.door_shut, 0.0),
            Sensor.MOTION: lambda rng: self._build_binary_series(Spans(self._simulate_motion(rng))),
            Sensor.PRESENCE: lambda rng: self._build_binary_series(
                Spans(self._simulate_radar(rng))
            ),
            Sensor.MOTION_ELSEWHERE: lambda rng: self._build_binary_series(
                Spans(self._simulate_hall(rng))
            ),
            Sensor.PERSON: lambda _: self._build_binary_series(home.outings, 0.0),
        }

    def _build_binary_series(self, spans: Spans, active_value: float = 1.0) -> Series:
        start = self._home.start
        edges = (((on, active_value), (off, 1 - active_value)) for on, off in spans if on > start)
        return [(start, 1 - active_value), *(edge for pair in edges for edge in pair)]

    def _add_outages(self, series: Series, rng: Random) -> Series:
        times = [at for at, _ in series]
        starts = draw_poisson_times(rng, self._home.start, self._home.end, 3 * DAY)
        outages = Spans((at, at + draw_log_uniform(rng, MINUTE, 2 * HOUR)) for at in starts)
        kept = [sample for sample in series if sample[0] not in outages]
        for start, end in outages:
            kept += [(start, None), (end, series[np.searchsorted(times, end) - 1][1])]
        return sorted(kept, key=lambda sample: sample[0])

    def _detect_movements(self, rng: Random) -> Iterator[float]:
        """Yield the times of the movements that one passive infrared sensor detects."""
        small = rng.uniform(0.15, 0.95)
        seen = {"walk": rng.uniform(0.85, 1), "small": small, "shower": rng.choice([0, small])}
        unheard_s = draw_log_uniform(rng, 40, 900)
        for scene in self._home.scenes:
            seen["floor"] = rng.choice([0, rng.uniform(0.3, 1), rng.uniform(0.3, 1)])
            yield from (at for at, size in scene.moves if rng.random() < seen[size])
            yield from draw_poisson_times(
                rng, scene.start, scene.collapsed_at or scene.end, unheard_s
            )
        sees_pets = rng.uniform(0.3, 1)
        yield from (at for span in self._home.pet_inside for at in span if rng.random() < sees_pets)
        yield from draw_poisson_times(
            rng, self._home.start, self._home.end, draw_log_uniform(rng, DAY / 2, 30 * DAY)
        )

    @cached_property
    def _infrared(self) -> tuple[Spans, float]:
        """The periods in which the room's infrared sensor is on, and its hold time."""
        rng = Random(self._seed)
        hold_s = draw_log_uniform(rng, 10, 200)
        return Spans((at, at + hold_s) for at in self._detect_movements(rng)), hold_s

    def _simulate_motion(self, rng: Random) -> Iterator[Span]:
        periods, hold_s = self._infrared
        yield from (
            self._simulate_radar(rng) if Quirk.RADAR_AS_MOTION in self._perturbations else periods
        )
        yield from ((at, at + hold_s) for at in self._draw_spurious_pulses(Quirk.SPURIOUS_MOTION))

    def _draw_spurious_pulses(self, perturbation: Quirk) -> Iterator[float]:
        """Uses its own random stream, so that the sensor's other readings stay the same."""
        if perturbation in self._perturbations:
            rng = Random(f"{self._seed} {perturbation}")
            interval_s = draw_log_uniform(rng, *_SPURIOUS_PULSE_INTERVALS_S)
            yield from draw_poisson_times(rng, self._home.start, self._home.end, interval_s)

    def _simulate_lamp(self, rng: Random) -> Spans:
        home = self._home
        lit: list[Span] = list(home.lamp_by_hand)
        if Quirk.LAMP_TIMER in self._perturbations:
            timer_s = draw_log_uniform(rng, 45, 600)
            lit = [(at, at + timer_s) for at in self._detect_movements(rng)]
            upright = Spans((scene.start, scene.collapsed_at or scene.end) for scene in home.scenes)
            for _, off in Spans(lit):  # left in the dark, she waves
                while off in upright and rng.random() < 0.8:
                    lit.append((wave := off + rng.uniform(2, 15), off := wave + timer_s))
        if Quirk.LAMP_ON_A_SCHEDULE in self._perturbations:
            hour, days = rng.uniform(5, 22), range(int(home.start // DAY), int(home.end // DAY))
            lit += [(day * DAY + hour * HOUR, day * DAY + (hour + 1) * HOUR) for day in days]
        return Spans(lit)

    def _simulate_light(self, rng: Random) -> Series:
        home, lamp, lamp_lux = self._home, self._simulate_lamp(rng), draw_log_uniform(rng, 30, 500)
        sun_lux = draw_log_uniform(rng, 20, 1200) if Quirk.DAYLIGHT in self._perturbations else 0
        dark = 65534 if Quirk.LIGHT_65534 in self._perturbations else rng.choice([0, 0, 1, 3])
        period_s = rng.choice([1, 1, 1, 10, 30, 60, 60, 60, 120, 300])
        switched = [(at // period_s + 1) * period_s for span in lamp for at in span]
        if Quirk.LIGHT_ONLY_ON_MOTION in self._perturbations:
            periods, _ = self._infrared
            times = [on + rng.uniform(0, 3) for on, _ in periods]
        elif sun_lux:
            times = [*switched, *np.arange(home.start, home.end, max(period_s, 240)).tolist()]
        else:
            times = switched
        series: Series = []
        cloud, cloud_until = 1.0, home.start
        for at in sorted({home.start, *(time for time in times if time > home.start)}):
            if at > cloud_until:
                cloud, cloud_until = rng.uniform(0.3, 1), at + rng.expovariate(1 / HOUR)
            lux = sun_lux * cloud * max(0, sin(2 * pi * at / DAY - pi / 2))
            lux += lamp_lux if at in lamp else 0
            series.append((at, round(lux) or dark))
        return series

    def _simulate_radar(self, rng: Random) -> Iterator[Span]:
        home, hold_s = self._home, draw_log_uniform(rng, 5, 120)
        loses_seated, loses_lying = rng.choice([0, rng.uniform(0, 0.6)]), rng.uniform(0.05, 0.45)
        sticks = (
            draw_log_uniform(rng, 0.003, 0.04) if Quirk.RADAR_STICKS in self._perturbations else 0
        )
        flicker_s = (
            draw_log_uniform(rng, 120, 1200) if Quirk.RADAR_FLICKERS in self._perturbations else DAY
        )
        for scene in home.scenes:
            loses = loses_lying if scene.breathes else min(1, loses_lying * rng.uniform(1, 3))
            seen = self._track_resident(scene, loses_seated, rng.random() < loses, rng)
            for on, off in Spans((on, off + hold_s) for on, off in seen):
                resumed = on + rng.uniform(0, 2)
                for lost in draw_poisson_times(rng, on, off, flicker_s):
                    yield resumed, lost
                    resumed = lost + draw_log_uniform(rng, 2, 40)
                yield resumed, off
            if rng.random() < sticks:
                yield scene.end, scene.end + draw_log_uniform(rng, 5 * MINUTE, 3 * HOUR)
        yield from ((on, off + hold_s) for on, off in home.pet_inside)
        false_targets_per_day = (
            draw_log_uniform(rng, 1, 10) if Quirk.RADAR_GHOSTS in self._perturbations else 0.1
        )
        for at in draw_poisson_times(rng, home.start, home.end, DAY / false_targets_per_day):
            yield at, at + hold_s + draw_log_uniform(rng, 5, 12 * MINUTE)

    @staticmethod
    def _track_resident(
        scene: Scene, loses_seated: float, hidden: bool, rng: Random
    ) -> Iterator[Span]:
        """Yield the period from each movement to the next, cut short if the radar loses her."""
        moves = sorted([scene.start, *(move.at for move in scene.moves), scene.end])
        for at, following in pairwise(moves):
            lying = (scene.collapsed_at or scene.end) <= at < (scene.helped_at or scene.end)
            lost = hidden if lying else rng.random() < loses_seated
            yield at, min(following, at + draw_log_uniform(rng, 10, 240)) if lost else following

    def _simulate_hall(self, rng: Random) -> Iterator[Span]:
        home, hold_s = self._home, draw_log_uniform(rng, 10, 150)
        detection_probability = rng.choice(
            [rng.uniform(0.85, 1), rng.uniform(0.85, 1), rng.uniform(0.3, 0.9)]
        )
        walk_s, wander_s = draw_log_uniform(rng, 3, 60), draw_log_uniform(rng, 8 * MINUTE, 2 * HOUR)
        times = [
            at
            for scene in home.scenes
            for at in (scene.start - rng.uniform(1, walk_s), scene.end + rng.uniform(1, walk_s))
            if rng.random() < detection_probability
        ]
        times += [scene.helped_at - 5 for scene in home.scenes if scene.helped_at]
        absent = Spans([*home.outings, *((scene.start, scene.end) for scene in home.scenes)])
        wandering = draw_poisson_times(rng, home.start, home.end, wander_s)
        times += [at for at in wandering if is_daytime(at) and at not in absent]
        background_interval_s = (
            draw_log_uniform(rng, 25 * MINUTE, 5 * HOUR)
            if Quirk.PET in self._perturbations
            else 2 * DAY
        )
        times += draw_poisson_times(rng, home.start, home.end, background_interval_s)
        times += self._draw_spurious_pulses(Quirk.SPURIOUS_HALL)
        return ((at, at + hold_s) for at in times)

    def _compute_coverage(self, spans: Iterable[Span]) -> list[float]:
        """Return the fraction of each time step that `spans` cover."""
        home = self._home
        edges = np.array([(home.start - 2, home.start - 1), *Spans(spans)]).ravel()
        filled = np.cumsum(np.diff(edges, prepend=edges[0]) * (np.arange(len(edges)) % 2))
        steps = np.arange(home.start, home.end, _STEP_S)
        return list((np.diff(np.interp(steps, edges, filled)) / _STEP_S).tolist())

    def _simulate_co2(self, rng: Random) -> Series:
        home, noise = self._home, np.random.default_rng(rng.getrandbits(32))
        gain = draw_log_uniform(rng, 8, 45) * _STEP_S / MINUTE
        shut, ajar, fan = (
            draw_log_uniform(rng, *bounds) for bounds in ((0.5, 4), (0.5, 6), (2, 10))
        )
        if rng.random() < 0.2:
            ajar = 0
        level, drift_ppm, lag_s = (
            rng.uniform(480, 900),
            draw_log_uniform(rng, 20, 200),
            rng.uniform(40, 150),
        )
        lying = rng.uniform(0.65, 1)
        breathing = np.add(
            self._compute_coverage((s.start, s.collapsed_at or s.end) for s in home.scenes),
            self._compute_coverage((s.helped_at, s.end) for s in home.scenes if s.helped_at),
        ) + lying * np.array(
            self._compute_coverage(
                (s.collapsed_at or 0, s.helped_at or 0) for s in home.scenes if s.breathes
            )
        )
        changes = shut + ajar * (1 - np.array(self._compute_coverage(home.door_shut)))
        changes += fan * np.array(self._compute_coverage(home.fan))
        drift_steps = noise.normal(0, drift_ppm * (2 * _STEP_S / (4 * HOUR)) ** 0.5, len(changes))
        ppm = sensed = level
        drift, values = 0.0, []
        columns = gain * breathing, changes * _STEP_S / HOUR, drift_steps
        for added, exchanged, drift_step in zip(
            *(column.tolist() for column in columns), strict=True
        ):
            drift += drift_step - drift * _STEP_S / (4 * HOUR)
            ppm += added + exchanged * (max(level + drift, 420) - ppm)
            sensed += (ppm - sensed) * _STEP_S / lag_s
            values.append(sensed)
        return self._sample_co2(
            np.array(values) + noise.normal(0, draw_log_uniform(rng, 3, 20), len(values)), rng
        )

    def _sample_co2(self, values: np.ndarray, rng: Random) -> Series:
        home, slow = self._home, Quirk.SLOW_CO2 in self._perturbations
        steps = rng.choice([2, 4, 6, 10, 10, 20]) if slow else 2
        min_change = rng.choice([10, 25, 50]) if slow and steps == 2 else 0
        times = home.start + _STEP_S * np.arange(1, len(values) + 1)[::steps]
        values = values[::steps]
        if Quirk.WILD_CO2 in self._perturbations:
            for at in draw_poisson_times(
                rng, home.start, times[-1], draw_log_uniform(rng, 3 * HOUR, 2 * DAY)
            ):
                values[times.searchsorted(at)] += rng.choice([-0.3, 1]) * draw_log_uniform(
                    rng, 100, 1500
                )
            for at in draw_poisson_times(
                rng, home.start, times[-1], 3 * DAY
            ):  # it recalibrates itself
                values[times.searchsorted(at) : times.searchsorted(at + DAY)] += rng.gauss(0, 80)
        series: Series = [(home.start, round(float(values[0]), 0))]
        for at, ppm in zip(times.tolist(), values.clip(300).round().tolist(), strict=True):
            if abs(ppm - (series[-1][1] or 0)) >= min_change:
                series.append((at, ppm))
        return series

    def _simulate_steam(
        self, rng: Random, baseline: float, rise_per_minute: float, digits: int
    ) -> Series:
        cues = (cue for scene in self._home.scenes for cue in scene.cues)
        shower = self._compute_coverage(
            (c.start, c.end) for c in cues if c.source == "shower" and c.end
        )
        excess, decay_rate, series = 0.0, draw_log_uniform(rng, 0.02, 0.15), Series()
        for step in range(0, len(shower), 4):
            excess += 2 * (shower[step] * rise_per_minute - decay_rate * excess)
            value = round(min(baseline + excess, 99), digits)
            series.append((self._home.start + step * _STEP_S, value))
        return series
