"""Puts a tap on every connection that Playwright for Python makes, sync or async, local or remote.

This is the one place that touches the client's private names, and it knows both of their layouts.
"""

from __future__ import annotations

import importlib
import importlib.util
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from weakref import WeakKeyDictionary

from .recording import Session
from .rules import RULES
from .tap import Tap, is_own

_MODULES = ("playwright._impl.connection", "playwright._impl._connection")


def tap_connections(session: Session) -> None:
    """Raises ImportError or AttributeError if Playwright is absent, or not as expected."""
    name = next((name for name in _MODULES if importlib.util.find_spec(name)), _MODULES[0])
    connection_class = importlib.import_module(name).Connection
    dispatch = connection_class.dispatch
    taps: WeakKeyDictionary[Any, Tap] = WeakKeyDictionary()

    def tapped_dispatch(connection: Any, message: dict[str, Any]) -> None:
        with _guarded(session):
            if connection not in taps:
                taps[connection] = _tap(connection, session)
            taps[connection].received(message)
        if not is_own(message):
            dispatch(connection, message)

    connection_class.dispatch = tapped_dispatch


def _tap(connection: Any, session: Session) -> Tap:
    is_recent = hasattr(connection, "onmessage")
    owner, name = (connection, "onmessage") if is_recent else (connection._transport, "send")
    send = getattr(owner, name)
    tap = Tap(session, send)

    def tapped_send(message: dict[str, Any]) -> None:
        __tracebackhide__ = True
        unsent = [message]

        def release() -> None:
            if unsent:
                send(unsent.pop())

        with _guarded(session):
            tap.sent(message)
            if tap.look_before_closing(message, release):
                connection._loop.call_later(RULES["lookMs"] / 1000, release)
                return
        release()
        with _guarded(session):
            tap.went_out(message)

    setattr(owner, name, tapped_send)
    return tap


@contextmanager
def _guarded(session: Session) -> Iterator[None]:
    """A fault of ours is noted for the reader, and never reaches the test."""
    try:
        yield
    except Exception as fault:
        session.recording.faults.add(type(fault).__name__)
