"""How strongly one element looks like a later state of another.

Each clue adds to or takes from a sum that reads as log-odds. What an element is called and what
its author named it count most. Its surroundings tell namesakes apart, and can carry a renamed
element only when nearly all of them agree. A clue that one side lacks counts for nothing, so a
role tree, which has no attributes, is judged on the rest.
"""

import math
import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from functools import cache, lru_cache
from itertools import chain
from typing import NamedTuple

from qamem.domain.matching.icon_names import icon_meanings
from qamem.domain.pages.tree import CONTROLS, ELISION, FIELDS, ICON, LABELLED, TEST_IDS, Element

_FAMILIES = (
    {"button", "link", "menuitem", "tab", "treeitem", "option"},
    {"combobox", "listbox", "searchbox", "spinbutton", "textbox"},
    {"checkbox", "menuitemcheckbox", "menuitemradio", "radio", "switch"},
    {"", "text", "alert", "caption", "cell", "code", "definition", "emphasis", "gridcell",
     "listitem", "paragraph", "status", "strong", "term", "time"},
    {"caption", "columnheader", "heading", "rowheader"},
    {"alertdialog", "dialog"},
    {"grid", "table", "treegrid"},
)  # fmt: skip
_UNRELATED = -1.5
_STILL_READS = 4.0
_SAME_ICON = 3.5  # Not enough for a match, unless something else agrees.
_RULED_OUT = -100.0
_CLICKED_TAGS = ("a", "label", "summary")
_WORD = re.compile(r"[^\W\d_]+|\d+")
_GLYPH = re.compile("[\ue000-\uf8ff]")
_DIGIT = re.compile(r"\d")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_FILLER = frozenset({"a", "an", "btn", "button", "field", "id", "input", "link", "the", "to"})
# Words this much alike still make two different controls.
_OPPOSITES = (
    ("in", "out"), ("in", "up"), ("on", "off"), ("up", "down"), ("next", "previous"),
    ("add", "remove"), ("add", "delete"), ("edit", "delete"), ("show", "hide"), ("open", "close"),
    ("enable", "disable"), ("import", "export"), ("first", "last"), ("old", "new"), ("min", "max"),
    ("start", "end"), ("accept", "reject"), ("upload", "download"), ("login", "logout"),
)  # fmt: skip
_SYNONYMS = (
    {"login", "logon", "signin"}, {"logoff", "logout", "signout"}, {"register", "signup"},
    {"add", "create", "new"}, {"change", "edit", "modify"}, {"delete", "remove"},
)  # fmt: skip
_UNDOING = frozenset({"cancel", "clear", "close", "delete", "discard", "remove", "reset", "undo"})


class Clue(NamedTuple):
    weight: float
    reason: str = ""


class Similarity(NamedTuple):
    odds: float
    clues: tuple[Clue, ...]

    def plus(self, clues: Iterable[Clue]) -> "Similarity":
        more = tuple(clues)
        return Similarity(self.odds + sum(clue.weight for clue in more), self.clues + more)

    def why(self) -> str:
        return ", ".join(clue.reason for clue in self.clues if clue.reason)


@cache
def family(role: str) -> str:
    """One name for all the roles that a redesign moves between. Plain text has the empty one."""
    return next((min(roles) for roles in _FAMILIES if role in roles), role)


def could_become(old: Element, role: str, tag: str) -> bool:
    """Whether a redesign could plausibly give the element this role and tag."""
    if old.role == role or any(old.role in roles and role in roles for roles in _FAMILIES):
        return True
    # A `div` with a click handler becomes a button, and a bold line a heading, or the reverse.
    plain = (old.role, role).count("") + (role == "text")
    return plain == 1 and bool({old.role, role} & (_FAMILIES[0] | {"heading"})) and tag != "form"


