"""Installs one release of an application into a cache folder, and serves it on loopback."""

import shutil
import socket
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.repair.apps import App, Release
from tests.support.uv import UV

_SITES = Path(__file__).parent / "sites"
_START_SECONDS = 600


def install(app: App, release: Release, cache: Path) -> Path:
    folder = cache / f"{app.name}-{release.version}"
    if (folder / "installed").exists():
        return folder
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    if app.registry == "pypi":
        _run(UV, "venv", "-q", "--python", sys.executable, "venv", cwd=folder)
        _run(UV, "pip", "install", "-q", "--python", "venv", *release.packages, cwd=folder)
    else:
        _run("npm", "pack", "--silent", "--ignore-scripts", *release.packages, cwd=folder)
        for packed in folder.glob("*.tgz"):
            with tarfile.open(packed) as archive:
                archive.extractall(folder / packed.stem.rpartition("-")[0], filter="data")
    (folder / "installed").touch()
    return folder


@contextmanager
def served(app: App, release: Release, cache: Path) -> Iterator[str]:
    """The origin of the running release. Its script gets a port, and runs in its folder."""
    folder = install(app, release, cache)
    python = folder / "venv/bin/python" if app.registry == "pypi" else Path(sys.executable)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with tempfile.TemporaryFile("w+") as log:
        command = [str(python), "-B", str(_SITES / app.site), str(port)]
        server = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
        try:
            if not _comes_up(server, port):
                log.seek(0)
                raise SystemExit(f"{app.name} {release.version} did not start:\n{log.read()}")
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()
            server.wait()


def _comes_up(server: subprocess.Popen[bytes], port: int) -> bool:
    deadline = time.monotonic() + _START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return True
        time.sleep(0.2)
    return False


def _run(*command: str, cwd: Path) -> None:
    subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.DEVNULL)
