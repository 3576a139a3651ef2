"""How often the right answer is in a reply of `qamem mcp --brief`, and how long the replies are.

python -m benchmarks.recall.brief [--tuning]
"""

import sys
from statistics import median

from benchmarks.recall.sets import SETS, private_postgres
from qamem.daemon.assist.lines import recall_block
from qamem.daemon.evaluation import shipped
from qamem.daemon.recall.recall import Request, recall
from qamem.daemon.server.brief import RECALLED


def outcome(memory, asked):
    """Whether a line of the reply holds a right answer, and the reply's size in bytes."""
    request = Request(asked.question, limit=RECALLED, page=asked.page, spec=asked.spec)
    ranked = recall(memory, memory.workspace.root, request).ranked
    reply = recall_block(ranked)
    lines = [each for each in ranked if f"[{each.belief.learning.id} " in reply]
    shown = [one.belief.learning for each in lines for one in (each, *each.also)]
    is_right = any(label.names(each) for label in asked.answers for each in shown)
    return is_right, len(reply.encode())


def main():
    half = "tuning" if "--tuning" in sys.argv else "reported"
    print("| Set | Answerable questions | Answer in the reply | Median bytes | Most bytes |")
    print("| --- | ---: | ---: | ---: | ---: |")
    every = []
    with private_postgres() as dsn:
        for name, file in SETS.items():
            with shipped.scratch_memory({"QAMEM_PG_DSN": dsn}, file.parent) as memory:
                memory.indexer.wait(600)
                with memory.read() as reader:
                    questions = [q.on(reader.view.templates) for q in shipped.questions(half, file)]
                found = [outcome(memory, asked) for asked in questions if asked.answers]
            every += found
            _print(name, found)
    _print("all", every)


def _print(name, found):
    right, sizes = zip(*found, strict=True)
    share = sum(right) / len(right)
    print(f"| {name} | {len(right)} | {share:.1%} | {median(sizes):,.0f} | {max(sizes):,} |")


if __name__ == "__main__":
    main()
