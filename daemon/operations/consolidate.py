"""Consolidate: find near-duplicate learnings, and store the decisions that merge them."""

from functools import cache

from qamem.daemon.calls import Call
from qamem.daemon.registry import Arguments, Result, operation
from qamem.daemon.store.memory import Memory
from qamem.domain.base import sealed
from qamem.domain.learning import merging
from qamem.domain.learning.facts import FactType
from qamem.domain.learning.learnings import Belief
from qamem.domain.records import Decision
from qamem.rollups import lookups

_MODEL_WAIT_SECONDS = 60
_MERGEABLE: tuple[FactType, ...] = (
    "insight",
    "failure_pattern",
    "assertion_pattern",
    "agent_episode",
)
_TEXT_ALONE = "The model is not available, so only texts were compared, and not their meanings."


class Member(Result):
    id: str
    text: str
    support_count: int
    similarity: float | None = None  # to the survivor; None where the normalised texts are equal


class Merge(Result):
    type: str
    survivor: Member
    sources: list[Member]


class Consolidated(Result):
    groups: list[Merge]
    commit: str | None
    degraded: list[str]
    note: str | None = None


@operation
def find_duplicates(call: Call, arguments: Arguments) -> Consolidated:
    """Show what `consolidate` would merge."""
    cosine = _cosine(call.memory)
    return _result(_groups(call, cosine), None, cosine)


@operation(writes=True)
def consolidate(call: Call, arguments: Arguments) -> Consolidated:
    """Merge near-duplicate learnings, in one commit. Their sources stay."""
    memory = call.host.memory(create=False)
    cosine = _cosine(memory)
    memory.checkout(call.checkout).watcher.flush()
    with memory.exclusive():
        groups = _groups(call, cosine)
        decisions = [_decision(group, call.now) for group in groups]
        commit = memory.commit(decisions, _message(decisions), call.checkout).commit
    return _result(groups, commit, cosine)


def _groups(call: Call, cosine: merging.Cosine | None) -> list[merging.Group]:
    with call.memory.read(call.checkout) as reader:
        learnings = (each for kind in _MERGEABLE for each in lookups.best_facts(reader.view, kind))
        return merging.groups(map(reader.judge, learnings), cosine)


def _cosine(memory: Memory) -> merging.Cosine | None:
    if memory.indexer.embedder is None:
        memory.indexer.wait(_MODEL_WAIT_SECONDS)
    if memory.indexer.embedder is None:
        return None
    embed = cache(memory.indexer.embedder.embed)
    return lambda one, other: float(embed(one) @ embed(other))


def _decision(group: merging.Group, at: int) -> Decision:
    by_text = all(source.cosine is None for source in group.sources)
    return sealed(
        Decision(
            at=at,
            kind="merge",
            targets=tuple(sorted(source.belief.learning.id for source in group.sources)),
            reason="The same text" if by_text else "The same meaning",
            survivor=group.survivor.learning.id,
        )
    )


def _message(decisions: list[Decision]) -> str:
    merged = sum(len(each.targets) + 1 for each in decisions)
    lines = [f"{each.survivor} stands for {', '.join(each.targets)}" for each in decisions]
    return "\n".join([f"Consolidate {merged} learnings into {len(decisions)}", "", *lines])


def _result(
    groups: list[merging.Group], commit: str | None, cosine: merging.Cosine | None
) -> Consolidated:
    merges = [
        Merge(
            group.survivor.learning.fact.type,
            _member(group.survivor, None),
            [_member(source.belief, source.cosine) for source in group.sources],
        )
        for group in groups
    ]
    if cosine is None:
        return Consolidated(merges, commit, ["model"], _TEXT_ALONE)
    return Consolidated(merges, commit, [])


def _member(belief: Belief, cosine: float | None) -> Member:
    learning = belief.learning
    support = learning.tally.support or len(belief.evidence)
    return Member(learning.id, learning.fact.text, support, cosine and round(cosine, 3))
