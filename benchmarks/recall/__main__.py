"""Recall's quality beside mem0's, on the shipped questions and on the two sets in this folder.

python -m benchmarks.recall [--tuning]
"""

import argparse
from collections.abc import Sequence
from statistics import fmean

from benchmarks.ratios.peer import Peer, peer_in
from benchmarks.recall.sets import SETS, private_postgres
from qamem.daemon.evaluation import figures, shipped
from qamem.daemon.evaluation.labels import Labelled
from qamem.daemon.store.memory import Memory


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tuning", action="store_true", help="ask the other half")
    half = "tuning" if parser.parse_args().tuning else "reported"
    print("| Set | Search | Questions | Recall@5 | MRR | Broken served | Empty if unanswerable |")
    print("| --- | --- | ---: | ---: | ---: | ---: | ---: |")
    with private_postgres() as dsn, peer_in(dsn) as peer:
        for name, file in SETS.items():
            questions = shipped.questions(half, file)
            with shipped.scratch_memory({"QAMEM_PG_DSN": dsn}, file.parent) as memory:
                ours = figures.evaluate(memory, memory.workspace.root, questions)
                _print(name, "mem0", len(questions), _of_mem0(peer, memory, questions))
            _print(name, "qamem", len(questions), ours.modes["hybrid"])
            for kind, found in ours.kinds.items():
                _print(name, f"qamem, {kind}", found.questions, found)


def _of_mem0(peer: Peer, memory: Memory, questions: Sequence[Labelled]) -> figures.Figures:
    """It is given the text of every learning, and is never told that one has broken."""
    with memory.read() as reader:
        learnings = list(reader.view.all_learnings())
        beliefs = reader.judge_all([each for each in learnings if each.recallable])
    by_text = {belief.learning.fact.text: belief for belief in beliefs}
    peer.hold(list(by_text))
    reciprocals, empty, broken = [], [], 0
    for asked in questions:
        served = [by_text[found["memory"]] for found in peer.search(asked.question)]
        broken += sum(belief.broken for belief in served)
        if not asked.answers:
            empty.append(not served)
            continue
        right = [any(label.names(each.learning) for label in asked.answers) for each in served]
        reciprocals.append(1 / (right.index(True) + 1) if any(right) else 0)
    found = fmean(map(bool, reciprocals))
    return figures.Figures(found, fmean(reciprocals), None, broken, fmean(empty))


def _print(name: str, search: str, questions: int, found: figures.Figures) -> None:
    recall, mrr, empty = found.recall_at5, found.mrr, found.empty_when_unanswerable
    shares = "|" if recall is None else f"{recall:.3f} | {mrr:.3f}"
    emptied = "" if empty is None else f"{empty:.0%}"
    print(f"| {name} | {search} | {questions} | {shares} | {found.stale_exposure} | {emptied} |")


if __name__ == "__main__":
    main()
