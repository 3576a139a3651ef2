"""`qamem consolidate`."""

from typing import Any

import click

from qamem.cli import output
from qamem.cli.app import App, json_option, pass_app


@click.command()
@click.option("--apply", is_flag=True, help="Merge them, in one commit.")
@json_option
@pass_app
def command(app: App, apply: bool) -> None:
    """Show near-duplicate learnings, and merge them with --apply.

    One learning of each group then stands for the others, and gathers their evidence. Nothing is
    deleted, and `qamem revert` undoes the commit.
    """
    with output.progress("Comparing"):
        result = app.memory.operate("consolidate" if apply else "find_duplicates")
    app.show(result, _render)


def _render(result: dict[str, Any]) -> None:
    for group in result["groups"]:
        output.line(output.styled("keep ", "green"), *_member(group["survivor"]))
        for source in group["sources"]:
            similarity = source["similarity"]
            why = "same text" if similarity is None else f"similarity {similarity:.2f}"
            output.line("merge", *_member(source), output.styled(f"  ({why})", "dim"))
        output.line()
    groups = output.count(len(result["groups"]), "group")
    if commit := result["commit"]:
        output.line(f"Merged {groups}. `qamem revert {commit[:8]}` undoes it.")
    elif result["groups"]:
        output.line(f"{groups}. Nothing was changed: add --apply to merge.")
    else:
        output.line("There is nothing to merge.")


def _member(member: dict[str, Any]) -> list[object]:
    return [output.styled(f"  {member['id']}  ", "dim"), " ".join(member["text"].split())]