def compare(old: Element, new: Element) -> Similarity:
    icon = _icon(old, new)
    words = icon or _words(old, new)
    glyph = () if icon else _glyph(old, new)
    around = _surroundings(old, new, by_icon=icon is not None)
    clues = (_role(old, new), words, *glyph, *_handles(old, new), *around)
    # A row holds many things, so it tells apart only those that could otherwise be the same.
    if words.weight > _UNRELATED:
        clues += tuple(_among_namesakes(old, new))
    renamed = words.weight < (_SAME_ICON if icon else _STILL_READS)
    if old.role != new.role and renamed and not _are_fields(old, new):
        clues += (Clue(-1.5),)  # One change is a redesign. Two are more often another element.
    return Similarity(sum(clue.weight for clue in clues), clues)


def _are_fields(old: Element, new: Element) -> bool:
    return old.role in FIELDS and new.role in FIELDS


def _role(old: Element, new: Element) -> Clue:
    if old.role == new.role or {old.role, new.role} == {"", "text"}:
        kinds = old.attributes.get("type"), new.attributes.get("type")
        if all(kinds) and kinds[0] != kinds[1] and {"password", "reset", "file"} & set(kinds):
            return Clue(-2.0)
        return Clue(0.0, "same role" if old.role else "")
    if {old.role, new.role} == {"searchbox", "textbox"}:
        return Clue(-0.2, f"now a {new.role}")
    related = any(old.role in roles and new.role in roles for roles in _FAMILIES)
    reason = f"now a {new.role or 'plain element'}"
    clicked = new.tag in _CLICKED_TAGS and (old.tag, new.tag) != ("input", "label")
    if related or clicked or (not old.role and old.tag in _CLICKED_TAGS):
        return Clue(-0.8, reason)
    # The words of a removed control often stay behind, as a caption or a heading.
    return Clue(-7.0 if old.role in CONTROLS else -1.5, reason)


def _words(old: Element, new: Element) -> Clue:
    ours, theirs = _phrases(old), _phrases(new)
    was, now = old.name or old.text, new.name or new.text
    if not ours and _is_labelled_by_neighbour(old, theirs):
        return Clue(2.0, "now labelled with the text that stood beside it")
    if not theirs and _is_labelled_by_neighbour(new, ours):
        return Clue(2.0, "now beside the text that labelled it")
    if not ours or not theirs:
        return Clue(-1.0 if ours or theirs else 0.0)
    if contradict(ours[0], theirs[0]):
        return Clue(-5.0)
    alike = max(word_similarity(a, b) for a in ours for b in theirs)
    kind = "name" if old.name else "text"
    if alike == 1:
        if tokens(was) == tokens(now):
            return Clue(5.0, f"same {kind}")
        return Clue(_STILL_READS, f"still reads {was or now!r}")
    return Clue(6.0 * alike + _UNRELATED, f"{kind} was {was!r}")


def _is_labelled_by_neighbour(field: Element, phrases: list[tuple[str, ...]]) -> bool:
    beside = (side[:1] for side in _sides(field))
    return bool(phrases) and field.role in LABELLED and phrases[:1] in beside


def _icon(old: Element, new: Element) -> Clue | None:
    """Icons take the place of names, unless both controls have words to compare."""
    was = old.attributes.get(ICON, "")
    ours, theirs = icon_meanings(was), icon_meanings(new.attributes.get(ICON, ""))
    if ours and _has_unknown_icon(old, new):
        return Clue(_RULED_OUT)
    if not ours or not theirs or (_has_words(old) and _has_words(new)):
        return None
    if ours == theirs:
        return Clue(_SAME_ICON, "same icon")
    opposite = contradict(tuple(chain(*ours)), tuple(chain(*theirs)))
    if not opposite and any(_glyph(old, new)):
        return None
    # `eye-slash` is nearly `eye`, and stands where it would. Neither makes it the same control.
    if not _shares_a_handle(old, new):
        return Clue(_RULED_OUT)
    return Clue(-5.0) if opposite else Clue(_UNRELATED, f"icon was {was!r}")


def _has_unknown_icon(old: Element, new: Element) -> bool:
    """A role tree has no tags and no icons, so a wordless control there could show anything."""
    if new.tag or _has_words(old) or _has_words(new):
        return False
    return not (any(_glyph(old, new)) or _shares_a_handle(old, new))


