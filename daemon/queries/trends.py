"""Tests by how often they flake, and by how long they take."""

from collections import defaultdict
from functools import cache, cached_property

from qamem.daemon.registry import Result
from qamem.daemon.store.reader import Reader
from qamem.domain.runs import Case
from qamem.domain.suite import flakes
from qamem.domain.suite.flakes import Failed
from qamem.domain.times import DAY_MS, iso
from qamem.rollups import suite
from qamem.rollups.suite import Window

DAYS = 30
_CITED = 3
_FLAKES_READ = 5


class Trend(Result):
    spec_path: str
    title: str
    groups: tuple[str, ...]
    project: str
    attempts: int
    duration_ms: int  # the median of its latest passes
    earlier_duration_ms: int | None  # and of its earliest in the window
    change: float | None  # as a share of that
    since: str | None  # its first flake, or when its duration moved
    since_commit: str | None
    evidence: list[str]


class FlakyTest(Trend):
    flakes: int
    rate: float
    step: str | None
    page_url: str | None
    last_flake: str


class Figures(Result):
    attempts: int
    failures: int
    flakes: int
    duration_ms: int
    change: float | None  # None unless it is more than noise


class Trends:
    """Over some days up to the newest run, so that a suite at rest keeps its figures."""

    def __init__(self, reader: Reader, days: int = DAYS) -> None:
        self._reader = reader
        self._view = view = reader.view
        end = suite.newest_run_at(view) or 0
        self.window = Window(end - days * DAY_MS, end)
        window = self.window
        self._durations = view.remembered(
            ("durations", days), lambda: {e.case_id: e for e in suite.durations(view, window)}
        )

    def flaky(self, specs: list[str] | None, limit: int) -> tuple[list[FlakyTest], int]:
        """The highest rates first, and how many tests have flaked in all."""
        found = self._flakes
        cases = self._present(list(found), specs)
        ranked = sorted(cases, key=lambda c: (-len(found[c]) / self._attempts(c), -len(found[c])))
        return [self._flaky(each, cases[each]) for each in ranked[:limit]], len(ranked)

    def slow(self, specs: list[str] | None, limit: int, by_change: bool) -> tuple[list[Trend], int]:
        """The longest first, or those that have slowed by most."""
        cases = self._present(list(self._durations), specs)
        paces = {each: self._pace(each) for each in cases}

        def weight(case_id: int) -> int:
            pace = paces[case_id]
            return pace.now_ms - ((pace.before_ms or pace.now_ms) if by_change else 0)

        ranked = sorted(cases, key=weight, reverse=True)
        return [self._slow(each, cases[each]) for each in ranked[:limit]], len(ranked)

    def figures(self, case_id: int) -> Figures:
        pace = self._pace(case_id)
        failed, flaked = self._failures.get(case_id, 0), len(self._flakes.get(case_id, ()))
        change = pace.change if pace.has_moved else None
        return Figures(self._attempts(case_id), failed, flaked, pace.now_ms, change)

    @cached_property
    def _flakes(self) -> dict[int, list[Failed]]:
        def work() -> dict[int, list[Failed]]:
            found: defaultdict[int, list[Failed]] = defaultdict(list)
            for case_id, failed in suite.failures(self._view, self.window):
                if flakes.is_flake(failed):
                    found[case_id].append(failed)
            return dict(found)

        return self._view.remembered(("flakes", self.window), work)

    @cached_property
    def _failures(self) -> dict[int, int]:
        view, window = self._view, self.window
        return view.remembered(
            ("failure counts", window), lambda: suite.failure_counts(view, window)
        )

    def _present(self, case_ids: list[int], specs: list[str] | None) -> dict[int, Case]:
        cases, text_of = (
            suite.cases(self._view, case_ids),
            cache(self._reader.checkout.hashes.text_of),
        )
        return {
            number: case
            for number, case in cases.items()
            if (specs is None or case.spec in specs)
            and (
                case.title in (text_of(case.spec) or "")
                or not self._reader.is_deleted(case.spec, case.title)
            )
        }

    def _attempts(self, case_id: int) -> int:
        passes = self._durations.get(case_id)
        return (passes.passes if passes else 0) + self._failures.get(case_id, 0)

    def _pace(self, case_id: int) -> flakes.Pace:
        found = self._durations.get(case_id)
        return flakes.pace(found.passes, found.first, found.last) if found else flakes.Pace(0, None)

    def _common(
        self, case_id: int, case: Case
    ) -> tuple[str, str, tuple[str, ...], str, int, int, int | None, float | None]:
        pace = self._pace(case_id)
        test = case.spec, case.title, case.groups, case.project
        return *test, self._attempts(case_id), pace.now_ms, pace.before_ms, pace.change

    def _flaky(self, case_id: int, case: Case) -> FlakyTest:
        found = self._flakes[case_id]
        runs = filter(None, (self._view.run(each.run) for each in found[: -_FLAKES_READ - 1 : -1]))
        places = [
            (flakes.wobbling_step(run), run.failure.page if run.failure else None) for run in runs
        ]
        step, page = max(places, key=places.count, default=(None, None))
        first, last = found[0].failure, found[-1].failure
        return FlakyTest(
            *self._common(case_id, case),
            since=iso(first.at),
            since_commit=first.revision.commit,
            evidence=[each.run for each in found[: -_CITED - 1 : -1]],
            flakes=len(found),
            rate=round(len(found) / self._attempts(case_id), 4),
            step=step,
            page_url=page,
            last_flake=iso(last.at),
        )

    def _slow(self, case_id: int, case: Case) -> Trend:
        pace = self._pace(case_id)
        passes = suite.passes_of(self._view, case_id, self.window, None if pace.has_moved else 1)
        turn = None
        if pace.has_moved:
            turn = self._view.run(passes[flakes.turning_point([p[1] for p in passes], pace)][2])
        return Trend(
            *self._common(case_id, case),
            since=iso(turn.at) if turn else None,
            since_commit=turn.git_commit if turn else None,
            evidence=list(dict.fromkeys([passes[-1][2], *([turn.id] if turn else [])])),
        )
