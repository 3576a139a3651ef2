"""`qamem init`: the store, and the MCP server in an agent's project settings."""

import shlex
import shutil
import sys
from pathlib import Path
from typing import Any

import click

from qamem.cli import output
from qamem.cli.app import App, json_option, pass_app
from qamem.client import CallError, Memory, location
from qamem.client.text import decode

AGENTS = {
    "claude": (".mcp.json", "mcpServers"),
    "cursor": (".cursor/mcp.json", "mcpServers"),
    "vscode": (".vscode/mcp.json", "servers"),
    "codex": (".codex/config.toml", "mcp_servers"),
}
_EMPTY_COMMITS = 2  # the engine's own, and the schema's


@click.command()
@click.option(
    "--agent",
    "agents",
    type=click.Choice(list(AGENTS), case_sensitive=False),
    multiple=True,
    help="Add the MCP server to this agent's project settings. May be repeated.",
)
@click.option("--engine", type=click.Choice(["doltlite", "dolt"]), help="Default: doltlite.")
@click.option("--zibby", is_flag=True, help="Serve as Zibby's memory, and print its setting.")
@json_option
@pass_app
def command(app: App, agents: tuple[str, ...], engine: str | None, zibby: bool) -> None:
    """Create the store here, and connect an agent to it."""
    if zibby and engine == "doltlite":
        raise click.UsageError("Zibby reads only the Dolt engine. Leave --engine out.")
    with output.progress("Creating the store"):
        result = _create_for_zibby(app) if zibby else _create(app, engine)
    result["agents"] = [_connect(Path(app.memory.checkout), agent) for agent in agents]
    if result.get("written") is False and not app.json:
        _render_agents(result)
    app.show(result, _render)
    if result.get("zibby", {}).get("database") == "missing":
        raise SystemExit(1)


def _create_for_zibby(app: App) -> dict[str, Any]:
    """Whatever is at Zibby's path is left alone: qamem then keeps its own store beside it."""
    import tomllib

    from qamem.zibby_compat import installing

    root = Path(app.memory.root)
    result = app.memory.operate("init")
    if result.get("written") is False:
        return result
    config = root / location.FOLDER / "config.toml"
    before = config.read_bytes() if config.exists() else b""
    settings = tomllib.loads(decode(before))
    state, problem = "kept", None
    if not installing.is_taken(root):
        commits = app.memory.operate("log", limit=_EMPTY_COMMITS + 1)["commits"]
        problem = installing.obstacle(settings, has_history=len(commits) > _EMPTY_COMMITS)
        state = "missing" if problem else "created"
    if state == "created":
        _configure(app.memory, engine="dolt", dolt_path=installing.DATABASE)
        try:
            result = app.memory.operate("init") | {"created": True}
        except CallError:
            app.memory.stop()
            config.write_bytes(before)
            shutil.rmtree(root / installing.DATABASE, ignore_errors=True)
            raise
    entry = installing.write_entry(config.parent, _executable())
    zibby = {"MCP_MEMORY_PATH": str(entry), "database": state, "problem": problem}
    return result | {"zibby": zibby}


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
    import tomlkit

    from qamem.cli.settings_files import edit

    def change(text: str) -> str:
        document = tomlkit.parse(text)
        document.update(settings)
        return document.as_string()

    # A busy daemon would go on serving the old engine until its calls had ended.
    memory.stop()
    location.create_folder(memory.root)
    edit(Path(memory.root, location.FOLDER, "config.toml"), change)


def _connect(checkout: Path, agent: str) -> dict[str, object]:
    from qamem.cli.settings_files import add_to_json, add_to_toml, edit

    file, section = AGENTS[agent]
    # Cursor does not promise to start a server in the project's folder.
    arguments = ["-C", str(checkout), "mcp"] if agent == "cursor" else ["mcp"]
    server: dict[str, object] = {"command": _executable(), "args": arguments}
    if agent == "vscode":
        server = {"type": "stdio", **server}
    add = add_to_toml if file.endswith(".toml") else add_to_json
    added = edit(checkout / file, lambda text: add(text, section, "qamem", server))
    return {"name": agent, "file": file, "added": added}


def _executable() -> str:
    """The bare name suits a shared file, but an agent does not see an activated environment."""
    found = shutil.which("qamem")
    if found and not Path(found).parents[1].joinpath("pyvenv.cfg").exists():
        return "qamem"
    beside = Path(sys.executable).with_name("qamem")
    return str(beside if beside.exists() else Path(sys.argv[0]).absolute())


def _render(result: dict[str, Any]) -> None:
    said = f"Created a {result['engine']} store" if result["created"] else "There is a store"
    output.line(said, " in ", output.styled(Path(result["workspace"], location.FOLDER), "bold"))
    _render_agents(result)
    if zibby := result.get("zibby"):
        setting = f"export MCP_MEMORY_PATH={shlex.quote(zibby['MCP_MEMORY_PATH'])}"
        output.line("Start Zibby with ", output.styled(setting, "cyan"))
        if zibby["database"] == "kept":
            output.line(".zibby/memory was there already, and was left as it is.")
        if zibby["problem"]:
            output.warn(zibby["problem"])
    if result["created"]:
        output.line("Fill it with ", output.styled("qamem run -- npx playwright test", "cyan"))


def _render_agents(result: dict[str, Any]) -> None:
    for agent in result["agents"]:
        said = "Added the MCP server to " if agent["added"] else "The MCP server is already in "
        output.line(said, output.styled(agent["file"], "bold"))
