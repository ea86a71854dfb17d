"""Convert the data of an action call to observations."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ..access import get_display_name, refuse
from ..carers.contacts import Contact
from ..core.common.observations import (
    Acknowledge,
    ForgetThuds,
    Mode,
    Observation,
    RaiseAlert,
    Resolve,
    SetMode,
    SetTrial,
    StartDrill,
)
from ..core.common.words import Catalogue, Phrase

MAX_TEXT_LENGTH = 500
_DEFAULT_REASON = Phrase("An automation asked for help.")


@dataclass(frozen=True)
class ActionRequest:
    data: Mapping[str, Any]
    user_name: str
    """Empty for an automation."""
    contacts: Iterable[Contact]
    translations: Catalogue

    @property
    def display_name(self) -> str:
        return get_display_name(self.user_name, self.translations)

    @property
    def incident_ids(self) -> list[str | None]:
        """`[None]` if the call names no incident, which selects every open one."""
        return list(dict.fromkeys(self.data.get("incident", [None])))


def build_acknowledge(request: ActionRequest) -> list[Observation]:
    name, contact_id = request.display_name, ""
    if "contact" in request.data:
        contact = _find_contact(request.contacts, request.data["contact"])
        name, contact_id = contact.name, contact.id
    return [Acknowledge(name, incident_id, contact_id) for incident_id in request.incident_ids]


def build_resolve(request: ActionRequest) -> list[Observation]:
    data = request.data
    return [
        Resolve(
            request.display_name,
            incident_id,
            false_alarm=data["false_alarm"],
            note=data["note"].strip(),
            only_a_noise=data["only_a_noise"],
        )
        for incident_id in request.incident_ids
    ]


def build_raise_alert(request: ActionRequest) -> list[Observation]:
    """Accept a `reason` of any type and length, since a template can render as anything."""
    value = request.data.get("reason")
    reason = "" if value is None else str(value).strip()[:MAX_TEXT_LENGTH]
    reason = reason.encode(errors="replace").decode()  # a lone surrogate is not valid JSON
    return [RaiseAlert(reason or _DEFAULT_REASON.say(request.translations))]


def build_drill(_: ActionRequest) -> list[Observation]:
    return [StartDrill()]


def build_set_mode(mode: Mode, request: ActionRequest) -> list[Observation]:
    return [SetMode(mode, request.data["duration"].total_seconds(), by=request.user_name)]


def build_set_trial(request: ActionRequest) -> list[Observation]:
    return [SetTrial(request.data["duration"].total_seconds())]


def build_forget_thuds(request: ActionRequest) -> list[Observation]:
    return [ForgetThuds(request.data.get("thud"))]


def _find_contact(contacts: Iterable[Contact], name_or_target: str) -> Contact:
    key = name_or_target.strip().casefold()
    for contact in contacts:
        if key and key in (contact.name.casefold(), contact.target.casefold()):
            return contact
    raise refuse("no_such_contact")
