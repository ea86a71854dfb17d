"""The fields of the set-up forms."""

from collections.abc import Iterable, Mapping
from typing import Any

import probatio
from homeassistant.const import CONF_NAME, CONF_PASSWORD, CONF_TARGET, CONF_URL, CONF_USERNAME
from homeassistant.core import HomeAssistant
from homeassistant.helpers import config_validation as cv
from homeassistant.helpers import selector

from ..carers import notifiers
from ..carers.contacts import Contact
from ..carers.telephone import build_tel_uri
from ..const import (
    CONF_AREA,
    CONF_AUTOMATIONS,
    CONF_CAMERA,
    CONF_CAPTURE,
    CONF_CONTACTS,
    CONF_EXPECT_VISITS,
    CONF_FALL_WAIT,
    CONF_FLASH,
    CONF_FROM,
    CONF_HEARTBEAT,
    CONF_MODEL,
    CONF_MODEL_FILE,
    CONF_NOTE,
    CONF_OTHER_SPEAKERS,
    CONF_REPEAT,
    CONF_SHARED,
    CONF_SPEAKER,
    CONF_TELEPHONE,
    CONF_TRUST,
    CONF_UNTIL,
    CONF_VIA,
    CONF_VOLUME,
    CONF_WORDING,
)
from ..core.common.observations import Sensor
from ..core.common.signals import Signal
from ..migration import async_contacts_for
from .suggestions import async_own_entities

_MOTION = ["motion", "occupancy", "presence"]
_LONGEST_NOTE = 300  # Pushover takes 1,024 characters in all


def _entity(*filters: selector.EntityWithDeviceFilterSelectorConfig) -> selector.EntitySelector:
    return selector.EntitySelector({"filter": list(filters)})


class _OneOrMore(selector.EntitySelector):
    def __call__(self, data: Any) -> str | list[str]:
        return super().__call__(cv.ensure_list(data))


def _entities(*filters: selector.EntityWithDeviceFilterSelectorConfig) -> selector.EntitySelector:
    return _OneOrMore({"filter": list(filters), "multiple": True})


def _measuring(device_class: str) -> selector.EntityWithDeviceFilterSelectorConfig:
    return {"domain": "sensor", "device_class": device_class}


_PASSWORD = selector.TextSelector(
    {"type": selector.TextSelectorType.PASSWORD, "autocomplete": "new-password"}
)
MICROPHONE = probatio.Schema(
    {
        probatio.Required(CONF_NAME): selector.TextSelector(),
        probatio.Optional(CONF_AREA): selector.AreaSelector(),
        probatio.Optional(CONF_URL): selector.TextSelector(),
        probatio.Optional(CONF_CAMERA): _entity({"domain": "camera"}),
        probatio.Optional(CONF_USERNAME): selector.TextSelector({"autocomplete": "off"}),
        probatio.Optional(CONF_PASSWORD): _PASSWORD,
    }
)

CERTIFICATE = probatio.Schema(
    {probatio.Required(CONF_TRUST, default=False): selector.BooleanSelector()}
)

_SENSORS = {
    Sensor.LIGHT: _entities(
        _measuring("illuminance"),
        {"domain": "light"},
        {"domain": "binary_sensor", "device_class": "light"},
    ),
    Sensor.CO2: _entities(_measuring("carbon_dioxide")),
    Sensor.TEMPERATURE: _entities(_measuring("temperature")),
    Sensor.HUMIDITY: _entities(_measuring("humidity")),
    Sensor.DOOR: _entities({"domain": "binary_sensor", "device_class": ["door", "opening"]}),
    Sensor.MOTION: _entities({"domain": "binary_sensor", "device_class": _MOTION}),
    Sensor.PRESENCE: _entities({"domain": "binary_sensor", "device_class": _MOTION}),
    Sensor.MOTION_ELSEWHERE: _entities({"domain": "binary_sensor", "device_class": _MOTION}),
    Sensor.PERSON: _entities({"domain": "person"}),
}

_PRESSED = _entities({"domain": ["binary_sensor", "event"]})

_ROOM = probatio.Schema(
    {
        **{probatio.Optional(sensor.value): picker for sensor, picker in _SENSORS.items()},
        probatio.Optional(Signal.CALL.value): _PRESSED,
        probatio.Optional(Signal.FALL.value): _PRESSED,
        probatio.Optional(CONF_SPEAKER): _entity({"domain": ["assist_satellite", "media_player"]}),
        probatio.Optional(Signal.FINE.value): _PRESSED,
        probatio.Optional(CONF_FLASH): _entities({"domain": "light"}),
        probatio.Optional(CONF_VOLUME): selector.NumberSelector(
            {
                "min": 10,
                "max": 100,
                "unit_of_measurement": "%",
                "mode": selector.NumberSelectorMode.BOX,
            }
        ),
        probatio.Optional(CONF_REPEAT, default=True): selector.BooleanSelector(),
        probatio.Optional(CONF_WORDING): selector.TextSelector(),
        probatio.Optional(CONF_OTHER_SPEAKERS): _entities({"domain": "assist_satellite"}),
        probatio.Optional(CONF_TELEPHONE): selector.TextSelector(
            {"type": selector.TextSelectorType.TEL}
        ),
        probatio.Optional(CONF_CAPTURE): _entity({"domain": ["switch", "input_boolean"]}),
        probatio.Optional(CONF_SHARED): selector.BooleanSelector(),
        probatio.Required(CONF_EXPECT_VISITS, default=True): selector.BooleanSelector(),
        probatio.Optional(CONF_FALL_WAIT): selector.NumberSelector(
            {
                "min": 15,
                "max": 600,
                "unit_of_measurement": "s",
                "mode": selector.NumberSelectorMode.BOX,
            }
        ),
    }
)


