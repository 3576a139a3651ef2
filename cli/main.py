"""The `qamem` command.

Agents run it at every step, so a command's start-up is most of its cost. Only the command that was
asked for is imported: each is `cli/commands/<name>.py`, holding a click `command`.
"""

import gc
import io
import os
import sys
from importlib import import_module
from typing import NoReturn

import click

from qamem.cli import commands, output
from qamem.cli.app import App, json_option, pass_app
from qamem.client import CallError
from qamem.client.version import VERSION

_KINDS = {"UsageError": "usage", "InputError": "input", "UnavailableError": "unavailable"}

_TASKS = {
    "Set up": "demo init capture",
    "Serve an agent": "mcp wrap hook",
    "Remember": "run ingest discover",
    "Ask": "recall context tool ui",
    "Suite": "affected flaky slow",
    "Repair": "explain review verify",
    "Audit": "log diff why sql tag eval",
    "Correct": "revert consolidate purge",
    "Share": "remote push pull clone send export import",
    "Maintain": "status doctor check compact stop",
}


class _Commands(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """By task, each with its whole first sentence."""
        width = max(map(len, _modules()))
        for task, names in _TASKS.items():
            rows = [
                (name.ljust(width), command.get_short_help_str(limit=200))
                for name in names.split()
                if (command := self.get_command(ctx, name))
            ]
            with formatter.section(task):
                formatter.write_dl(rows)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_modules())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if not (module := _modules().get(cmd_name)):
            return None
        command: click.Command = import_module(f"{commands.__name__}.{module}").command
        command.name = cmd_name
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _modules() and not ctx.resilient_parsing:
            from difflib import get_close_matches

            if close := get_close_matches(args[0], _modules(), n=1):
                ctx.fail(f"No such command {args[0]!r}. Did you mean {close[0]!r}?")
        return super().resolve_command(ctx, args)


def _modules() -> dict[str, str]:
    """Each command's module. A name that Python reserves ends in `_`, as `import_.py` does."""
    stems = (name[:-3] for name in os.listdir(commands.__path__[0]) if name.endswith(".py"))
    return {stem.rstrip("_").replace("_", "-"): stem for stem in stems if stem[0].isalpha()}


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "-C",
    "folder",
    type=click.Path(exists=True, file_okay=False),
    metavar="DIR",
    help="Use DIR as the workspace, and work from there.",
)
@json_option
@click.version_option(VERSION, prog_name="qamem", message="%(prog)s %(version)s")
@pass_app
def qamem(app: App, folder: str | None) -> None:
    """A memory for QA agents, made only of what real Playwright runs proved."""
    if folder is not None:
        app.enter(folder)


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        status = _run(sys.argv[1:])
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes once more as it exits, and would complain of the same pipe.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 1
    gc.freeze()  # Collecting garbage on the way out would add a tenth to a short command.
    sys.exit(status)


def _run(arguments: list[str]) -> int | str | None:
    app = App()
    try:
        status = qamem.main(arguments, "qamem", standalone_mode=False, obj=app)
    except SystemExit as leaving:
        return leaving.code
    except (click.Abort, KeyboardInterrupt):
        return 130
    except BrokenPipeError:
        raise
    except Exception as error:
        own = arguments[: arguments.index("--")] if "--" in arguments else arguments
        return _report(error, as_json=app.json or "--json" in own)
    return status if isinstance(status, int) else 0


def _report(error: Exception, *, as_json: bool) -> int:
    kind, message = _explain(error)
    if as_json:
        output.json_value({"error": {"kind": kind, "message": message}})
    if isinstance(error, click.exceptions.NoArgsIsHelpError):
        error.show()
        return 2
    output.error(message)
    if isinstance(error, click.UsageError) and error.ctx:
        output.warn(f"See `{error.ctx.command_path} --help`.")
    return 2 if kind == "usage" else 1


def _explain(error: Exception) -> tuple[str, str]:
    from qamem.domain.errors import QamemError

    match error:
        case CallError():
            return error.kind, str(error)
        case click.UsageError():
            return "usage", error.format_message()
        case click.ClickException():
            return "input", error.format_message()
        case QamemError():
            names = (kind.__name__ for kind in type(error).__mro__)
            return next((_KINDS[name] for name in names if name in _KINDS), "store"), str(error)
        case OSError(strerror=str(cause)):
            return "input", f"{error.filename}: {cause}." if error.filename else f"{cause}."
    if os.environ.get("QAMEM_DEBUG"):
        raise error
    return "internal", f"{type(error).__name__}: {error}. This is a bug: QAMEM_DEBUG=1 shows where."
