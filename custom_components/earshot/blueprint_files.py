"""Put Earshot's blueprints where Home Assistant finds them. HACS installs only the integration."""

import logging
from hashlib import sha256
from pathlib import Path

from homeassistant.core import HomeAssistant
from homeassistant.helpers.storage import Store

from .const import DOMAIN

_LOGGER = logging.getLogger(__name__)
_FOLDER = f"blueprints/automation/{DOMAIN}"
_VERSION = 1


def _store(hass: HomeAssistant) -> Store[dict[str, str]]:
    """By file name, the checksum of what Earshot last put there."""
    return Store(hass, _VERSION, f"{DOMAIN}_blueprints")


async def async_install(hass: HomeAssistant) -> None:
    """One that the user has changed or deleted is left that way."""
    store, folder = _store(hass), Path(hass.config.path(_FOLDER))
    try:
        before = await store.async_load() or {}
        if (after := await hass.async_add_executor_job(_install, folder, before)) != before:
            await store.async_save(after)
    except Exception:  # the rooms must be watched all the same
        _LOGGER.exception("Cannot put the blueprints in %s", folder)


async def async_forget(hass: HomeAssistant) -> None:
    """The files stay, since automations may use them."""
    await _store(hass).async_remove()


def _install(folder: Path, before: dict[str, str]) -> dict[str, str]:
    after = dict(before)
    for source in (Path(__file__).parent / _FOLDER).glob("*.yaml"):
        target, shipped = folder / source.name, source.read_bytes()
        present = sha256(target.read_bytes()).hexdigest() if target.exists() else None
        latest = sha256(shipped).hexdigest()
        if present == before.get(source.name) != latest:
            folder.mkdir(parents=True, exist_ok=True)
            target.write_bytes(shipped)
            present = latest
        if present == latest:
            after[source.name] = latest
    return after
