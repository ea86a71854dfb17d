"""Print the packages that Home Assistant would otherwise install while it starts."""

import json
from collections.abc import Iterator
from pathlib import Path

from homeassistant import bootstrap

_PACKAGE = Path(bootstrap.__file__).parent
_USED = ("history", "logbook", "mobile_app", "recorder", "stream")


def _requirements(domain: str, seen: set[str]) -> Iterator[str]:
    if domain not in seen:
        seen.add(domain)
        manifest = json.loads((_PACKAGE / "components" / domain / "manifest.json").read_bytes())
        yield from manifest.get("requirements", [])
        for other in manifest.get("dependencies", []) + manifest.get("after_dependencies", []):
            yield from _requirements(other, seen)


def main() -> None:
    seen: set[str] = set()
    for domain in (*bootstrap.CORE_INTEGRATIONS, *bootstrap.DEFAULT_INTEGRATIONS, *_USED):
        for requirement in _requirements(domain, seen):
            name, _, version = requirement.partition("==")
            # A mirror may lack the frontend's latest patch, and any of that month's will do.
            loose = f"{name}>={version.partition('.')[0]},<={version}"
            print(loose if name == "home-assistant-frontend" else requirement)


if __name__ == "__main__":
    main()
