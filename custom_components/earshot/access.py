"""Who is asking, and whether they may."""

from homeassistant.auth.models import User
from homeassistant.auth.permissions.const import POLICY_CONTROL
from homeassistant.core import Context, HomeAssistant
from homeassistant.exceptions import ServiceValidationError, Unauthorized

from .const import DOMAIN
from .core.common.words import Catalogue, Phrase


async def async_who(hass: HomeAssistant, context: Context | None, *, admin: bool = False) -> str:
    """Their name. An automation has none, and may do anything."""
    if not (context and context.user_id):
        return ""
    user = await hass.auth.async_get_user(context.user_id)
    if not user or not (user.is_admin if admin else may_control(user)):
        raise Unauthorized(context=context)
    return user.name or ""


def get_display_name(user_name: str, translations: Catalogue) -> str:
    """Return `user_name`, or a placeholder for an automation, which has none."""
    return user_name or Phrase("Someone").say(translations)


def may_control(user: User) -> bool:
    return user.permissions.access_all_entities(POLICY_CONTROL)


def refuse(key: str, **placeholders: str) -> ServiceValidationError:
    return ServiceValidationError(
        translation_domain=DOMAIN, translation_key=key, translation_placeholders=placeholders
    )
