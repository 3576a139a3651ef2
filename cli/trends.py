"""What `flaky` and `slow` share."""

from collections.abc import Callable
from typing import Any

import click

from qamem.cli import output
from qamem.cli.phrases import Json


def options(command: Callable[..., None]) -> Any:
    for option in (
        click.option(
            "-n", "--limit", default=20, show_default=True, help="The most tests to show."
        ),
        click.option("--spec", help="Only specs whose path holds this."),
        click.option("--days", default=30, show_default=True, help="Back from the newest run."),
    ):
        command = option(command)
    return command


def name(test: Json) -> str:
    title = " > ".join([*test["groups"], test["title"]])
    return f"{test['specPath']}: {title}" + (f" [{test['project']}]" if test["project"] else "")


def duration(test: Json) -> str:
    return f"{test['durationMs'] / 1000:.1f} s"


def change(test: Json) -> str:
    return "" if test["change"] is None else f"{test['change']:+.0%}"


def since(test: Json) -> str:
    return f"{(test['since'] or '')[:10]} {(test['sinceCommit'] or '')[:7]}".strip()


def summary(result: Json, noun: str) -> None:
    shown, total = len(result["tests"]), output.count(result["total"], noun)
    part = f"{shown} of " if shown < result["total"] else ""
    days = f"{result['start'][:10]} to {result['end'][:10]}"
    output.line(output.styled(f"{part}{total}, in the runs from {days}.", "dim"))
