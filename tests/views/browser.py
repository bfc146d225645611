"""The system's Chromium, kept off the network."""

import shutil
from contextlib import closing, contextmanager

from playwright.sync_api import expect, sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]


@contextmanager
def chromium():
    expect.set_options(timeout=60_000)
    program = shutil.which("chromium")
    assert program, "Install chromium."
    with (
        sync_playwright() as playwright,
        closing(playwright.chromium.launch(executable_path=program, args=QUIET)) as it,
    ):
        yield it
