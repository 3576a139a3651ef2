"""What a control that shows no words has a picture of: `fa-bell` for `<i class="fa fa-bell">`.

Nothing tells an unknown modifier (`fa-beat`) from a picture (`fa-pen`), so every name that could
be either is kept. Each is a whole class, value or file name as the page spells it. A secret that
was trimmed or respelt here would get past the scrubber.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from qamem.domain.matching.icon_names import FILE_ENDING, SET_PREFIX
from qamem.domain.pages.tree import is_lasting
from qamem.evidence.page_tree.dom import Dom
from qamem.evidence.page_tree.kept import words

_MAX_ELEMENTS = 12
_MAX_NAMES = 6
_NAMING = ("data-icon", "data-lucide", "data-feather", "icon")
# What follows a set's prefix, but says how an icon is drawn or what holds it.
_NO_PICTURE = re.compile(
    r"fw|\d*x*[sl]|\d+p?x|sm|md|lg|small|medium|large|solid|regular|light|thin|brands|duotone"
    r"|sharp|filled|outlined?|round(?:ed)?|white|black|dark|primary|secondary|muted|inverse|spin"
    r"|only|btn|button|icon|svg|inline|container|wrapper|(?:w|size|pull)-.*|stack-\dx"
)
# A modifier on one site and a picture on another. It is kept, but is no icon by itself.
_DOUBTFUL = re.compile(
    r".*icons?[-_]+"
    r"(?:bold|fill|border|pulse|left|right|start|end|link|wrap|(?:color|text|flip|rotate)(?:-.*)?)"
)
_LIGATURES = re.compile(r"material-(?:icons|symbols)")
_PLAIN = re.compile(r"[A-Za-z][\w:-]{0,49}", re.ASCII)


def icon_of(control: Dom) -> str:
    """The names on it and inside it, with spaces between. Empty unless all of them can be kept."""
    parts = list(islice(_parts(control), _MAX_ELEMENTS + 1))
    if len(parts) > _MAX_ELEMENTS or not any(map(_names_a_picture, parts)):
        return ""
    names = dict.fromkeys(name for dom in parts for name in (*_declared(dom), *_classes(dom)))
    return " ".join(names) if len(names) <= _MAX_NAMES and all(map(_is_written, names)) else ""


def _parts(dom: Dom) -> Iterator[Dom]:
    yield dom
    if dom.tag == "svg":
        yield from (inner for inner in dom.descendants() if inner.tag == "use")
    else:
        yield from (part for child in _shown_in(dom) for part in _parts(child))


def _shown_in(dom: Dom) -> list[Dom]:
    return [child for child in dom.elements() if not (child.hidden or child.invisible)]


def _names_a_picture(dom: Dom) -> bool:
    """A class on what only holds a drawing may be the same whatever the drawing is."""
    if _declared(dom):
        return True
    if all(map(_DOUBTFUL.fullmatch, _classes(dom))):
        return False
    is_wrapper = any(not child.own_text().strip() for child in _shown_in(dom))
    return dom.tag == "svg" or not (is_wrapper or dom.tag == "img")


def _declared(dom: Dom) -> list[str]:
    given = dom.attributes
    names = [given.get(key, "") for key in _NAMING]
    if dom.tag == "use":
        names.append(given.get("href", given.get("xlink:href", "")).partition("#")[2])
    elif dom.tag == "img":
        names.append(_file_name(given.get("src", "")))
    elif dom.tag == "svg" and given.get("data-testid", "").endswith("Icon"):
        names.append(given["data-testid"])
    elif _LIGATURES.search(given.get("class", "")):
        names.append(dom.own_text().strip())
    return [name for name in names if name]


def _classes(dom: Dom) -> tuple[str, ...]:
    return _of_a_set(dom.names)


@lru_cache(maxsize=1024)
def _of_a_set(names: tuple[str, ...]) -> tuple[str, ...]:
    prefixes = (SET_PREFIX.match(name[1:]) for name in names if name.startswith("."))
    return tuple(p.string for p in prefixes if p and not _NO_PICTURE.fullmatch(p.string, p.end()))


def _file_name(address: str) -> str:
    if address.startswith(("data:", "blob:")):
        return ""
    name = re.split("[?#]", address, maxsplit=1)[0].rpartition("/")[2]
    return name if FILE_ENDING.search(name) else ""


def _is_written(name: str) -> bool:
    stem = FILE_ENDING.sub("", name)
    lasting = _PLAIN.fullmatch(stem) and all(map(is_lasting, stem.split(":")))
    return bool(lasting) and words(name) == name
