"""Hear a recording of two minutes or more on an emulated Cortex-A72, as in a Raspberry Pi 4.

It needs Debian 12 with `qemu-user` and `gcc`, and fetches Debian's Python for arm64.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from .environments import ROOT

_PACKAGES = (
    "python3.11-minimal libpython3.11-minimal libpython3.11-stdlib libc6 zlib1g libexpat1 libssl3 "
    "libffi8 libgcc-s1 libstdc++6 libbz2-1.0 liblzma5 libuuid1 libcrypt1"
)
_WHEELS = "numpy==2.3.2 av ai-edge-litert"
_SHORT_S, _LONG_S = 20, 120
# LiteRT crashes if it reads the real processor's.
_CPU = (
    "processor\t: {}\nFeatures\t: fp asimd evtstrm crc32 cpuid\nCPU implementer\t: 0x41\n"
    "CPU architecture: 8\nCPU variant\t: 0x0\nCPU part\t: 0xd08\nCPU revision\t: 3\n\n"
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/arm", description=__doc__)
    parser.add_argument("audio", type=Path)
    parser.add_argument("--yamnet", type=Path, help="its .tflite file, to count beside Earshot")
    args = parser.parse_args()
    with TemporaryDirectory(prefix="earshot-arm-") as name:
        folder, audio = Path(name), args.audio.resolve()
        emulated, arm, here = _install(folder), folder / "arm.npz", folder / "here.npz"
        jobs = {"earshot": arm} | ({"yamnet": args.yamnet.resolve()} if args.yamnet else {})
        for job, file in jobs.items():
            short, long = (
                int(_guest(emulated, job, audio, seconds, file).split()[-1])
                for seconds in (_SHORT_S, _LONG_S)
            )
            millions = (long - short) / (_LONG_S - _SHORT_S) / 1e6
            print(f"{job}: {millions:.1f} million instructions for a second of audio")
        _guest([sys.executable], "earshot", audio, _LONG_S, here)
        difference = np.abs(np.load(arm)["scores"] - np.load(here)["scores"]).max()
        print(f"Scores differ from this machine's by {difference:.1g} at most.")
        print("{} other threads ran for {} clock ticks.".format(*np.load(arm)["others"]))


def _install(folder: Path) -> list[str]:
    """Return the command that starts Python there. Nothing outside the folder changes."""

    def run(command: str, *more: str | Path) -> None:
        subprocess.run([*command.split(), *more], cwd=folder, check=True)

    (folder / "lists/partial").mkdir(parents=True)
    (folder / "status").touch()
    apt = "apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64"
    apt += f" -o Dir::State={folder} -o Dir::State::status={folder}/status -o Dir::Cache={folder}"
    run(f"{apt} update")
    run(f"{apt} download {_PACKAGES}")
    for package in folder.glob("*.deb"):
        run("dpkg -x", package, folder)
    platforms = " ".join(f"--platform manylinux_2_{n}_aarch64" for n in (17, 27, 28))
    options = f"-qq --only-binary :all: --python-version 3.11 {platforms} --target site"
    run(f"{sys.executable} -m pip install {options} {_WHEELS}")
    run("gcc -shared -fPIC -o count.so", ROOT / "testbed/count_instructions.c")
    (folder / "proc").mkdir()
    (folder / "proc/cpuinfo").write_text("".join(map(_CPU.format, range(os.cpu_count() or 1))))
    python = f"PYTHONHOME={folder}/usr PYTHONPATH={folder}/site:{ROOT}"
    qemu = f"qemu-aarch64 -cpu cortex-a72 -plugin {folder}/count.so -L {folder}"
    return f"env {python} {qemu} {folder}/usr/bin/python3.11".split()


def _guest(python: list[str], *arguments: object) -> str:
    # Users have no thread limits set, and one would hide OpenBLAS's spinning.
    env = {key: value for key, value in os.environ.items() if not key.endswith("_NUM_THREADS")}
    command = [*python, "-m", "testbed.arm_guest", *map(str, arguments)]
    return subprocess.run(
        command, env=env, cwd=ROOT, check=True, capture_output=True, text=True
    ).stderr


if __name__ == "__main__":
    main()
