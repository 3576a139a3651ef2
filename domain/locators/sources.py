"""Locators in scripts: where one is written, and whether scripts can still produce it.

Scripts are never run, so `appears_in` works by tiling. Each chain of calls, and each string outside
one, is a fragment, and a locator appears if whole fragments laid end to end spell it. A hole in a
fragment takes any string that the scripts hold.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import dropwhile, groupby, islice
from typing import NamedTuple

from qamem.domain.errors import InputError
from qamem.domain.locators.calls import FINDERS, apply
from qamem.domain.locators.chains import DOTS, Chain, ChainLink, Script
from qamem.domain.locators.locator import Locator, from_parts, is_definite
from qamem.domain.locators.parts import (
    By,
    HasText,
    Nested,
    Nth,
    Part,
    Pattern,
    RawSelector,
    Regex,
    Role,
    Text,
    Visible,
    regex,
)
from qamem.domain.locators.selectors import read_selector, write_selector
from qamem.domain.locators.tokens import HOLE
from qamem.domain.privacy.placeholders import PLACEHOLDER

_VARIABLE = RawSelector("css", HOLE)
_FINDER_CALL = re.compile(r"\b(?:getBy[A-Z]\w+|get_by_\w+|locator|frameLocator|frame_locator)\(")
_MAX_CALLS_IN_PROSE = 100
_MAX_CHAIN_IN_PROSE = 2000


class Mention(NamedTuple):
    """`text[start:end]` is the chain, without what it is called on or the action after it."""

    locator: Locator
    line: int
    start: int
    end: int


class _Fragment(NamedTuple):
    parts: tuple[Part, ...]
    can_start: bool = True
    can_follow: bool = True


class _Contents(NamedTuple):
    fragments: frozenset[_Fragment]
    literals: frozenset[str | Regex]


def find_in_source(text: str) -> list[Mention]:
    """Each chain of literal locator calls in JavaScript, TypeScript or Python, in order."""
    script = Script(text)
    line_ends = [end.start() for end in re.finditer("\n", text)]
    mentions = [
        Mention(locator, bisect_left(line_ends, start) + 1, start, end)
        for chain in script.chains()
        for locator, start, end in _definite_runs(script, chain)
    ]
    return sorted(mentions, key=lambda mention: mention.start)


def find_in_prose(line: str) -> list[Mention]:
    """The chains in a sentence, where an apostrophe or a URL is not code. None overlap."""
    mentions: list[Mention] = []
    for call in islice(_FINDER_CALL.finditer(line), _MAX_CALLS_IN_PROSE):
        start = call.start()
        if mentions and start < mentions[-1].end:
            continue
        script = Script(line[start : start + _MAX_CHAIN_IN_PROSE])
        for locator, first, last in islice(_definite_runs(script, script.chain(0)), 1):
            mentions.append(Mention(locator, 1, start + first, start + last))
    return mentions


def appears_in(locator: Locator, texts: Iterable[str]) -> bool:
    return _Tiling([_contents(text) for text in texts]).spells(locator.parts)


def _parts_of(links: list[ChainLink]) -> tuple[Part, ...]:
    parts: list[Part] = []
    for link in links:
        apply(link.call, parts)
    return tuple(parts)


def _definite_runs(script: Script, chain: Chain) -> Iterator[tuple[Locator, int, int]]:
    """The stretches of a chain between the calls that take a variable, with their offsets."""
    for definite, group in groupby(chain.links, lambda link: is_definite(_parts_of([link]))):
        links = list(dropwhile(lambda link: link.call.method not in FINDERS, group))
        if definite and links:
            first, last = script.tokens[links[0].start], script.tokens[links[-1].end - 1]
            with suppress(InputError):
                yield from_parts(_parts_of(links)), first.start, last.end


@lru_cache(maxsize=512)
def _contents(text: str) -> _Contents:
    script = Script(text)
    chains = list(script.chains())
    locators = {_assigned_name(script, chain) for chain in chains} - {""}
    fragments: set[_Fragment] = set()
    in_chains: set[int] = set()
    for chain in chains:
        start = chain.links[0].start
        receiver = script.text(start - 2) if script.text(start - 1) in DOTS else ""
        on_page = receiver.lstrip("_#") == "page"
        fragments.add(_Fragment(chain.parts, on_page or receiver not in locators, not on_page))
        for link in chain.links:
            if is_definite(_parts_of([link])):
                in_chains.update(range(link.start, link.end))
    if re.search(r"\.all\(\)", text):
        # It hands out nth(0), nth(1) and so on.
        fragments.add(_Fragment((RawSelector("nth", HOLE),)))
    literals: set[str | Regex] = set()
    for at, token in enumerate(script.tokens):
        if token.kind == "regex" and at not in in_chains:
            literals.add(regex(*token.text[1:].rsplit("/", 1)))
        elif token.kind in ("string", "number") and at not in in_chains:
            literals.add(value := script.string(at) if token.kind == "string" else token.text)
            # Of the templates outside a chain, few are selectors: take those that look like one.
            if HOLE not in value or re.match(r"[#.\[]|//|\w+[#.\[=]", value):
                with suppress(InputError):
                    fragments.add(_Fragment(read_selector(value)))
    return _Contents(frozenset(fragments), frozenset(literals))


def _assigned_name(script: Script, chain: Chain) -> str:
    """The `row` of `const row = this.page.locator(…)`."""
    at = chain.links[0].start
    while script.text(at - 1) in DOTS:
        at -= 2
    is_whole_value = script.text(chain.links[-1].end) not in DOTS
    return script.text(at - 2) if script.text(at - 1) == "=" and is_whole_value else ""


class _Tiling:
    def __init__(self, contents: list[_Contents]) -> None:
        self._contents = contents
        self._spelled: dict[tuple[Part, ...], bool] = {}

    def spells(self, parts: tuple[Part, ...]) -> bool:
        if parts not in self._spelled:
            self._spelled[parts] = self._tile(parts)
        return self._spelled[parts]

    def _tile(self, parts: tuple[Part, ...]) -> bool:
        reached = {0}
        for at in range(len(parts)):
            if at not in reached:
                continue
            for contents in self._contents:
                for fragment in contents.fragments:
                    end = at + len(fragment.parts)
                    fits = fragment.can_follow if at else fragment.can_start
                    if fits and end not in reached and self._same(fragment.parts, parts[at:end]):
                        reached.add(end)
        return len(parts) in reached

    def _same(self, written: tuple[Part, ...], wanted: tuple[Part, ...]) -> bool:
        return len(written) == len(wanted) and all(map(self._same_part, written, wanted))

    def _same_part(self, written: Part, wanted: Part) -> bool:
        match written, wanted:
            case RawSelector("nth" | "visible" as engine, body), Nth() | Visible():
                return body == HOLE and (engine == "nth") == isinstance(wanted, Nth)
            case RawSelector(), _ if written == _VARIABLE:
                return self._is_literal(write_selector((wanted,)))
            case RawSelector(), RawSelector():
                return written.engine == wanted.engine and self._fills(written.body, wanted.body)
            case By(), By():
                return written.kind == wanted.kind and self._fits(written.pattern, wanted.pattern)
            case HasText(), HasText():
                same_sense = written.negated == wanted.negated
                return same_sense and self._fits(written.pattern, wanted.pattern)
            case Role(), Role():
                return self._same_role(written, wanted)
            case Nested(), Nested():
                return written.kind == wanted.kind and self._same_inner(written.parts, wanted.parts)
        return written == wanted

    def _same_role(self, written: Role, wanted: Role) -> bool:
        return (
            self._fills(written.role, wanted.role)
            and self._fits(written.name, wanted.name)
            and self._fits(written.description, wanted.description)
            and len(written.states) == len(wanted.states)
            and all(
                state in ((key, value), (key, HOLE))
                for state, (key, value) in zip(written.states, wanted.states, strict=True)
            )
        )

    def _same_inner(self, written: tuple[Part, ...], wanted: tuple[Part, ...]) -> bool:
        """An inner locator may be a variable, or be called on one."""
        tail = written[1:] if written[0] == _VARIABLE else written
        cut = len(wanted) - len(tail)
        return cut >= 0 and self._same(tail, wanted[cut:]) and self.spells(wanted[:cut])

    def _fits(self, written: Pattern | None, wanted: Pattern | None) -> bool:
        match written, wanted:
            case Text(), Text():
                return written.exact == wanted.exact and self._fills(written.value, wanted.value)
            case Regex(), Regex():
                return written.flags == wanted.flags and self._fills(written.source, wanted.source)
            case Text(value), Regex() as expression if value == HOLE:
                if PLACEHOLDER.search(expression.source):
                    return True
                return self._is_literal(expression) or self._is_literal(expression.source)
        return written == wanted

    def _fills(self, template: str, value: str) -> bool:
        """Fixed text around a hole is evidence enough. A hole alone needs its value written."""
        if HOLE not in template:
            return template == value
        if PLACEHOLDER.search(value):  # which stands for the hole, or for more of the text
            return _agree(template.split(HOLE), PLACEHOLDER.split(value)[::2])
        first, *middle, last = pieces = template.split(HOLE)
        if not value.startswith(first) or not value[len(first) :].endswith(last):
            return False
        inside = rest = value[len(first) : len(value) - len(last)]
        for piece in filter(None, middle):
            _, found, rest = rest.partition(piece)
            if not found:
                return False
        return any(map(str.isalnum, "".join(pieces))) or self._is_literal(inside)

    def _is_literal(self, value: str | Regex) -> bool:
        return any(value in contents.literals for contents in self._contents)


def _agree(written: list[str], stored: list[str]) -> bool:
    """Whether the fixed ends of two texts with holes in them could be those of one."""
    starts = written[0].startswith(stored[0]) or stored[0].startswith(written[0])
    return starts and (written[-1].endswith(stored[-1]) or stored[-1].endswith(written[-1]))
