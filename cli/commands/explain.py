import sys
from pathlib import Path

import click

from qamem.cli import output, phrases
from qamem.cli.app import App, json_option, pass_app
from qamem.cli.patching import rewrites
from qamem.cli.phrases import Heading, Json

_CAUSES = {
    "locator": Heading("Locator", "red"),
    "app": Heading("App", "red"),
    "flaky": Heading("Flaky", "yellow"),
    "unknown": Heading("Unknown cause", "yellow"),
    "none": Heading("Not failing", "green"),
}
_PATCH_STYLES: dict[str, output.Style] = {"-": "red", "+": "green", "@": "cyan"}
_TESTS_LISTED, _ERROR_LINES = 8, 24


@click.command()
@click.argument("asked", metavar="[RUN|LOCATOR]", required=False)
@click.option("--page", help="For a locator that is used on several pages: which one.")
@click.option("--patch", "only_patch", is_flag=True, help="Print only the patch, for `git apply`.")
@click.option("--apply", is_flag=True, help="Make the suggested edits in your files.")
@json_option
@pass_app
def command(app: App, asked: str | None, page: str | None, only_patch: bool, apply: bool) -> None:
    """Say why tests are failing, and what would mend them.

    With no argument it takes each test's latest failure, grouped by cause. No file is changed
    without --apply.
    """
    if only_patch and (apply or app.json):
        raise click.UsageError("--patch prints the patch alone. Drop it, or the other option.")
    result = app.memory.operate("explain", asked=asked, pageUrl=page)
    edits = [edit for diagnosis in result["diagnoses"] for edit in diagnosis["edit"]]
    files = list(rewrites(Path(app.memory.checkout), edits))
    patch = "".join(file.patch() for file in files)
    if only_patch and not sys.stdout.isatty():
        sys.stdout.buffer.write(patch.encode(errors="surrogateescape"))
    elif only_patch:
        _print_patch(patch)
    else:
        for file in files if apply else ():
            file.save()
        applied = [file.name for file in files] if apply else None
        app.show(result | {"patch": patch, "applied": applied}, _render)


def _render(result: Json) -> None:
    for diagnosis in result["diagnoses"]:
        _print_diagnosis(diagnosis)
        output.line()
    _print_patch(result["patch"])
    if not result["diagnoses"]:
        output.line("No test is failing.")
    elif result["applied"]:
        changed = f"\nChanged {', '.join(result['applied'])}."
        output.line(output.styled(changed, "green"), " Only a passing run verifies the repair.")
    elif result["patch"]:
        output.line(output.styled("\nNo file was changed. --apply makes this edit.", "dim"))
    elif result["applied"] is not None:
        output.line("There is no edit to apply.")


def _print_diagnosis(diagnosis: Json) -> None:
    heading = _CAUSES[diagnosis["cause"]]
    subject = " on ".join(filter(None, (diagnosis["locator"], diagnosis["pageUrl"])))
    output.line(
        output.styled(f"{heading.title}: ", heading.style),
        output.styled(f"{subject}: " if subject else "", "bold"),
        diagnosis["reason"],
    )
    failing = {phrases.test(run) for run in diagnosis["failures"]}
    others = [test for test in map(phrases.test, diagnosis["usedBy"]) if test not in failing]
    verified = {fix["locator"] for fix in diagnosis["verified"]}
    last_pass, last_held = diagnosis["lastPass"], diagnosis["lastHeld"]
    if last_pass and last_held and last_pass["id"] == last_held["id"]:
        last_held = None
    fields = {
        "Failing": _some(list(map(phrases.run, diagnosis["failures"]))),
        "Failed at": [diagnosis["failedAt"]],
        "Error": _error(diagnosis),
        "Console": diagnosis["console"],
        "Last pass": [last_pass and phrases.run(last_pass)],
        "Last held": [last_held and phrases.run(last_held)],
        "It matched": [diagnosis["matched"]],
        "Page since": diagnosis["pageChanges"],
        "Also used by" if failing else "Used by": _some(others),
        "Defined at": [_definition(edit, diagnosis["suggestion"]) for edit in diagnosis["edit"]],
        "Verified": [
            f"{fix['change']}  ({', '.join(fix['evidence'])})" for fix in diagnosis["verified"]
        ],
        "Tried": [f"{fix['change']}: {fix['reason']}" for fix in diagnosis["alreadyFailed"]],
        "Candidates": [
            line
            for each in diagnosis["candidates"]
            if each["locator"] not in verified
            for line in _candidate(each)
        ],
        "Warning": diagnosis["warnings"],
        "Advice": [diagnosis["advice"]],
    }
    phrases.fields(fields, indent="  ")


def _error(diagnosis: Json) -> list[str]:
    """For a missing element, the whole error says no more than its first line."""
    if not diagnosis["detail"] or diagnosis["error"].startswith("No element matched"):
        return [diagnosis["error"]]
    lines = [line for line in diagnosis["detail"].splitlines() if line.strip()]
    return _some(lines, _ERROR_LINES, "lines: --json has them all")


def _some(lines: list[str], most: int = _TESTS_LISTED, what: str = "") -> list[str]:
    more = len(lines) - most
    return [*lines[:most], f"and {more} more {what}".strip()] if more > 0 else lines


def _definition(edit: Json, suggestion: str | None) -> str:
    why = edit["reason"] or "check it by hand"
    by_hand = f" (not in the patch: {why})" if suggestion and not edit["new"] else ""
    return f"{edit['file']}:{edit['line']}{by_hand}"


def _candidate(candidate: Json) -> list[str]:
    live = f", {candidate['live']} on the live page" if candidate["live"] else ""
    return [
        f"{candidate['locator']}  ({candidate['score']:.2f}{live})",
        f"  {candidate['element']}: {candidate['why']}",
    ]


def _print_patch(patch: str) -> None:
    for line in patch.replace("\r\n", "\n").replace("\ufeff", "").split("\n")[:-1]:
        output.line(output.styled(line, _PATCH_STYLES.get(line[:1], "dim")))
