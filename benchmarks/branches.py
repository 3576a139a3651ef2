"""Reads on main, in a repository with 200 branches, against main's runs alone, with no git.

    python -m benchmarks.branches

Each branch edits a spec, and runs some of the suite after main last did. One test in ten fails
there. Calls are made in this process, in turns, and timed by the processor.
"""

import statistics
import subprocess
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

from qamem.daemon.calls import Caller
from qamem.daemon.server import dispatch
from qamem.daemon.store.host import Host
from qamem.daemon.store.workspace import Workspace
from qamem.domain.base import script_hash, sealed
from qamem.domain.runs import Case, Failure, Observation, Step, Transition, Visit

BRANCHES, TESTS, TESTS_ON_A_BRANCH, STEPS = 200, 60, 15, 12
CALLS = {
    "history": ("memory_get_test_history", {}),
    "history of a spec": ("memory_get_test_history", {"specPath": "t7.spec"}),
    "selectors": ("memory_get_selectors", {}),
    "selectors of a page": ("memory_get_selectors", {"pageUrl": "/area7/list"}),
    "page model": ("memory_get_page_model", {"url": "/area7/list"}),
    "navigation": ("memory_get_navigation", {}),
    "project memory": ("get_project_memory", {"specPath": "t7.spec"}),
    "recall": ("memory_recall", {"query": "button b7x3 on area7"}),
}


def script(test: int, branch: str) -> str:
    clicks = "".join(f"page.locator('#b{test}x{n}').click();\n" for n in range(STEPS))
    return f"{clicks}// {branch}\n"


def attempt(test: int, at: int, commit: str, branch: str, text: str, ok: bool) -> Observation:
    page, spec = f"/area{test}/list", f"t{test}.spec.js"
    names = [(f"locator('#b{test}x{n}')", f"#b{test}x{n}") for n in range(STEPS)]
    steps = [Step("click", True, page, *name, "held") for name in names[:-1]]
    steps.append(Step("click", ok, page, *names[-1], "held" if ok else "failed"))
    failure = Failure("locator", "missing", "No match", names[-1][0], page, STEPS - 1)
    observation = Observation(
        source="record",
        at=1_800_000_000_000 + at * 10_000,
        case=Case(spec, f"test {test}"),
        status="passed" if ok else "failed",
        failure=None if ok else failure,
        steps=tuple(steps),
        visits=(Visit(page),),
        transitions=(Transition(page, "/done", via=names[0][0]),),
        scripts={spec: script_hash(text.encode())},
        git_commit=commit,
        git_branch=branch,
    )
    return sealed(observation)


def repository(root: Path) -> dict[str, str]:
    """Each branch's commit."""

    def git(*arguments: str, given: str = "") -> str:
        command = ["git", "-C", str(root), *arguments]
        return subprocess.run(
            command, input=given, text=True, capture_output=True, check=True
        ).stdout

    def commit(branch: str, tests: range) -> str:
        start = "" if branch == "main" else "from refs/heads/main\n"
        texts = {test: script(test, branch) for test in tests}
        files = "".join(f"M 644 inline t{k}.spec.js\ndata {len(v)}\n{v}" for k, v in texts.items())
        return f"commit refs/heads/{branch}\ncommitter QA <> 0 +0000\ndata 0\n{start}{files}\n"

    git("init", "-b", "main")
    branches = (commit(f"b{n}", range(n % TESTS, n % TESTS + 1)) for n in range(BRANCHES))
    git("fast-import", given=commit("main", range(TESTS)) + "".join(branches))
    git("reset", "--hard")
    heads = git("for-each-ref", "--format=%(refname:short) %(objectname)")
    return dict(line.split() for line in heads.splitlines())


def fill(host: Host, heads: dict[str, str], branches: int) -> None:
    runs = [
        attempt(n % TESTS, n, heads["main"], "main", script(n % TESTS, "main"), True)
        for n in range(5 * TESTS)
    ]
    for n in range(branches):
        for test in (each % TESTS for each in range(n, n + TESTS_ON_A_BRANCH)):
            text = script(test, f"b{n}" if test == n % TESTS else "main")
            runs.append(attempt(test, len(runs), heads[f"b{n}"], f"b{n}", text, len(runs) % 10 > 0))
    host.memory(create=True).commit(runs, "Ingest")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, ExitStack() as opened:
        root, plain = Path(folder, "git").resolve(), Path(folder, "plain").resolve()
        for each in (root, plain):
            each.mkdir()
        heads = repository(root)
        for test in range(TESTS):
            (plain / f"t{test}.spec.js").write_text(script(test, "main"))
        hosts = {}
        for each, branches in ((root, BRANCHES), (plain, 0)):
            host = Host(Workspace(each, {"QAMEM_INDEX": "false"}))
            hosts[each] = opened.enter_context(closing(host))
            fill(host, heads, branches)
        time.sleep(2)  # a script that was only just written is read again at each call

        def timed(checkout: Path, tool: str, arguments: dict[str, str], calls: int) -> float:
            started = time.thread_time()
            for _ in range(calls):
                dispatch.call_tool(hosts[checkout], tool, arguments, Caller())
            return (time.thread_time() - started) / calls * 1000

        print(f"The first read on main: {timed(root, *CALLS['selectors'], 1):.0f} ms")
        for name, call in CALLS.items():
            turns = [[timed(each, *call, 10) for each in (root, plain)] for _ in range(15)]
            branched, flat = map(statistics.median, zip(*turns, strict=True))
            print(f"{name:<20} {branched / flat:.2f}x  {branched:.2f} ms against {flat:.2f}")


if __name__ == "__main__":
    main()
