"""The things that memory can believe.

A fact's id follows from what makes it that fact, and never changes. Its other fields describe it
as it was last seen. Its text holds no count or date, so it is embedded once, not once per run.
"""

from typing import ClassVar, Literal, get_args

from qamem.domain.base import Value, digest
from qamem.domain.locators import Role, Text, from_stored
from qamem.domain.pages.regions import must_be_open
from qamem.domain.pages.tree import Element
from qamem.domain.records import Category
from qamem.domain.runs import Cause, FailureClass, LocatorScope, TransitionKind

LearningType = Literal[
    "stable_locator",
    "assertion_pattern",
    "failure_pattern",
    "healing_outcome",
    "route_transition",
    "agent_episode",
    "insight",
]
# Facts that other answers draw on, and that are never recalled by themselves.
BackgroundType = Literal["page_visit", "failed_fix", "fragile_step"]
FactType = LearningType | BackgroundType
BACKGROUND = frozenset(get_args(BackgroundType))
Fragility = Literal["flaky", "retried", "intermittent", "fallback", "low_confidence"]
RepairKind = Literal["locator", "step", "timing", "navigation", "assertion"]


def locator_id(page: str | None, locator: str, scope: LocatorScope | None = None) -> str:
    return "loc_" + digest(scope.page if scope else page, locator, *_narrowing(scope))


def _narrowing(scope: LocatorScope | None) -> tuple[str, ...]:
    """What an id holds besides its page: nothing, unless that page has several such facts."""
    return (scope.region, scope.language) if scope and (scope.region or scope.language) else ()


def page_id(page: str) -> str:
    return "page_" + digest(page)


class BaseFact(Value, frozen=True, kw_only=True, tag=True, tag_field="is"):
    type: ClassVar[FactType]
    page: str | None = None
    locator: str | None = None
    tests: tuple[tuple[str, str], ...] = ()  # the rollups add a few that bear on it: spec, title
    label: str = ""  # for search, where the fact has no `element`: the name of what it found
    scope: LocatorScope | None = None  # of its locator
    regions: tuple[str, ...] = ()  # around what its locator found

    @property
    def region(self) -> str | None:
        """The dialog, tab panel, menu or frame that must be open."""
        return must_be_open(self.regions) or (self.scope and self.scope.region) or None

    @property
    def shared(self) -> bool:
        """Whether its locator is in a region that several pages have."""
        return bool(self.scope and self.scope.shared)

    @property
    def id(self) -> str:
        raise NotImplementedError

    @property
    def text(self) -> str:
        raise NotImplementedError

    @property
    def rests_on(self) -> str | None:
        """The locator fact that this one recommends, and falls with."""
        return locator_id(self.page, self.locator, self.scope) if self.locator else None

    @property
    def _where(self) -> str:
        page = f" on {self.page}" if self.page else ""
        others = " and other pages" if self.shared else ""
        return page + others + self._within

    @property
    def _within(self) -> str:
        region = f" in the {self.region}" if self.region else ""
        language = self.scope.language if self.scope else ""
        return region + (f' in the language "{language}"' if language else "")


class LocatorFact(BaseFact, frozen=True, kw_only=True):
    type = "stable_locator"
    locator: str
    selector: str | None = None
    element: Element | None = None
    action: str | None = None
    agent_words: str = ""  # what agents have called it: for search, and never shown

    @property
    def id(self) -> str:
        return locator_id(self.page, self.locator, self.scope)

    @property
    def rests_on(self) -> None:
        return None

    @property
    def described(self) -> tuple[str, str]:
        """The role and name of what it finds, from the element or else from the locator itself."""
        if self.element:
            return self.element.role, self.element.name or self.element.text
        parsed = from_stored(self.locator)
        last = parsed.parts[-1] if parsed else None
        if not isinstance(last, Role):
            return "", ""
        return last.role, last.name.value if isinstance(last.name, Text) else ""

    @property
    def text(self) -> str:
        return f"Locator {self.locator} held{self._where}{_finds(self.element)}."


