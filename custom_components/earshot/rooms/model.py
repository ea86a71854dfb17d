"""Load the sound model: the user's own if it works, and otherwise the shipped one."""

import logging
import shutil
from hashlib import sha256
from pathlib import Path

from homeassistant.components.file_upload import process_uploaded_file
from homeassistant.core import HomeAssistant

from .. import issues
from ..const import DOMAIN
from ..core.common.errors import ModelError
from ..core.hearing.model import SHIPPED_MODEL, SoundModel

_LOGGER = logging.getLogger(__name__)
_UPLOADS = f"{DOMAIN}/uploaded"


async def async_load_own(hass: HomeAssistant, path: str) -> SoundModel:
    return await hass.async_add_executor_job(SoundModel, _locate(hass, path))


def keep_upload(hass: HomeAssistant, file_id: str) -> str:
    """Return its path from the configuration folder, or raise ModelError. This blocks."""
    try:
        with process_uploaded_file(hass, file_id) as upload:
            SoundModel(upload)
            # Named by its content, so that it never replaces the one in use.
            name = f"{_UPLOADS}/{sha256(upload.read_bytes()).hexdigest()[:12]}.onnx"
            (kept := _locate(hass, name)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(upload, kept)
    except ValueError:
        raise ModelError("The upload is no longer there. Choose the file again.") from None
    except OSError as error:
        raise ModelError(f"The sound model could not be saved ({error.strerror}).") from None
    return name


def sweep_uploads(hass: HomeAssistant, in_use: str | None) -> None:
    """Delete every other uploaded model. This blocks."""
    for path in _locate(hass, _UPLOADS).glob(f"{'[0-9a-f]' * 12}.onnx"):
        if not (in_use and path.name == _locate(hass, in_use).name):
            path.unlink(missing_ok=True)


async def async_choose_model(hass: HomeAssistant, own: str | None) -> SoundModel | None:
    """Without a model the rooms still run, so that they can tell a carer that they are deaf."""
    candidates = {issues.BAD_OWN_MODEL: own and _locate(hass, own), issues.BAD_MODEL: SHIPPED_MODEL}
    model = None
    for issue, path in candidates.items():
        cause = ""
        if path and not model:
            try:
                model = await hass.async_add_executor_job(SoundModel, path)
            except ModelError as error:
                _LOGGER.error("%s", cause := str(error))
        issues.async_report(hass, issue, bool(cause), cause=cause)
    return model


def _locate(hass: HomeAssistant, path: str) -> Path:
    return Path(hass.config.path(path.strip()))
