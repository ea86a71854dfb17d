"""Earshot's own triggers, which are named in the automation editor."""

from typing import ClassVar

import probatio
from homeassistant.const import CONF_ENTITY_ID, CONF_OPTIONS, CONF_TARGET
from homeassistant.core import HomeAssistant, State
from homeassistant.helpers import config_validation as cv
from homeassistant.helpers import entity_registry as er
from homeassistant.helpers.automation import DomainSpec
from homeassistant.helpers.trigger import (
    ENTITY_STATE_TRIGGER_SCHEMA,
    StatelessEntityTriggerBase,
    Trigger,
)
from homeassistant.helpers.typing import ConfigType

from .const import DOMAIN
from .core.detection.detection import Kind
from .core.routine.journal import Activity
from .event import STARTED

_KINDS = [kind.value for kind in Kind]


def _trigger(event_types: list[str], only: str, **attributes: str) -> type[Trigger]:
    """On one of Earshot's events. The option `only`, if given, lists values of that attribute."""
    choices = list(map(str, Activity)) if only == "activity" else _KINDS
    option = {probatio.Optional(only): probatio.All(cv.ensure_list, [probatio.In(choices)])}

    class EventTrigger(StatelessEntityTriggerBase):
        _domain_specs: ClassVar = {"event": DomainSpec()}  # type: ignore[misc]
        _schema = ENTITY_STATE_TRIGGER_SCHEMA.extend(
            {probatio.Required(CONF_OPTIONS, default={}): option}
        )

        @classmethod
        async def async_validate_config(cls, hass: HomeAssistant, config: ConfigType) -> ConfigType:
            config = await super().async_validate_config(hass, config)
            _check_target(hass, config[CONF_TARGET], "visit" if only == "activity" else "incident")
            return config

        def is_valid_state(self, state: State, report_not_triggered: object = None) -> bool:
            found = state.attributes
            return (
                found.get("event_type") in event_types
                and attributes.items() <= found.items()
                and only in found
                and (not self._options.get(only) or found[only] in self._options[only])
            )

    return EventTrigger


def _check_target(hass: HomeAssistant, target: ConfigType, key: str) -> None:
    """Refuse a trigger that could never fire. An area, or an entity yet to come, still may."""
    registry, named = er.async_get(hass), cv.ensure_list(target.get(CONF_ENTITY_ID))

    def may_fire(entity_id: str) -> bool:
        if entry := registry.async_get(entity_id):
            return (entry.platform, entry.domain, entry.translation_key) == (DOMAIN, "event", key)
        return entity_id.startswith("event.") or "." not in entity_id

    if named and target.keys() == {CONF_ENTITY_ID} and not any(map(may_fire, named)):
        raise probatio.Invalid(
            f"{', '.join(named)} cannot fire this trigger. Choose the room, or its {key} event"
        )


async def async_get_triggers(hass: HomeAssistant) -> dict[str, type[Trigger]]:
    return {
        "alert": _trigger(_KINDS, "kind", stage="alert"),
        "notice": _trigger(_KINDS, "kind", stage="notice"),
        "acknowledged": _trigger(["acknowledged"], "kind"),
        "resolved": _trigger(["resolved"], "kind"),
        "visit_started": _trigger([STARTED], "activity"),
        "visit_ended": _trigger(list(map(str, Activity)), "activity"),
    }