def _has_words(element: Element) -> bool:
    return any(map(meaning, _phrases(element)))


def _shares_a_handle(old: Element, new: Element) -> bool:
    handles = ((old.attributes.get(k), new.attributes.get(k)) for k in (*TEST_IDS, "id", "href"))
    return any(ours and ours == theirs and ":id" not in ours for ours, theirs in handles)


def _glyph(old: Element, new: Element) -> Iterator[Clue]:
    """An icon font's glyph is part of a name, so a role tree has it too."""
    glyphs = _GLYPH.findall(old.name)
    if glyphs and glyphs == _GLYPH.findall(new.name) and not meaning(tokens(old.name)):
        yield Clue(2.5, "same icon")


def contradict(ours: tuple[str, ...], theirs: tuple[str, ...]) -> bool:
    lost, gained = set(ours) - set(theirs), set(theirs) - set(ours)
    if lost and gained and _UNDOING.isdisjoint(ours) != _UNDOING.isdisjoint(theirs):
        return True
    return any((a in lost and b in gained) or (b in lost and a in gained) for a, b in _OPPOSITES)


def _phrases(element: Element) -> list[tuple[str, ...]]:
    given = (element.attributes.get(key, "") for key in ("title", "placeholder", "alt"))
    return [words for text in (element.name, element.text, *given) if (words := tokens(text))]


def _handles(old: Element, new: Element) -> Iterator[Clue]:
    for key, agrees, differs in (
        *((key, 6.0, -1.0) for key in TEST_IDS),
        # An id with a number may only count rows. Any other outweighs a new name and place.
        ("id", 4.0 if _DIGIT.search(old.attributes.get("id", "")) else 5.5, -0.5),
        ("name", 3.5, -1.5),
        ("href", 3.0, -1.5),
    ):
        ours, theirs = old.attributes.get(key), new.attributes.get(key)
        if ours and ours == theirs:
            # `/items/:id` is the target of every link in a list.
            yield Clue(
                agrees / 3 if ":id" in ours else agrees,
                "same field name" if key == "name" else f"same {key}",
            )
        elif ours and theirs:
            alike = word_similarity(tokens(ours), tokens(theirs))
            reason = f"{key} was {ours!r}" if alike > 0.6 else ""
            yield Clue(differs + alike**2 * (agrees / 2 - differs), reason)
    if not any(old.attributes.get(k) and new.attributes.get(k) for k in ("id", *TEST_IDS)):
        hinted = max(_hint(old, new), _hint(new, old))
        yield Clue(1.5 * hinted, "named alike" if hinted > 0.6 else "")
    ours_classes, their_classes = (set(tokens(e.attributes.get("class", ""))) for e in (old, new))
    if ours_classes and their_classes:
        shared = len(ours_classes & their_classes) / len(ours_classes | their_classes)
        yield Clue(1.5 * shared, "similar classes" if shared > 0.6 else "")


def _hint(one: Element, other: Element) -> float:
    """How well one element's id spells the other's name or id, as `save-btn` does "Save"."""
    spoken = set(tokens(one.name or one.text))
    ours = [words for words in _handle_words(one) if not set(words) <= spoken]
    theirs = [*_handle_words(other), *_phrases(other)]
    return max((word_similarity(a, b) for a in ours for b in theirs), default=0.0)


def _handle_words(element: Element) -> list[tuple[str, ...]]:
    handles = (element.attributes.get(key, "") for key in ("id", "name", *TEST_IDS))
    return [words for handle in handles if (words := tokens(_HUMP.sub(" ", handle)))]


def _surroundings(old: Element, new: Element, by_icon: bool) -> Iterator[Clue]:
    if old.neighbours and new.neighbours:
        near = _neighbourhood(old, new)
        yield Clue(4.5 * near**1.5 - 0.7, "same neighbours" if near > 0.5 else "")
    if old.ancestors and new.ancestors:
        ours, theirs = set(old.ancestors), set(new.ancestors)
        # An icon acts on what it stands by, and nearly all of a page stands in `main`.
        tells_nothing = by_icon and ours & theirs == {"main"}
        shared = 0.0 if tells_nothing else len(ours & theirs) / len(ours | theirs)
        yield Clue(1.2 * shared - 0.3, f"still in {new.ancestors[-1]}" if shared == 1 else "")


