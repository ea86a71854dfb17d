"""What the browser tests share."""

import os
from pathlib import Path

from playwright.sync_api import expect

expect.set_options(timeout=30_000)
PHONE = {"viewport": {"width": 390, "height": 844}}


def photograph(page, name):
    """Set EARSHOT_SCREENSHOTS to a folder, to see each state as a carer does."""
    if folder := os.environ.get("EARSHOT_SCREENSHOTS"):
        size = page.viewport_size
        for scheme, width in ("dark", 1000), ("light", 390):
            page.emulate_media(color_scheme=scheme)
            page.set_viewport_size({"width": width, "height": 1500})
            page.wait_for_timeout(300)
            page.screenshot(path=Path(folder, f"{name}-{scheme}-{width}.png"))
        page.set_viewport_size(size)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def press(page, name):
    """By keyboard."""
    button(page, name).press("Enter")
