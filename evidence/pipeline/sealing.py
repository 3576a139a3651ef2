"""The last step before storage: secrets leave, and each record gets the key of what remains."""

from collections.abc import Mapping

from msgspec.structs import replace

from qamem.domain.base import sealed
from qamem.domain.pages.tree import PageView
from qamem.domain.privacy.secrets import Secrets
from qamem.domain.runs import Observation, Visit


class Sealer:
    """For one batch. Most of its runs saw the same few states of a page, each scrubbed once."""

    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._views: dict[tuple[str, str], PageView] = {}

    def seal(
        self, draft: Observation, views: Mapping[str, PageView]
    ) -> tuple[Observation, list[PageView]]:
        """The observation, and the views that it cites."""
        cited: list[PageView] = []

        def cite(key: str, page: str | None) -> str:
            # An error context learns its page only from a neighbour.
            identity = (key, views[key].page or page or "")
            if identity not in self._views:
                view = replace(views[key], page=identity[1])
                self._views[identity] = sealed(self._secrets.scrub(view))
            cited.append(self._views[identity])
            return cited[-1].key

        visits = tuple(
            Visit(visit.page, tuple(dict.fromkeys(cite(key, visit.page) for key in visit.views)))
            for visit in draft.visits
        )
        failures = [
            replace(failure, view=cite(failure.view, failure.page)) if failure.view else failure
            for failure in filter(None, (draft.failure, *draft.later_failures))
        ]
        first, later = next(iter(failures), None), tuple(failures[1:])
        whole = replace(draft, visits=visits, failure=first, later_failures=later)
        return sealed(self._secrets.scrub(whole)), cited
