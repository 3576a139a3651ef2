"""History keeps structure, not data. This is the one gate between an artefact and the store.

Structure is roles, the names of controls, headings, dialogs and landmarks, test ids, the fixed
parts of paths, and whatever the repository spells out. All else that a page showed, or that a test
typed, generated or read, is data: a placeholder stands for it in a locator, and `…` in a tree.
"""

import json
import re
from collections.abc import Iterable, Mapping
from functools import cache

from msgspec.structs import replace

from qamem.domain.errors import InputError
from qamem.domain.locators import (
    By,
    HasText,
    Locator,
    Nested,
    Part,
    Pattern,
    RawSelector,
    Regex,
    Role,
    from_parts,
    from_stored,
)
from qamem.domain.pages.names import origin_of, page_name
from qamem.domain.pages.tree import ELISION, Node, PageView
from qamem.domain.privacy.addresses import AddressFilter
from qamem.domain.privacy.descriptions import DescriptionFilter
from qamem.domain.privacy.generated import may_vary
from qamem.domain.privacy.placeholders import placeholder
from qamem.domain.privacy.text import UNNAMED, Kind, TextFilter
from qamem.domain.privacy.trees import TreeFilter, is_a_records_link, links_to_records, names_in
from qamem.domain.privacy.written import Words, Written, words_of
from qamem.domain.runs import Failure, Observation, Step, Transition, Visit
from qamem.domain.timeline.failures import DETAIL, quotes_the_error

_NAMED_BY_THEIR_DATA = frozenset({"cell", "gridcell", "listitem", "option", "row", "rowheader"})
_FIELD_WORDS = frozenset(
    {"internal", "role", "textbox", "name", "label", "input", "attr", "testid"}
)
_REGEX = re.compile(r"/(.*)/([a-z]*)", re.S)
_URL = re.compile(r"\bhttps?://[^\s\"'<>)]+")
_QUOTED = re.compile(r"""(?<!\w)(["'`])(.+?)\1(?!\w)""")
_ERROR_CLASS = re.compile(r"^((?:[\w.]*(?:Error|Exception): )*)")
# The words of these are the language's own. Those of any other error are its author's.
_RUNTIME_ERROR = re.compile(
    r"(?:Type|Reference|Syntax|Range|Attribute|Key|Index|Name|ZeroDivision|Timeout)Error: |assert "
)


def value_name(field: str) -> str:
    """What to call a value, from the selector or the key that it went into."""
    last = re.sub(r"(?: >> (?:nth|visible)=[-\w]+)+$", "", field).rpartition(" >> ")[2]
    quoted = re.findall(r'"([^"]+)"', last)
    found = [w for w in words_of(quoted[-1] if quoted else last) if w.isalpha()]
    named = found if quoted else [word for word in found if word not in _FIELD_WORDS]
    named = [word for word in named if word not in ("input", "field")] or named
    return "_".join(named[-3:])[:40] or UNNAMED


