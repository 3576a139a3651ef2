"""A real daemon whose work is cut short by SIGKILL, and the account of what it has promised."""

import itertools
import json
import re
import shutil
from collections import Counter
from contextlib import suppress
from pathlib import Path

from qamem.client import CallError
from qamem.dolt_schema.migrations import MIGRATIONS
from tests.support.processes import family, running
from tests.support.records import record, step
from tests.support.waiting import wait_until

SABOTEUR = Path(__file__).parents[1] / "faults" / "saboteur"
# The function that must be on the stack for a kill to count.
INSIDE = {
    "creation": "dolt_schema.embedded.create",
    "ingest": "daemon.operations.ingest.ingest",
    "migration": "dolt_schema.migrations.migrate",
    "consolidation": "daemon.operations.consolidate.consolidate",
    "pull": "daemon.operations.sharing.pull",
    "compaction": "daemon.operations.upkeep.compact",
    "indexing": "daemon.store.indexer._index",
}
_WRITES = re.compile(r"INSERT|CREATE|COMMIT|VACUUM|SELECT dolt_(commit|merge|fetch|gc)\(|a round")
_MOST_MISSES = 40


class Siege:
    """Each operation is a method that prepares its work, and returns the call that does it."""

    def __init__(self, make_live, make_local, folder, chance, *, index):
        self._folder, self._chance, self._index = folder, chance, index
        self._make_local = make_local
        self._numbers = itertools.count()
        self._formats = itertools.count(MIGRATIONS[-1].format + 1)
        self._peer = None
        self._moments = {}
        self._promised, self._offered = set(), set()
        self.live = make_live(
            index=index, PYTHONPATH=str(SABOTEUR), QAMEM_TEST_SABOTAGE=str(folder)
        )
        self._add_runs(self.live)

    def kill(self, victim, operation):
        """Kill `daemon` or `postgres` in an operation, verify the memory, and return the stack."""
        if operation not in self._moments:
            self._attempt(operation, victim, (None, 0))
            self._moments[operation] = _moments(self._folder / "steps")
        for _ in range(_MOST_MISSES):
            if stack := self._attempt(operation, victim, self._draw(operation)):
                return stack
        raise AssertionError(f"no kill fell inside the {operation}")

    def creation(self):
        self.live.reopen()
        shutil.rmtree(self.live.root / ".qamem")
        self._promised.clear()
        return self.ingest()

    def ingest(self):
        runs = self._runs()
        return lambda: self.live.ingest_records(*runs)

    def indexing(self):
        ingest = self.ingest()
        return lambda: (ingest(), self.live.operate("status", wait=True))

    def migration(self):
        self._add_runs(self.live)
        self.live.reopen()
        number = next(self._formats)
        script = f"CREATE TABLE later_{number} (id VARCHAR(40) PRIMARY KEY);"
        script += f"ALTER TABLE insights ADD COLUMN later_{number} TEXT;"
        (self._folder / f"{number}.sql").write_text(script)

        def migrate():
            ledger = self.live.operate("sql", query="SELECT format FROM migrations ORDER BY 1")
            assert ledger["rows"] == [[each] for each in range(1, number + 1)]

        return migrate

    def consolidation(self):
        for number in itertools.islice(self._numbers, 3):
            for note in (f"Wait for #pay{number} to settle", f"wait for #pay{number} to settle."):
                self.live.call("memory_save_insight", category="timing", content=note)
        assert self.live.operate("find_duplicates")["groups"]

        def consolidate():
            self.live.operate("consolidate")
            assert self.live.operate("find_duplicates")["groups"] == []

        return consolidate

    def pull(self):
        if self._peer is None:
            remote = str(self._folder / "remote.db")
            self.live.operate("add_remote", name="origin", url=remote)
            self.live.operate("push")
            self._peer = self._make_local()
            self._peer.operate("clone", url=remote)
        if self._chance.random() < 0.75:  # else a fast-forward, if nothing else is new here
            self._add_runs(self.live)
        self._peer.ingest_records(*self._runs())
        self._peer.operate("push")
        return lambda: self.live.operate("pull")

    def compaction(self):
        self._add_runs(self.live)
        return lambda: self.live.operate("compact")

    def _attempt(self, operation, victim, moment):
        work = getattr(self, operation)()
        processes, postgres = self._processes(victim) if self._index else (set(), None)
        self._arm(INSIDE[operation], moment, postgres)
        try:
            work()
        except CallError as error:
            assert victim == "daemon" and "ended during the call" in str(error), error
            assert (self._folder / "struck").exists(), "the daemon died by itself"
        else:
            self._settle()
        (self._folder / "plan").unlink(missing_ok=True)
        stack = None
        with suppress(FileNotFoundError):
            stack = wait_until((self._folder / "struck").read_text)
        if stack:
            wait_until(lambda: not running(processes))
            self._verify()
            work()
            self._settle()
            self._verify_runs()
            assert self._drafts() == []
        return stack and json.loads(stack)

    def _processes(self, victim):
        """Those that must not outlive the kill, and Postgres's own id if it is the victim."""
        status = self.live.operate("status", wait=True)
        assert status["index"]["state"] == "ready", status["index"]
        postgres = status["index"]["postgresPid"]
        if victim == "postgres":
            return family(postgres), postgres
        return family(status["daemon"]["pid"]), None

    def _arm(self, inside, moment, victim):
        for name in ("steps", "struck"):
            (self._folder / name).unlink(missing_ok=True)
        after, delay = moment
        plan = {"inside": inside, "after": after, "delay": delay, "victim": victim}
        (self._folder / "plan").write_text(json.dumps(plan | {"serial": next(self._numbers)}))

    def _draw(self, operation):
        """One kill in three falls anywhere in time. The others fall on a statement that writes."""
        moments = self._moments[operation]
        if self._chance.random() < 1 / 3:
            [(after, seconds)] = self._chance.choices(moments, [each[1] for each in moments])
        else:
            writes = [each for each in moments if _WRITES.match(each[0][0])]
            verb = self._chance.choice(sorted({_verb(each) for each in writes}))
            after, seconds = self._chance.choice([each for each in writes if _verb(each) == verb])
        return after, seconds * self._chance.random()

    def _runs(self):
        """Eight runs that are now on offer: they may be stored, but only all together."""
        batch = next(self._numbers)
        self._offered = {f"order {batch}.{number}" for number in range(8)}
        steps = [step("click", f"#item{batch}x{place}") for place in range(5)]
        return [record(*steps, title=title) for title in sorted(self._offered)]

    def _add_runs(self, workspace):
        workspace.ingest_records(*self._runs())
        self._settle()

    def _settle(self):
        self._promised |= self._offered
        self._offered = set()

    def _verify_runs(self):
        runs = self.live.call("memory_get_test_history", limit=1000)["runs"]
        stored = Counter(run["title"] for run in runs)
        assert stored in (Counter(self._promised), Counter(self._promised | self._offered))

    def _verify(self):
        self._verify_runs()
        if self._promised or self.live.operate("status")["head"]:
            parts = self.live.operate("check")["parts"]
            assert [part for part in parts if part["problems"]] == []
            assert parts[-1]["checked"] == self._index, parts[-1]

    def _drafts(self):
        files = (self.live.root / ".qamem").rglob("*")
        return [path for path in files if re.match(r"new-|memory\.db.", path.name)]


def _moments(steps):
    """Each statement of a rehearsal, as the nth of its kind, with the time until the next one."""
    seen, moments = Counter(), []
    lines = map(json.loads, steps.read_text().splitlines())
    for (statement, start), (_, end) in itertools.pairwise(lines):
        seen[statement] += 1
        moments.append(([statement, seen[statement]], end - start))
    return moments


def _verb(moment):
    return _WRITES.match(moment[0][0])[0]
