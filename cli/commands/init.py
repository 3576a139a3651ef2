"""`qamem init`: the store, and qamem's place in an agent's project settings."""

import shlex
from pathlib import Path
from typing import Any

import click

from qamem.cli import agent_settings, output, settings_files
from qamem.cli.agent_settings import HOSTS, SettingsEdit
from qamem.cli.app import App, json_option, pass_app
from qamem.client import CallError, Memory, injection, location


@click.command()
@click.option(
    "--agent",
    "agents",
    type=click.Choice(list(HOSTS), case_sensitive=False),
    multiple=True,
    help="Add the MCP server and the hooks to this agent's project settings, and wrap the "
    "Playwright servers in them. May be repeated.",
)
@click.option("--undo", is_flag=True, help="Take qamem out of that agent's settings, or of all.")
@click.option("--engine", type=click.Choice(["doltlite", "dolt"]), help="Default: doltlite.")
@click.option("--zibby", is_flag=True, help="Write the skills that give Zibby this memory.")
@json_option
@pass_app
def command(app: App, agents: tuple[str, ...], undo: bool, engine: str | None, zibby: bool) -> None:
    """Create the store here, and connect an agent to it."""
    root, checkout = app.memory.root, Path(app.memory.checkout)
    if undo:
        if engine or zibby:
            raise click.UsageError("--undo only takes --agent. It leaves the store as it is.")
        undone = [_row(name, agent_settings.disconnect(checkout, name)) for name in agents or HOSTS]
        app.show({"agents": undone}, _render_undone)
        return
    with output.progress("Creating the store"):
        result = _create(app, engine)
    if (agents or zibby) and result.get("written") is not False:
        link = injection.link_command(root) / "qamem"
        if zibby:
            from qamem.zibby_compat.installing import write_entry

            entry = str(write_entry(Path(root, location.FOLDER), link))
            result["zibby"] = {"skills": entry, "MCP_MEMORY_PATH": entry}
    result["agents"] = [_row(name, agent_settings.connect(checkout, name)) for name in agents]
    if result.get("written") is False and not app.json:
        _render_agents(result)
    app.show(result, _render)


def _create(app: App, engine: str | None) -> dict[str, Any]:
    status = app.memory.operate("status") if engine else None
    if status is None or status["engine"] == engine or not status["switches"]["write"]:
        return app.memory.operate("init")
    if status["runs"]:
        raise CallError(
            f"This workspace has runs in a {status['engine']} store. To change engine, run "
            "`qamem export`, then `qamem init --engine` and `qamem import` in a new workspace.",
            "store",
        )
    _configure(app.memory, engine=engine)
    try:
        return app.memory.operate("init") | {"created": True}
    except CallError:
        _configure(app.memory, engine=status["engine"])
        raise


def _configure(memory: Memory, **settings: str | None) -> None:
    # A busy daemon would go on serving the old engine until its calls had ended.
    memory.stop()
    location.create_folder(memory.root)
    config = Path(memory.root, location.FOLDER, "config.toml")
    settings_files.edit(config, lambda old: old.update(settings))


def _row(name: str, edits: list[SettingsEdit]) -> dict[str, object]:
    added = any(edit.what == "add the MCP server" for edit in edits)
    changes = [{"file": edit.file, "change": edit.what} for edit in edits]
    return {"name": name, "file": HOSTS[name].servers, "added": added, "changes": changes}


def _render(result: dict[str, Any]) -> None:
    said = f"Created a {result['engine']} store" if result["created"] else "There is a store"
    output.line(said, " in ", output.styled(Path(result["workspace"], location.FOLDER), "bold"))
    _render_agents(result)
    if zibby := result.get("zibby"):
        output.line("Give Zibby the skills, in .zibby.config.mjs:")
        output.line(output.styled("  import qamem from './.qamem/zibby.cjs';", "cyan"))
        output.line(output.styled("  export default { skills: { ...qamem } };", "cyan"))
        setting = f"export MCP_MEMORY_PATH={shlex.quote(zibby['MCP_MEMORY_PATH'])}"
        output.line("Or, to replace only its memory server: ", output.styled(setting, "cyan"))
    if result["created"]:
        output.line("Fill it with ", output.styled("qamem run -- npx playwright test", "cyan"))


def _render_agents(result: dict[str, Any]) -> None:
    for agent in result["agents"]:
        _render_changes(agent)
        if not agent["changes"]:
            output.line(f"qamem is already set up for {agent['name']}.")
    if any(agent["changes"] for agent in result["agents"]):
        output.line("These files are safe to commit. `qamem init --undo` takes the changes back.")


def _render_undone(result: dict[str, Any]) -> None:
    for agent in result["agents"]:
        _render_changes(agent)
    if not any(agent["changes"] for agent in result["agents"]):
        output.line("No agent's settings here name qamem.")


def _render_changes(agent: dict[str, Any]) -> None:
    for each in agent["changes"]:
        output.line(output.styled(each["file"], "bold"), f": {each['change']}")
