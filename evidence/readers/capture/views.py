"""A capture's documents as role trees, by the same rules as a trace's DOM snapshots."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from qamem.domain.pages.names import page_name
from qamem.domain.pages.tree import Element, PageView
from qamem.evidence.page_tree import Snapshots
from qamem.evidence.readers.capture.shapes import Document
from qamem.evidence.readers.draft import Draft


class Views:
    def __init__(self, documents: Sequence[Document], origin: str | None, draft: Draft) -> None:
        self._documents: dict[int | None, Document] = dict(enumerate(documents))
        self._origin = origin
        self._draft = draft
        # Steps come in the order of their views, so few are wanted at a time.
        self._read = lru_cache(maxsize=4)(lambda index: _read(documents[index]))

    def page(self, index: int | None) -> str | None:
        document = self._documents.get(index)
        return page_name(document.url, self._origin) if document else None

    def error_status(self, index: int | None) -> int | None:
        status = self._documents[index].status if index in self._documents else None
        return status if status and status >= 400 else None

    def key(self, index: int) -> str | None:
        """Adds the view to the draft. None if it is blank, or of no page."""
        page = self.page(index)
        view = page and self._read(index)[0].view("", "action")
        if not page or not view:
            return None
        return self._draft.add_view(
            PageView(page=page, source=view.source, tree=view.tree, title=view.title)
        )

    def element(self, index: int, place: int) -> Element | None:
        """`place` counts a view's elements in document order."""
        if index not in self._documents:
            return None
        snapshots, paths = self._read(index)
        target = snapshots.target_at("", paths[place]) if 0 <= place < len(paths) else None
        return target.element if target else None


def _read(document: Document) -> tuple[Snapshots, list[tuple[int, ...]]]:
    html: list[Any] = ["HTML", {}, ["HEAD", {}, ["TITLE", {}, document.title]], document.dom]
    frame = {"frameId": "", "frameUrl": document.url, "isMainFrame": True, "phase": "action"}
    snapshots = Snapshots(lambda _: None)
    snapshots.add({"type": "frame-snapshot", "snapshot": {**frame, "html": html}})
    return snapshots, list(_paths(document.dom, (1,)))


def _paths(node: Any, path: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    """The way down to each element, as indexes among children."""
    match node:
        case [str(), dict(), *children]:
            yield path
            for index, child in enumerate(children):
                yield from _paths(child, (*path, index))
