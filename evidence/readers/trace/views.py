"""What the pages looked like: each locator's element, and a few states of each page.

A page keeps its last state, its first, and those between that alone show an element on which a
locator held. So a later repair finds the page as it was when the broken locator last worked.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from msgspec.structs import replace

from qamem.domain.pages.tree import Element, PageView, listed_elements
from qamem.domain.runs import Step, Visit
from qamem.evidence.files import limits
from qamem.evidence.files.archive import Archive
from qamem.evidence.page_tree import Snapshots, View
from qamem.evidence.readers.draft import Draft
from qamem.evidence.readers.trace.events import loose
from qamem.evidence.readers.trace.moves import Move
from qamem.evidence.readers.trace.recording import Recording
from qamem.evidence.readers.trace.whereabouts import Phase, Whereabouts

_ELEMENTS_PER_RUN = 200
_VIEWS_PER_PAGE = 4
_VIEWS_PER_RUN = 24
_LARGEST_ENTRY = 8 * limits.MIB


class _Moment(NamedTuple):
    move: Move
    phase: Phase
    acting: bool = False  # the call's element, if it has one, is on the page


def snapshots_of(archive: Archive, recording: Recording) -> Snapshots:
    def read(name: str) -> bytes | None:
        fits = name in archive and archive.size(name) <= _LARGEST_ENTRY
        return archive.read(name) if fits else None

    snapshots = Snapshots(read)
    for line in (*recording.stylesheets, *recording.markup):
        if event := loose(line):
            snapshots.add(event)
    return snapshots


class Gallery:
    """Describes the steps' elements, chooses views, and adds those to a draft."""

    def __init__(
        self, snapshots: Snapshots, where: Whereabouts, steps: Mapping[Move, Step], draft: Draft
    ) -> None:
        self.steps = dict(steps)  # with an element on the last use of each locator on each page
        self._snapshots = snapshots
        self._where = where
        self._draft = draft
        self.visits = self._tour()

    def at_failure(self, scene: Move, page: str) -> str | None:
        place = self._where.place(scene)
        phases: list[Phase] = [place.phase, "before"] if self._where.page(scene) == page else []
        if self._where.name(place.url_after) == page:
            phases.insert(0, "after")
        view = next(filter(None, (self._view(_Moment(scene, at), page) for at in phases)), None)
        return self._add(view, page) if view else None

    def _tour(self) -> tuple[Visit, ...]:
        """A page at a time: its elements and views come from the same states, and few are kept."""
        moments, resolved = self._moments_by_page(), _resolved_by_page(self.steps)
        share = max(1, min(_VIEWS_PER_PAGE, _VIEWS_PER_RUN // max(len(moments), 1)))
        with_views = list(moments)[-_VIEWS_PER_RUN:]
        visits = []
        for page, seen in moments.items():
            self._describe(resolved[page])
            views = self._states(page, seen, share) if page in with_views else ()
            visits.append(Visit(page, views))
        self._describe(resolved[None])
        return tuple(visits)

    def _moments_by_page(self) -> dict[str, list[_Moment]]:
        moments: dict[str, list[_Moment]] = {}
        for move, step in self.steps.items():
            place = self._where.place(move)
            if step.page:
                moments.setdefault(step.page, []).append(_Moment(move, place.phase, acting=True))
            if after := self._where.name(place.url_after):
                moments.setdefault(after, []).append(_Moment(move, "after"))
        return moments

    def _describe(self, moves: list[Move]) -> None:
        for move in moves:
            if target := self._snapshots.target(move.call.before.call_id):
                self.steps[move] = replace(self.steps[move], element=target.element)

    def _states(self, page: str, moments: list[_Moment], most: int) -> tuple[str, ...]:
        chosen: list[View] = []
        shown: set[tuple[str, str]] = set()
        # Just after a navigation a page may still be loading, or be the old one under a new name.
        first = next(filter(self._element, moments), moments[-1])
        for moment in reversed(moments):
            element = self._element(moment)
            is_news = element and element.name and (element.role, element.name) not in shown
            if len(chosen) < most and (not chosen or is_news or moment is first):
                view = self._view(moment, page)
                if view and all(view.tree != other.tree for other in chosen):
                    chosen.append(view)
                    shown.update(listed_elements(view.tree))
        return tuple(self._add(view, page) for view in reversed(chosen))

    def _element(self, moment: _Moment) -> Element | None:
        return self.steps[moment.move].element if moment.acting else None

    def _view(self, moment: _Moment, page: str) -> View | None:
        view = self._snapshots.view(moment.move.call.before.call_id, moment.phase)
        return view if view and (not view.url or self._where.name(view.url) == page) else None

    def _add(self, view: View, page: str) -> str:
        record = PageView(page=page, source=view.source, tree=view.tree, title=view.title)
        return self._draft.add_view(record)


def _resolved_by_page(steps: Mapping[Move, Step]) -> defaultdict[str | None, list[Move]]:
    """The last call in which each locator found its element."""
    last = {
        (step.page, step.locator): move
        for move, step in steps.items()
        if step.locator and move.call.marked and (step.verdict == "held" or not step.ok)
    }
    by_page = defaultdict(list)
    for (page, _), move in list(last.items())[-_ELEMENTS_PER_RUN:]:
        by_page[page].append(move)
    return by_page
