"""What of a page may be kept: its words, where its links lead, and a few attributes.

A tree is stored for good and shared by content. So anything that could be a credential is left
out, and so is anything that differs between two visits to the same page.
"""

import re
from collections.abc import Mapping
from functools import lru_cache
from urllib.parse import urljoin

from qamem.domain.pages.layout import shortened
from qamem.domain.pages.names import origin_of, page_name
from qamem.domain.pages.tree import ELISION, HAS_POPUP, TEST_IDS, is_lasting

MAX_NODES = 4000
MAX_DEPTH = 120
MAX_OPTIONS = 20
_MAX_TEXT = 120
_MAX_CLASSES = 5

_VERBATIM = frozenset({"alt", "aria-label", "name", "placeholder", "title", "type", *TEST_IDS})
_OPENS = ("aria-haspopup", "aria-expanded")
_UNSEEN = re.compile("[\x00-\x08\x0e-\x1b\x7f\xad\u200b\ud800-\udfff]")
_QUERY = re.compile(r"[?#&;][\w.%\[\]-]{1,64}=\S*|(?<=://)[^\s/@]{1,200}@")
_LONG_RUN = re.compile(r"[A-Za-z0-9_+=-]{20,}")
_RANDOM_PIECE = re.compile(r"[A-Za-z]\d+[A-Za-z]+\d|\d[A-Za-z]+\d+[A-Za-z]|\d{12}|[A-Za-z\d]{32}")
_STATE = re.compile(
    r"(?:^|[-_])(?:active|focus(?:ed)?|hover(?:ed)?|dirty|pristine|(?:un)?touched|(?:in)?valid"
    r"|filled|checked|selected|loading|ripple|animat\w+)(?:$|[-_])",
    re.IGNORECASE,
)
_SECRET_FIELD = re.compile(
    r"pass(?:word|wd|code|phrase|wort)|secret|token|api.?key|one-time-code|mot de passe|contraseña"
    r"|(?<![a-z])(?:pwd?|pass|pin|otp|cvv|cvc)(?![a-z])",
    re.IGNORECASE,
)
_ANCHOR = re.compile(r"[A-Za-z][\w.-]{0,60}")
_FROM_THE_ROOT = re.compile(r"(?:/[\w-]+)+/?(?:\?[^#]*)?")
_NO_ORIGIN = "http://page.invalid/"


def words(text: str) -> str:
    """Text as Playwright compares it, without query strings and tokens, and of bounded length."""
    text = " ".join(text.split())[: 8 * _MAX_TEXT]
    if not text.isprintable():
        text = _UNSEEN.sub("", text)
    if "=" in text or "@" in text:
        text = _QUERY.sub(ELISION, text)
    if len(text) >= 20:
        text = shortened(_LONG_RUN.sub(_unless_random, text), _MAX_TEXT)
    return text


def _unless_random(run: re.Match[str]) -> str:
    return ELISION if _RANDOM_PIECE.search(run[0]) else run[0]


def names_a_secret(label: str) -> bool:
    return _SECRET_FIELD.search(label) is not None


def link_target(href: str, base: str | None) -> str:
    """The page that a link leads to, with its anchor. Empty if it leads to no page."""
    href, base = href[:2000].strip(), base or _NO_ORIGIN
    if _FROM_THE_ROOT.fullmatch(href) and origin_of(base):
        return words(page_name(href) or "")
    return _link_target(href, base)


@lru_cache(maxsize=4096)
def _link_target(href: str, base: str) -> str:
    address, _, fragment = href.partition("#")
    anchor = "#" + fragment if _ANCHOR.fullmatch(fragment) and is_lasting(fragment) else ""
    if href.startswith("#") and not fragment.startswith(("/", "!")):
        return anchor
    if base == _NO_ORIGIN and not address.startswith(("/", "http:", "https:")):
        return ""
    try:
        url = urljoin(base, href)
    except ValueError:
        return ""
    page = page_name(url, base) if url.startswith(("http:", "https:")) else None
    return words(page + anchor) if page else ""


def attributes(given: Mapping[str, str], base: str) -> dict[str, str]:
    """The attributes that help to find an element again."""
    return dict(_attributes(tuple(given.items()), base))


@lru_cache(maxsize=4096)
def _attributes(pairs: tuple[tuple[str, str], ...], base: str) -> dict[str, str]:
    given = dict(pairs)
    kept: dict[str, str] = {}
    for key, value in given.items():
        if key == "class":
            value = _classes(value)
        elif key == "id":
            value = words(value) if is_lasting(value) else ""
        elif key in ("href", "action"):
            value = link_target(value, base)
        elif key in _OPENS:
            key, value = HAS_POPUP, _popup(given)
        elif key in _VERBATIM:
            value = words(value)
        else:
            continue
        if value:
            kept[key] = value
    return dict(sorted(kept.items())) if len(kept) > 1 else kept


def _popup(given: Mapping[str, str]) -> str:
    """What it opens. Whether that is open now is left out, as all passing state is."""
    if given.get("aria-haspopup") in ("true", "menu", "listbox", "tree", "grid", "dialog"):
        return given["aria-haspopup"]
    return "true" if "aria-expanded" in given else ""


@lru_cache(maxsize=4096)
def _classes(value: str) -> str:
    lasting = [name for name in value.split() if is_lasting(name) and not _STATE.search(name)]
    return words(" ".join(lasting[:_MAX_CLASSES]))
