"""What is known of one test or spec, each part cut to what a task can afford to open with."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from qamem.daemon.queries import notes
from qamem.daemon.store.reader import Reader
from qamem.domain.learning import policy, sessions
from qamem.domain.learning.facts import FactType, FragileFact, RepairFact
from qamem.domain.learning.learnings import Belief, Learning
from qamem.domain.records import Session
from qamem.rollups import cases, lookups
from qamem.rollups.sessions import SessionRow, all_sessions, weighed_session

_CONSIDERED = 200
_REPEATED = 2


class Fragile(NamedTuple):
    page: str | None
    step: str
    locator: str | None
    reasons: list[str]
    was: str | None
    evidence: tuple[str, ...]
    stale: bool
    failing: bool


class SameSequence(NamedTuple):
    best: sessions.WeighedSession
    score: float
    occurrences: int


class CaseMemory:
    def __init__(self, reader: Reader, spec: str | None, title: str | None) -> None:
        self._reader = reader
        self._specs = cases.matching_specs(reader.view, spec)
        self.cases = cases.matching_cases(reader.view, self._specs, title)
        self._facts = None if self.cases is None else cases.facts_of_cases(reader.view, self.cases)

    def stable_locators(self) -> list[Belief]:
        beliefs = self._reader.judge_all(list(self._best("stable_locator")))
        return policy.offered(each for each in beliefs if each.learning.proven)

    def fragile_steps(self) -> list[Fragile]:
        steps: dict[tuple[str | None, str], Fragile] = {}
        found = chain(self._best("healing_outcome"), self._best("fragile_step"))
        for learning in sorted(found, key=lambda each: -each.tally.last_seen):
            fact, belief = learning.fact, self._reader.judge(learning)
            doubts = belief.evidence, belief.stale, belief.failing
            if isinstance(fact, FragileFact):
                new = Fragile(fact.page, fact.step, fact.locator, [fact.reason], None, *doubts)
            elif isinstance(fact, RepairFact) and policy.is_offered(belief):
                step, was = fact.after, fact.before
                new = Fragile(fact.page, step, fact.locator, ["repaired"], was, *doubts)
            else:
                continue
            kept = steps.setdefault((new.page, new.step), new)
            kept.reasons.extend(reason for reason in new.reasons if reason not in kept.reasons)
        return list(steps.values())

    def repeated_failures(self) -> list[Belief]:
        repeated = [f for f in self._best("failure_pattern") if f.tally.support >= _REPEATED]
        return policy.offered(self._reader.judge_all(repeated))

    def grounded_lines(self, written: list[notes.NoteLine]) -> Iterator[notes.NoteLine]:
        """People's lines, then agents'. With a filter, only those that bear on its tests."""
        said = set()
        for line in chain(written, notes.insight_lines(self._reader)):
            is_given = line.verdict.accepted and not line.withheld
            if is_given and self._bears(line) and line.verdict.line not in said:
                said.add(line.verdict.line)
                yield line

    def _bears(self, line: notes.NoteLine) -> bool:
        if self._facts is None or line.spec in (self._specs or ()):
            return True
        return any(proof.learning.id in self._facts for proof in line.verdict.proofs)

    def _best(self, kind: FactType) -> Iterable[Learning]:
        return lookups.best_facts(self._reader.view, kind, limit=_CONSIDERED, among=self._facts)


def sequence_groups(
    reader: Reader, queued: list[Session], now: int, limit: int
) -> list[SameSequence]:
    """Sessions that called the same tools in the same order, each under its best one."""
    members: defaultdict[str, list[tuple[float, SessionRow]]] = defaultdict(list)
    for row in all_sessions(reader.view, queued):
        if row.sequence:
            members[row.sequence].append((sessions.score(row.merit, row.at, now), row))
    leaders = [(*max(rows, key=lambda pair: pair[0]), len(rows)) for rows in members.values()]
    leaders.sort(key=lambda leader: (not leader[1].verified, -leader[2], -leader[0]))
    return [
        SameSequence(best, score, count)
        for score, row, count in islice(leaders, limit)
        if (best := weighed_session(reader.view, row.id, queued))
    ]
