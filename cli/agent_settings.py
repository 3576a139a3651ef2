"""What `qamem init --agent` puts into each host's project settings, and how it is taken out again.

The files are for committing. So they hold no path of one machine, and on a machine with no qamem
a wrapped server runs unwrapped and a hook does nothing. No record is kept of a change: each can be
recognised, so any clone can undo it.
"""

import os
import re
import shlex
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from qamem.cli import settings_files
from qamem.cli.settings_files import Settings
from qamem.client.location import FOLDER

# `$0` is the folder with this machine's link to qamem, for when that is not on the PATH.
_FIND = 'PATH="$PATH:$0"; '
_OR_UNWRAPPED = "command -v qamem >/dev/null || shift {}; "
_RUN = 'exec "$@"'
_LINKS = ".qamem/bin"
_PLAYWRIGHT = re.compile(r"\bplaywright(?:@\S*)?[ /-]mcp\b|\brun-(?:test-)?mcp-server\b")
_OUR_HOOK = re.compile(r"\bqamem hook \w+")
_NAMES_A_SERVER = re.compile(rb"playwright|qamem")
_HOOK_SECONDS = 60
_DEEPEST = 3


class AgentHost(NamedTuple):
    servers: str
    section: str
    hooks: str | None = None
    events: dict[str, str | None] = {}  # each with its matcher
    root: str = "."  # the project's folder, as a hook's shell can name it
    workspace: str | None = None  # the same for a server, where it may start elsewhere
    inherits_hooks: bool = False  # opened in a folder, it also runs those of the folders above


HOSTS = {
    "claude": AgentHost(
        ".mcp.json", "mcpServers", ".claude/settings.json",
        {
            "SessionStart": None, "PostToolUse": "Bash", "PostToolUseFailure": "Bash",
            "SubagentStop": "playwright-test-healer", "Stop": None,
        },
        root="$CLAUDE_PROJECT_DIR",
    ),
    "cursor": AgentHost(
        ".cursor/mcp.json", "mcpServers", ".cursor/hooks.json",
        {"sessionStart": None, "postToolUse": "Shell", "stop": None},
        workspace="${workspaceFolder}",
    ),
    "vscode": AgentHost(".vscode/mcp.json", "servers"),
    "codex": AgentHost(
        ".codex/config.toml", "mcp_servers", ".codex/hooks.json",
        {"SessionStart": None, "PostToolUse": "Bash", "Stop": None},
        root="$(git rev-parse --show-toplevel 2>/dev/null || pwd)", inherits_hooks=True,
    ),
}  # fmt: skip


class SettingsEdit(NamedTuple):
    file: str
    what: str


# It changes one file's settings in place, and yields what it did.
_Rule = Callable[[Settings], Iterator[str]]


def connect(checkout: Path, name: str) -> list[SettingsEdit]:
    return _applied(checkout, _connecting(checkout, name))


def disconnect(checkout: Path, name: str) -> list[SettingsEdit]:
    return _applied(checkout, _disconnecting(checkout, name))


def lost(checkout: Path, name: str) -> list[SettingsEdit] | None:
    """What `connect` would have to do again. None if there is no sign that it was ever run."""
    if not _planned(checkout, _disconnecting(checkout, name)):
        return None
    return _planned(checkout, _connecting(checkout, name))


def _planned(checkout: Path, rules: list[tuple[str, _Rule]]) -> list[SettingsEdit]:
    edits: list[SettingsEdit] = []
    for file, rule in rules:
        with settings_files.refusing(checkout / file):
            edits += (
                SettingsEdit(file, what) for what in rule(settings_files.read(checkout / file))
            )
    return edits


def _applied(checkout: Path, rules: list[tuple[str, _Rule]]) -> list[SettingsEdit]:
    """Planned first, so that one file that is refused leaves all of them as they were."""

    def follow(rule: _Rule, settings: Settings) -> None:
        list(rule(settings))

    edits = _planned(checkout, rules)
    for file, rule in rules:
        settings_files.edit(checkout / file, partial(follow, rule))
    return edits


