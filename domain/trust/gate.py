"""The gate for free text: a line is believed only if runs have proved all that it points at.

Every anchor must hold, not just one, or "on /cart, click #anything" would pass on its page alone.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal

from qamem.domain.base import Value
from qamem.domain.learning.facts import NoteFact
from qamem.domain.learning.learnings import CITED_RUNS, Belief
from qamem.domain.learning.policy import rank
from qamem.domain.pages.names import without_query
from qamem.domain.records import Insight
from qamem.domain.trust.anchors import Anchor, anchors_in, dismissed_in, locators_in

Fault = Literal["no_anchor", "unproven", "only_failed", "broken", "removed"]
Proofs = Callable[[Anchor], Sequence[Belief]]
Uses = Callable[[str], Sequence[Belief]]  # what is believed of a locator, on every page

_REASONS: dict[Fault, str] = {
    "no_anchor": "it names no URL, element id, data-* attribute, locator or helper to prove",
    "unproven": "no passing run has proved {}",
    "only_failed": "{} has failed in every run that used it",
    "broken": "{} has kept failing since it last held",
    "removed": "{} is no longer in the scripts that proved it",
}


class Verdict(Value, frozen=True):
    line: str
    reason: str
    fault: Fault | None = None
    proofs: tuple[Belief, ...] = ()

    @property
    def accepted(self) -> bool:
        return self.fault is None

    @property
    def stale(self) -> bool:
        return any(proof.stale for proof in self.proofs)

    @property
    def failing(self) -> bool:
        return any(proof.streak for proof in self.proofs)

    @property
    def evidence(self) -> tuple[str, ...]:
        runs = dict.fromkeys(run for proof in self.proofs for run in proof.evidence)
        return tuple(runs)[:CITED_RUNS]


def judge_text(
    text: str,
    proofs_of: Proofs,
    origins: Sequence[str],
    uses_of: Uses = lambda _: (),
    helpers_in: Callable[[str], list[str]] = lambda _: [],
) -> list[Verdict]:
    def anchors(line: str) -> list[Anchor]:
        return [*anchors_in(line, origins), *(Anchor("helper", each) for each in helpers_in(line))]

    lines = filter(None, map(str.strip, text.splitlines()))
    return [_judge(line, anchors(line), proofs_of, uses_of) for line in lines]


def note_fact(insight: Insight) -> NoteFact:
    pages = [anchor.value for anchor in anchors_in(insight.content) if anchor.kind == "page"]
    return NoteFact(
        page=next(map(without_query, pages), None),
        category=insight.category,
        content=insight.content,
        spec=insight.spec,
    )


def _judge(line: str, anchors: Sequence[Anchor], proofs_of: Proofs, uses_of: Uses) -> Verdict:
    if not anchors:
        return Verdict(line, _REASONS["no_anchor"], "no_anchor")
    used = {code: uses for code in locators_in(line) if (uses := uses_of(code))}
    for code, uses in used.items():
        tallies = [each.learning.tally for each in uses]
        if any(each.streak for each in tallies) and not any(each.held for each in tallies):
            return Verdict(line, _REASONS["only_failed"].format(code), "only_failed")
    best = {anchor: _best_proof(anchor, proofs_of, used) for anchor in anchors}
    sound = {anchor: proof for anchor, proof in best.items() if proof and not _fault(proof)}
    # "Use this, not that" may name a locator that a verified repair has replaced.
    offers_another = any(anchor.kind != "page" for anchor in sound)
    dismissed = dismissed_in(line) if offers_another and len(sound) < len(best) else set()
    for anchor, proof in best.items():
        excused = anchor in dismissed and proof is not None and proof.learning.tally.replaced
        if (fault := _fault(proof)) and not excused:
            return Verdict(line, _REASONS[fault].format(_shown(anchor)), fault)
    for code in used.keys() - set(map(_code, anchors)):
        if all(each.broken for each in used[code]):
            return Verdict(line, _REASONS["broken"].format(code), "broken")
    elements_first = sorted(sound, key=lambda anchor: anchor.kind == "page")
    reason = f"passing runs have proved {', '.join(map(_shown, elements_first))}"
    return Verdict(line, reason, proofs=tuple(sound[anchor] for anchor in elements_first))


def _best_proof(
    anchor: Anchor, proofs_of: Proofs, used: Mapping[str, Sequence[Belief]]
) -> Belief | None:
    """An element that another locator once found with this id does not revive a dead `#id`."""
    uses = used.get(_code(anchor), ())
    proofs = proofs_of(anchor)
    if uses and all(each.broken for each in uses):
        failed_at = max(each.learning.tally.last_seen for each in uses)
        since = [each for each in proofs if (each.learning.tally.last_at or 0) > failed_at]
        proofs = since or uses
    return min(proofs, key=rank, default=None)


def _code(anchor: Anchor) -> str:
    return f"locator('#{anchor.value}')" if anchor.kind == "id" else anchor.value


def _fault(proof: Belief | None) -> Fault | None:
    if proof is None:
        return "unproven"
    if proof.broken:
        return "broken"
    return "removed" if proof.retired else None


def _shown(anchor: Anchor) -> str:
    return {"id": "#{}", "helper": "{}()"}.get(anchor.kind, "{}").format(anchor.value)
