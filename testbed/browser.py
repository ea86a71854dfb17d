"""Chromium, signed in to a Home Assistant of ours and able to reach nothing else."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from playwright.sync_api import Browser, Page, sync_playwright

from .home_assistant import HomeAssistant, Json
from .network import HOST

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
_OFFLINE = ["--disable-quic", f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {HOST}"]


@contextmanager
def browser(home: HomeAssistant, language: str = "en", **options: Any) -> Iterator[Page]:
    """`options` are those of Playwright's `new_context`."""
    with (
        sync_playwright() as driver,
        driver.chromium.launch(executable_path=CHROMIUM, args=_OFFLINE) as chromium,
    ):
        yield signed_in(chromium, home, home.tokens, language, **options)


def signed_in(
    chromium: Browser, home: HomeAssistant, tokens: Json, language: str = "en", **options: Any
) -> Page:
    tokens = tokens | {"hassUrl": home.url, "clientId": f"{home.url}/", "expires": 0}
    stored = {"hassTokens": json.dumps(tokens), "selectedLanguage": json.dumps(language)}
    context = chromium.new_context(base_url=home.url, service_workers="block", **options)
    context.add_init_script(f"Object.assign(localStorage, {json.dumps(stored)})")
    return context.new_page()
