"""One HTTP exchange over the daemon's socket.

Each exchange has its own connection, which the daemon closes after a reply of known length. That
much of HTTP fits here, where http.client and the email parser behind it take as long to import
as the whole command may.
"""

import json
import time
from _socket import AF_UNIX, SOCK_STREAM, socket
from collections.abc import Callable
from typing import Any

from qamem.client.errors import CallError

CALLER_HEADER = "Qamem-Caller"
SWITCHES = {
    "write_enabled": "PROJECT_MEMORY_LEARNINGS_WRITE_ENABLED",
    "recall_enabled": "PROJECT_MEMORY_LEARNINGS_RECALL_ENABLED",
    "shadow_enabled": "PROJECT_MEMORY_LEARNINGS_SHADOW_ENABLED",
}
SILENCE_SECONDS = 10.0
_PROGRESS_SECONDS = 1.0
_PROBE = "GET /health"


class NotTaken(Exception):
    """No daemon took the request, so sending it again is safe."""


class Dropped(Exception):
    """The daemon read the request, and ended before it replied."""


class Silent(Exception):
    """The daemon is there, but does not answer."""


def exchange(
    path: str,
    request: str,
    caller: object,
    body: object,
    timeout: float,
    on_progress: Callable[[str], object] | None = None,
) -> Any:
    """Send `request`, such as `GET /tools`, and return the reply's JSON.

    While it waits, `on_progress` is told each second of any long work that the daemon is doing.
    """
    content = b"" if body is None else json.dumps(body).encode()
    head = (
        f"{request} HTTP/1.0\r\n{CALLER_HEADER}: {json.dumps(caller)}\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(content)}\r\n\r\n"
    )
    connection = socket(AF_UNIX, SOCK_STREAM)
    try:
        connection.settimeout(min(timeout, SILENCE_SECONDS))
        connection.connect(path)
        connection.sendall(head.encode() + content)
        if on_progress:
            connection.settimeout(_PROGRESS_SECONDS)
        return _value(_receive(connection, path, timeout, on_progress, probing=request == _PROBE))
    except (FileNotFoundError, BlockingIOError, ConnectionError):
        # A local socket is reset only if its peer closes with the request still unread.
        raise NotTaken from None
    except TimeoutError:
        raise Silent from None
    except OSError as error:
        raise CallError(f"{path}: cannot reach the daemon: {error.strerror}.") from None
    finally:
        connection.close()


def _receive(
    connection: socket,
    path: str,
    timeout: float,
    on_progress: Callable[[str], object] | None,
    *,
    probing: bool,
) -> bytes:
    """Silence starts a probe, unless this is one."""
    deadline = time.monotonic() + timeout
    chunks: list[bytes] = []
    while True:
        try:
            chunk = connection.recv(1 << 16)
        except TimeoutError:
            if probing or not _is_alive(path, on_progress):
                raise
            if time.monotonic() >= deadline:
                raise CallError(
                    f"The daemon is still at work after {timeout:g} s, and goes on with it. "
                    "It may be rebuilding its look-up tables from a long history. Try again later."
                ) from None
            continue
        if not chunk:
            return b"".join(chunks)
        chunks.append(chunk)


def _is_alive(path: str, on_progress: Callable[[str], object] | None) -> bool:
    """Tell a long call from a frozen daemon. One that is leaving still finishes its calls."""
    try:
        health = exchange(path, _PROBE, {}, None, SILENCE_SECONDS)
        if on_progress and health.get("progress"):
            on_progress(health["progress"])
    except Silent:
        return False
    except (NotTaken, Dropped):
        pass
    return True


def _value(reply: bytes) -> Any:
    head, _, content = reply.partition(b"\r\n\r\n")
    try:
        status, value = int(head[9:12]), json.loads(content)
    except ValueError:
        raise Dropped from None
    if status == 200:
        return value
    if value["error"]["kind"] == "leaving":
        raise NotTaken
    raise CallError(value["error"]["message"], value["error"]["kind"])
