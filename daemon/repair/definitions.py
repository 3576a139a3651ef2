"""Find where a locator is written: in the scripts of the runs that used it, or in what they import.

The failing step's line is only the call. A page object defines the locator elsewhere, and a file
that does nothing but define locators is in no stack at all.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from qamem.daemon.repair.rows import Edit
from qamem.domain.diagnosis.rewriting import Definition, definitions_in, rewritten
from qamem.domain.learning.learnings import Tally
from qamem.domain.locators import Locator
from qamem.domain.runs import Run
from qamem.domain.scripts.imports import with_imports
from qamem.watch import ScriptHashes


def edits_for(
    files: ScriptHashes,
    runs: Sequence[Run],
    specs: Iterable[str],
    old: Locator,
    new: Locator | None,
    *,
    elsewhere: Sequence[Tally],
) -> list[Edit]:
    """`elsewhere`: how the same words fare on other pages, where they may mean another element."""
    steps = [step for run in runs for step in run.steps if step.locator == old.code]
    blamed = {(step.file, step.line) for step in steps if not step.ok}
    starts = [
        *(step.file for step in steps if step.file),
        *(path for run in runs for path in (run.case.spec, *run.scripts)),
        *specs,
    ]
    texts = with_imports(files.text_of, starts)
    found = [(path, each) for path, text in texts.items() for each in definitions_in(text, old)]
    found = [pair for pair in found if pair[1].form != "tail"] or found

    def is_unedited() -> bool:
        failed = (run for run in runs if run.failed)
        return all(files.hash_of(path) == was for r in failed for path, was in r.scripts.items())

    def is_sure(path: str, definition: Definition) -> bool:
        if (path, definition.line) in blamed:
            return True
        if elsewhere:
            # After an edit, the one definition that is left may be the other page's.
            return len(found) == 1 and all(each.streak for each in elsewhere) and is_unedited()
        return len(found) == 1 or (definition.on_page and definition.form != "tail")

    edits = [
        Edit(
            file=path,
            line=each.line,
            offset=each.start,
            old=texts[path][each.start : each.end],
            new=rewritten(texts[path], each, old, new, python=path.endswith(".py"))
            if new and is_sure(path, each)
            else None,
        )
        for path, each in found
    ]
    return sorted(edits, key=lambda e: (e.new is None, (e.file, e.line) not in blamed))


def withdraw_conflicts(edits: Iterable[Edit]) -> None:
    """A definition that serves two pages, and would need two locators now, is left to a person."""
    by_place: defaultdict[tuple[str, int], list[Edit]] = defaultdict(list)
    for edit in edits:
        if edit.new is not None:
            by_place[edit.file, edit.offset].append(edit)
    for rivals in by_place.values():
        if len({edit.new for edit in rivals}) > 1:
            for edit in rivals:
                edit.new = None
