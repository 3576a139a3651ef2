"""The places in a trace where secrets turn up.

Embedded sources are not searched: there, `password: '#pw'` is as likely to be a locator.
"""

from qamem.domain.privacy.secrets import Secrets
from qamem.evidence.files.archive import Archive
from qamem.evidence.readers.trace import versions
from qamem.evidence.readers.trace.events import Body, Exchange, loose

_LARGEST_BODY = 1 << 16
_MOST_BODIES = 500
_REMEMBERED = 10_000


class Leaks:
    def __init__(self, archive: Archive) -> None:
        self.secrets = Secrets()
        self._archive = archive
        self._bodies: set[str] = set()
        # Every request repeats the same headers, and every snapshot the same address.
        self._searched: set[int] = set()

    def url(self, url: str) -> None:
        if self._is_new(url):
            self.secrets.url(url)

    def parameters(self, params: object) -> None:
        """Of a call that sets headers or cookies, or sends a request."""
        self.secrets.data(params)
        if isinstance(params, dict) and isinstance(sent := params.get("jsonData"), str):
            self.secrets.data(loose(sent.encode()))

    def exchange(self, exchange: Exchange) -> None:
        request, response = exchange.request, exchange.response
        self.url(request.url)
        for header in (*request.headers, *response.headers):
            if self._is_new((header.name, header.value)):
                self.secrets.header(header.name, header.value)
        if request.post_data:
            sent = self._content(request.post_data)
            if "urlencoded" in request.post_data.mime_type:
                self.secrets.url("?" + sent.decode(errors="replace"))
            else:
                self.secrets.data(loose(sent))
        if request.method == "POST" and "json" in response.content.mime_type:
            self.secrets.reply(loose(self._content(response.content)))

    def _content(self, body: Body) -> bytes:
        entry = versions.entry_of(body)
        if entry not in self._archive or self._archive.size(entry) > _LARGEST_BODY:
            return body.text[:_LARGEST_BODY].encode()
        if entry in self._bodies or len(self._bodies) >= _MOST_BODIES:
            return b""
        self._bodies.add(entry)
        return self._archive.read(entry)

    def _is_new(self, value: object) -> bool:
        key = hash(value)
        if key in self._searched:
            return False
        if len(self._searched) >= _REMEMBERED:
            self._searched.clear()
        self._searched.add(key)
        return True
