"""Runs the demo's tests where there may be no pytest, and records them as the plugin would.

python -m qamem.cli.demo.runner URL [SPEC]
"""

import runpy
import sys
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Browser, Error, Page

from qamem.cli import output
from qamem.client.capture.connections import tap_connections
from qamem.client.capture.recording import Recording, Session, now
from qamem.client.capture.spool import Spool
from qamem.evidence.live.browser import launch_chromium

_ACTION_MS = 5_000


def main(url: str, specs: str = "tests/test_*.py") -> int:
    session, spool = Session(), Spool.open(str(Path.cwd()))
    tap_connections(session)
    failures = 0
    with launch_chromium() as browser:
        for spec in sorted(Path.cwd().glob(specs)):
            for title, test in runpy.run_path(str(spec)).items():
                if not title.startswith("test_"):
                    continue
                session.recording, began = Recording(), now()
                error = _run(test, browser, url)
                _report(f"{spec.relative_to(Path.cwd())}::{title}", error)
                failures += bool(error)
                seen = {
                    "titlePath": [title],
                    "baseUrl": url,
                    "status": "failed" if error else "passed",
                    "errors": [error] if error else [],
                    "at": began,
                }
                if spool:
                    spool.write(session, seen, spec=str(spec), project="chromium")
    return min(failures, 1)


def _run(test: Callable[[Page], None], browser: Browser, url: str) -> str | None:
    with browser.new_context(base_url=url) as context:
        context.set_default_timeout(_ACTION_MS)
        context.set_default_navigation_timeout(10 * _ACTION_MS)
        try:
            test(context.new_page())
        except (AssertionError, Error) as error:
            return f"{type(error).__name__}: {error}"
    return None


def _report(name: str, error: str | None) -> None:
    verdict = output.styled("FAILED", "red") if error else output.styled("passed", "green")
    output.line(verdict, " ", name)
    for line in (error or "").strip().splitlines():
        output.line("       ", output.styled(line, "dim"))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
