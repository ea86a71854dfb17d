"""Validate the files in `esphome/` with `esphome config`. Nothing is compiled or flashed."""

import json
import shutil
import subprocess
import sys
from base64 import b64encode
from pathlib import Path

import pytest
import yaml

FIRMWARE_DIRECTORY = Path(__file__).parents[2] / "esphome"
STOCK_DIRECTORY = Path(__file__).with_name("stock")
SECRETS = {
    "wifi_ssid": "test",
    "wifi_password": "test-password",
    "api_key": b64encode(bytes(range(32))).decode(),
    "earshot_password": "stream-password",
}


def run_esphome_config(directory, name, secrets):
    """Lay the files out as the manual says: a package follows the stock firmware's."""
    shutil.copytree(STOCK_DIRECTORY, directory, dirs_exist_ok=True)
    shutil.copytree(FIRMWARE_DIRECTORY, directory / "earshot")
    (directory / "secrets.yaml").write_text(json.dumps(secrets))
    packages = f"packages:\n  stock: !include {name}\n  earshot: !include earshot/{name}\n"
    is_package = (STOCK_DIRECTORY / name).exists()
    device_file = directory / "device.yaml"
    device_file.write_text(packages if is_package else (FIRMWARE_DIRECTORY / name).read_text())
    command = [sys.executable, "-P", "-m", "esphome", "config", "--show-secrets", device_file]
    return subprocess.run(command, capture_output=True, text=True, check=False, cwd=directory)


@pytest.mark.parametrize("name", sorted(path.name for path in FIRMWARE_DIRECTORY.glob("*.yaml")))
def test_config_is_valid_and_serves_stream_behind_password(tmp_path, name):
    result = run_esphome_config(tmp_path, name, SECRETS)
    assert result.returncode == 0, result.stdout + result.stderr
    config = yaml.load(result.stdout, yaml.BaseLoader)
    assert config["esphome"]["min_version"] == "2026.12.0"
    assert config["esphome"]["project"]["name"].startswith("earshot.")
    assert config["microphone_http_stream"]["stream_id"] == "earshot"
    expected_auth = {"type": "digest", "username": "earshot", "password": "stream-password"}
    assert config["web_server"]["auth"] == expected_auth
    if "voice_assistant" in config:
        button = config["binary_sensor"][-1]
        assert (button["name"], button["internal"]) == ("Answer button", "false")


def test_empty_password_is_rejected(tmp_path):
    result = run_esphome_config(tmp_path, "voice-pe.yaml", SECRETS | {"earshot_password": ""})
    assert result.returncode != 0
    assert "length of value must be at least 1" in result.stdout