def _connecting(checkout: Path, name: str) -> list[tuple[str, _Rule]]:
    host = HOSTS[name]
    rules: list[tuple[str, _Rule]] = []
    for folder in _projects(checkout, name):
        up = "/.." * folder.count("/")
        rules.append((folder + host.servers, partial(_add_server, name, up)))
        rules += [(f, partial(_wrap, name, up)) for f in _server_files(checkout, folder, name)]
        if host.hooks and not (folder and host.inherits_hooks):
            rules.append((folder + host.hooks, partial(_add_hooks, name, up)))
    return rules


def _disconnecting(checkout: Path, name: str) -> list[tuple[str, _Rule]]:
    host = HOSTS[name]
    rules: list[tuple[str, _Rule]] = []
    for folder in _projects(checkout, name):
        rules.append((folder + host.servers, partial(_remove_server, name)))
        rules += [(f, partial(_unwrap, name)) for f in _server_files(checkout, folder, name)]
        if host.hooks:
            rules.append((folder + host.hooks, _remove_hooks))
    return rules


def _projects(checkout: Path, name: str) -> Iterator[str]:
    """Where an agent is opened: the root, and a folder such as `frontend/` with its own servers."""
    yield ""
    for folder in _folders_below(checkout):
        files = (checkout / file for file in _server_files(checkout, folder, name))
        if any(file.is_file() and _NAMES_A_SERVER.search(file.read_bytes()) for file in files):
            yield folder


def _folders_below(checkout: Path) -> Iterator[str]:
    """A few levels down, and not into packages or another repository."""
    for parent, names, files in os.walk(checkout):
        parts = Path(parent).relative_to(checkout).parts
        is_own = not parts or {".git", FOLDER}.isdisjoint((*names, *files))
        goes_on = is_own and len(parts) < _DEEPEST
        names[:] = sorted(n for n in names if goes_on and n[0] != "." and n != "node_modules")
        if parts and is_own:
            yield "/".join(parts) + "/"


def _server_files(checkout: Path, folder: str, name: str) -> list[str]:
    """For Codex, `playwright init-agents` declares its server in each agent's own file."""
    own = sorted((checkout / folder).glob(".codex/agents/*.toml")) if name == "codex" else []
    return [folder + HOSTS[name].servers, *(file.relative_to(checkout).as_posix() for file in own)]


def _section(settings: Settings, name: str, kind: type = dict) -> Any:
    if not isinstance(section := settings.get(name, kind()), kind):
        raise ValueError(f"its {name} is not {'a list' if kind is list else 'a table of names'}")
    return section


def _words(server: object) -> list[str]:
    """Its whole command line. Empty for one that is reached by a URL."""
    match server:
        case {"command": str(command), "args": list(arguments)} if arguments:
            return [command, *map(str, arguments)]
        case {"command": str(command)}:
            return shlex.split(command) if _PLAYWRIGHT.search(command) else [command]
    return []


def _set_words(server: Settings, words: list[str]) -> None:
    server["command"], server["args"] = words[0], words[1:]
    if not server["args"]:
        del server["args"]


def _qamem(host: AgentHost, up: str, *words: str, optional: bool = False) -> list[str]:
    """`up` leads from the agent's folder to the checkout's root, as `/..` does."""
    root = (host.workspace or ".") + up
    own = ["qamem", *(("-C", root) if host.workspace else ()), *words]
    found = shutil.which("qamem")
    # An agent does not see an activated environment.
    if not optional and found and not Path(found).parents[1].joinpath("pyvenv.cfg").exists():
        return own
    script = _FIND + (_OR_UNWRAPPED.format(len(own)) if optional else "") + _RUN
    return ["sh", "-c", script, f"{root}/{_LINKS}".removeprefix("./"), *own]


def _add_server(name: str, up: str, settings: Settings) -> Iterator[str]:
    host = HOSTS[name]
    servers = settings[host.section] = _section(settings, host.section)
    is_new = "qamem" not in servers
    server = servers.setdefault("qamem", {"type": "stdio"} if name == "vscode" else {})
    words = _words(server)
    # One with the paths of one machine is not fit to commit. Any other is the user's choice.
    if is_new or (words[-1:] == ["mcp"] and any(word.startswith("/") for word in words)):
        _set_words(server, _qamem(host, up, "mcp", "--brief"))
        _pass_variables(name, server)
        yield "add the MCP server"
    elif words and _pass_variables(name, server):
        yield "pass qamem's variables to the MCP server"


