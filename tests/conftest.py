import os
import shutil
from pathlib import Path

import pytest

SHARED = Path(__file__).parents[2] / "shared"


def require_path(path, description):
    """Skip on a user's machine. In CI, a missing prerequisite is a failure."""
    if not path.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {description} at {path}")
    return path


@pytest.fixture(scope="session")
def recordings():
    return require_path(SHARED / "audio", "the recordings")


@pytest.fixture(scope="session")
def homes():
    return require_path(SHARED / "sensors/homes", "the visit logs of real homes")


@pytest.fixture(scope="session")
def stories():
    return require_path(SHARED / "cases", "the stories")


@pytest.fixture(scope="session")
def offices():
    return require_path(SHARED / "sensors/occupancy", "the occupancy sets")


@pytest.fixture(scope="session")
def bathrooms():
    return require_path(SHARED / "sensors/bathrooms", "the logs of real bathrooms")


@pytest.fixture(scope="session")
def chromium():
    return require_path(
        Path(shutil.which("chromium") or shutil.which("chromium-browser") or "/usr/bin/chromium"),
        "Chromium",
    )


@pytest.fixture(scope="session")
def reference_scores():
    return require_path(SHARED / "metrics", "frame scores with known PSDS values")


@pytest.fixture(scope="session")
def yamnet():
    return require_path(SHARED / "models/yamnet/yamnet_int8_logmel.onnx", "YAMNet")


@pytest.fixture(scope="session")
def rtsp_login():
    return {"username": "mic", "password": "s3cret@12/ss#50%+ x"}


@pytest.fixture(scope="session")
def rtsp(tmp_path_factory, rtsp_login):
    from testbed.microphones import MEDIAMTX, rtsp_server

    require_path(MEDIAMTX, "mediamtx, which scripts/test installs,")
    with rtsp_server(tmp_path_factory.mktemp("mediamtx"), **rtsp_login) as url:
        yield url
