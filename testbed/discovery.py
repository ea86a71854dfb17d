"""Add stand-in voice devices to a real Home Assistant, and announce them over mDNS on loopback."""

import json
import shutil
import socket
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil
from zeroconf import DNSOutgoing, ServiceInfo  # type: ignore[attr-defined]

from .esphome_stream import STREAM_PATH
from .home_assistant import HomeAssistant
from .network import HOST

_PLATFORMS = "assist_satellite", "binary_sensor", "light", "media_player", "stt", "tts"
_SERVICE_TYPE, _NATIVE_API_PORT = "_esphomelib._tcp.local.", 6053
_AUTHORITATIVE_RESPONSE_FLAGS = 0x8400


@dataclass(frozen=True)
class VoiceDevice:
    name: str
    mac: str
    area: str
    stream_url: str
    transcripts: Sequence[str]
    """The replies to successive questions. After the last, there is silence."""


def install_devices(home: HomeAssistant, devices: Sequence[VoiceDevice]) -> None:
    """Call this before `home` starts."""
    directory = home.folder / "custom_components/esphome"
    shutil.copytree(Path(__file__).with_name("voice_device"), directory)
    manifest = {"domain": "esphome", "name": "ESPHome", "version": "1", "config_flow": True}
    (directory / "manifest.json").write_text(json.dumps(manifest))
    for platform in _PLATFORMS:
        (directory / f"{platform}.py").write_text("from .entities import async_setup_entry\n")
    with (home.folder / "configuration.yaml").open("a") as file:
        file.write("zeroconf:\n")
    entries = [
        {
            "entry_id": device.mac,
            "domain": "esphome",
            "title": device.name,
            "version": 1,
            "source": "user",
            "data": {
                "mac": device.mac,
                "area": device.area,
                "web_server_url": device.stream_url.removesuffix(STREAM_PATH),
                "transcripts": device.transcripts,
            },
        }
        for device in devices
    ]
    home.seed_entries(*entries)


def announce_device(home: HomeAssistant, device: VoiceDevice, project_name: str) -> None:
    """Send the device's records by unicast, since `launch.py` joins no multicast group."""
    properties = {
        "mac": device.mac.replace(":", ""),
        "friendly_name": device.name,
        "project_name": project_name,
    }
    host_name = f"voice-{properties['mac']}"
    info = ServiceInfo(
        _SERVICE_TYPE,
        f"{host_name}.{_SERVICE_TYPE}",
        _NATIVE_API_PORT,
        properties=properties,
        server=f"{host_name}.local.",
        parsed_addresses=[HOST],
    )
    response = DNSOutgoing(_AUTHORITATIVE_RESPONSE_FLAGS)
    for record in info.dns_service(), info.dns_text(), *info.dns_addresses(), info.dns_pointer():
        response.add_answer_at_time(record, 0)
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        for connection in psutil.Process(home.process.pid).net_connections("udp4"):
            sender.sendto(response.packets()[0], (HOST, connection.laddr.port))
