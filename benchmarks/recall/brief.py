"""How often the right answer is in a reply of `qamem mcp --brief`, and how long the replies are.

python -m benchmarks.recall.brief [--tuning]
"""

import sys

from benchmarks.recall.sets import SETS, private_postgres
from qamem.daemon.assist.lines import recall_block
from qamem.daemon.evaluation import shipped
from qamem.daemon.recall.recall import Request, recall
from qamem.daemon.server.brief import RECALLED


def outcome(memory, asked):
    """Whether a line of the reply holds a right answer, and the reply's size in bytes."""
    request = Request(asked.question, limit=RECALLED, page=asked.page, spec=asked.spec, wide=True)
    ranked = recall(memory, memory.workspace.root, request).ranked
    reply = recall_block(ranked)
    lines = [each for each in ranked if f"[{each.belief.learning.id} " in reply]
    shown = [one.belief.learning for each in lines for one in (each, *each.also)]
    return _is_among(shown, asked), len(reply.encode())


def _is_among(learnings, asked):
    return any(label.names(each) for label in asked.answers for each in learnings)


def main():
    half = "tuning" if "--tuning" in sys.argv else "reported"
    print("| Set | Questions | Answer in memory | Answer in the reply | Of all | Most bytes |")
    print("| --- | ---: | ---: | ---: | ---: | ---: |")
    every = []
    with private_postgres() as dsn:
        for name, file in SETS.items():
            with shipped.scratch_memory({"QAMEM_PG_DSN": dsn}, file.parent) as memory:
                memory.indexer.wait(600)
                with memory.read() as reader:
                    questions = [q.on(reader.view.templates) for q in shipped.questions(half, file)]
                    known = [each for each in reader.view.all_learnings() if each.recallable]
                found = [
                    (*outcome(memory, asked), _is_among(known, asked))
                    for asked in questions
                    if asked.answers
                ]
            every += found
            _print(name, found)
    _print("all", every)


def _print(name, found):
    right, sizes, held = zip(*found, strict=True)
    cells = name, len(right), sum(held), sum(right), f"{sum(right) / len(right):.1%}", max(sizes)
    print("|", *(f"{cell} |" for cell in cells), flush=True)


if __name__ == "__main__":
    main()
