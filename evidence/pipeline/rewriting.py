"""Stored records, put through the rule that keeps data out of new ones."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from qamem.domain.base import Record
from qamem.domain.pages.tree import PageView
from qamem.domain.privacy.details import scrubbed_prose
from qamem.domain.privacy.structure import Structure
from qamem.domain.records import Decision, Insight, JournalEntry, Probe, Session
from qamem.domain.runs import Case, Observation, Step
from qamem.evidence.files.text import plain_text
from qamem.evidence.pipeline.provenance import WorkingCopy
from qamem.evidence.pipeline.repository import Repository, secrets_around


class WithoutData:
    """Each record keeps its old key, by which others still name it."""

    def __init__(self, records: Sequence[Record], checkout: Path) -> None:
        runs = [each for each in records if isinstance(each, Observation)]
        self._views = {each.key: each for each in records if isinstance(each, PageView)}
        self._secrets = secrets_around(checkout, {run.case.spec for run in runs}, {})
        self._copy = WorkingCopy(checkout)
        self._repository = Repository(self._copy)
        self._commits = {(run.case, run.at): run.git_commit for run in runs if run.git_commit}
        self._scripts: dict[str, str] = {}
        self._rewritten: dict[str, Record] = {}
        self._locators: dict[str, str] = {}
        for run in runs:
            self._rewrite(run)
        if self._repository.answer(self._repository.take_questions()):
            self._rewritten.clear()
            for run in runs:
                self._rewrite(run)

    def record(self, record: Record) -> Record:
        match record:
            case Insight():
                return replace(record, content=self.text(record.content))
            case Session():
                return replace(record, goal=self.text(record.goal))
            case Decision():
                return replace(record, reason=self.text(record.reason))
            case JournalEntry(kind="state"):  # its words quote a fact as it was then
                return replace(record, text=f"{record.subject} became {record.after}")
            case Probe():
                step = Step("", True, record.page, record.locator)
                run = Observation(at=0, source="record", case=Case("", ""), steps=(step,))
                [step] = self._structure(run).observation().steps
                locator = self._locators.get(record.locator) or step.locator or ""
                return replace(
                    record, page=step.page or "", locator=locator, detail=self.text(record.detail)
                )
        return self._rewritten.get(record.key, record)

    def text(self, text: str) -> str:
        for locator in (each for each in self._locators if each in text):
            text = text.replace(locator, self._locators[locator])
        return scrubbed_prose(text, self._secrets)

    def _rewrite(self, run: Observation) -> None:
        structure = self._structure(run)
        self._rewritten[run.key] = kept = structure.observation()
        pairs = zip(_locators(run), _locators(kept), strict=True)
        self._locators |= {old: new for old, new in pairs if old != new}
        for view in self._cited(run):
            if view.key not in self._rewritten:
                self._rewritten[view.key] = structure.view(view)

    def _structure(self, run: Observation) -> Structure:
        commit = self._commits.get((run.case, run.at))
        then = [self._at_commit(f"{commit}:./{path}") for path in run.scripts if commit]
        written = self._repository.written_for(run, filter(None, then), here=False)
        return Structure(run, self._cited(run), written, {}, {})

    def _cited(self, run: Observation) -> list[PageView]:
        keys = [key for visit in run.visits for key in visit.views]
        keys += [failure.view for failure in run.failures if failure.view]
        return [self._views[key] for key in keys if key in self._views]

    def _at_commit(self, name: str) -> str:
        if name not in self._scripts:
            content = self._copy.git("cat-file", "blob", "--end-of-options", name)
            self._scripts[name] = plain_text(content or b"")
        return self._scripts[name]


def _locators(run: Observation) -> list[str]:
    return [step.locator or "" for step in run.steps] + [
        each.locator or "" for each in run.failures
    ]
