"""Names that stored configuration depends on. A room's sensors are under `Sensor` and `Signal`."""

from typing import Final

DOMAIN: Final = "earshot"
ROOM: Final = "room"
# Home Assistant drops events when over 10,000 pile up, and each new entity makes two.
MOST_ROOMS: Final = 96
FIRST_SEEN: Final = "first seen"
"""In place of a certificate, for a room that was set up before they were checked."""
EVENT_LOGBOOK: Final = "earshot_logbook"

CONF_AREA: Final = "area"
CONF_AUTOMATIONS: Final = "own_automations"
CONF_CAMERA: Final = "camera"
CONF_CAPTURE: Final = "capture"
CONF_CERTIFICATE: Final = "certificate"
CONF_CONTACTS: Final = "contacts"
CONF_EXPECT_VISITS: Final = "expect_visits"
CONF_FALL_WAIT: Final = "fall_wait"
CONF_FLASH: Final = "flash"
CONF_FROM: Final = "from"
CONF_HEARTBEAT: Final = "heartbeat"
CONF_MODEL: Final = "model"
CONF_MODEL_FILE: Final = "model_file"
CONF_NOTE: Final = "note"
CONF_REPEAT: Final = "repeat"
CONF_SHARED: Final = "shared"
CONF_SPEAKER: Final = "speaker"
CONF_TRUST: Final = "trust"
CONF_UNTIL: Final = "until"
CONF_VIA: Final = "via"
CONF_VOLUME: Final = "volume"
CONF_WORDING: Final = "wording"
