"""Whether `diff` and `why` slow down as history grows.

    python benchmarks/history.py [COMMITS]

One test passes once a commit. It fails in every 50th, and its script is edited before every 20th.
Each figure is the least CPU time of five calls, in this process, at 1,000 commits and at the end.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from qamem.daemon.audit.diff import review
from qamem.daemon.audit.why import why
from qamem.daemon.store.memory import Memory
from qamem.daemon.store.workspace import Workspace
from qamem.domain.base import script_hash, sealed
from qamem.domain.runs import Case, Failure, Observation, Step
from qamem.domain.times import iso

SPEC = "cart.spec.ts"
LOCATOR = "locator('#pay')"
FIRST_STOP = 1000


def grow(memory: Memory, commits: int) -> None:
    script = memory.workspace.root / SPEC
    while True:
        with memory.read() as reader:
            position = reader.view.position
        if position >= commits:
            return
        if position % 20 == 0 or not script.exists():
            script.write_text(f"// {position}\npage.{LOCATOR}.click();\n")
        ok = position % 50 != 5
        failure = Failure("locator", "missing", "No element matched", LOCATOR, "/cart", step=0)
        run = Observation(
            at=position * 60_000,
            source="record",
            case=Case(SPEC, "pays"),
            status="passed" if ok else "failed",
            failure=None if ok else failure,
            steps=(Step("click", ok, "/cart", LOCATOR, "#pay", "held" if ok else "failed"),),
            scripts={SPEC: script_hash(script.read_bytes())},
        )
        memory.commit([sealed(run)], "Ingest 1 run")


def measure(memory: Memory) -> dict[str, float]:
    root, recent = memory.workspace.root, memory.store.commit_of("HEAD~30")
    calls: dict[str, Callable[[], object]] = {
        "diff": lambda: review(memory, root),
        "diff HEAD~30": lambda: review(memory, root, "HEAD~30"),
        "diff HASH": lambda: review(memory, root, recent.hash[:8]),
        "diff TIME": lambda: review(memory, root, iso(recent.at)),
        "diff early~30 early": lambda: review(memory, root, "early~30", "early"),
        "why": lambda: why(memory, root, "#pay"),
    }
    return {name: min(cost(call) for _ in range(5)) for name, call in calls.items()}


def cost(call: Callable[[], object]) -> float:
    start = time.thread_time()
    call()
    return (time.thread_time() - start) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commits", type=int, nargs="?", default=10_000)
    commits = parser.parse_args().commits
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(Path(folder).resolve(), {"QAMEM_INDEX": "false"})
        workspace.create_folder()
        memory = Memory(workspace)
        try:
            grow(memory, FIRST_STOP)
            memory.store.tag("early", "HEAD~900")
            first = measure(memory)
            grow(memory, commits)
            last = measure(memory)
        finally:
            memory.close()
    for name, early in first.items():
        print(f"{name:<20} {early:7.1f} ms {last[name]:7.1f} ms {last[name] / early:5.1f}x")


if __name__ == "__main__":
    main()
