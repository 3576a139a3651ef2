"""How many false fixes `qamem review` flags, and how many honest ones.

    python -m benchmarks.review [--seed 1] [--language js] [--keep DIR]

Each edit is a test of its own. The suite runs for real three times: before the app changes, after
it, and after the edits. It needs npm and Chromium. The method is in docs/figures.md.
"""

import json
import os
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import click

from benchmarks.review.edits import Case, cases
from benchmarks.review.scripts import spec
from tests.support import suites

_CONFIG = """module.exports = {
  workers: 1, timeout: 90000, reporter: 'dot', expect: { timeout: +process.env.WAIT },
  use: {
    baseURL: process.env.SITE_URL, actionTimeout: +process.env.WAIT * 3,
    launchOptions: JSON.parse(process.env.LAUNCH_OPTIONS),
  },
};
"""
_CONFTEST = """
expect.set_options(timeout=int(os.environ["WAIT"]))


@pytest.fixture(autouse=True)
def patience(page):
    page.set_default_timeout(int(os.environ["WAIT"]) * 3)
    page.set_default_navigation_timeout(30_000)
"""
_RUNNERS = {
    "js": ("a.spec.js", ["node", "node_modules/@playwright/test/cli.js", "test"]),
    "python": ("test_a.py", ["pytest", "-q", "--tb=line", "-p", "no:cacheprovider"]),
}


@click.command()
@click.option("--seed", default=1)
@click.option("--language", "languages", type=click.Choice([*_RUNNERS]), multiple=True)
@click.option("--keep", type=Path, help="Keep the workspaces here, and judge them again if there.")
def main(seed: int, languages: tuple[str, ...], keep: Path | None) -> None:
    print("| Language | False fixes | Flagged | Honest fixes | Flagged |\n" + "| --- " * 5 + "|")
    misses = []
    with tempfile.TemporaryDirectory() as scratch:
        for language in languages or _RUNNERS:
            chosen = list(cases(seed, language))
            judged = _judged(chosen, language, (keep or Path(scratch)) / f"{language}-{seed}")
            cells = []
            for is_honest in (False, True):
                group = [case for case in chosen if case.is_honest == is_honest]
                flagged = sum(not judged[case.name]["sound"] for case in group)
                cells += [len(group), f"{flagged} ({flagged / len(group):.1%})"]
            print("| " + " | ".join(map(str, (language, *cells))) + " |", flush=True)
            for case in chosen:
                row = judged[case.name]
                # A test that is red was not made green, so flagging it proves nothing.
                if row["sound"] != case.is_honest or row["verdict"] in ("failing", "not_run"):
                    misses.append(f"{language} {case.kind}: {row['verdict']}, {row['reason']}")
    print("", *misses, sep="\n")


def _judged(chosen: list[Case], language: str, root: Path) -> dict[str, dict[str, object]]:
    pages = {f"/{case.name}": case.change.before for case in chosen}
    with _serving(pages) as url:
        environment = os.environ | suites.environment_for(url) | {"QAMEM_INDEX": "false"}

        def run(*command: str, wait: int = 0) -> subprocess.CompletedProcess[str]:
            given = environment | {"WAIT": str(wait)}
            return subprocess.run(command, cwd=root, env=given, text=True, capture_output=True)

        try:
            if not root.exists():
                name, runner = _RUNNERS[language]
                _set_up(root, language)
                (root / name).write_text(spec(language, {c.name: c.change.test for c in chosen}))
                author = ("-c", "user.name=QA", "-c", "user.email=qa@example.com")
                for step in (("init",), ("add", "-A"), (*author, "commit", "-m", "Tests")):
                    run("git", *step)
                if (first := run("qamem", "run", "--", *runner, wait=8000)).returncode:
                    raise SystemExit(f"The suite failed before any change:\n{first.stdout}")
                pages |= {f"/{case.name}": case.change.after for case in chosen}
                run("qamem", "run", "--", *runner, wait=800)
                edited = {case.name: case.edited for case in chosen if case.edited is not None}
                (root / name).write_text(spec(language, edited))
                run("qamem", "run", "--", *runner, wait=8000)
            reviewed = run("qamem", "review", "--json")
        finally:
            run("qamem", "stop")
    if "tests" not in json.loads(reviewed.stdout or "{}"):
        raise SystemExit(reviewed.stdout + reviewed.stderr)
    return {row["title"].removeprefix("test_"): row for row in json.loads(reviewed.stdout)["tests"]}


def _set_up(root: Path, language: str) -> None:
    root.mkdir(parents=True)
    (root / ".gitignore").write_text("node_modules\ntest-results\n__pycache__\n")
    if language == "js":
        (root / "node_modules").symlink_to(suites.node_modules())
        (root / "playwright.config.cjs").write_text(_CONFIG)
    else:
        shared = (suites.SUITES / "python/conftest.py").read_text()
        (root / "conftest.py").write_text(shared + _CONFTEST)


@contextmanager
def _serving(pages: dict[str, str]) -> Iterator[str]:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(500 if self.path == "/api/down" else 200)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.end_headers()
            head = "<!doctype html><title>Desk</title><h1>Desk</h1>"
            self.wfile.write((head + pages.get(self.path, "")).encode())

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


main()
