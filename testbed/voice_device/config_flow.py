"""Home Assistant needs a flow handler to load an entry. The entries themselves are seeded."""

from homeassistant.config_entries import ConfigFlow, ConfigFlowResult
from homeassistant.helpers.service_info.zeroconf import ZeroconfServiceInfo


class VoiceDeviceFlow(ConfigFlow, domain="esphome"):
    async def async_step_zeroconf(self, discovery_info: ZeroconfServiceInfo) -> ConfigFlowResult:
        return self.async_abort(reason="already_configured")
