"""Which locator a person means, by whatever they copied from a script, a log or an error."""

from collections.abc import Iterator
from contextlib import suppress

from qamem.daemon.store.reader import Reader
from qamem.domain.errors import InputError
from qamem.domain.locators import Locator, parse, read_pasted
from qamem.domain.runs import StackFrame
from qamem.rollups import View, attempts, lookups, scripts


def typed_locator(text: str) -> Locator:
    """A selector, a locator in JavaScript or Python, or a line that uses one. Raises InputError."""
    pasted = read_pasted(text)
    return pasted[0].locator if pasted else parse(text)


def meant_locators(reader: Reader, text: str) -> list[str]:
    """The code of each locator that runs have used and that a text stands for.

    A line may show only part of a locator, or none. Then the runs say what that line used.
    """
    view, pasted = reader.view, read_pasted(text)
    written = [each.locator.code for each in pasted]
    with suppress(InputError):
        written = written or [parse(text).code]

    def readings() -> Iterator[list[str]]:
        yield written if all(each.has_start for each in pasted) else []
        yield list(_used_by_line(reader, text)) if "(" in text else []
        yield written
        known = (each.fact.locator or "" for each in lookups.best_facts(view, "stable_locator"))
        yield [code for code in known if any(each.may_be(code) for each in pasted)]

    for codes in readings():
        if used := [
            code for code in dict.fromkeys(codes) if lookups.locator_facts_ever(view, code)
        ]:
            return used
    return []


def named_pages(view: View, text: str | None) -> list[str] | None:
    """The pages that a filter matches, or just the one that it names in full."""
    pages = lookups.matching_pages(view, text)
    names = view.templates.filters(text or "")
    return pages and ([page for page in pages if page in names] or pages)


def _used_by_line(reader: Reader, text: str) -> Iterator[str]:
    for path in scripts.cited_paths(reader.view):
        lines = _lines_holding(reader.checkout.hashes.text_of(path) or "", text)
        for run in attempts.latest_with_script(reader.view, path) if lines else ():
            for step in run.steps if run.scripts.get(path) == reader.hash_of(path) else ():
                frames = (StackFrame(step.file or "", step.line or 0), *step.stack)
                if step.locator and any(f.file == path and f.line in lines for f in frames):
                    yield step.locator


def _lines_holding(script: str, text: str) -> set[int]:
    """The numbers of the lines that are the text, but for indentation and semicolons."""
    wanted, lines = (
        [line.strip(" \t\r;") for line in t.split("\n")] for t in (text.strip(), script)
    )
    starts = (at for at in range(len(lines)) if lines[at : at + len(wanted)] == wanted)
    return {start + offset + 1 for start in starts for offset in range(len(wanted))}
