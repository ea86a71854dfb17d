"""Set up a home with its first room and its contacts; add, discover and change rooms."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

from homeassistant.config_entries import (
    SOURCE_RECONFIGURE,
    ConfigEntry,
    ConfigFlow,
    ConfigFlowResult,
    ConfigSubentry,
    ConfigSubentryFlow,
    OptionsFlow,
    SubentryFlowResult,
)
from homeassistant.const import CONF_MAC, CONF_NAME, CONF_PASSWORD, CONF_URL
from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers import config_validation as cv
from homeassistant.helpers import device_registry as dr
from homeassistant.helpers.service_info.zeroconf import ZeroconfServiceInfo

from . import migration
from .carers import heartbeat
from .const import (
    CONF_AREA,
    CONF_AUTOMATIONS,
    CONF_CAMERA,
    CONF_CONTACTS,
    CONF_EXPECT_VISITS,
    CONF_FLASH,
    CONF_HEARTBEAT,
    CONF_MODEL,
    CONF_MODEL_FILE,
    CONF_NOTE,
    DOMAIN,
    MOST_ROOMS,
    ROOM,
)
from .core.common.errors import ModelError
from .core.common.observations import Sensor
from .core.common.words import Phrase, load_catalogue
from .core.hearing.model import SoundModel
from .core.routine.expectation import expectation
from .flows import forms, suggestions
from .flows.discovery import DiscoveredDevice
from .flows.room_draft import RoomDraft
from .issues import as_text
from .rooms.device import async_device
from .rooms.model import async_load_own, keep_upload
from .rooms.shared import sensors_in


async def _async_expect(
    hass: HomeAssistant, config: Mapping[str, Any], first: Phrase | None = None
) -> dict[str, str]:
    """In the home's language, since a flow is not told the user's."""
    words = await hass.async_add_executor_job(load_catalogue, hass.config.language)
    said = expectation(sensors_in(config))
    return {"expect": as_text((first.then(said) if first else said).say(words))}


async def _async_sensors_form(
    hass: HomeAssistant, draft: RoomDraft, stored: Mapping[str, Any] | None
) -> tuple[dict[str, Any], dict[str, str]]:
    """Its values and its placeholders. What a user has left out is named, but not put back."""
    area = draft.shown.get(CONF_AREA) or suggestions.async_area(
        hass, draft.name, draft.source.get(CONF_CAMERA)
    )
    nearby = suggestions.async_suggest(hass, area)
    if stored is None:
        filled = Phrase("The sensors in the room's area are filled in. Please check them.")
        return nearby, await _async_expect(hass, nearby, filled if nearby else None)
    own, values = suggestions.async_own_entities(hass), dict[str, Any]()
    for key, value in stored.items():
        if value not in own:
            values[key] = [e for e in value if e not in own] if isinstance(value, list) else value
    chosen = [each for value in values.values() for each in cv.ensure_list(value)]
    others = [each for found in nearby.values() for each in found if each not in chosen]
    names = [state.name if (state := hass.states.get(each)) else each for each in others]
    also = Phrase("Also in the room's area: {names}.", names=", ".join(names))
    return values, await _async_expect(hass, values, also if names else None)


def _microphone_form(flow: ConfigFlow | ConfigSubentryFlow, draft: RoomDraft) -> dict[str, Any]:
    if draft.untrusted:
        shown = {"fingerprint": draft.untrusted}
        return {
            "step_id": "certificate",
            "data_schema": forms.CERTIFICATE,
            "description_placeholders": shown,
        }
    schema = flow.add_suggested_values_to_schema(forms.MICROPHONE, draft.shown)
    return {"step_id": "user", "data_schema": schema, "errors": draft.errors}


class EarshotConfigFlow(ConfigFlow, domain=DOMAIN):
    """There is one home. The manifest's `single_config_entry` would also block discovery."""

    VERSION = 1
    MINOR_VERSION = migration.MINOR_VERSION
    _draft: RoomDraft
    _sensors: dict[str, Any]
    _device: DiscoveredDevice

    @staticmethod
    @callback
    def async_get_options_flow(config_entry: ConfigEntry) -> OptionsFlow:
        return HomeOptionsFlow()

    @classmethod
    @callback
    def async_get_supported_subentry_types(
        cls, config_entry: ConfigEntry
    ) -> dict[str, type[ConfigSubentryFlow]]:
        return {ROOM: RoomFlow}

    async def async_step_user(self, user_input: dict[str, Any] | None = None) -> ConfigFlowResult:
        if self._get_home():
            return self.async_abort(reason="single_instance_allowed")
        if user_input is None:
            self._draft = RoomDraft(self.hass)
            try:
                await self.hass.async_add_executor_job(SoundModel)
            except ModelError as error:
                cause = {"cause": str(error)}
                return self.async_abort(reason="bad_model", description_placeholders=cause)
        if await self._draft.async_accept(user_input):
            return await self.async_step_sensors()
        return self.async_show_form(**_microphone_form(self, self._draft))

    async def async_step_certificate(
        self, user_input: dict[str, Any] | None = None
    ) -> ConfigFlowResult:
        if user_input and await self._draft.async_trust(user_input):
            return await self.async_step_sensors()
        return self.async_show_form(**_microphone_form(self, self._draft))

    async def async_step_sensors(
        self, user_input: dict[str, Any] | None = None
    ) -> ConfigFlowResult:
        errors = forms.validate_sensors(user_input or {})
        if user_input is None or errors:
            values, said = await _async_sensors_form(self.hass, self._draft, user_input)
            schema = self.add_suggested_values_to_schema(forms.sensors(self.hass), values)
            return self.async_show_form(
                step_id="sensors", data_schema=schema, errors=errors, description_placeholders=said
            )
        self._sensors = user_input
        return await self.async_step_contacts()

    async def async_step_contacts(
        self, user_input: dict[str, Any] | None = None
    ) -> ConfigFlowResult:
        errors, name = forms.fault_in_contacts(self.hass, user_input or {})
        if user_input is None or errors:
            schema = self.add_suggested_values_to_schema(forms.contact_list(self.hass), user_input)
            return self.async_show_form(
                step_id="contacts",
                data_schema=schema,
                errors=errors,
                description_placeholders={"cause": name}
                | await _async_expect(self.hass, self._sensors),
            )
        if self._get_home():  # another flow finished meanwhile
            return self.async_abort(reason="single_instance_allowed")
        return self._create_home(self._draft.source | self._sensors, user_input)

    async def async_step_zeroconf(self, discovery_info: ZeroconfServiceInfo) -> ConfigFlowResult:
        self._device = device = DiscoveredDevice.from_zeroconf(discovery_info)
        if not device.mac:
            return self.async_abort(reason="invalid_discovery")
        await self.async_set_unique_id(device.mac)
        self._abort_if_unique_id_configured()  # the user has ignored it
        self._draft = RoomDraft(self.hass)
        self.context["title_placeholders"] = {"name": device.name}
        return await self.async_step_device()

    async def async_step_device(self, user_input: dict[str, Any] | None = None) -> ConfigFlowResult:
        """The only form for a discovered device."""
        hass, home, source = self.hass, self._get_home(), self._device.async_get_source(self.hass)
        rooms = [room.data for room in home.subentries.values()] if home else []
        if any(room.get(key) == source[key] for room in rooms for key in (CONF_MAC, CONF_URL)):
            return self.async_abort(reason="already_configured")
        if len(rooms) >= MOST_ROOMS:
            limit = {"most": str(MOST_ROOMS)}
            return self.async_abort(reason="too_many_rooms", description_placeholders=limit)
        if user_input is None:
            return await self._async_show_device_form(None, {}, "")
        self._draft.async_set_home(home)
        answers = {key: user_input[key] for key in (CONF_NAME, CONF_PASSWORD)}
        await self._draft.async_accept(source | answers)
        contact_errors, contact_name = forms.fault_in_contacts(hass, user_input)
        if errors := self._draft.errors | contact_errors:
            shown = user_input | {CONF_PASSWORD: self._draft.shown[CONF_PASSWORD]}
            return await self._async_show_device_form(shown, errors, contact_name)
        return await self._async_add_device(user_input)

    async def _async_show_device_form(
        self, values: dict[str, Any] | None, errors: dict[str, str], contact_name: str
    ) -> ConfigFlowResult:
        hass, device = self.hass, self._device
        area = device.async_get_area(hass)
        device_lights = device.async_get_check_in_config(hass).get(CONF_FLASH, ())
        nearby = suggestions.async_suggest(hass, area.id if area else None, device_lights)
        schema = forms.build_discovery_schema(
            hass, area.name if area else self._draft.name, nearby, has_home=bool(self._get_home())
        )
        values = values or (nearby | {CONF_AREA: area.id} if area else {})
        placeholders = await _async_expect(hass, values, device.async_describe_check_in(hass))
        return self.async_show_form(
            step_id="device",
            data_schema=self.add_suggested_values_to_schema(schema, values),
            errors=errors,
            description_placeholders=placeholders
            | {"device": as_text(device.name), "cause": contact_name},
        )

    async def _async_add_device(self, answers: dict[str, Any]) -> ConfigFlowResult:
        data = {
            **self._draft.source,
            **self._device.async_get_check_in_config(self.hass),
            **{key: value for key, value in answers.items() if key in (CONF_AREA, *Sensor)},
            CONF_EXPECT_VISITS: True,
        }
        if home := self._get_home():
            room = ConfigSubentry(
                data=MappingProxyType(data),
                subentry_type=ROOM,
                title=self._draft.name,
                unique_id=None,
            )
            self.hass.config_entries.async_add_subentry(home, room)
            return self.async_abort(reason="room_added")
        await self.async_set_unique_id(None)  # the home outlasts its first device
        option_keys = answers.keys() & {CONF_CONTACTS, CONF_NOTE, CONF_AUTOMATIONS}
        return self._create_home(data, {key: answers[key] for key in option_keys})

    def _get_home(self) -> ConfigEntry | None:
        return next(iter(self._async_current_entries(include_ignore=False)), None)

    def _create_home(self, data: dict[str, Any], options: dict[str, Any]) -> ConfigFlowResult:
        title = self._draft.name
        return self.async_create_entry(
            title="Earshot",
            data={},
            options=options,
            subentries=[{"subentry_type": ROOM, "title": title, "data": data, "unique_id": None}],
        )


