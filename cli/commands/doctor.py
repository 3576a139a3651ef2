"""`qamem doctor`. It has to be of most use when the daemon cannot start."""

import os
import platform
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from qamem.cli import agent_settings, output
from qamem.cli.app import App, json_option, pass_app
from qamem.client import CallError
from qamem.client.version import VERSION
from qamem.domain.errors import InputError

_STYLES: dict[str, output.Style] = {"ok": "green", "warning": "yellow", "failed": "red"}


@click.command()
@json_option
@pass_app
def command(app: App) -> None:
    """Check each part, and say how to fix what is wrong."""
    checks = [
        _check("qamem", "ok", f"{VERSION} on Python {platform.python_version()}"),
        _check("workspace", "ok", app.memory.root),
        _node(),
        *_agents(Path(app.memory.checkout)),
    ]
    with output.progress("Checking"):
        checks += _daemon(app)
    healthy = all(check["state"] != "failed" for check in checks)
    app.show({"ok": healthy, "checks": checks}, _render)
    if not healthy:
        raise SystemExit(1)


def _daemon(app: App) -> list[dict[str, str]]:
    try:
        parts = app.memory.operate("doctor", variables=_own_variables())["checks"]
    except CallError as error:
        if error.kind == "input":
            return [_check("settings", "failed", str(error))]
        fix = " Install qamem again." if "ModuleNotFound" in str(error) else ""
        return [_check("daemon", "failed", f"{error}{fix}")]
    return [_check("settings", "ok", "valid"), _check("daemon", "ok", "answers"), *parts]


def _own_variables() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name.startswith("QAMEM_")}


def _agents(checkout: Path) -> Iterator[dict[str, str]]:
    for name in agent_settings.HOSTS:
        try:
            lost = agent_settings.lost(checkout, name)
        except (InputError, OSError) as error:
            yield _check(name, "warning", str(error))
            continue
        if lost:
            undone = "; ".join(f"{edit.what} in {edit.file}" for edit in lost)
            detail = (
                "Its settings have lost qamem, as after `playwright init-agents`. "
                f"Run `qamem init --agent {name}` to {undone}."
            )
            yield _check(name, "warning", detail)
        elif lost is not None:
            yield _check(name, "ok", "connected")


def _node() -> dict[str, str]:
    if node := shutil.which("node"):
        return _check("node", "ok", node)
    return _check("node", "warning", "Not on PATH. Install Node.js to run JavaScript suites.")


def _check(name: str, state: str, detail: str) -> dict[str, str]:
    return {"name": name, "state": state, "detail": detail}


def _render(result: dict[str, Any]) -> None:
    output.table(
        [],
        [
            (output.styled(each["state"], _STYLES[each["state"]]), each["name"], each["detail"])
            for each in result["checks"]
        ],
    )
