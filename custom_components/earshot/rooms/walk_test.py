"""Run a room's walk test. It is kept here, since a phone may lose its connection on the way."""

from collections.abc import Callable, Sequence
from typing import Protocol

from homeassistant.core import HomeAssistant, callback

from ..access import refuse
from ..core.common.clock import MINUTE
from ..core.common.observations import Observation, Reading
from ..core.detection.detection import COLLAPSE_KINDS
from ..core.diagnostics.walk_sensors import Result, Step
from ..core.diagnostics.walk_test import WalkTest
from ..core.pipeline import RoomPipeline
from .rehearsal import THUDS, Rehearsal

_LONGEST_S = 30 * MINUTE


class _Coordinator(Protocol):
    pipeline: RoomPipeline
    rehearsal: Rehearsal

    @property
    def paused(self) -> bool: ...

    @property
    def hearing(self) -> bool: ...

    def now(self) -> float: ...


class WalkTestRunner:
    def __init__(
        self,
        hass: HomeAssistant,
        coordinator: _Coordinator,
        get_readings: Callable[[], list[Reading]],
    ) -> None:
        self._hass, self._coordinator, self._get_readings = hass, coordinator, get_readings
        self._test: WalkTest | None = None

    @callback
    def async_take(self, observations: Sequence[Observation]) -> None:
        """Sounds and readings, with whatever a rehearsal keeps from the room."""
        if not self._test:
            return
        now = self._coordinator.now()
        if now - self._test.began_at[Step.ENTER] > _LONGEST_S or self._coordinator.paused:
            self.async_cancel()
        else:
            self._test.take(now, observations)

    @callback
    def async_cancel(self) -> None:
        self._test = None
        self._coordinator.rehearsal.end(self)

    async def async_begin(self, step: Step) -> list[Result]:
        """Return the results, once there are any. The thud may be asked for again."""
        coordinator, now = self._coordinator, self._coordinator.now()
        if not coordinator.hearing:
            raise refuse("walk_not_hearing")
        if step is Step.ENTER:
            if coordinator.pipeline.view.incidents.keys() & COLLAPSE_KINDS:
                raise refuse("walk_in_an_alert")
            self._test = WalkTest(coordinator.pipeline, now, self._get_readings())
        elif self._test and step is self._test.next_step:
            self._test.begin(step, now, coordinator.pipeline)
        elif not (self._test and step is Step.THUD and self._test.next_step is Step.LEAVE):
            raise refuse("walk_over")
        if step is Step.THUD:
            coordinator.rehearsal.begin(self, THUDS)
        else:
            coordinator.rehearsal.end(self)
        if step is not Step.FINISH:
            return []
        test, self._test = self._test, None
        names = {each.entity: self._name(each.entity) for each in self._get_readings()}
        return await self._hass.async_add_executor_job(test.results, names)

    def _name(self, entity_id: str) -> str:
        return state.name if (state := self._hass.states.get(entity_id)) else entity_id
