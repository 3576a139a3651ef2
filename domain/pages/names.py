"""What a page is called.

A name has to be the same for every visit to one screen, and it is stored for good. So it keeps the
path and the hash route, and loses whatever differs between visits or grants access: the query,
credentials, path parameters, ids and tokens.
"""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from urllib.parse import SplitResult, quote, unquote, urlsplit

from qamem.domain.privacy.generated import looks_generated
from qamem.domain.privacy.secret_patterns import could_choose_a_screen

_DEFAULT_PORTS = {"http": 80, "https": 443}
_EXTENSION_SCHEMES = ("chrome-extension", "moz-extension")
_LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\]")
_HOST_FIRST = re.compile(r"(localhost|[\w-]+(\.[\w-]+)+|\[[\da-f:]+\])(:\d+)?(/|$)|[\w-]+:\d+(/|$)")

_ID = re.compile(
    r"[0-9]+|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{24}|[0-7][0-9a-hjkmnp-tv-z]{25}",
    re.IGNORECASE | re.ASCII,
)
_TOKEN = re.compile(
    r"""
      (?<![A-Za-z])eyJ[\w-]{8}                                # a JWT
    | (?i: [0-9a-f]{20} | [0-9a-f]{8}(?:-[0-9a-f]{4}){3} )    # a digest or a UUID among other text
    | ^\(.\(.+\)\)$                                           # an ASP.NET session
    | (?i: token|session|sessionid|sid|key|secret|password )=
    """,
    re.VERBOSE,
)
_QUERY = re.compile(r"\?[^#]*")
_ROUTE_QUERY = re.compile(r"[?#]|(?<=[/&])[\w-]++=|&(?=[\w-]++=)")
_ADDRESS = re.compile(r"[^@]++@[^@]+\.[A-Za-z]{2,}+$")
_PLAIN = re.compile(r"[\w.-]*", re.ASCII)
_GRANTS = re.compile(r"token|reset|verif|confirm|invit|activat|magic|unsubscribe", re.IGNORECASE)


@lru_cache(maxsize=4096)
def page_name(url: str, own_origin: str | None = None) -> str | None:
    """The page that a URL or an absolute path shows, or None if it is no page of an application.

    A host stays in the name unless it is that of `own_origin`. With no such origin, none does.
    """
    split = _split(url)
    if split is None:
        return None
    if split.scheme == "file":
        # The folders above the file are those of one machine.
        return _path(split.path.rpartition("/")[2]) + _route(split.fragment)
    name = _path(split.path) + _route(split.fragment)
    if split.scheme in _DEFAULT_PORTS and own_origin is not None:
        own = _split(own_origin)
        if own is None or _site(own) != _site(split):
            return _site(split) + name
    return name


@lru_cache(maxsize=4096)
def page_with_query(url: str, own_origin: str | None = None) -> str | None:
    """Its name, with the pairs of its query that could select a screen. Templates say which do."""
    name = page_name(url, own_origin)
    return name and with_query(name, url)


def with_query(name: str, url: str) -> str:
    """A hash route has a query of its own."""
    path, _, route = name.partition("#")
    address, _, fragment = url.partition("#")
    if fragment.startswith(("/", "!/")) and (pairs := _choosing_pairs(fragment)):
        route = (route or "/") + pairs
    return path + _choosing_pairs(address) + (route and f"#{route}")


def without_query(name: str) -> str:
    return _QUERY.sub("", name).removesuffix("#/")


def with_pairs_that(is_kept: Callable[[str], bool], name: str) -> str:
    """A name, less some pairs of its queries."""
    return _QUERY.sub(lambda query: _query(is_kept, query[0][1:]), name).removesuffix("#/")


@lru_cache(maxsize=1024)
def origin_of(url: str) -> str | None:
    split = _split(url)
    if split is None or split.scheme not in _DEFAULT_PORTS:
        return None
    return f"{split.scheme}://{_host(split)}{_port(split)}"


