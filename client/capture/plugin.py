"""A pytest plugin that records each attempt of a browser test. It prints nothing unless it fails.

An attempt runs from its set-up to its teardown's report, so a rerun is an attempt of its own.
Under xdist each worker writes its own files.
"""

from __future__ import annotations

import importlib.util
import traceback
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import Any

import pytest

from .connections import tap_connections
from .recording import Recording, Session, is_script, now
from .rules import RULES
from .spool import Spool

_NAME = "qamem-recorder"
_BROWSER_FIXTURES = frozenset({"page", "context", "browser"})


def register(config: pytest.Config) -> None:
    # `qamem run` and a config line may both have loaded this plugin. The first one records.
    if not config.pluginmanager.has_plugin(_NAME):
        config.pluginmanager.register(_Recorder(config), _NAME)


class _Recorder:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._spool: Spool | None = None
        self._item: pytest.Item | None = None
        self._outcome: dict[str, Any] = {}
        self._fault: Exception | None = None
        with self._guarded():
            self._session = Session()
            self._spool = Spool.open(str(config.rootpath))
            if self._spool and importlib.util.find_spec("playwright"):
                tap_connections(self._session)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, Any, None]:
        if self._spool:
            self._item, self._session.recording = item, Recording()
            self._outcome = {"at": now(), "status": "passed", "errors": []}
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
        result = yield
        with self._guarded():
            if self._item:
                self._judge(result.get_result(), call)
                is_set_up = call.when == "setup" and result.get_result().passed
                self._session.recording.part = None if is_set_up else "cleanup"
                if call.when == "teardown":
                    self._write()

    def pytest_keyboard_interrupt(self) -> None:
        with self._guarded():
            if self._item:
                self._outcome["status"] = "interrupted"
                self._write()

    def pytest_unconfigure(self) -> None:
        with self._guarded():
            if self._spool and not hasattr(self._config, "workerinput"):
                self._spool.close()
        terminal = self._config.pluginmanager.get_plugin("terminalreporter")
        if self._fault and terminal:
            terminal.write_line(f"qamem: not all of this run is in memory: {self._fault}")

    def _judge(self, report: pytest.TestReport, call: pytest.CallInfo[None]) -> None:
        outcome = self._outcome
        # A strict xfail that passes is reported as a failure, with no exception.
        is_expected = hasattr(report, "wasxfail") or (report.failed and not call.excinfo)
        if is_expected:
            outcome["expectedToFail"] = True
        if call.excinfo and (report.failed or (is_expected and call.when == "call")):
            outcome["errors"] += _messages(call.excinfo.value)
            timed_out = outcome["errors"][0].startswith("Failed: Timeout")
            outcome["status"] = "timedOut" if timed_out else "failed"
        elif report.skipped and not outcome["errors"]:
            outcome["status"] = "skipped"

    def _write(self) -> None:
        item, self._item = self._item, None
        recording = self._session.recording
        if item is None or self._spool is None:
            return
        fixtures = getattr(item, "fixturenames", ())
        if not recording.events and _BROWSER_FIXTURES.isdisjoint(fixtures):
            return
        # Even a page that is only opened leaves an event, unless Playwright has moved what we tap.
        page = (getattr(item, "funcargs", None) or {}).get("page")
        if not recording.events and type(page).__module__.startswith("playwright."):
            recording.faults.add(RULES["noCalls"])
        browser = getattr(getattr(item, "callspec", None), "params", {}).get("browser_name", "")
        classes = [node.name for node in item.listchain() if isinstance(node, pytest.Class)]
        base_url = self._config.getoption("base_url", None)
        seen = {
            "titlePath": [*classes, _without(browser, item.name)],
            "baseUrl": base_url and self._session.redaction.address(base_url),
            **self._outcome,
        }
        self._spool.write(
            self._session,
            seen,
            spec=str(item.path),
            root=str(self._config.rootpath),
            project=browser,
            attempt=getattr(item, "execution_count", 1) - 1,
        )

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        """An error raised from a hook would end the run."""
        try:
            yield
        except Exception as fault:
            self._fault = self._fault or fault


def _messages(error: BaseException) -> list[str]:
    """With the line that threw it, but not the traceback, which may show what was typed."""
    grouped = getattr(error, "exceptions", None)
    if isinstance(grouped, tuple):
        return [message for each in grouped for message in _messages(each)]
    frames = traceback.walk_tb(error.__traceback__)
    places = [(frame.f_code.co_filename, line) for frame, line in frames]
    thrown_at = [f"\n    at {file}:{line}:0" for file, line in places if is_script(file)]
    return [f"{type(error).__name__}: {error}" + "".join(thrown_at[-1:])]


def _without(browser: str, name: str) -> str:
    """`test_a[chromium-3]` is `test_a[3]` in the project `chromium`."""
    function, _, parameters = name.partition("[")
    parts = parameters[:-1].split("-")
    if not browser or browser not in parts:
        return name
    parts.remove(browser)
    return f"{function}[{'-'.join(parts)}]" if parts else function
