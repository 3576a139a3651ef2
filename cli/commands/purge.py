import sys
from pathlib import Path
from typing import Any

import click

from qamem.cli import output
from qamem.cli.app import App, json_option, pass_app
from qamem.client.text import decode


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("mistake", nargs=-1, metavar="")
@click.option("--dry-run", is_flag=True, help="Count what holds the secret, and change nothing.")
@click.option("-o", "--output", "file", metavar="FILE", help="Only write a clean export to FILE.")
@json_option
@pass_app
def command(app: App, mistake: tuple[str, ...], dry_run: bool, file: str | None) -> None:
    """Take a secret out of all history, by moving to a new store.

    The secret is asked for, or read from standard input, one a line. The old store and its
    backups are deleted. The new one shares no history with any remote or clone.
    """
    if mistake:  # click's own refusal would print it
        raise click.UsageError(
            "A secret does not belong on a command line, where shells and process lists keep it. "
            "Run `qamem purge` alone, and it will ask."
        )
    if sys.stdin.isatty():
        given = click.prompt("Secret", hide_input=True, confirmation_prompt=True, err=True)
    else:
        given = decode(sys.stdin.buffer.read())
    secrets = [line.strip() for line in given.splitlines() if line.strip()]
    path = file and str(Path(file).absolute())
    with output.progress("Purging"):
        result = app.memory.operate("purge", secrets=secrets, path=path, dryRun=dry_run)
    app.show(result, lambda result: _render(result, None if dry_run else path))
    if result["replaced"] and result["remaining"]:
        raise SystemExit(1)


def _render(result: dict[str, Any], path: str | None) -> None:
    records = output.count(result["records"], "record")
    found = f"{records} and {output.count(result['messages'], 'commit message')}"
    if result["replaced"]:
        output.line(f"Took it out of {found}. Treat it as leaked all the same, and change it.")
    elif path:
        output.line(f"Wrote {path}, with it taken out of {found}. The store still holds it.")
    else:
        output.line(f"It is in {found}. Nothing was changed.")
    for url in result["remotes"]:
        output.warn(f"{url} and its clones still hold it. Replace them with a new remote.")
    for file in result["remaining"]:
        output.warn(f"{file} still holds it.")