class Structure:
    """What may be stored of one attempt.

    `values` are what it typed or sent, each with its field. `secrets` each have their name.
    `parts` are the words of what else it gave the page.
    """

    def __init__(
        self,
        attempt: Observation,
        views: Iterable[PageView],
        written: Written,
        values: Mapping[str, str],
        secrets: Mapping[str, str],
        parts: Iterable[Words] = (),
    ) -> None:
        self._attempt = attempt
        self._text = TextFilter(
            written, {v: value_name(field) for v, field in values.items()}, secrets, parts
        )
        self._locator = cache(self._without_data)
        trees = [view.tree for view in views]
        # First, since a value that shows in a locator must leave names and addresses too.
        self._text.learn(_records_used(attempt, trees))
        for step in attempt.steps:
            self._locator(step.locator)
            self._expected(step)
        for failure in attempt.failures:
            self._locator(failure.locator)
        names = names_in(trees)
        self._addresses = AddressFilter(self._text, {w for name in names for w in words_of(name)})
        self._trees = TreeFilter(self._text, self._addresses, names)
        self._descriptions = DescriptionFilter(self._text, trees, names)

    def view(self, view: PageView) -> PageView:
        return self._trees.view(view)

    def observation(self) -> Observation:
        """It cites its views by the keys that it had."""
        attempt, page = self._attempt, self._addresses.page
        visits: dict[str, tuple[str, ...]] = {}
        for visit in attempt.visits:
            visits[page(visit.page)] = visits.get(page(visit.page), ()) + visit.views
        ways = map(self._transition, attempt.transitions)
        requests = {replace(each, path=page(each.path)) for each in attempt.failed_requests}
        return replace(
            attempt,
            steps=tuple(map(self._step, attempt.steps)),
            visits=tuple(Visit(*visit) for visit in visits.items()),
            transitions=tuple(dict.fromkeys(way for way in ways if way.source != way.target)),
            failure=attempt.failure and self._failure(attempt.failure),
            later_failures=tuple(map(self._failure, attempt.later_failures)),
            failed_requests=tuple(sorted(requests)),
            mocks=tuple(dict.fromkeys(self._text.given(each, "handle") for each in attempt.mocks)),
        )

    def _page(self, name: str | None) -> str | None:
        return name and self._addresses.page(name)

    def _code(self, code: str | None) -> str | None:
        locator = self._locator(code)
        return locator.code if locator else None

    def _step(self, step: Step) -> Step:
        locator = self._locator(step.locator)
        is_same = locator is not None and locator.code == step.locator
        is_a_page = step.matcher == "toHaveURL" and _is_a_page(step.expected or "")
        return replace(
            step,
            page=self._page(step.page),
            target=self._page(step.target),
            locator=locator.code if locator else None,
            selector=step.selector if is_same else locator.selector if locator else None,
            verdict=step.verdict if locator else None,
            expected=self._page(step.expected) if is_a_page else self._expected(step),
            element=step.element and self._trees.element(step.element, step.action == "click"),
            argument=self._argument(step),
            agent_words=step.agent_words and self._descriptions.kept(step.agent_words),
        )

    def _argument(self, step: Step) -> str | None:
        if step.argument and step.action == "fetch":
            method, _, path = step.argument.rpartition(" ")
            verb = method.upper() if re.fullmatch("[A-Za-z]{3,7}", method) else ELISION
            return f"{verb} {self._page(path)}"
        if step.argument and step.action == "goto":
            keys = (key if self._is_a_key(key) else ELISION for key in step.argument.split("&"))
            return "&".join(dict.fromkeys(keys))
        return step.argument

    def _is_a_key(self, key: str) -> bool:
        is_a_name = re.fullmatch(r"[A-Za-z_][\w.\[\]-]*", key) and not may_vary(key)
        return bool(is_a_name) and not self._text.holds_a_value(key)

    def _transition(self, way: Transition) -> Transition:
        page = self._addresses.page
        return Transition(page(way.source), page(way.target), way.kind, self._code(way.via))

    def _expected(self, step: Step) -> str | None:
        expected = step.expected
        if not (expected and step.matcher) or expected in ("hidden", "[]", "value"):
            return expected
        if step.matcher == "toHaveURL" and _is_a_page(expected):
            return None
        if step.matcher == "toHaveCount" and expected in ("0", "1"):
            return expected
        if step.matcher in ("toHaveAttribute", "toHaveCSS", "toHaveJSProperty"):
            subject, equals, value = expected.partition("=")
            return subject + equals + self._value(value)
        return self._value(expected)

    def _value(self, expected: str) -> str:
        try:
            texts = json.loads(expected) if expected.startswith('["') else None
        except ValueError:
            texts = None
        if isinstance(texts, list):
            kept = [self._value(str(text)) for text in texts]
            return expected if kept == texts else json.dumps(kept, ensure_ascii=False)
        if (found := _REGEX.fullmatch(expected)) and len(found[2]) < 4:
            return f"/{self._text.given(found[1], 'text')}/{found[2]}"
        return self._text.given(expected, "text")

    def _without_data(self, code: str | None) -> Locator | None:
        locator = from_stored(code)
        if locator is None:
            return None
        parts = tuple(map(self._part, locator.parts))
        try:
            return locator if parts == locator.parts else from_parts(parts)
        except InputError:
            return None

    def _part(self, part: Part) -> Part:
        match part:
            case RawSelector(engine=engine) if not engine.startswith("internal:"):
                kind: Kind = "text" if engine == "text" else "handle"
                return replace(part, body=self._query(part.body, kind))
            case Role():
                kind = "text" if part.role in _NAMED_BY_THEIR_DATA else "name"
                name, description = (
                    each and self._pattern(each, kind) for each in (part.name, part.description)
                )
                return replace(part, name=name, description=description)
            case By(kind=by):
                kind = "text" if by == "text" else "handle" if by == "testid" else "name"
                return replace(part, pattern=self._pattern(part.pattern, kind))
            case HasText():
                return replace(part, pattern=self._pattern(part.pattern, "text"))
            case Nested():
                return replace(part, parts=tuple(map(self._part, part.parts)))
        return part

    def _query(self, body: str, kind: Kind) -> str:
        """In CSS or XPath, quoted words with spaces between them are text."""
        kept = self._text.given(body, kind)
        if kind == "handle" and kept == body and not self._text.written.spells(body):
            return _QUOTED.sub(lambda q: self._quoted(q) if " " in q[2] else q[0], body)
        return kept

    def _pattern(self, pattern: Pattern, kind: Kind) -> Pattern:
        if isinstance(pattern, Regex):
            return replace(pattern, source=self._text.given(pattern.source, kind))
        return replace(pattern, value=self._text.given(pattern.value, kind))

    def _failure(self, failure: Failure) -> Failure:
        finding, mark, detail = failure.message.partition(DETAIL)
        if failure.cause == "unreachable":
            finding = _URL.sub(self._url, finding)
        elif quotes_the_error(failure):
            finding = self._error(finding, is_playwrights=bool(detail))
        elif failure.cause == "wrong_value":
            detail = self._expectation(detail)
        return replace(
            failure,
            message=finding + mark + detail if detail else finding,
            locator=self._code(failure.locator),
            page=self._page(failure.page),
            page_error=failure.page_error and self._error(failure.page_error, is_playwrights=False),
        )

    def _expectation(self, detail: str) -> str:
        """What a check received is in the failure's local detail alone."""
        expected = re.match(r"expected (.*?)(?:, received .*)?$", detail, re.S)
        if expected is None:
            return ""
        if re.fullmatch(r"[a-z]+|\d{1,3}", expected[1]):  # a state, a truth or a count
            return f"expected {expected[1]}"
        return "expected " + self._value(_URL.sub(lambda url: self._url(url, False), expected[1]))

    def _error(self, message: str, is_playwrights: bool) -> str:
        message = _URL.sub(self._url, message)
        if is_playwrights or _RUNTIME_ERROR.match(message):
            return self._text.without_values(_QUOTED.sub(self._quoted, message))
        _, kind, said = _ERROR_CLASS.split(message, maxsplit=1)
        if self._text.written.knowledge == "none":
            said = _QUOTED.sub(lambda quoted: quoted[1] + placeholder(UNNAMED) + quoted[1], said)
        # A status or a count tells failures apart.
        pieces = re.split(r"((?<![\w.-])\d{1,3}(?![\w.-]))", said)
        kept = [p if n % 2 else self._text.given(p, "text") for n, p in enumerate(pieces)]
        return kind + "".join(kept)

    def _quoted(self, quoted: re.Match[str]) -> str:
        return quoted[1] + self._text.given(quoted[2], "text") + quoted[1]

    def _url(self, url: re.Match[str], with_origin: bool = True) -> str:
        origin = origin_of(url[0]) if with_origin else None
        return (origin or "") + (self._page(page_name(url[0])) or "")


def _records_used(attempt: Observation, trees: Iterable[Node]) -> set[str]:
    """The names of the links to a table's records that it used, or tried to."""
    calls: list[Step | Failure] = [*attempt.steps, *attempt.failures]
    sought = " ".join(each.locator or "" for each in calls)
    found = (step.element for step in attempt.steps if step.element)
    return {element.name for element in found if is_a_records_link(element)} | {
        name for tree in trees for name in links_to_records(tree) if f"'{name}'" in sought
    }


def _is_a_page(expected: str) -> bool:
    """A page's name never ends with a slash, but for the root's."""
    is_a_regex = re.search(r"[\\^$*+[(|]|./i?$", expected) is not None
    return "/" in expected and not is_a_regex
