"""The application under test: a plant shop on loopback, whose basket page can be redesigned."""

import itertools
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_PLANTS = {"1": ("Boston fern", "£12"), "2": ("Fiddle-leaf fig", "£24"), "3": ("Aloe", "£8")}
_LAYOUT = """<!doctype html><html lang="en"><meta charset="utf-8"><title>{title} - Nursery</title>
<nav><a href="/plants">Plants</a> <a href="/basket">Basket</a> <a href="/care">Care guide</a></nav>
<main><h1>{title}</h1>{body}</main></html>"""
_SIGN_IN = """<form method="post" action="/sign-in">
<label>Email <input type="email" name="email"></label>
<label>Password <input type="password" name="password"></label><button>Sign in</button></form>"""
_BASKET = """<p>1 Boston fern</p><form method="post" action="/orders">
<label>Postcode <input name="postcode"></label><button type="reset">Clear</button>{button}</form>"""

CHECKOUT_BUTTON = '<button id="checkout">Check out</button>'
REDESIGNED_BUTTON = '<button class="primary">Check out</button>'


class Nursery(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.checkout_button = CHECKOUT_BUTTON
        self.order_status = "Confirmed"
        self.orders = itertools.count(1001)

    def page(self, path: str) -> tuple[str, str] | None:
        """A page's title and body."""
        if path == "/plants":
            links = (
                f'<li><a href="/plants/{n}">{name}</a></li>' for n, (name, _) in _PLANTS.items()
            )
            return "Plants", f"<ul>{''.join(links)}</ul>"
        if plant := _PLANTS.get(path.removeprefix("/plants/")):
            form = '<form method="post" action="/basket"><button>Add to basket</button></form>'
            return plant[0], f'<p data-testid="price">{plant[1]}</p>{form}'
        if re.fullmatch(r"/orders/\d+", path):
            return "Thank you", f'<p data-testid="order-status">{self.order_status}</p>'
        return {
            "/sign-in": ("Sign in", _SIGN_IN),
            "/basket": ("Your basket", _BASKET.format(button=self.checkout_button)),
            "/care": ("Care guide", "<h2>Watering</h2><p>Less often than you think.</p>"),
        }.get(path)


@contextmanager
def serving() -> Iterator[Nursery]:
    with Nursery() as nursery:
        threading.Thread(target=nursery.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield nursery
        finally:
            nursery.shutdown()


class _Handler(BaseHTTPRequestHandler):
    server: Nursery

    def do_GET(self) -> None:
        if self.path == "/account":
            self._redirect("/sign-in")
            return
        page = self.server.page(self.path)
        title, body = page or ("Not found", "")
        self.send_response(HTTPStatus.OK if page else HTTPStatus.NOT_FOUND)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(_LAYOUT.format(title=title, body=body).encode())

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path == "/orders":
            self._redirect(f"/orders/{next(self.server.orders)}")
        else:
            self._redirect("/basket" if self.path == "/basket" else "/plants")

    def _redirect(self, path: str) -> None:
        self.send_response(HTTPStatus.SEE_OTHER)
        self.send_header("Location", path)
        self.end_headers()

    def log_message(self, format: str, *args: object) -> None:
        """The demo's output is qamem's alone."""
