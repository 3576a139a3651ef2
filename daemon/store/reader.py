"""Learnings as they stand in one checkout.

Staleness is never stored. It is judged on each read, from the files as they are at that moment,
so the very next call after a save sees it, whether or not the watcher has.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import islice
from typing import TypeVar, TypeVarTuple, cast

from qamem.daemon.store.checkout import Checkout, Conclusion
from qamem.daemon.store.suite import Suite
from qamem.domain.learning import policy
from qamem.domain.learning.extraction import fact_id_of
from qamem.domain.learning.facts import LocatorFact, NoteFact, RepairFact
from qamem.domain.learning.learnings import (
    AGAINST,
    CITED_RUNS,
    HOLDS,
    Belief,
    Freshness,
    Learning,
    is_current,
    is_established,
)
from qamem.domain.learning.lines import Line
from qamem.domain.privacy.placeholders import parameters_in
from qamem.domain.runs import Run, Scripts
from qamem.domain.trust import gate
from qamem.domain.trust.anchors import Anchor
from qamem.rollups import View, anchors, lookups, scripts, trends

Ts = TypeVarTuple("Ts")
T = TypeVar("T")

# How far past a limit to look for sound facts, to put before those in doubt.
_LOOK_AHEAD = 200


class Reader:
    def __init__(
        self, view: View, checkout: Checkout, hashes: Mapping[str, str | None] | None = None
    ) -> None:
        """`hashes` stand in for some scripts' present content."""
        self.view = view
        self.checkout = checkout
        self._hashes = dict(hashes or {})
        self._elsewhere = False

    @cached_property
    def suite(self) -> Suite:
        return Suite(self.view, self.checkout.hashes, self.hash_of)

    def knowing(self, fact_id: str) -> "Reader":
        """This reader, or one of every line of history if only the others' runs bear on a fact."""
        everywhere = self.view.on(Line())
        if self.view.learning(fact_id) or not everywhere.learning(fact_id):
            return self
        reader = Reader(everywhere, self.checkout)
        reader._elsewhere = True
        return reader

    def judge(self, learning: Learning) -> Belief:
        return self.judge_all([learning])[0]

    def judge_all(self, learnings: Collection[Learning]) -> list[Belief]:
        resting = {each.id: under for each in learnings if (under := each.fact.rests_on)}
        found = self.view.learnings(resting.values()) if resting else {}
        locators = {each: found.get(under) for each, under in resting.items()}
        return [self._belief(each, locators.get(each.id)) for each in learnings]

    def concluded(self, work: Callable[["Reader", *Ts], T], *subject: *Ts) -> T:
        """`work(reader, *subject)`, done again only after a commit or a save of a script it read.

        It must read through that reader alone, and its result is shared. A writer's view
        must not ask, since it is ahead of its commit.
        """
        view = self.view
        key, commit = (work, subject, view.as_of, hash(view.line)), view.commit
        kept = self.checkout.memo.get(key)
        if kept is None or kept.commit != commit or not self._sees(kept.scripts):
            noting = _NotingReader(self)
            kept = Conclusion(work(noting, *subject), commit, noting.scripts)
            self.checkout.memo.keep(key, kept)
        return cast(T, kept.value)

    def best(self, learnings: Iterator[Learning], limit: int) -> list[Belief]:
        """The first of some that come best supported first, once those in doubt have moved down."""
        beliefs: list[Belief] = []
        wanted = limit
        while wanted and (batch := self.judge_all(list(islice(learnings, wanted)))):
            beliefs += batch
            in_doubt = sum(any(policy.doubt(belief)) for belief in batch)
            wanted = min(in_doubt, limit + _LOOK_AHEAD - len(beliefs))
        return sorted(beliefs, key=policy.rank)[:limit]

    def is_deleted(self, spec: str, title: str) -> bool:
        """Whether the checkout no longer has a test. When in doubt it has, so no failure hides."""
        if self.hash_of(spec) is None:
            return self._was_here(spec)
        if title.partition("[")[0] in (self.checkout.hashes.text_of(spec) or ""):
            return False
        # A title may be generated, so another version of the spec must have run without it.
        runs = lookups.last_run(self.view, spec, title), lookups.last_run(self.view, spec)
        then, since = (run.scripts.get(spec) if run else None for run in runs)
        return None not in (then, since) and then != since

    def computed_locators(self, runs: Iterable[Run], before: "Reader") -> Iterator[str]:
        """The new locators of these runs that their scripts, still as they were, do not hold."""
        uses = {step.locator: run for run in runs for step in run.steps if step.verdict == "held"}
        for locator, run in uses.items():
            is_new = locator and not lookups.knows_locator(before.view, locator)
            if locator and is_new and is_current(run.scripts, self.hash_of):
                present = tuple((path, str(content)) for path, content in run.scripts.items())
                yield from () if self.checkout.uses(locator, present) else [locator]

    def check_text(self, text: str) -> list[gate.Verdict]:
        """Put each line of free text through the gate."""
        return gate.judge_text(
            text, self._proofs, self._origins, self._uses, helpers_in=self.suite.helpers_named
        )

    def hash_of(self, path: str) -> str | None:
        """A script's content hash: now, or at the commit that the view looks back to."""
        if path not in self._hashes:
            past = self.view.as_of is not None
            edit = scripts.next_edit(self.view, self.checkout.name, path) if past else None
            self._hashes[path] = edit.before if edit else self.checkout.hashes.hash_of(path)
        return self._hashes[path]

    def _sees(self, hashes: Scripts) -> bool:
        return all(self.hash_of(path) == then for path, then in hashes.items())

    def _belief(self, learning: Learning, underlying: Learning | None) -> Belief:
        if isinstance(learning.fact, NoteFact):
            return self._judge_note(learning)
        own, under = learning.tally, (underlying or learning).tally
        latest = self.view.latest_scripts(learning)
        # What only an agent has shown has no script to go stale with.
        current = own.is_only_observed or is_current(latest, self.hash_of)
        freshness = "current" if current else self._freshness(learning, underlying)
        if own.broken or under.broken:
            retired = self._has_no_test_left(learning if own.broken else underlying or learning)
        elif own.is_only_observed:
            retired = learning.fact.rests_on is not None and underlying is None
        else:
            retired = freshness == "removed" and self._left_its_scripts(learning, latest)
        return Belief(
            learning,
            freshness=freshness,
            retired=retired,
            elsewhere=self._elsewhere,
            broken=own.broken or under.broken,
            streak=max(own.streak, under.streak),
            contradictions=max(own.contradictions, under.contradictions),
            evidence=own.evidence,
        )

    def _has_no_test_left(self, broken: Learning) -> bool:
        """Whether each test that failed on it has passed since, or has been deleted."""
        if self.view.as_of is not None:
            return broken.tally.replaced
        waiting = (trends.tests_not_passed_since(self.view, broken.id, m) for m in AGAINST)
        return all(self.is_deleted(*test) for tests in waiting for test in tests)

    def _left_its_scripts(self, learning: Learning, latest: Scripts) -> bool:
        """A failure recommends nothing, and a folder that never had the scripts shows nothing."""
        recommends = isinstance(learning.fact, LocatorFact) or learning.fact.rests_on is not None
        return recommends and any(self.hash_of(path) or self._was_here(path) for path in latest)

    def _was_here(self, path: str) -> bool:
        view, checkout = self.view, self.checkout.name
        last_seen = scripts.seen_scripts(view, checkout, [path]).get(path)
        return bool(last_seen or scripts.edits_of(view, checkout, [path], 1))

    def _freshness(self, learning: Learning, underlying: Learning | None) -> Freshness:
        """Old versions of its scripts are never walked: today's are looked up among them."""
        # A repair is verified once, and stays current for as long as its locator does.
        shared = underlying if isinstance(learning.fact, RepairFact) else None
        cited: dict[str, str | None] = {}
        for each in filter(None, (learning, shared)):
            for files in self.view.files_behind(each):
                today = {path: self.hash_of(path) for path in files}
                if is_established(today) and self.view.is_behind(each, today):
                    return "current"
                cited |= today
        if not cited:
            return "unknown"
        return "edited" if self._still_used(underlying or learning, cited) else "removed"

    def _still_used(self, learning: Learning, cited: Scripts) -> bool:
        locator = learning.fact.locator
        present = tuple((path, found) for path, found in cited.items() if found)
        if not present or locator is None or self.view.as_of is not None:
            return bool(present)  # the past's texts are not kept, only their hashes
        if self.checkout.uses(locator, present):
            return True
        if not (parameters_in(locator) or scripts.is_computed(self.view, locator)):
            return False
        # No script ever spelled it out, so only a pass without it shows that it has gone.
        waiting = (trends.tests_not_passed_since(self.view, learning.id, mark) for mark in HOLDS)
        return any(waiting)

    def _judge_note(self, note: Learning) -> Belief:
        verdicts = self.check_text(note.fact.text)
        grounded = bool(verdicts) and all(verdict.accepted for verdict in verdicts)
        verdicts = verdicts if grounded else []
        proofs = [proof for verdict in verdicts for proof in verdict.proofs]
        runs = dict.fromkeys(run for verdict in verdicts for run in verdict.evidence)
        return Belief(
            note,
            freshness=next((proof.freshness for proof in proofs if proof.stale), "current"),
            broken=False,
            streak=max((proof.streak for proof in proofs), default=0),
            contradictions=max((proof.contradictions for proof in proofs), default=0),
            evidence=tuple(runs)[:CITED_RUNS],
            grounded=grounded,
        )

    def _uses(self, locator: str) -> list[Belief]:
        found = lookups.facts_with_locator(self.view, locator)
        return self.judge_all([each for each in found if isinstance(each.fact, LocatorFact)])

    def _proofs(self, anchor: Anchor) -> list[Belief]:
        if anchor.kind == "helper":
            return self._helper_proofs(anchor.value)
        return self.judge_all(anchors.proofs_of(self.view, anchor))

    def _helper_proofs(self, name: str) -> list[Belief]:
        """It is as sound as the weakest of its locators. With none, as the test that called it."""
        run, places = self.suite.use_of(name) or (None, [])
        if run is None:
            return []
        steps = self.view.templates.run(run).steps
        held = filter(None, (fact_id_of(steps[at]) for at in places if steps[at].verdict == "held"))
        if beliefs := self.judge_all(self.view.learnings(held).values()):
            return [max(beliefs, key=policy.rank)]
        return self._proofs(Anchor("page", run.visits[0].page)) if run.visits else []

    @cached_property
    def _origins(self) -> list[str]:
        return anchors.own_origins(self.view)


class _NotingReader(Reader):
    """Sees what another reader sees, and notes each script that it looks at."""

    def __init__(self, reader: Reader) -> None:
        super().__init__(reader.view, reader.checkout)
        self._reader = reader
        self.scripts: dict[str, str | None] = {}

    def hash_of(self, path: str) -> str | None:
        if path not in self.scripts:
            self.scripts[path] = self._reader.hash_of(path)
        return self.scripts[path]