def is_loopback(url: str) -> bool:
    split = _split(url)
    return split is not None and _LOOPBACK.fullmatch(_host(split)) is not None


def page_filter(text: str) -> tuple[str, ...]:
    """Substrings of page names to try, best first, for a URL or a part of one that a user gave."""
    text = text.strip()
    if not text:
        return ()
    if "://" in text:
        tries = _with_and_without_host(text) or [text]
    elif text.startswith("/"):
        tries = [page_name(text) or text, text]
    elif text.startswith("#"):
        tries = [_route(text[1:]) or text, text]
    else:
        tries = [text]
        if _HOST_FIRST.match(text):
            with_host, *without = _with_and_without_host(f"http://{text}") or [text]
            # "index.html" looks like a host, and must not fall back to every page.
            tries += [with_host, *(name for name in without if name != "/")]
        tries.append((page_name(f"/{text}") or "")[1:] if "/" in text or "?" in text else text)
    return tuple(dict.fromkeys(filter(None, tries)))


def _choosing_pairs(address: str) -> str:
    return _query(could_choose_a_screen, address.partition("?")[2])


def _query(is_kept: Callable[[str], bool], pairs: str) -> str:
    kept = "&".join(sorted(filter(is_kept, pairs.split("&"))))
    return kept and f"?{kept}"


def _with_and_without_host(url: str) -> list[str]:
    return [name for name in (page_name(url, ""), page_name(url)) if name]


def _split(url: str) -> SplitResult | None:
    try:
        split = urlsplit(url.strip())
        _port(split)
    except ValueError:
        return None
    if split.scheme in _DEFAULT_PORTS or split.scheme in _EXTENSION_SCHEMES:
        return split if split.hostname else None
    return split if split.scheme in ("", "file") and split.path.startswith("/") else None


def _host(split: SplitResult) -> str:
    host = (split.hostname or "").rstrip(".")
    return f"[{host}]" if ":" in host else host


def _port(split: SplitResult) -> str:
    return "" if split.port in (None, _DEFAULT_PORTS.get(split.scheme)) else f":{split.port}"


def _site(split: SplitResult) -> str:
    """A host as a name shows it. The scheme is left out: a move to HTTPS is not a move away."""
    host = _host(split)
    return ("localhost" if _LOOPBACK.fullmatch(host) else host) + _port(split)


def _route(fragment: str) -> str:
    route = fragment.removeprefix("!")
    if not route.startswith("/"):
        return ""
    path = _path(_ROUTE_QUERY.split(route, maxsplit=1)[0])
    # A hash router turns /app into /app#/ as it starts, with no change of screen.
    return "" if path == "/" else f"#{path}"


def _path(path: str) -> str:
    names: list[str] = []
    grants_access = False
    for raw in path.split("/"):
        name, grants_access = _segment(raw, grants_access)
        if name == "..":
            del names[-1:]
        elif name not in ("", "."):
            names.append(name)
    return "/" + "/".join(names)


@lru_cache(maxsize=1024)
def _segment(raw: str, grants_access: bool) -> tuple[str, bool]:
    """Its name, and whether the segments after it may grant access."""
    segment = _readable(raw.partition(";")[0])
    name = _placeholder(segment, grants_access) or segment
    return name, grants_access or _GRANTS.search(name) is not None


def _readable(segment: str) -> str:
    """Decoded, but for what would read as syntax or not be seen."""
    if _PLAIN.fullmatch(segment):
        return segment
    return "".join(
        char if char.isprintable() and char not in " /?#;%<>" else quote(char, "", errors="replace")
        for char in unicodedata.normalize("NFC", unquote(segment))
    )


def _placeholder(segment: str, grants_access: bool) -> str | None:
    if _ID.fullmatch(segment) or _ADDRESS.match(segment):
        return ":id"
    plain = unquote(segment)
    if _TOKEN.search(plain) or looks_generated(plain, expected=grants_access):
        return ":token"
    return None
