from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import groupby
from typing import NamedTuple

import click

from qamem.cli import output, phrases
from qamem.cli.app import App, json_option, pass_app
from qamem.cli.phrases import KINDS, Heading, Json

# How many changes of a kind are listed. Any other kind needs attention, and is listed whole.
_LISTED = {"retracted": 12, "stale": 8, "current": 8, "promoted": 8, "gained": 8, "reinforced": 0}
_NOTHING = "Nothing that memory believes has changed."
_BACKWARD = "TO is the older, so this is what going back would undo."


class _Section(NamedTuple):
    heading: Heading
    summary: str
    listed: list[Json]
    folded: list[Json]


@click.command()
@click.argument("start", metavar="[FROM", required=False)
@click.argument("end", metavar="[TO]]", default="HEAD")
@click.option("--all", "everything", is_flag=True, help="List routine changes too.")
@click.option("--markdown", is_flag=True, help="Print Markdown for a pull request.")
@click.option(
    "--base", metavar="BRANCH", help="Show what this git branch changed since it left BRANCH."
)
@json_option
@pass_app
def command(
    app: App, start: str | None, end: str, everything: bool, markdown: bool, base: str | None
) -> None:
    """Review what memory learned and unlearned between two commits.

    FROM and TO are each a hash, HEAD~2, a tag or a time. TO is the latest commit unless given, and
    with neither you see what the latest commit changed. On a git branch, --markdown with neither
    tells what that branch changed.
    """
    if markdown and app.json:
        raise click.UsageError("Choose one of --markdown and --json.")
    if base and start:
        raise click.UsageError("Choose one of --base and FROM.")
    with output.progress("Comparing"):
        result = app.memory.operate("diff", start=start, end=end, branch=markdown, base=base)
    app.show(result, partial(_markdown if markdown else _terminal, everything=everything))


def _sections(result: Json, everything: bool) -> Iterator[_Section]:
    for kind, group in groupby(result["changes"], key=lambda change: change["kind"]):
        changes = list(group)
        nouns = Counter(phrases.noun(change["subject"]) for change in changes)
        summary = ", ".join(
            output.count(number, noun, "fixes" if noun == "fix" else None)
            for noun, number in nouns.items()
        )
        listed = len(changes) if everything else _LISTED.get(kind, len(changes))
        yield _Section(KINDS[kind], summary, changes[:listed], changes[listed:])


def _overview(result: Json) -> str:
    runs = result["runs"]
    endings = ", ".join(f"{runs[name]} {name}" for name in ("passed", "failed") if runs[name])
    ran = output.count(runs["total"], "run") + (f" ({endings})" if endings else "")
    return f"{ran}, {output.count(len(result['edits']), 'script')} edited"


def _counts(change: Json) -> str:
    return phrases.counts(change["subject"], change["before"], change["after"])


def _causes(change: Json) -> list[str]:
    """Bad news comes with every run cited. For the rest, the latest is enough."""
    cause = change["cause"]
    lines = phrases.causes(cause)[: 1 if change["kind"] in _LISTED else None]
    return lines or ([f"commit {cause['commit']['hash'][:8]}"] if cause["commit"] else [])


def _terminal(result: Json, everything: bool) -> None:
    for name in ("from", "to"):
        end = result[name]
        output.line(
            output.styled(f"{name:<5}", "dim"),
            output.styled(end["hash"][:8], "yellow"),
            output.styled(f"  {phrases.time(end['date'])}  ", "dim"),
            end["message"],
        )
    output.line(" " * 5, _overview(result), f". {_BACKWARD}" if result["backward"] else "")
    sections = list(_sections(result, everything))
    for heading, summary, listed, folded in sections:
        output.line()
        output.line(output.styled(heading.title, heading.style), f": {summary}")
        by_cause: dict[tuple[str, ...], list[Json]] = {}
        for change in listed:
            by_cause.setdefault(tuple(_causes(change)), []).append(change)
        for causes, changes in by_cause.items():
            _print_changes(changes)
            for cause in causes:
                output.line(output.styled(f"    ↳ {cause}", "dim"))
        if listed and folded:
            output.line(output.styled(f"  and {len(folded)} more", "dim"))
    if not sections:
        output.line("\n", _NOTHING)
    elif any(section.folded for section in sections):
        output.line(output.styled("\n--all lists every change; `qamem why` tells one.", "dim"))


def _print_changes(changes: list[Json]) -> None:
    width = max(len(change["subject"]["pageUrl"] or "") for change in changes)
    for change in changes:
        subject = change["subject"]
        output.line(
            output.styled(f"  {subject['pageUrl'] or '':<{width}}  " if width else "  ", "cyan"),
            output.styled(" ".join(subject["label"].splitlines()), "bold"),
            f"  [{_counts(change)}]",
        )


def _markdown(result: Json, everything: bool) -> None:
    ends = " → ".join(f"`{result[name]['hash'][:8]}`" for name in ("from", "to"))
    output.line(f"## Test memory: {ends}\n\n{_overview(result)}.")
    if result["backward"]:
        output.line("\n", _BACKWARD)
    for heading, summary, listed, folded in _sections(result, everything):
        output.line(f"\n### {heading.title}: {summary}")
        if listed:
            output.line("\n| Page | What | Before → after | Why |\n| --- | --- | --- | --- |")
        for change in listed:
            page, label = (
                phrases.table_code(change["subject"][key] or "") for key in ("pageUrl", "label")
            )
            why = "<br>".join(map(phrases.table_code, _causes(change)))
            output.line(f"| {page} | {label} | {_counts(change)} | {why} |")
        if listed and folded:
            output.line(f"\nAnd {len(folded)} more.")
    if not result["changes"]:
        output.line("\n", _NOTHING)