class AssertionFact(BaseFact, frozen=True, kw_only=True):
    type = "assertion_pattern"
    matcher: str
    negated: bool = False
    expected: str | None = None

    @property
    def id(self) -> str:
        check = (self.locator, self.matcher, self.negated, self.expected)
        return "check_" + digest(self.page, *check, *_narrowing(self.scope))

    @property
    def code(self) -> str:
        negation = "not." if self.negated else ""
        return f"expect({self.locator or 'page'}).{negation}{self.matcher}({self._argument})"

    @property
    def text(self) -> str:
        return f"Assertion {self.code} held{self._where}."

    @property
    def _argument(self) -> str:
        return ", ".join(
            value if is_code else "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"
            for value, is_code in arguments_of(self.matcher, self.expected)
        )


class FailureFact(BaseFact, frozen=True, kw_only=True):
    type = "failure_pattern"
    fingerprint: str
    kind: FailureClass
    cause: Cause
    message: str
    title: str

    @property
    def id(self) -> str:
        # With no locator, "toBe did not hold" or a timeout in two tests is two failures.
        vague = self.locator is None and self.cause in ("wrong_value", "test_timeout")
        title = self.title if vague else None
        return "fail_" + digest(self.page, self.fingerprint, title, *_narrowing(self.scope))

    @property
    def rests_on(self) -> None:
        return None

    @property
    def headline(self) -> str:
        return self.message.partition("\n")[0]

    @property
    def text(self) -> str:
        # A plain assertion, or one on the page, has no element.
        cause = _CAUSES[self.cause] if self.locator else _CAUSES[self.cause].removesuffix(" in {}")
        cause = cause.format(self.locator or "its element")
        failed = f'Test "{self.title}" failed{self._where} ({self.kind})'
        return f"{failed}: {cause}. {self.headline}".strip()


class Change(BaseFact, frozen=True, kw_only=True):
    """An edit of a failing step. `locator` is the step's locator after the edit."""

    kind: RepairKind
    old_locator: str | None = None
    old_scope: LocatorScope | None = None  # the failing step's: the edit serves all of it
    before: str
    after: str
    title: str
    element: Element | None = None

    @property
    def _identity(self) -> str:
        edit = (self.kind, self.before, self.after, self.locator)
        return digest(self.page, *edit, *_narrowing(self.old_scope))

    @property
    def shared(self) -> bool:
        return bool(self.old_scope and self.old_scope.shared)


class RepairFact(Change, frozen=True, kw_only=True):
    type = "healing_outcome"
    tried: tuple[str, ...] = ()

    @property
    def id(self) -> str:
        return "heal_" + self._identity

    @property
    def text(self) -> str:
        tried = f" Fixes that failed: {', '.join(self.tried)}." if self.tried else ""
        return (
            f"Verified {self.kind} repair{self._where}: {self.before} failed, and was replaced by "
            f'{self.after}{_finds(self.element)}. Test "{self.title}" then passed.{tried}'
        )


class FailedFix(Change, frozen=True, kw_only=True):
    type = "failed_fix"

    @property
    def id(self) -> str:
        return "fix_" + self._identity

    @property
    def text(self) -> str:
        return (
            f"{self.after} was tried in place of {self.before}{self._where}, "
            f'and test "{self.title}" still failed.'
        )


class RouteFact(BaseFact, frozen=True, kw_only=True):
    """A way from `page` to `target`, through `locator` unless it is a redirect."""

    type = "route_transition"
    page: str
    target: str
    kind: TransitionKind = "navigation"

    @property
    def id(self) -> str:
        return "route_" + digest(self.page, self.target, self.locator, *_narrowing(self.scope))

    @property
    def text(self) -> str:
        via = f" via {self.locator}{self._within}" if self.locator else ""
        return f"Navigation from {self.page} to {self.target}{via}{_ROUTES[self.kind]}."