def _remove_server(name: str, settings: Settings) -> Iterator[str]:
    servers = _section(settings, HOSTS[name].section)
    if servers.pop("qamem", None) is not None:
        if not servers:
            del settings[HOSTS[name].section]
        yield "remove the MCP server"


def _wrap(name: str, up: str, settings: Settings) -> Iterator[str]:
    for key, server in _section(settings, HOSTS[name].section).items():
        words = _words(server)
        is_on_stdio = words[:1] != ["cmd"] and not any(w.startswith("--port") for w in words)
        if is_on_stdio and _PLAYWRIGHT.search(" ".join(words)) and _wrapped(words) is None:
            _set_words(server, [*_qamem(HOSTS[name], up, "wrap", "--", optional=True), *words])
            _pass_variables(name, server)
            yield f"wrap the server {key}"


def _unwrap(name: str, settings: Settings) -> Iterator[str]:
    for key, server in _section(settings, HOSTS[name].section).items():
        if words := _wrapped(_words(server)):
            _set_words(server, words)
            if "env_vars" in server:
                theirs = [each for each in server["env_vars"] if each not in _variables()]
                server.update(env_vars=theirs) if theirs else server.pop("env_vars")
            yield f"unwrap the server {key}"


def _wrapped(words: list[str]) -> list[str] | None:
    """The command that `qamem wrap` is given."""
    own = words[: words.index("--")] if "--" in words else []
    is_ours = own[-1:] == ["wrap"] and any(Path(word).name == "qamem" for word in own)
    return words[len(own) + 1 :] if is_ours else None


def _pass_variables(name: str, server: Settings) -> bool:
    """Codex gives a server only the variables that it names. Others may name another store."""
    named = _section(server, "env_vars", list) if name == "codex" else _variables()
    if lacking := [each for each in _variables() if each not in named]:
        server["env_vars"] = [*lacking, *named]
    return bool(lacking)


def _variables() -> list[str]:
    from qamem.daemon.store.workspace import Settings, variable

    return [variable(name) for name in Settings.__struct_fields__]


def _add_hooks(name: str, up: str, settings: Settings) -> Iterator[str]:
    host, added = HOSTS[name], []
    links = f"{host.root}{up}/{_LINKS}"
    command = f'PATH="$PATH:{links}"; ! command -v qamem >/dev/null || qamem hook {name}'
    if name == "cursor":
        settings.setdefault("version", 1)
    hooks = settings["hooks"] = _section(settings, "hooks")
    for event, matcher in host.events.items():
        entries = _section(hooks, event, list)
        if not _OUR_HOOK.search(str(entries)):
            hook = {"command": command, "timeout": _HOOK_SECONDS}
            entry = hook if name == "cursor" else {"hooks": [{"type": "command", **hook}]}
            hooks[event] = [({"matcher": matcher} if matcher else {}) | entry, *entries]
            added.append(event)
    if added:
        yield f"add hooks for {', '.join(added)}"


def _remove_hooks(settings: Settings) -> Iterator[str]:
    def without_ours(entries: list[Any]) -> Iterator[Any]:
        for entry in entries:
            if not _OUR_HOOK.search(str(entry)):
                yield entry
            elif "hooks" in entry and (theirs := list(without_ours(entry["hooks"]))):
                yield entry | {"hooks": theirs}

    hooks = _section(settings, "hooks")
    events = [event for event, entries in hooks.items() if _OUR_HOOK.search(str(entries))]
    for event in events:
        hooks[event] = list(without_ours(_section(hooks, event, list)))
        if not hooks[event]:
            del hooks[event]
    if events:
        if not hooks:
            del settings["hooks"]
        if settings == {"version": 1}:
            settings.clear()
        yield f"remove hooks for {', '.join(events)}"