def _among_namesakes(old: Element, new: Element) -> Iterator[Clue]:
    if old.item and in_same_item(old, new):
        yield Clue(2.0, f"still beside {old.item!r}")
    elif old.item and new.item:
        yield Clue(-1.5)
    if old.namesakes and old.namesakes == new.namesakes:
        yield Clue(1.2, "same place among its namesakes") if old.rank == new.rank else Clue(-1.0)


def in_same_item(old: Element, new: Element) -> bool:
    """An element with no namesakes has no item, but may now have the old one in its name."""
    in_name = not new.item and tokens(new.name) != tokens(old.item)
    return mentions(new.name if in_name else new.item, old.item)


def mentions(text: str, phrase: str) -> bool:
    words = tokens(phrase)
    begun = words[: min(len(words) - 1, 3)] if phrase.endswith(ELISION) else ()
    return bool(text) and set(begun or words) <= set(tokens(text))


def _neighbourhood(old: Element, new: Element) -> float:
    """From 0 to 1. The nearest neighbour counts most, and more if it is still as near."""
    found = total = 0.0
    for ours, theirs in zip(_sides(old), _sides(new), strict=True):
        if not ours and not theirs:  # Both stand at the same end of the page.
            found, total = found + 1, total + 1
        everywhere = [tokens(text) for text in new.neighbours]
        for rank, words in enumerate(ours):
            weight = 1 / (rank + 1)
            total += weight
            if words in theirs:
                found += weight * (1.0 if theirs.index(words) <= rank else 0.7)
            elif words in everywhere:
                found += weight * 0.4
    return found / total if total else 0.0


def _sides(element: Element) -> tuple[list[tuple[str, ...]], list[tuple[str, ...]]]:
    words = [tokens(text) for text in element.neighbours]
    return words[: element.preceding][::-1], words[element.preceding :]


@lru_cache(maxsize=16384)
def tokens(text: str) -> tuple[str, ...]:
    """Words, whatever their case and punctuation. Signs alone are one word, and data is none."""
    words = tuple(_WORD.findall(text.casefold()))
    signs = "".join(sign for sign in text if sign.isprintable() and sign != ELISION).strip()
    return words or ((signs,) if signs else ())


def meaning(words: tuple[str, ...]) -> list[str]:
    """The words without filler, and without numbers, which in a name are mostly counts."""
    return [word for word in words if word.isalpha() and word not in _FILLER]


@lru_cache(maxsize=65536)
def word_similarity(ours: tuple[str, ...], theirs: tuple[str, ...]) -> float:
    """From 0 to 1, which is for the same words only."""
    if ours == theirs or "".join(ours) == "".join(theirs):
        return 1.0
    if _synonymous("".join(ours), "".join(theirs)):
        return 0.65  # Not enough for a match, unless something else agrees.
    a, b = set(ours) - _FILLER or set(ours), set(theirs) - _FILLER or set(theirs)
    only_a, only_b = a - b, b - a
    shared = len(a & b) + sum(0.8 for x in only_a if any(_related(x, y) for y in only_b))
    if not shared:
        return 0.0
    shared = min(shared, len(a), len(b))
    # Words added to a name change it less than words replaced.
    return 0.95 * (shared / min(len(a), len(b))) * math.pow(shared / max(len(a), len(b)), 0.4)


def _synonymous(a: str, b: str) -> bool:
    return any(a in group and b in group for group in _SYNONYMS)


def _related(a: str, b: str) -> bool:
    """Whether two words mean the same, or have one stem."""
    if _synonymous(a, b):
        return True
    if min(len(a), len(b)) < 4 or a[:2] != b[:2] or a.isdigit():
        return False
    return a.startswith(b) or b.startswith(a) or SequenceMatcher(None, a, b).ratio() > 0.8
