"""`error-context.md`, which Playwright leaves with every failure, even with tracing off.

It is a prompt for a language model. Only the test's name, the error and the page's tree are read:
the instructions and the source are dropped, once the source has been searched for secrets.

The file holds no time. It borrows one from another artefact of the same attempt, and failing that
is left undated, so that joining counts it only if no run already has that failure.

Playwright 1.54 to 1.56 write the page's tree alone. The report that attaches it names its test.
"""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from qamem.domain.errors import InputError
from qamem.domain.pages.tree import PageView
from qamem.domain.runs import Case, Observation
from qamem.domain.timeline.failures import classify, fingerprint, first_error, is_test_timeout
from qamem.domain.timeline.identity import same_spec
from qamem.domain.times import DAY_MS
from qamem.evidence.files import limits
from qamem.evidence.files.paths import normal
from qamem.evidence.page_tree import read_role_yaml
from qamem.evidence.readers.draft import Draft

_NAME = re.compile(r"^# Test info\s+- Name: (.+?) *\n+- Location: (.+):\d+:\d+ *$", re.M)
_TREE_ALONE = re.compile(r"\s*# Page snapshot\s+```yaml\s")
_FENCE = re.compile(r"^(`{3,})(\w*) *\n(.*?)^\1 *$", re.M | re.S)
_HEADING = re.compile(r"^# (Error details|Page snapshot|Test source|Stdout|Stderr) *$", re.M)


def is_error_context(head: str) -> bool:
    is_named = head.lstrip().startswith("# ") and _NAME.search(head) is not None
    return is_named or _TREE_ALONE.match(head) is not None


def read_error_context(text: str, folder: str, written: int) -> Draft:
    """`folder` is the name of the one that holds the file, and `written` the file's own time."""
    named = _NAME.search(text)
    _, *parts = _HEADING.split(text)
    sections = dict(reversed(list(zip(parts[::2], parts[1::2], strict=True))))
    errors = _fenced(sections.get("Error details", ""))
    pages = [read_role_yaml(each) for each in _fenced(sections.get("Page snapshot", ""), "yaml")]
    if not (pages if _TREE_ALONE.match(text) else named and errors):
        raise InputError("the error context is cut short. Copy it again.")
    draft = Draft()
    draft.secrets.text(text)
    # A failed `expect` brings its own tree: of its element, or of the page if nothing matched.
    checked = [read_role_yaml(each) for each in _fenced(sections.get("Error details", ""), "yaml")]
    for tree in (*pages, *checked):
        for password in tree.passwords:
            draft.secrets.add(password)
    if named is None or not errors:
        draft.add_view(PageView(page="", source="aria", tree=pages[0].tree))
        return draft
    error = first_error(errors)
    failure = classify(error)
    if failure.cause == "missing" and len(errors) == 1:
        pages += checked
    if pages:
        view = PageView(page="", source="aria", tree=pages[0].tree)
        failure = replace(failure, view=draft.add_view(view))
    file, *titles = named[1].split(" >> ")
    *groups, title = titles or [file]
    # The location is the longer path, but it is a helper's if a helper declared the test.
    spec = normal(named[2]) if same_spec(normal(named[2]), normal(file)) else file
    retry = re.search(r"-retry(\d{1,3})(?:-repeat\d+)?$", folder)
    written = min(max(written, limits.EARLIEST_MS), limits.LATEST_MS)
    draft.observations.append(
        Observation(
            source="error-context",
            case=Case(spec, title, tuple(groups)),
            at=written,
            # A zip's clock has no zone.
            window=(0, written + DAY_MS),
            attempt=int(retry[1]) if retry else None,
            status="timedOut" if is_test_timeout(error) else "failed",
            failure=failure,
        )
    )
    draft.with_errors(draft.observations[0], [error])
    return draft


def is_unnamed(draft: Draft) -> bool:
    return bool(draft.views) and not draft.observations


def name_context(context: Draft, report: Draft, attempts: Iterable[Observation]) -> None:
    """Gives a page's tree to the attempts to which a report attached it."""
    [view] = context.views
    context.root = report.root
    context.observations = [
        Observation(
            source="error-context",
            case=attempt.case,
            at=attempt.at,
            window=(0, attempt.at + DAY_MS),
            attempt=attempt.attempt,
            status=attempt.status,
            failure=attempt.failure and replace(attempt.failure, view=view),
        )
        for attempt in attempts
    ]


def _fenced(section: str, language: str = "") -> list[str]:
    return [found[3] for found in _FENCE.finditer(section) if found[2] == language]


def dated(
    context: Observation, folder: str, neighbours: Iterable[tuple[int, Observation]]
) -> Observation:
    """The context with the time of its attempt. Each neighbour comes with how near its file is."""

    def fits(other: Observation) -> bool:
        named = (other.case.groups, other.case.title) == (context.case.groups, context.case.title)
        if not named or not same_spec(other.case.spec, context.case.spec):
            return False
        if context.case.project not in ("", other.case.project):
            return False
        if other.failure and context.failure:
            return fingerprint(other.failure) == fingerprint(context.failure)
        return other.status in ("failed", "timedOut")

    def likelihood(pair: tuple[int, Observation]) -> tuple[int, bool, bool, bool, int]:
        nearness, other = pair
        project = re.sub(r"\W+", "-", other.case.project)
        same_attempt = (other.attempt or 0) == (context.attempt or 0)
        return nearness, same_attempt, f"-{project}" in folder, other.window is None, -other.at

    best = max((pair for pair in neighbours if fits(pair[1])), key=likelihood, default=None)
    if best is None:
        return context
    other = best[1]
    page = other.failure.page if other.failure else None
    return replace(
        context,
        case=other.case,
        at=other.at,
        duration_ms=other.duration_ms,
        window=other.window,
        attempt=other.attempt,
        scripts={other.case.spec: None},
        failure=context.failure and replace(context.failure, page=page),
    )
