"""What an icon shows, in words that do not depend on its set or on how it is drawn."""

import re
from functools import lru_cache

from qamem.domain.privacy.secret_patterns import REDACTED

_SETS = "bi|bx[sl]?|fa|feather|ion(?:-ios|-md)?|la|lucide|mdi|oi|ph|pi|ri|ti|uil"
SET_PREFIX = re.compile(rf"^(?:{_SETS}|(?:[a-z]{{1,20}}-)?[a-z]{{0,20}}icons?)[-_]+")
# A pixel density or a bundler's hash, and the type.
FILE_ENDING = re.compile(r"(?:@\dx|\.[0-9a-f]{8})?\.(?:svg|png|gif|webp|ico)$")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_SIZE = re.compile(r"\d+(?:px|dp)|(?<=[-_])(?:16|20|24|32|48)(?![^-_])")
_OPENS_A_MENU = ("chevron", "down")
_STYLES = frozenset({
    "alt", "black", "bold", "dp", "fill", "filled", "ic", "icon", "lg", "line", "o", "outline",
    "outlined", "px", "regular", "rounded", "sharp", "sm", "solid", "white",
})  # fmt: skip
# Where a picture stands for an action, it takes the action's word, so that opposites are known.
_ALIASES = {
    "add": ("plus",),
    "bell": ("notification", "notifications"),
    "chevron": ("angle", "caret"),
    "close": ("cross", "times", "x", "xmark"),
    "delete": ("bin", "trash", "trash 2", "trash 3", "trash can"),
    "edit": ("pen", "pen to square", "pencil", "pencil square"),
    "home": ("house",),
    "mail": ("email", "envelope"),
    "menu": ("bars", "hamburger", "navicon"),
    "next": ("right",),
    "previous": ("left",),
    "remove": ("dash", "minus"),
    "search": ("magnify", "magnifying glass"),
    "settings": ("cog", "cogs", "gear", "gears"),
    "user": ("account", "person"),
}
_USUAL = {alias: word for word, aliases in _ALIASES.items() for alias in aliases}


@lru_cache(maxsize=1024)
def icon_meanings(icon: str) -> frozenset[tuple[str, ...]]:
    """One for each of an icon's names. Empty if a name was scrubbed, as it could be any."""
    found = frozenset(() if REDACTED in icon else map(icon_meaning, icon.split()))
    return found - {_OPENS_A_MENU} or found


def icon_meaning(name: str) -> tuple[str, ...]:
    """`fa-trash-o`, `bi-trash3-fill` and `DeleteOutlinedIcon` are all `("delete",)`."""
    bare = SET_PREFIX.sub("", FILE_ENDING.sub("", name).rpartition(":")[2])
    spelt = [word.lower() for word in _WORD.findall(_SIZE.sub("", bare))]
    words = [word for word in spelt if word not in _STYLES] or spelt or [name]
    whole = _USUAL.get(" ".join(words))
    return (whole,) if whole else tuple(_USUAL.get(word, word) for word in words)
