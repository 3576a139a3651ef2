"""Whether the page's views slow down as runs pile up.

    python -m benchmarks.ui [RUNS]

A suite of 500 tests uses 2,000 locators on 100 pages. It runs seven times a day, and one run in 97
fails. All but the last two suite runs go straight into the rollups, and count as one commit. Views
are timed at 5,000 runs and at the end, in CPU time, as the median of 5.
"""

import statistics
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import msgspec

from qamem.daemon.calls import Caller
from qamem.daemon.store.host import Host
from qamem.daemon.store.workspace import Workspace
from qamem.daemon.web import views
from qamem.domain.base import script_hash, sealed
from qamem.domain.learning.facts import locator_id
from qamem.domain.runs import Case, Failure, Observation, Step, Transition, Visit, run_id
from qamem.domain.times import DAY_MS
from tests.support.sealed import START

_TESTS, _PAGES, _STEPS, _EARLY = 500, 100, 4, 5000
_SCRIPT = b"// a spec\n"


def observation(number: int) -> Observation:
    round_, test = divmod(number, _TESTS)
    spec, page = f"{test % _PAGES}.spec.ts", f"/page/p{test % _PAGES}"
    target = f"/page/p{(test + 1) % _PAGES}"
    locators = [f"locator('#t{test}-{place}')" for place in range(_STEPS)]
    steps = [Step("click", True, page, locator, verdict="held") for locator in locators]
    failure = None
    if number % 97 == 96:
        steps[-1] = Step("click", False, page, locators[-1], verdict="failed")
        failure = Failure("locator", "missing", "No element matched", locators[-1], page)
    return sealed(
        Observation(
            at=START + round_ * DAY_MS // 7 + test * 2000,
            source="record",
            case=Case(spec, f"test {test}"),
            status="failed" if failure else "passed",
            failure=failure,
            steps=tuple(steps),
            visits=(Visit(page),),
            transitions=() if failure else (Transition(page, target, via=locators[-1]),),
            scripts={spec: script_hash(_SCRIPT)},
        )
    )


def grow(host: Host, start: int, end: int) -> None:
    memory = host.memory(create=True)
    for first in range(start, end, _TESTS):
        records = [observation(number) for number in range(first, first + _TESTS)]
        if first < end - 2 * _TESTS:
            with memory.exclusive(), memory.rollups.write() as writer:
                writer.apply(records)
        else:
            memory.commit(records, "Ingest")


def timings(host: Host) -> dict[str, float]:
    requests = {
        "overview": ("overview", {}),
        "all locators": ("locators", {}),
        "a search of locators": ("locators", {"q": "t42"}),
        "a locator": ("learning", {"id": locator_id("/page/p96", "locator('#t96-3')")}),
        "all tests": ("tests", {}),
        "a test": ("test", {"id": observation(96).case.id}),
        "a run": ("run", {"id": run_id(observation(96).key)}),
        "recall, by words": ("recall", {"q": "locator t42"}),
        "map": ("map", {}),
        "commits": ("commits", {}),
        "changes of one suite run": ("changes", {}),
        "changes of all runs": ("changes", {"from": "2000-01-01"}),
    }
    return {label: median_ms(host, *request) for label, request in requests.items()}


def median_ms(host: Host, name: str, query: dict[str, str]) -> float:
    times = []
    for _ in range(5):
        started = time.process_time()
        msgspec.json.encode(views.show(host, name, query, Caller()))
        times.append(time.process_time() - started)
    return 1000 * statistics.median(times)


def main() -> None:
    runs = int(sys.argv[1]) if sys.argv[1:] else 100_000
    with tempfile.TemporaryDirectory() as scratch:
        for page in range(_PAGES):
            Path(scratch, f"{page}.spec.ts").write_bytes(_SCRIPT)
        with closing(Host(Workspace(Path(scratch), {"QAMEM_INDEX": "false"}))) as host:
            grow(host, 0, _EARLY)
            early = timings(host)
            grow(host, _EARLY, runs)
            late = timings(host)
    print(f"{'CPU ms':28}{_EARLY:>9,}{runs:>9,}")
    for name in early:
        print(f"{name:28}{early[name]:9.0f}{late[name]:9.0f}")


if __name__ == "__main__":
    main()
