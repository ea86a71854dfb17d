"""Build what the scripts need under `.envs/`, starting from Python 3.11 and pip alone."""

import os
import shutil
import subprocess
import sys
import venv
from collections.abc import Callable
from pathlib import Path
from threading import Lock

ROOT = Path(__file__).resolve().parent.parent
ENVS = ROOT / ".envs"
_PYTHON = ">=3.14.2,<3.15"
# At the versions that Home Assistant pins, these would need a compiler.
_NO_WHEELS = ("pymicro-vad", "pyspeex-noise")
_BUILDING: dict[str, Lock] = {}  # several threads may ask for one environment
_CONDA_INSTALL = """
import asyncio, os, sys, rattler
prefix, *specs = sys.argv[1:]
async def install():
    machine = rattler.VirtualPackage.detect()
    packages = await rattler.solve(["conda-forge"], specs, virtual_packages=machine)
    await rattler.install(packages, prefix, show_progress=False)
asyncio.run(install())
os._exit(0)  # its threads can crash a normal exit
"""


def tools() -> Path:
    """Return the Python that has PyTorch, onnxruntime and the linters."""
    wanted = ROOT / "requirements/tools.txt"

    def build(env: Path) -> None:
        _with_pip(env, "-r", wanted)
        # PyPI's torchaudio links to CUDA and so cannot load beside a CPU build of PyTorch.
        # It runs without its compiled part, of which BEATs uses nothing.
        for library in env.glob("lib/*/site-packages/torchaudio/lib/*.so"):
            library.unlink()

    return _ensure("tools", wanted.read_text(), build) / "python"


def home_assistant() -> Path:
    wanted = ROOT / "requirements/home-assistant.txt"

    def build(env: Path) -> None:
        _with_uv(env, "-r", wanted)
        needs = env / "start-up.txt"
        with needs.open("w") as file:
            command = [str(env / "bin/python"), "-m", "testbed.start_up"]
            subprocess.run(command, stdout=file, check=True, cwd=ROOT)
        _uv("pip", "install", "--python", env, "-r", needs)

    recipe = wanted.read_text() + (ROOT / "testbed/start_up.py").read_text()
    return _ensure("home-assistant", recipe, build) / "python"


def integration() -> Path:
    wanted = ROOT / "requirements/integration.txt"

    def build(env: Path) -> None:
        _with_uv(env, "-r", wanted)
        # The harness patches libraries at the versions that Home Assistant holds them to.
        (pins,) = env.glob("lib/*/site-packages/homeassistant/package_constraints.txt")
        kept = [pin for pin in pins.read_text().splitlines() if not pin.startswith(_NO_WHEELS)]
        (constraints := env / "constraints.txt").write_text("\n".join(kept))
        _uv("pip", "install", "--python", env, "-r", wanted, "--constraint", constraints)

    return _ensure("integration", wanted.read_text(), build) / "python"


def build_esphome() -> Path:
    """Return the Python that has ESPHome. Few of its modules run, so none is precompiled."""
    requirements = ROOT / "requirements/esphome.txt"

    def build(env: Path) -> None:
        _uv("venv", "--no-project", "--python", _python_3_14(), env)
        _uv("pip", "install", "--python", env, "-r", requirements)

    return _ensure("esphome", requirements.read_text(), build) / "python"


def mediamtx() -> Path:
    return _ensure("mediamtx", "", lambda env: _with_conda(env, "mediamtx")) / "mediamtx"


def hand_over(module: str, python: Path) -> None:
    """Replace this process with a module that runs on another Python."""
    env = os.environ | {"PYTHONPATH": str(ROOT)}
    os.execve(python, [str(python), "-uPm", module, *sys.argv[1:]], env)


def _ensure(name: str, recipe: str, build: Callable[[Path], None]) -> Path:
    """Build an environment unless it stands complete, here, from this recipe. Return its bin."""
    env = ENVS / name
    stamp, recipe = env / "recipe.txt", f"{env.resolve()}\n{recipe}"
    with _BUILDING.setdefault(name, Lock()):
        if not stamp.exists() or stamp.read_text() != recipe:
            print(f"Setting up {env.relative_to(ROOT)} (first run only)", flush=True)
            shutil.rmtree(env, ignore_errors=True)
            build(env)
            stamp.write_text(recipe)
    return env / "bin"


def _installer() -> Path:
    return _ensure("installer", "", lambda env: _with_pip(env, "uv", "py-rattler"))


def _with_pip(env: Path, *arguments: str | Path) -> None:
    venv.create(env, symlinks=True)  # Debian's Python cannot put pip in by itself
    pip = [sys.executable, "-m", "pip", "--python", str(env)]
    subprocess.run([*pip, "install", "-qq", "pip", *arguments], check=True)


def _with_uv(env: Path, *arguments: str | Path) -> None:
    _uv("venv", "--no-project", "--python", _python_3_14(), env)
    _uv("pip", "install", "--python", env, "--compile-bytecode", *arguments)


def _uv(*arguments: str | Path) -> None:
    subprocess.run([_installer() / "uv", "-q", "--no-config", *arguments], check=True)


def _with_conda(env: Path, *specs: str) -> None:
    subprocess.run([_installer() / "python", "-c", _CONDA_INSTALL, env, *specs], check=True)


def _python_3_14() -> Path:
    if (3, 14, 2) <= sys.version_info < (3, 15):
        return Path(os.path.realpath(sys.executable))
    specs = f"python {_PYTHON}", "python_abi * *_cp314"  # not the free-threaded build
    return _ensure("python", _PYTHON, lambda env: _with_conda(env, *specs)) / "python"
