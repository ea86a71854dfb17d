"""Start Home Assistant with its mDNS socket on loopback, for which it has no setting."""

import sys

from homeassistant.__main__ import main
from homeassistant.components import zeroconf

if __name__ == "__main__":
    zeroconf._async_get_zc_args = lambda hass: {"interfaces": ["127.0.0.1"], "unicast": True}
    sys.exit(main())
