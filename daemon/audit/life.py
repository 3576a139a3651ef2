"""One learning's life: each turn that it took, with its commit and its cause.

The walk goes back from the head, and steps only on commits that could have changed how the
learning stood: a turn in its tally, an edit of its scripts, a run of other scripts.
"""

from bisect import bisect_right
from typing import Literal

from qamem.daemon.audit.causes import CommitRange, FactEvent, script_paths
from qamem.daemon.queries import rows
from qamem.daemon.queries.fixes import fixes_of, tried_for
from qamem.daemon.queries.rows import BeliefRow, CommitRef, MarkedRun, Subject, Test
from qamem.daemon.registry import Result
from qamem.daemon.store.reader import Reader
from qamem.domain.learning import policy
from qamem.domain.learning.changes import Kind, change_between
from qamem.domain.learning.facts import Fact, LocatorFact
from qamem.domain.learning.learnings import STABLE_AFTER, Belief, Learning
from qamem.rollups import history, scripts

_MOST_COMMITS = 30


class Spell(Result):
    """A stretch in which it was trusted. It has no `since` if it began before the events told."""

    since: CommitRef | None
    until: CommitRef | None
    ended_by: Kind | None


class Successor(Result):
    id: str
    locator: str | None
    outcome: Literal["verified", "failed", "broke since"]
    evidence: tuple[str, ...]


class Life(rows.Scoped):
    subject: Subject
    standing: BeliefRow | None  # None: all its evidence has been retracted
    verdict: str
    finds: str | None
    last_held: MarkedRun | None
    reliable: list[Spell]
    events: list[FactEvent]  # oldest first
    more: bool  # there are older events
    replaced_by: list[Successor]
    replaces: str | None
    used_by: list[Test]


def life_of(reader: Reader, fact: Fact) -> Life:
    reader = reader.knowing(fact.id)
    view, learning = reader.view, reader.view.learning(fact.id)
    belief, fact = (reader.judge(learning), learning.fact) if learning else (None, fact)
    events, more = _events(reader, fact)
    is_locator = isinstance(fact, LocatorFact)
    return Life(
        subject=rows.subject(fact),
        standing=rows.belief_row(belief),
        verdict=_verdict(reader, belief),
        finds=rows.element_words(fact.element) if isinstance(fact, LocatorFact) else None,
        last_held=rows.last_held(view, fact.id),
        reliable=_spells(events, belief),
        events=events,
        more=more,
        replaced_by=_successors(reader, fact) if isinstance(fact, LocatorFact) else [],
        replaces=tried_for(view, str(fact.locator), fact.page) if is_locator else None,
        used_by=rows.tests_using(view, fact.id),
        **(rows.scope_of(view, learning) if learning else {}),
    )


def _events(reader: Reader, fact: Fact) -> tuple[list[FactEvent], bool]:
    view, name = reader.view, reader.checkout.name
    events: list[FactEvent] = []
    cursor = view.position
    for _ in range(_MOST_COMMITS):
        after = _belief_at(reader, fact.id, cursor)
        paths = (
            script_paths(view.at_position(cursor).scripts_behind(after.learning)) if after else ()
        )
        position = _step_back(reader, fact, after, cursor, set(paths))
        if not position:
            return events[::-1], False
        before, after = (_belief_at(reader, fact.id, each) for each in (position - 1, position))
        if kind := _turn_between(before, after):
            edited = [p for p in paths if history.last_edit(view, name, p, position) == position]
            keys = history.evidence_between(view, position - 1, position)
            event = CommitRange(reader, position, keys, edited).event(kind, before, after)
            event.cause.commit = rows.commit_ref(view, position)
            events.append(event)
        cursor = position - 1
    return events[::-1], bool(_last(history.milestones_of(view, fact.id).turns, cursor))


def _step_back(
    reader: Reader, fact: Fact, belief: Belief | None, cursor: int, paths: set[str]
) -> int:
    """The last position up to the cursor that may have changed it, or 0 before it existed."""
    view, name = reader.view, reader.checkout.name
    milestones = history.milestones_of(view, fact.id)
    if not _last(milestones.changes, cursor):
        return 0
    if belief and fact.type in ("failure_pattern", "failed_fix"):
        return _last(milestones.changes, cursor)
    ids = filter(None, (fact.id, fact.rests_on))
    turn = max(_last(history.milestones_of(view, each).turns, cursor) for each in ids)
    if belief and belief.broken:
        # The first edit is the one that dealt with it. Later ones are no longer about it.
        edits = (scripts.next_edit(view.at_position(turn), name, path) for path in paths)
        first = min((edit.position for edit in edits if edit), default=0)
        return first if 0 < first <= cursor else turn
    edits_at = (history.last_edit(view, name, path, cursor) for path in paths)
    return max(turn, _last(milestones.new_scripts, cursor), *edits_at)