def sensors(hass: HomeAssistant) -> probatio.Schema:
    """No picker offers an entity of Earshot's own."""
    own, fields = async_own_entities(hass), dict(_ROOM.schema)
    for key, field in fields.items():
        if isinstance(field, selector.EntitySelector):
            fields[key] = type(field)(field.config | {"exclude_entities": own})
    return probatio.Schema(fields)


def validate_sensors(answers: Mapping[str, Any]) -> dict[str, str]:
    """Return the errors of the sensors form."""
    if answers.get(CONF_TELEPHONE) and not build_tel_uri(answers[CONF_TELEPHONE]):
        return {CONF_TELEPHONE: "bad_telephone"}
    if answers.get(CONF_OTHER_SPEAKERS) and CONF_SPEAKER not in answers:
        return {CONF_SPEAKER: "no_speaker"}
    return {}


def build_discovery_schema(
    hass: HomeAssistant, name: str, suggested_keys: Iterable[str], *, has_home: bool
) -> probatio.Schema:
    """It has the recommended sensors and the suggested ones, and contacts for the first room."""
    keys = {Sensor.LIGHT, Sensor.PRESENCE, Sensor.MOTION_ELSEWHERE, *suggested_keys}
    fields = {
        probatio.Required(CONF_PASSWORD): _PASSWORD,
        probatio.Required(CONF_NAME, default=name): selector.TextSelector(),
        probatio.Optional(CONF_AREA): selector.AreaSelector(),
        **{key: field for key, field in sensors(hass).schema.items() if key.schema in keys},
    }
    return probatio.Schema(fields if has_home else fields | contact_list(hass).schema)


HOME = {
    probatio.Optional(CONF_HEARTBEAT): selector.TextSelector(
        {"type": selector.TextSelectorType.PASSWORD, "autocomplete": "off"}
    ),
    probatio.Optional(CONF_MODEL_FILE): selector.FileSelector({"accept": ".onnx"}),
    probatio.Optional(CONF_MODEL): selector.TextSelector(),
}


class _Contacts(selector.ObjectSelector):
    """A program may give a way alone, in place of a whole contact."""

    def __init__(self, hass: HomeAssistant, config: selector.ObjectSelectorConfig) -> None:
        super().__init__(config)
        self._hass = hass

    def __call__(self, data: Any) -> Any:
        contacts: list[dict[str, Any]] = []
        for each in cv.ensure_list(data):
            contacts += async_contacts_for(self._hass, each) if isinstance(each, str) else [each]
        return super().__call__(contacts)


def contact_list(hass: HomeAssistant, chosen: Iterable[Mapping[str, Any]] = ()) -> probatio.Schema:
    """A way that is chosen stays on offer even while its integration is down."""
    ways = {each[CONF_VIA]: each[CONF_NAME] for each in chosen} | notifiers.async_ways(hass)
    options = [selector.SelectOptionDict(value=via, label=label) for via, label in ways.items()]
    way = selector.SelectSelector(
        {"options": options, "mode": selector.SelectSelectorMode.DROPDOWN}
    )
    fields: dict[str, selector.ObjectSelectorField] = {
        CONF_NAME: {"selector": selector.TextSelector(), "required": True},
        CONF_VIA: {"selector": way, "required": True},
        CONF_TARGET: {"selector": selector.TextSelector()},
        CONF_FROM: {"selector": selector.TimeSelector()},
        CONF_UNTIL: {"selector": selector.TimeSelector()},
    }
    contacts = _Contacts(
        hass,
        {
            "fields": fields,
            "multiple": True,
            "label_field": CONF_NAME,
            "description_field": CONF_TARGET,
            "translation_key": "contact",
        },
    )
    return probatio.Schema(
        {
            probatio.Optional(CONF_CONTACTS): contacts,
            probatio.Optional(CONF_NOTE): selector.TextSelector({"multiline": True}),
            probatio.Optional(CONF_AUTOMATIONS): selector.BooleanSelector(),
        }
    )


def fault_in_contacts(
    hass: HomeAssistant, answers: Mapping[str, Any]
) -> tuple[dict[str, str], str]:
    """The form's errors, and the name of the contact that they are about."""
    if len(answers.get(CONF_NOTE, "")) > _LONGEST_NOTE:
        return {CONF_NOTE: "long_note"}, ""
    seen = set()
    for stored in answers.get(CONF_CONTACTS, ()):
        contact = Contact.of(stored)
        faults = {
            "unnamed_contact": not contact.name,
            "no_target": notifiers.async_lacks_a_target(hass, contact),
            "needless_target": bool(contact.target)
            and notifiers.async_has_its_own_target(hass, contact),
            "half_hours": bool(stored.get(CONF_FROM)) != bool(stored.get(CONF_UNTIL)),
            "same_contact": contact.id in seen,
        }
        if fault := next((name for name, found in faults.items() if found), None):
            return {CONF_CONTACTS: fault}, contact.name
        seen.add(contact.id)
    return {}, ""
