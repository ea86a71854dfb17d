"""The rules of the layout, and those of hassfest and HACS that are cheap to hold."""

import ast
import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from earshot_core.common.faults import Fault
from earshot_core.common.sounds import Sound
from earshot_core.detection.detection import Kind

ROOT = Path(__file__).parents[2]
INTEGRATION = ROOT / "custom_components/earshot"
MANIFEST = json.loads((INTEGRATION / "manifest.json").read_text())


def imports(folder):
    for path in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from (name.name.split(".")[0] for name in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.split(".")[0]


def test_the_core_knows_neither_home_assistant_nor_the_time():
    used = set(imports(INTEGRATION / "core"))
    assert used - sys.stdlib_module_names == {"av", "mashumaro", "numpy", "onnxruntime", "wyoming"}
    assert "time" not in used
    for path in (INTEGRATION / "core").rglob("*.py"):
        assert not re.search(r"date(time)?\.(now|today|utcnow)", path.read_text())


def test_the_wheel_lists_every_package_under_a_name_of_ours():
    setup = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    found = {
        ".".join([name, *path.parent.relative_to(ROOT / folder).parts])
        for name, folder in setup["package-dir"].items()
        for path in (ROOT / folder).rglob("*.py")
    }
    assert found <= set(setup["packages"])
    assert all(name.startswith("earshot_") for name in setup["packages"])
    assert "model_tools" not in set(imports(ROOT / "model_tools"))


def test_the_manifest_is_complete_and_in_order():
    keys = list(MANIFEST)
    assert keys == ["domain", "name", *sorted(keys[2:])]
    assert {"codeowners", "documentation", "issue_tracker", "iot_class"} <= set(keys)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert MANIFEST["version"] == project["version"]
    assert json.loads((ROOT / "hacs.json").read_text())["name"] == "Earshot"
    assert (INTEGRATION / "brand/icon.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("machine", ["x86_64", "aarch64"])
def test_every_requirement_has_a_musl_wheel(tmp_path, machine):
    target = f"--platform=musllinux_1_2_{machine}", "--python-version=3.14", f"--target={tmp_path}"
    pip = [sys.executable, "-m", "pip", "install", "-qq", "--dry-run", "--only-binary=:all:"]
    report = subprocess.check_output([*pip, "--report=-", *target, *MANIFEST["requirements"]])
    wheels = [package["download_info"]["url"] for package in json.loads(report)["install"]]
    assert (
        sorted(f"musllinux_1_2_{machine}" in url or "none-any" in url for url in wheels)
        == [True] * 5
    )


def test_every_state_has_words():
    entity = json.loads((INTEGRATION / "translations/en.json").read_text())["entity"]
    assert set(Fault) < set(entity["sensor"]["microphone"]["state"])
    assert set(Sound) < set(entity["sensor"]["current_sound"]["state"])
    assert set(Kind) < set(entity["event"]["incident"]["state_attributes"]["event_type"]["state"])