class HomeOptionsFlow(OptionsFlow):
    async def async_step_init(self, user_input: dict[str, Any] | None = None) -> ConfigFlowResult:
        options = self.config_entry.options
        errors, cause = forms.fault_in_contacts(self.hass, user_input or {})
        if user_input and (url := user_input.get(CONF_HEARTBEAT)) and not heartbeat.is_valid(url):
            errors = {CONF_HEARTBEAT: "bad_heartbeat"}
        elif user_input is not None and not errors:
            try:
                # A model that has gone bad since must not stand in the way of new contacts.
                if upload := user_input.pop(CONF_MODEL_FILE, None):
                    kept = await self.hass.async_add_executor_job(keep_upload, self.hass, upload)
                    user_input[CONF_MODEL] = kept
                elif (path := user_input.get(CONF_MODEL)) and path != options.get(CONF_MODEL):
                    await async_load_own(self.hass, path)
                return self.async_create_entry(data=user_input)
            except ModelError as error:
                errors, cause = {CONF_MODEL_FILE if upload else CONF_MODEL: "bad_model"}, str(error)
        schema = forms.contact_list(self.hass, options.get(CONF_CONTACTS, ())).extend(forms.HOME)
        return self.async_show_form(
            step_id="init",
            data_schema=self.add_suggested_values_to_schema(schema, user_input or options),
            errors=errors,
            description_placeholders={"cause": cause},
        )


