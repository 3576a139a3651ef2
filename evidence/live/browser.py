"""Find a Chromium, and start it without the traffic that a browser makes on its own account.

The search order is the `QAMEM_CHROMIUM` setting, PATH, then Playwright's own download. Playwright
is imported only where it is needed, so that importing this module costs nothing.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from qamem.domain.errors import UnavailableError

if TYPE_CHECKING:
    from playwright.sync_api import Browser

SETTING = "QAMEM_CHROMIUM"
NAMES = (
    "chromium-headless-shell",  # half the CPU of the whole browser
    *("chromium", "chromium-browser", "google-chrome-stable", "google-chrome"),
)
QUIET_ARGUMENTS = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
)
_INSTALL = (
    "Run `python -m playwright install chromium`, install your system's chromium package, "
    f"or set {SETTING} to a browser's path."
)


def find_chromium(chosen: str | None = None) -> Path:
    """The browser's executable. `chosen` is the workspace's setting. Raises UnavailableError."""
    if chosen := chosen or os.environ.get(SETTING):
        if found := shutil.which(Path(chosen).expanduser()):
            return Path(found).absolute()
        raise UnavailableError(
            f"{SETTING} is {chosen}, which is not a program. Correct it, or unset it."
        )
    for name in NAMES:
        if found := shutil.which(name):
            return Path(found)
    if (downloaded := _playwrights_own()).is_file():
        return downloaded
    raise UnavailableError(f"No Chromium was found on PATH or in Playwright's cache. {_INSTALL}")


@contextmanager
def launch_chromium(chosen: str | None = None) -> Iterator["Browser"]:
    """A headless browser with an empty profile, closed on leaving. Raises UnavailableError."""
    from playwright.sync_api import Error, sync_playwright

    executable = find_chromium(chosen)
    with sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(executable_path=executable, args=QUIET_ARGUMENTS)
        except Error as error:
            cause = error.message.splitlines()[0]
            raise UnavailableError(f"{executable} did not start: {cause}. {_INSTALL}") from error
        try:
            yield browser
        finally:
            browser.close()


def _playwrights_own() -> Path:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        # A driver that is stopped before it has answered a call leaves a warning on stderr.
        playwright.request.new_context().dispose()
        return Path(playwright.chromium.executable_path)