class VisitFact(BaseFact, frozen=True, kw_only=True):
    type = "page_visit"
    page: str
    views: tuple[str, ...] = ()

    @property
    def id(self) -> str:
        return page_id(self.page)

    @property
    def text(self) -> str:
        return f"Page {self.page} was visited."


class FragileFact(BaseFact, frozen=True, kw_only=True):
    type = "fragile_step"
    step: str
    reason: Fragility

    @property
    def id(self) -> str:
        return "fragile_" + digest(self.page, self.step, self.reason)

    @property
    def text(self) -> str:
        return f"{self.step}{self._where} is fragile: {self.reason.replace('_', ' ')}."


class EpisodeFact(BaseFact, frozen=True, kw_only=True):
    type = "agent_episode"
    goal: str
    tools: tuple[str, ...]

    @property
    def id(self) -> str:
        return "episode_" + digest(self.goal, self.tools)

    @property
    def text(self) -> str:
        tools = f" Its tools were {', '.join(self.tools[:12])}." if self.tools else ""
        return f'An agent set out to "{self.goal}", and a passing run followed.{tools}'


class NoteFact(BaseFact, frozen=True, kw_only=True):
    type = "insight"
    category: Category
    content: str
    spec: str | None = None

    @property
    def id(self) -> str:
        return "note_" + digest(self.content.split(), self.spec)

    @property
    def text(self) -> str:
        return self.content


Fact = (
    LocatorFact
    | AssertionFact
    | FailureFact
    | RepairFact
    | FailedFix
    | RouteFact
    | VisitFact
    | FragileFact
    | EpisodeFact
    | NoteFact
)

_CAUSES: dict[Cause, str] = {
    "missing": "{} matched nothing",
    "ambiguous": "{} matched several elements",
    "not_actionable": "{} was found but never became ready",
    "wrong_value": "an assertion saw a wrong value in {}",
    "http_error": "the server answered with an error",
    "page_error": "the page threw an error",
    "unreachable": "the page could not be reached",
    "test_timeout": "it ran out of time",
    "wait_timeout": "what it waited for never came",
    "thrown": "its code threw an error",
}
_NAME_AND_VALUE = ("toHaveAttribute", "toHaveCSS", "toHaveJSProperty")
_ROUTES: dict[TransitionKind, str] = {
    "navigation": "",
    "pushState": ", without a page load",
    "hash": ", as a hash route",
    "redirect": ", by redirect",
    "popup": ", in a popup or new tab",
}


def arguments_of(matcher: str, expected: str | None) -> list[tuple[str, bool]]:
    """What a check is called with, and whether each is a number or a pattern, and not text."""
    if expected is None:
        return []
    subject: list[tuple[str, bool]] = []
    if matcher in _NAME_AND_VALUE and "=" in expected:
        name, _, expected = expected.partition("=")
        subject = [(name, False)]
    # A class is never a path, and as a pattern a path in a text still matches.
    has_no_paths = matcher in ("toContainText", "toHaveClass", "toHaveText", "toHaveTitle")
    is_enclosed = len(expected) > 2 and expected.startswith("/") and expected.endswith("/")
    is_plain_pattern = has_no_paths and is_enclosed and "/" not in expected[1:-1]
    return [
        *subject,
        (expected, matcher == "toHaveCount" or is_plain_pattern or is_pattern(expected)),
    ]


def is_pattern(expected: str) -> bool:
    """Whether an expected value is a regular expression. `/cart/` reads as the path it may be."""
    source, _, flags = expected[1:].rpartition("/")
    if not (expected.startswith("/") and source and set(flags) <= set("dgimsuy")):
        return False
    return flags == "i" or any(sign in source for sign in "\\^$*+[(|")


def _finds(element: Element | None) -> str:
    if element is None:
        return ""
    kind = element.role if element.role not in ("", "generic") else element.tag or "element"
    label = element.name or element.text
    return f', finding the {kind} "{label[:80]}"' if label else f", finding a {kind}"
