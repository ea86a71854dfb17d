"""What the carer sees: the card, its page in the sidebar, and the report."""

from pathlib import Path

from homeassistant.components import frontend, panel_custom
from homeassistant.components.http import StaticPathConfig
from homeassistant.core import HomeAssistant, callback
from homeassistant.loader import async_get_loaded_integration

from ..const import DOMAIN
from . import socket
from .answer import AnswerView
from .replay import ReplayView
from .report import ReportView

_HERE = Path(__file__).parent


def _files(hass: HomeAssistant) -> str:
    """With the version in it, so that no browser keeps an old card."""
    return f"/{DOMAIN}_files/{async_get_loaded_integration(hass, DOMAIN).version}"


async def async_serve(hass: HomeAssistant) -> None:
    socket.async_register(hass)
    for view in ReportView, ReplayView, AnswerView:
        hass.http.register_view(view())
    folders = {"card": _HERE / "card", "languages": _HERE.parent / "core/languages"}
    await hass.http.async_register_static_paths(
        [StaticPathConfig(f"{_files(hass)}/{name}", str(path)) for name, path in folders.items()]
    )
    if "frontend" in hass.config.components:
        frontend.add_extra_js_url(hass, f"{_files(hass)}/card/loader.js")


async def async_show_panel(hass: HomeAssistant) -> None:
    if "frontend" in hass.config.components and DOMAIN not in hass.data[frontend.DATA_PANELS]:
        module = f"{_files(hass)}/card/card.js"
        await panel_custom.async_register_panel(
            hass, DOMAIN, "earshot-panel", "Earshot", "mdi:ear-hearing", module_url=module
        )


@callback
def async_hide_panel(hass: HomeAssistant) -> None:
    frontend.async_remove_panel(hass, DOMAIN, warn_if_unknown=False)