class RoomFlow(ConfigSubentryFlow):
    _draft: RoomDraft

    async def async_step_reconfigure(self, _: dict[str, Any] | None = None) -> SubentryFlowResult:
        return await self.async_step_user()

    async def async_step_user(self, user_input: dict[str, Any] | None = None) -> SubentryFlowResult:
        if not self._room() and len(self._get_entry().subentries) >= MOST_ROOMS:
            most = {"most": str(MOST_ROOMS)}
            return self.async_abort(reason="too_many_rooms", description_placeholders=most)
        if user_input is None:
            self._draft = RoomDraft(self.hass, self._get_entry(), self._room())
        elif await self._draft.async_accept(user_input):
            return await self.async_step_sensors()
        return self.async_show_form(**_microphone_form(self, self._draft))

    async def async_step_certificate(
        self, user_input: dict[str, Any] | None = None
    ) -> SubentryFlowResult:
        if user_input and await self._draft.async_trust(user_input):
            return await self.async_step_sensors()
        return self.async_show_form(**_microphone_form(self, self._draft))

    async def async_step_sensors(
        self, user_input: dict[str, Any] | None = None
    ) -> SubentryFlowResult:
        hass, entry, room = self.hass, self._get_entry(), self._room()
        errors = forms.validate_sensors(user_input or {})
        if user_input is None or errors:
            stored = user_input or (room.data if room else None)
            values, said = await _async_sensors_form(hass, self._draft, stored)
            schema = self.add_suggested_values_to_schema(forms.sensors(hass), values)
            return self.async_show_form(
                step_id="sensors", data_schema=schema, errors=errors, description_placeholders=said
            )
        data, title = self._draft.source | user_input, self._draft.name
        said = await _async_expect(hass, data)
        if not room:
            return self.async_create_entry(title=title, data=data, description_placeholders=said)
        if device := async_device(hass, entry, room.subentry_id):
            # A name given to the device would hide this one.
            dr.async_get(hass).async_update_device(device.id, name=title, name_by_user=None)
        hass.config_entries.async_update_subentry(entry, room, title=title, data=data)
        return self.async_abort(reason="reconfigure_successful", description_placeholders=said)

    def _room(self) -> ConfigSubentry | None:
        return self._get_reconfigure_subentry() if self.source == SOURCE_RECONFIGURE else None
