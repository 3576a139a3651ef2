"""From whatever someone asks about to its story: a learning's id, a run's id or a locator."""

import difflib
import re
from contextlib import suppress
from pathlib import Path

from qamem.daemon.audit.life import Life, life_of
from qamem.daemon.queries import rows
from qamem.daemon.queries.locator_lookup import meant_locators, named_pages, typed_locator
from qamem.daemon.queries.rows import BeliefRow, CommitRef, RunRef, Subject, refuse_if_not_stored
from qamem.daemon.registry import Result
from qamem.daemon.store.memory import Memory
from qamem.daemon.store.reader import Reader
from qamem.domain.errors import InputError, UsageError
from qamem.domain.learning.facts import Fact
from qamem.domain.learning.learnings import Mark
from qamem.domain.learning.lines import Line
from qamem.domain.runs import Run
from qamem.rollups import history, lookups

_ID = re.compile(r"[a-z]+_[0-9a-f]{12}")
_MOST_PAGES = 20
_MARKS_FIRST: tuple[Mark, ...] = (
    "failed", "missed", "not_found", "replaced", "support", "held", "observed", "noted",
)  # fmt: skip


class RunMark(Result):
    """What a run says of a fact, and how the fact stands today."""

    mark: Mark
    subject: Subject
    standing: BeliefRow | None


class RunStory(Result):
    run: RunRef
    attempt: int
    sources: tuple[str, ...]
    commit: CommitRef | None
    failure: str | None
    changed_scripts: list[str]
    bearings: list[RunMark]


class Story(Result):
    """A locator has one life for each page that it was used on."""

    lives: list[Life]
    run: RunStory | None


def why(memory: Memory, root: Path, asked: str, page: str | None = None) -> Story:
    """Raises UsageError when memory has never heard of it."""
    asked = asked.strip()
    memory.checkout(root).watcher.flush()
    with memory.read(root) as reader:
        if run := reader.view.run(asked):
            return Story([], _run_story(reader, run))
        if fact := reader.view.last_known(reader.view.current_id(asked)):
            return Story([life_of(reader, fact)], None)
        if _ID.fullmatch(asked):
            refuse_if_not_stored(asked)
            raise UsageError(
                f"Nothing has the id {asked}. If it is a run that was reverted, "
                "`qamem log` shows the revert."
            )
        facts = _locator_facts(reader, asked, page)
        return Story([life_of(reader, fact) for fact in facts[:_MOST_PAGES]], None)


def _locator_facts(reader: Reader, asked: str, page: str | None) -> list[Fact]:
    view = reader.view
    named = named_pages(view, page)
    meant = meant_locators(reader, asked)
    used = [fact for code in meant for fact in lookups.locator_facts_ever(view, code)]
    shared = lookups.shared_on(view, named or ())
    if facts := [fact for fact in used if named is None or fact.page in named or fact.id in shared]:
        return sorted(facts, key=lambda fact: (fact.page is None, fact.page or ""))
    code = asked
    with suppress(InputError):
        code = meant[0] if meant else typed_locator(asked).code
    known = {str(each.fact.locator) for each in lookups.best_facts(view, "stable_locator", named)}
    near = sorted(each for each in known if asked.casefold() in each.casefold() or code in each)[:3]
    near = near or difflib.get_close_matches(code, known, cutoff=0.75)
    hint = f"Did you mean {' or '.join(near)}?" if near else "Give a locator, or an id."
    raise UsageError(f"No run has used {code[:200]}{f' on {page}' if page else ''}. {hint}")


def _run_story(reader: Reader, run: Run) -> RunStory:
    view = reader.view
    marks = lookups.marks_of_run(view, run.id)
    bearings = [
        RunMark(mark, rows.subject(learning.fact), rows.belief_row(knowing.judge(learning)))
        for fact, mark in marks
        if (learning := (knowing := reader.knowing(fact)).view.learning(fact))
        and learning.fact.type != "page_visit"
    ]
    bearings.sort(
        key=lambda b: (_MARKS_FIRST.index(b.mark), b.subject.page_url or "", b.subject.label)
    )
    [arrival] = history.arrivals(view.on(Line()), run.observations)
    return RunStory(
        run=rows.run_ref(run),
        attempt=run.attempt or 0,
        sources=run.sources,
        commit=rows.commit_ref(view, arrival.position),
        failure=run.failure.message if run.failure else None,
        changed_scripts=sorted(
            path for path, then in run.scripts.items() if then and reader.hash_of(path) != then
        ),
        bearings=bearings,
    )
