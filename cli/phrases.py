"""The words that `diff`, `why` and `explain` share."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from qamem.cli import output

Json = dict[str, Any]


class Heading(NamedTuple):
    title: str
    style: output.Style


KINDS = {
    "broken": Heading("Broken", "red"),
    "contradicted": Heading("Contradicted", "red"),
    "failed": Heading("Failed", "red"),
    "fix_failed": Heading("Fix failed", "red"),
    "retracted": Heading("Retracted", "yellow"),
    "demoted": Heading("No longer grounded", "yellow"),
    "stale": Heading("Gone stale", "yellow"),
    "repaired": Heading("Repaired", "green"),
    "recovered": Heading("Held again", "green"),
    "current": Heading("Current again", "green"),
    "promoted": Heading("Promoted", "green"),
    "gained": Heading("Gained", "cyan"),
    "reinforced": Heading("Reinforced", "dim"),
}
_NOUNS = {
    "stable_locator": "locator",
    "assertion_pattern": "assertion",
    "failure_pattern": "failure",
    "healing_outcome": "repair",
    "failed_fix": "fix",
    "route_transition": "route",
    "agent_episode": "episode",
    "insight": "note",
    "page_visit": "page",
    "fragile_step": "fragile step",
}


def noun(subject: Json) -> str:
    return _NOUNS[subject["type"]]


def time(moment: str) -> str:
    return f"{moment[:19]}Z"


def commit(ref: Json) -> str:
    return f"{ref['hash'][:8]} ({time(ref['date'])})"


def test(ref: Json) -> str:
    title = " > ".join([*ref.get("groups", ()), ref["title"]])
    return f'"{title}" in {ref["specPath"]}'


def run(ref: Json) -> str:
    revision = "@".join(filter(None, (ref["gitBranch"], (ref["gitCommit"] or "")[:7])))
    details = ", ".join(filter(None, (ref["project"], time(ref["startedAt"]), revision)))
    expected = ", expected to fail" if ref["expectedToFail"] else ""
    return f"{ref['id']} {ref['status'] or 'ran'}{expected}: {test(ref)} ({details})"


def causes(cause: Json) -> list[str]:
    return [
        *(f"revert: {reason.removeprefix('Revert ')}" for reason in cause["reverts"]),
        *([f"edit of {', '.join(cause['edits'])}"] if cause["edits"] else []),
        *(
            ("replaced in " if ref["mark"] == "replaced" else "") + run(ref)
            for ref in cause["runs"]
        ),
    ]


def counts(subject: Json, before: Json | None, after: Json | None) -> str:
    """Such as `trusted → broken, passed 2, failed 0 → 2`. Give one standing twice for no arrows."""

    def both(field: str, absent: object) -> str:
        was, now = (end[field] if end else absent for end in (before, after))
        return str(now) if was == now else f"{was} → {now}"

    if subject["type"] in ("failure_pattern", "failed_fix"):
        return f"runs {both('supportCount', 0)}"
    state = both("state", "gone") if before or not after else f"new, {after['state']}"
    passing = subject["type"] in ("stable_locator", "assertion_pattern")
    figures = {
        "passed" if passing else "runs": both("supportCount", 0),
        "held": both("successCount", 0),
        "failed": both("failureCount", 0),
        "contradicted": both("contradictionCount", 0),
    }
    for echo, of in (("held", "supportCount"), ("contradicted", "failureCount")):
        if figures[echo] == both(of, 0):
            del figures[echo]
    return ", ".join([state, *(f"{name} {n}" for name, n in figures.items() if n != "0")])


def fields(values: Mapping[str, Iterable[str | None]], indent: str = "") -> None:
    """Print named lines, aligned. A name with nothing to say is left out."""
    said = {name: lines for name, each in values.items() if (lines := list(filter(None, each)))}
    width = max(map(len, said), default=0)
    for name, lines in said.items():
        for index, text in enumerate(lines):
            label = output.styled(f"{'' if index else name:<{width}}  ", "dim")
            output.line(indent, label, " ".join(text.splitlines()))


def table_code(text: str) -> str:
    """A code span for a table cell. Nothing inside one is markup, a link or a mention."""
    text = " ".join(output.visible(text).splitlines())
    # Some renderers take a bar for the cell's end if its escape is itself escaped.
    text = re.sub(r"(\\*)\|", lambda bar: bar[1] * 2 + "\\|", text)
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`" if text else ""
