"""Gets `client.capture` into a test run through the environment alone, whatever starts the run.

Playwright adds the reporter that PW_TEST_REPORTER names to the configured ones. pytest finds the
plugin as it finds any: by an entry point, in a folder on PYTHONPATH that holds nothing else. A
script that replaces PYTHONPATH then merely loses the plugin, where PYTEST_PLUGINS would fail it.
"""

import contextlib
import json
import os
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from qamem.client.location import FOLDER

PACKAGE = "qamem_capture"
ONLY_WITH_A_STORE = "QAMEM_CAPTURE_ONLY_WITH_A_STORE"
_SOURCE = Path(__file__).with_name("capture")


def copy_into(folder: Path) -> Path:
    """The reporter and the plugin, as one folder that needs nothing else of qamem."""
    ignore = shutil.ignore_patterns("__pycache__")
    return shutil.copytree(_SOURCE, folder / PACKAGE, ignore=ignore, dirs_exist_ok=True)


def link_command(root: str) -> Path:
    """`.qamem/bin`, through which files that hold no path of this machine find this qamem."""
    folder, command = Path(root, FOLDER, "bin"), Path(sys.executable).with_name("qamem")
    folder.mkdir(exist_ok=True)
    draft = folder / f".qamem.{os.getpid()}"
    draft.symlink_to(command if command.exists() else Path(sys.argv[0]).resolve())
    draft.replace(folder / "qamem")
    return folder


def for_a_shell(root: str) -> str:
    """Commands after which any test run in that shell is recorded, in a project with a store."""
    site = Path(root, FOLDER, "plugin")
    _install_plugin(site)
    reporter, commands = _SOURCE / "reporter.cjs", link_command(root)
    return (
        f'[ -n "${{PW_TEST_REPORTER-}}" ] || export PW_TEST_REPORTER={shlex.quote(str(reporter))}\n'
        f'export PYTHONPATH="${{PYTHONPATH:+$PYTHONPATH:}}"{shlex.quote(str(site))}\n'
        f'export PATH="$PATH":{shlex.quote(str(commands))} {ONLY_WITH_A_STORE}=1\n'
    )


def for_workers(spool: Path, checkout: str) -> dict[str, str]:
    """For Playwright's MCP test server, which loads no reporter: its workers record alone."""
    original = os.environ.get("NODE_OPTIONS", "")
    preload = json.dumps(str(_SOURCE / "worker.cjs"), ensure_ascii=False)
    place = {"folder": str(spool), "checkout": checkout, "nodeOptions": original}
    return {
        **os.environ,
        "NODE_OPTIONS": f"{original} --require {preload}",
        "QAMEM_CAPTURE_ALONE": json.dumps(place),
    }


@contextlib.contextmanager
def environment(spool: Path, checkout: str) -> Iterator[dict[str, str]]:
    """This process's environment, with what makes both runners record into `spool`."""
    with tempfile.TemporaryDirectory(prefix="qamem-run-", ignore_cleanup_errors=True) as site:
        _install_plugin(Path(site))
        yield {
            "PW_TEST_REPORTER": str(_SOURCE / "reporter.cjs"),
            **os.environ,
            "PYTHONPATH": os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), site])),
            "QAMEM_CAPTURE": json.dumps({"folder": str(spool), "checkout": checkout}),
        }


def _install_plugin(site: Path) -> None:
    copy_into(site)
    metadata = site / f"{PACKAGE}-1.dist-info"
    metadata.mkdir(exist_ok=True)
    (metadata / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {PACKAGE}\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text(f"[pytest11]\n{PACKAGE} = {PACKAGE}\n")
