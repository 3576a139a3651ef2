"""What a commit changes, in words, for whoever reads its diff."""

from collections.abc import Iterable

from qamem.daemon.store.checkout import Hashes
from qamem.daemon.store.reader import Reader
from qamem.domain.base import sealed
from qamem.domain.learning import policy
from qamem.domain.learning.facts import BACKGROUND
from qamem.domain.learning.learnings import Belief, is_current
from qamem.domain.records import JournalEntry
from qamem.rollups import scripts

_TEXT_LIMIT = 300
_PATHS_NAMED = 3
_STALE = ("stale", "retired")


def state_changes(before: Reader, after: Reader, ids: Iterable[str], at: int) -> list[JournalEntry]:
    """A fact that is only seen is no learning yet, and the commit's steps already show it."""
    ids = sorted(ids)
    old, new = _beliefs(before, ids), _beliefs(after, ids)
    entries = []
    for fact_id in ids:
        was, now = (
            policy.state_of(side[fact_id]) if fact_id in side else None for side in (old, new)
        )
        if was != now and (was, now) != (None, "seen"):
            entry = JournalEntry(
                at=at,
                checkout=after.checkout.name,
                kind="state",
                subject=fact_id,
                before=was,
                after=now,
                text=(new if now else old)[fact_id].learning.fact.text[:_TEXT_LIMIT],
            )
            entries.append(sealed(entry))
    return entries


def script_edits(before: Reader, after: Reader, edited: Hashes, at: int) -> list[JournalEntry]:
    """An entry for each edited script, then one for each learning whose state that changes."""
    entries = [
        JournalEntry(
            at=at,
            checkout=after.checkout.name,
            kind="edit",
            subject=path,
            before=before.hash_of(path),
            after=content,
            text=f"{_verb(before.hash_of(path), content)} {path}",
        )
        for path, content in sorted(edited.items())
    ]
    turned = [
        number
        for number, cited in scripts.script_sets_with(after.view, edited)
        if is_current(cited, before.hash_of) != is_current(cited, after.hash_of)
    ]
    resting = scripts.facts_resting_on(after.view, turned)
    return [*map(sealed, entries), *state_changes(before, after, resting, at)]


def edit_message(entries: list[JournalEntry]) -> str:
    edits = [entry for entry in entries if entry.kind == "edit"]
    subject = ", ".join(edit.text for edit in edits)
    if len(edits) > _PATHS_NAMED:
        subject = f"Edit {len(edits)} scripts"
    effects = [
        f"{count} {'learning' if count == 1 else 'learnings'} {effect}"
        for effect, count in (
            (
                "gone stale",
                sum(entry.after in _STALE and entry.before not in _STALE for entry in entries),
            ),
            (
                "current again",
                sum(entry.before in _STALE and entry.after not in _STALE for entry in entries),
            ),
        )
        if count
    ]
    return f"{subject}: {', '.join(effects)}" if effects else subject


def _beliefs(reader: Reader, ids: list[str]) -> dict[str, Belief]:
    found = reader.view.learnings(ids).values()
    beliefs = reader.judge_all([each for each in found if each.fact.type not in BACKGROUND])
    return {belief.learning.id: belief for belief in beliefs}


def _verb(before: str | None, after: str | None) -> str:
    return "Add" if before is None else "Delete" if after is None else "Edit"
