import contextlib
import shlex
import signal
import tempfile
from pathlib import Path

import click

from qamem.cli import output


@click.command()
@click.option(
    "--keep",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Build the workspace in DIR, a new or empty folder, and leave it there.",
)
def command(keep: Path | None) -> None:
    """Watch qamem learn from a real browser: two passes, a break, a repair, a false fix."""
    from qamem.cli.demo import story
    from qamem.evidence.live.browser import find_chromium

    if keep and keep.exists() and any(keep.iterdir()):
        raise click.UsageError(f"{keep} is not empty. Name a new folder.")
    find_chromium()
    # Being told to end must also stop the demo's daemon and remove its folder.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.ExitStack() as stack:
        root = keep or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="qamem-demo-")))
        root.mkdir(parents=True, exist_ok=True)
        story.tell(root.resolve())
    output.line()
    if keep:
        output.line(f"The workspace is kept. Look around: qamem -C {shlex.quote(str(keep))} ui")
    output.line("Now try it on your own suite: qamem run -- npx playwright test")
