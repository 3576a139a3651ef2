"""What the demo shows, in order. It narrates; every result is the output of a real command."""

import os
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

from qamem.cli import output
from qamem.cli.demo import nursery
from qamem.client import Memory
from qamem.client.git import git
from qamem.client.wire import SWITCHES
from qamem.domain.errors import QamemError

_QUESTION = "What locator passed for the checkout button?"
_SPEC = "tests/test_checkout.py"
_BROKEN = 'page.locator("#checkout")'
_REPAIRED = 'page.get_by_role("button", name="Check out")'
_EXPECTED, _FALSE_FIX = 'to_have_text("Confirmed")', 'to_have_text("Declined")'
_AS_THE_DEMO = ("-c", "user.name=qamem demo", "-c", "user.email=demo@example.test")
_WATCH_SECONDS = 30
# The demo's runs belong in no shared index or store, and it shows nothing with a switch thrown.
_NOT_INHERITED = {
    "QAMEM_PG_DSN",
    "QAMEM_TEAM",
    "QAMEM_ENGINE",
    "QAMEM_DOLT_URL",
    *SWITCHES.values(),
}


def tell(root: Path) -> None:
    for name in _NOT_INHERITED:
        os.environ.pop(name, None)
    shutil.copytree(
        Path(__file__).with_name("suite"), root / "tests", ignore=shutil.ignore_patterns("__*")
    )
    try:
        with nursery.serving() as shop:
            _Story(root, shop).tell()
    finally:
        Memory(root).stop()


class _Story:
    def __init__(self, root: Path, shop: nursery.Nursery) -> None:
        self._root = root
        self._shop = shop

    def tell(self) -> None:
        output.line(
            f"A plant shop is running at {self._shop.url}, with three tests in {self._root}."
        )

        self._scene("The tests pass twice. One pass may be luck; two make a locator stable.")
        self._run_tests(status=0)
        self._run_tests(status=0)

        self._scene("An agent asks, and the answer cites the runs that prove it.")
        with output.progress("Indexing. The first time, this downloads Postgres and a small model"):
            self._qamem("status", "--wait", quiet=True)
        self._recall(limit=1)

        self._scene("A redesign takes the id off the checkout button, and a test breaks.")
        self._show_change(nursery.CHECKOUT_BUTTON, nursery.REDESIGNED_BUTTON)
        self._shop.checkout_button = nursery.REDESIGNED_BUTTON
        self._run_tests(status=1)

        self._scene(f"Someone saves a fix to {_SPEC}. No command is run, but qamem sees it.")
        self._show_change(f"{_BROKEN}.click()", f"{_REPAIRED}.click()")
        self._edit_and_wait_for_the_watcher()
        self._recall(limit=1)

        self._scene("The fix passes. Only now does it count as a repair.")
        self._run_tests(status=0)
        self._qamem("status", "--wait", quiet=True)
        self._recall(limit=2)

        if git(self._root, "init"):
            self._catch_a_false_fix()

        self._scene("Each of those changes is a commit, to diff, revert or share.")
        self._qamem("log")

    def _catch_a_false_fix(self) -> None:
        git(self._root, "add", "tests")
        git(self._root, *_AS_THE_DEMO, "commit", "--no-verify", "--no-gpg-sign", "-m", "Add tests")
        self._scene(
            "Now a real bug: orders are declined. qamem blames the app, and offers no patch."
        )
        self._shop.order_status = "Declined"
        self._run_tests(_SPEC, status=1)
        self._qamem("explain")

        self._scene("An agent makes the test green anyway. The review catches it.")
        self._show_change(_EXPECTED, _FALSE_FIX)
        self._edit(_EXPECTED, _FALSE_FIX)
        self._run_tests(_SPEC, status=0)
        self._qamem("review", status=1)

    def _scene(self, text: str) -> None:
        output.line()
        output.line(output.styled(f"# {text}", "bold"))

    def _show_change(self, before: str, after: str) -> None:
        output.line()
        output.line(output.styled(f"- {before}", "red"))
        output.line(output.styled(f"+ {after}", "green"))

    def _recall(self, limit: int) -> None:
        self._qamem("recall", "-n", str(limit), _QUESTION)

    def _run_tests(self, *specs: str, status: int) -> None:
        runner = ["-P", "-m", "qamem.cli.demo.runner", self._shop.url, *specs]
        self._prompt("qamem run -- <the tests>")
        self._execute(["run", "--", sys.executable, *runner], status)

    def _edit(self, old: str, new: str) -> None:
        spec = self._root / _SPEC
        spec.write_text(spec.read_text("utf-8").replace(old, new), "utf-8")

    def _edit_and_wait_for_the_watcher(self) -> None:
        memory = Memory(self._root)
        before = memory.operate("status")["head"]
        self._edit(_BROKEN, _REPAIRED)
        deadline = time.monotonic() + _WATCH_SECONDS
        while memory.operate("status")["head"] == before:
            if time.monotonic() > deadline:
                raise QamemError(f"The watcher did not see {_SPEC} change. Run `qamem doctor`.")
            time.sleep(0.1)

    def _qamem(self, *arguments: str, status: int = 0, quiet: bool = False) -> None:
        if not quiet:
            self._prompt(shlex.join(["qamem", *arguments]))
        self._execute(list(arguments), status, quiet=quiet)

    def _prompt(self, command: str) -> None:
        output.line()
        output.line(output.styled("$ ", "dim"), output.styled(command, "cyan"))

    def _execute(self, arguments: list[str], status: int, *, quiet: bool = False) -> None:
        qamem = [sys.executable, "-P", "-c", "from qamem.cli.main import main; main()"]
        done = subprocess.run(
            [*qamem, "-C", str(self._root), *arguments],
            stdout=subprocess.DEVNULL if quiet else None,
            stderr=None if quiet else subprocess.STDOUT,
        )
        if done.returncode != status:
            raise QamemError(
                f"The demo stopped: `qamem {arguments[0]}` exited with {done.returncode}, "
                f"not {status}. Run `qamem doctor`."
            )
