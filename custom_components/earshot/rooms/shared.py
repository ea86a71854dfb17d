"""What the rooms of a home share."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from homeassistant.util import dt as dt_util
from homeassistant.util.signal_type import SignalType

from ..carers.directory import Directory
from ..const import CONF_EXPECT_VISITS, CONF_FALL_WAIT, CONF_SHARED, CONF_SPEAKER, DOMAIN
from ..core.common.observations import Sensor
from ..core.common.settings import Settings
from ..core.common.words import Catalogue
from ..core.detection.model import DetectionModel
from ..core.hearing.model import SoundModel
from ..core.home.outages import Outages

ROOMS_CHANGED = SignalType[()](f"{DOMAIN}_rooms_changed")


@dataclass
class Shared:
    model: SoundModel | None
    judgement: DetectionModel
    words: Catalogue
    directory: Directory
    outages: Outages = field(default_factory=Outages)

    def settings_of(self, config: Mapping[str, Any]) -> Settings:
        """For the room that has that configuration."""
        contacts = self.directory.contacts
        return Settings(
            speaker=CONF_SPEAKER in config,
            contacts=tuple(contacts),
            contact_names={key: contact.name for key, contact in contacts.items()},
            hours={key: each.hours for key, each in contacts.items() if each.hours},
            expect_visits=config[CONF_EXPECT_VISITS],
            fall_wait_s=config.get(CONF_FALL_WAIT),
            zone=dt_util.get_default_time_zone(),
            words=self.words,
            personal_routine=not config.get(CONF_SHARED),
            sensors=sensors_in(config),
        )


def sensors_in(config: Mapping[str, Any]) -> frozenset[Sensor]:
    return frozenset(sensor for sensor in Sensor if config.get(sensor))