def _last(positions: list[int], cursor: int) -> int:
    return positions[index - 1] if (index := bisect_right(positions, cursor)) else 0


def _belief_at(reader: Reader, fact_id: str, position: int) -> Belief | None:
    then = Reader(reader.view.at_position(position), reader.checkout)
    learning = then.view.learnings([fact_id]).get(fact_id)
    return then.judge(learning) if learning else None


def _turn_between(before: Belief | None, after: Belief | None) -> Kind | None:
    kind = change_between(before, after)
    if kind is None and before and after and after.broken:
        if after.learning.tally.replaced and not before.learning.tally.replaced:
            return "repaired"
        if after.stale and not before.stale:
            return "stale"
    return None if kind == "reinforced" else kind


def _spells(events: list[FactEvent], belief: Belief | None) -> list[Spell]:
    spells: list[Spell] = []
    for event in events:
        was, now = (bool(end and end.state == "trusted") for end in (event.before, event.after))
        if was and not spells:
            spells.append(Spell(None, None, None))
        if now and not was:
            spells.append(Spell(event.cause.commit, None, None))
        elif was and not now:
            spells[-1] = Spell(spells[-1].since, event.cause.commit, event.kind)
    if not spells and belief and policy.state_of(belief) == "trusted":
        return [Spell(None, None, None)]
    return spells


def _successors(reader: Reader, fact: LocatorFact) -> list[Successor]:
    fixes = fixes_of(reader, fact.locator, fact.page)
    return [
        Successor(
            each.learning.id,
            each.learning.fact.locator,
            "verified"
            if policy.is_recalled(each)
            else "broke since"
            if each.learning.recallable
            else "failed",
            each.evidence,
        )
        for each in (*fixes.verified, *fixes.failed)
    ]


def _verdict(reader: Reader, belief: Belief | None) -> str:
    """Why it is recalled or not, today."""
    if belief is None:
        return "Not recalled: all its evidence has been retracted, or an agent no longer finds it."
    fact, tally = belief.learning.fact, belief.learning.tally
    it = "it" if tally.streak == belief.streak else "the locator that it rests on"
    times = {1: "once", 2: "twice"}.get(belief.streak, f"{belief.streak} times")
    match policy.state_of(belief):
        case "elsewhere":
            return "Not recalled here: only runs from outside this checkout's history bear on it."
        case "contradicted" if tally.holds_in and tally.fails_in:
            return f"Recalled lower: it {policy.by_project(tally)}."
        case "merged":
            return f"Merged into {tally.merged_into}, which is recalled in its place."
        case "broken" if not tally.held:
            return f"Not recalled: it has never held, and has failed {times}."
        case "broken":
            replaced = ", and a verified repair has replaced it" if tally.replaced else ""
            return f"No longer recalled: {it} has failed {times} since it last held{replaced}."
        case "contradicted":
            return f"Contradicted: {it} failed once since it last held. A second failure breaks it."
        case "unverified":
            verdicts = reader.check_text(fact.text)
            reason = next((each.reason for each in verdicts if not each.accepted), "")
            return f"Not recalled: no run grounds it ({reason})."
        case "seen" | "observed":
            return _lack_of_evidence(belief.learning)
        case "retired":
            return f"No longer recalled: {_staleness(reader, belief)}."
        case "stale":
            return f"Recalled lower, as stale: {_staleness(reader, belief)}."
    return _trust(reader, belief.learning)


def _trust(reader: Reader, learning: Learning) -> str:
    if flaky := rows.scope_of(reader.view, learning)["flaky"]:
        return f"Recalled, and marked as flaky: it {flaky}."
    return "Recalled: a run of today's scripts supports it, and nothing has failed since."


def _lack_of_evidence(learning: Learning) -> str:
    fact, support = learning.fact, learning.tally.support
    if learning.recallable:
        return "Recalled as observed: an agent's browser showed it, and tests have not proved it."
    if not isinstance(fact, LocatorFact):
        return "Kept as evidence, and not recalled."
    if fact.page is None:
        return "Not recalled: no run shows which page it was on. A trace would."
    return f"Not recalled yet: it has {support} of {STABLE_AFTER} passing runs."


def _staleness(reader: Reader, belief: Belief) -> str:
    if belief.freshness == "unknown":
        return "no supporting run shows what its scripts held"
    latest = next(reader.view.scripts_behind(belief.learning), {})
    changed = sorted(path for path, then in latest.items() if reader.hash_of(path) != then)
    gone = ", and the locator is no longer there" if belief.freshness == "removed" else ""
    return f"{', '.join(changed) or 'a script'} changed after its last supporting run{gone}"
