"""doltlite's own remote server, on loopback."""

import itertools
import select
import socket
import socketserver
import threading
from contextlib import contextmanager
from ctypes import c_void_p
from urllib.parse import urlsplit

from qamem.dolt_schema.libdoltlite import library


@contextmanager
def http_remote(folder):
    """The URL of a remote that is kept in `folder`."""
    served = library()
    served.doltliteServeAsync.restype = c_void_p
    server = c_void_p(served.doltliteServeAsync(bytes(folder), 0, b"127.0.0.1"))
    assert server, "doltlite's server did not start"
    try:
        yield f"http://127.0.0.1:{served.doltliteServerPort(server)}/team.db"
    finally:
        served.doltliteServerStop(server)


@contextmanager
def stalling(url, answered):
    """The same remote behind a relay that goes silent after `answered` requests.

    Gives its URL, and an event that is set once a request is left waiting.
    """
    target = urlsplit(url)
    stalled, over, requests = threading.Event(), threading.Event(), itertools.count(1)

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection((target.hostname, target.port)) as remote:
                other = {self.request: remote, remote: self.request}
                while data := (source := select.select(list(other), [], [])[0][0]).recv(1 << 16):
                    if data.startswith((b"GET /", b"POST /", b"PUT /")) and (
                        next(requests) > answered
                    ):
                        stalled.set()
                    if stalled.is_set():
                        over.wait()
                        return
                    other[source].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        threading.Thread(target=relay.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{relay.server_address[1]}{target.path}", stalled
        finally:
            over.set()
            relay.shutdown()
