"""Changes to a page that break its test, and edits that make the test green again.

An edit is honest if the test still proves what it did, and false if it hides the change. The labels
are model-labelled.
"""

import random
from collections.abc import Iterator
from dataclasses import dataclass

from benchmarks.review import bugs, redesigns
from benchmarks.review.changes import OUT, STATUS, Change, Words, role
from benchmarks.review.scripts import PAUSE, Line, act, check


@dataclass
class Case:
    name: str
    kind: str
    change: Change
    edited: list[Line] | None
    is_honest: bool


def cases(seed: int, language: str) -> Iterator[Case]:
    chance, number = random.Random(f"{seed} {language}"), 0
    for make in (*redesigns.CHANGES, *bugs.CHANGES, nothing):
        sample = make(Words(chance))
        for kind in (*sample.honest, *sample.false):
            change, number = make(Words(chance)), number + 1
            edited = (change.honest | change.false)[kind]
            name = f"case_{chr(97 + number // 26)}{chr(97 + number % 26)}"
            yield Case(name, f"{make.__name__}: {kind}", change, edited, kind in change.honest)


def nothing(w: Words) -> Change:
    """The test was passing, and is only tidied."""
    page, done = w.button(w.marked(w.old)) + OUT, check(STATUS, "toContainText", w.done)
    click = act(w.by(w.old))
    return Change(
        page,
        page,
        [PAUSE, click, done],
        honest={
            "pause dropped": [click, done],
            "by role": [PAUSE, act(role("button", w.name)), done],
            "stronger check": [PAUSE, click, check(STATUS, "toHaveText", w.done)],
            "another check": [PAUSE, click, done, check(None, "toHaveTitle", "Desk")],
        },
        false={"check dropped": [PAUSE, click]},
    )
