"""Plant secrets, make every source fail, and look for them everywhere."""

import json
import time
from contextlib import ExitStack, suppress

import psutil

from testbed import microphones
from testbed.home_assistant import HomeAssistant
from testbed.microphones import LiveRoom
from testbed.network import free_port, free_udp_ports, wait_for

PASSWORD, TOKEN = "pl4nted@12/ss#50%", "pl4nted-token"
DEBUGGING = """
logger:
  logs: {custom_components.earshot: debug, libav: debug, homeassistant.components.stream: debug}
stream:
"""


def test_no_secret_or_audio_gets_out_and_unloading_leaves_nothing(tmp_path, rtsp):
    home, (udp_port,) = HomeAssistant(tmp_path), free_udp_ports(1)
    with (tmp_path / "configuration.yaml").open("a") as file:
        file.write(DEBUGGING)
    with ExitStack() as stack:
        enter, hangs = stack.enter_context, LiveRoom()
        hung, garbled = (
            enter(microphones.answering()),
            enter(microphones.answering(b"HTTP/1.0 200 OK\r\n\r\n" + b"?" * 2**22)),
        )
        working = enter(microphones.http_microphone(hangs, f"mic:{PASSWORD}"))
        enter(microphones.udp_microphone(LiveRoom(), udp_port))
        urls = {
            "wrong_password": enter(microphones.rtsp_microphone(f"{rtsp}/private", LiveRoom())),
            "not_found": working.replace("audio", "video"),
            "unreachable": f"rtsp://127.0.0.1:{(closed := free_port())}/",
            "not_audio": f"http://127.0.0.1:{garbled}/",
            "stalled": f"wyoming://127.0.0.1:{hung}/",
            "listening": working,
        }
        rooms = {
            name: {"url": f"{url}?token={TOKEN}", "username": "mic", "password": PASSWORD}
            for name, url in urls.items()
        }
        rooms |= {
            "udp": {"url": f"udp://127.0.0.1:{udp_port}"},
            "hung": {"url": f"rtsp://127.0.0.1:{hung}/{TOKEN}"},
        }
        home.seed_rooms(
            rooms,
            contacts=["notify.persistent_notification"],
            heartbeat=f"http://127.0.0.1:{closed}/{TOKEN}",
        )
        enter(home)
        process, entry = psutil.Process(home.process.pid), home.entry_id()
        for name in urls:
            home.await_state(f"sensor.{name}_microphone", name)
        home.await_state("sensor.udp_microphone", "listening")
        peers = set()

        def reported():
            peers.update(
                each.raddr for each in process.net_connections() if each.laddr.port != home.port
            )
            return [
                each
                for each in home.ask("repairs/list_issues")["issues"]
                if "bad_microphone" in each["issue_id"]
            ]

        assert wait_for(lambda: len(reported()) == 3, 90, "Repairs")
        allowed = {
            hung,
            garbled,
            closed,
            *(int(url.split(":")[2].split("/")[0]) for url in urls.values()),
        }
        assert {tuple(peer) for peer in peers if peer} <= {("127.0.0.1", port) for port in allowed}
        shown = [
            home.states(),
            reported(),
            home.get(f"/api/diagnostics/config_entry/{entry}"),
            home.ask("persistent_notification/get"),
            home.ask("system_log/list"),
        ]
        assert "wrong_password" in str(shown[2])
        assert "Earshot, 6 rooms: Earshot cannot hear" in str(shown[3])
        assert "pl4nted" not in json.dumps(shown)

        hangs.frozen = True
        time.sleep(1)
        home.ask("config_entries/disable", entry_id=entry, disabled_by="user")
        assert udp_port not in [each.laddr.port for each in process.net_connections()]

        def has_let_go():
            connections = process.net_connections()
            with suppress(psutil.NoSuchProcess):  # a thread may end as it is looked at
                names = [psutil.Process(each.id).name() for each in process.threads()]
                outward = [c for c in connections if c.raddr and c.laddr.port != home.port]
                return not outward and "earshot" not in str(names)
            return False

        wait_for(has_let_go, 20, "the hung streams to time out")

        home.stop()
        files = [
            path
            for path in tmp_path.rglob("*")
            if path.is_file() and "custom_components" not in path.parts
        ]
        assert [path.name for path in files if b"pl4nted" in path.read_bytes()] == [
            "core.config_entries"
        ]
        # A minute of two rooms' audio would be 4 MB as samples, and 200 kB as speech is compressed.
        assert sum(path.stat().st_size for path in files if "earshot" in path.name) < 100_000
        assert {path.suffix for path in files if ".storage" not in path.parts} <= {
            ".yaml",
            ".log",
            ".db",
            ".db-wal",
            ".db-shm",
            ".lock",
            ".fault",
            ".1",
            "",
        }
        home.start()
        home.delete(f"/api/config/config_entries/entry/{entry}")
        assert not list(tmp_path.glob(".storage/earshot*"))
