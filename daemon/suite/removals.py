"""Warnings that an edit to the app has taken away what passing tests look for."""

from functools import cache
from pathlib import Path

from qamem.daemon.registry import Result
from qamem.daemon.store.reader import Reader
from qamem.domain.base import digest
from qamem.domain.runs import Run
from qamem.domain.suite.spellings import Spelling, needed_by
from qamem.rollups import View, scripts, suite

_MOST_WARNINGS, _MOST_TESTS = 5, 10


class Threatened(Result):
    spec_path: str
    title: str


class Removal(Result):
    message: str
    file: str
    locators: list[str]
    tests: list[Threatened]


def removals(reader: Reader, folder: Path) -> list[Removal]:
    """Those that stand now. `folder` is where what was seen of the app is kept between daemons."""
    watch, view = reader.checkout.spellings, reader.view
    cited = cache(lambda: set(scripts.cited_paths(view)))
    # While another call makes the first search of a large repository, this one does not wait.
    if not watch.lock.acquire(timeout=0.2):
        return []
    try:
        watch.open(folder / "spellings" / reader.checkout.name)
        generation, shape = watch.seen.progress
        progress = view.remembered("progress", lambda: _progress(view))
        if (generation, shape) != progress:
            if generation == progress[0]:
                runs = suite.passes_after(view, shape)
            else:
                runs = suite.shapes_of_last_passes(view)
            needed = {each for run in runs for step in run.steps for each in needed_by(step)}
            watch.seen.progress = progress
            if needed - watch.seen.known:
                watch.learn(needed, suite.last_passing_commit(view), lambda path: path in cited())
            watch.keep()
        lost = watch.look(lambda path: path in cited())
        found = {each: _removal(reader, path, each) for path, some in lost.items() for each in some}
        if unused := [each for each in found if not _users(reader, each)]:
            watch.forget(unused)
    finally:
        watch.lock.release()
    standing = sorted(filter(None, found.values()), key=lambda each: -len(each.tests))
    return standing[:_MOST_WARNINGS]


def _progress(view: View) -> tuple[str, int]:
    """What was forgotten on one branch may be needed on the next, so each line starts afresh."""
    return digest(view.generation, sorted(view.line.elsewhere)), suite.newest_shape(view)


def _users(reader: Reader, spelling: Spelling) -> list[tuple[Run, str, bool]]:
    """Each last pass that needed it, with the locator, and whether the test has failed since."""

    def work() -> dict[Spelling, list[tuple[Run, str, bool]]]:
        users: dict[Spelling, list[tuple[Run, str, bool]]] = {}
        for run, failed in suite.last_passes(reader.view):
            for step in run.steps:
                for each in needed_by(step):
                    users.setdefault(each, []).append((run, step.locator or "", failed))
        return users

    return reader.view.remembered("spellings", work).get(spelling, [])


def _removal(reader: Reader, path: str, spelling: Spelling) -> Removal | None:
    """None once each test has been changed to do without it, or has run and says so itself."""

    def is_still_used(run: Run, locator: str) -> bool:
        today = {each: reader.hash_of(each) for each in run.scripts}
        present = tuple((each, content) for each, content in today.items() if content)
        if reader.is_deleted(run.case.spec, run.case.title):
            return False
        return today == run.scripts or reader.checkout.uses(locator, present)

    users = [
        (r, code)
        for r, code, failed in _users(reader, spelling)
        if not failed and is_still_used(r, code)
    ]
    tests = sorted({(run.case.spec, run.case.title) for run, _ in users})
    if not tests:
        return None
    named = ", ".join(f'"{title}" in {spec}' for spec, title in tests[:3])
    message = (
        f"{path} no longer has {spelling}, and nor does any other file of the app. "
        f"{len(tests)} passing test{'s' * (len(tests) > 1)} may now fail: {named}"
        f"{', …' if tests[3:] else '.'}"
    )
    locators = sorted({code for _, code in users})
    return Removal(message, path, locators, [Threatened(*each) for each in tests[:_MOST_TESTS]])
