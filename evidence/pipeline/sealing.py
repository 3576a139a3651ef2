"""The last step before storage: data and secrets leave, and each record gets its key."""

from collections.abc import Mapping
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from qamem.domain.base import sealed
from qamem.domain.pages.tree import PageView
from qamem.domain.privacy.details import FailureDetail, scrubbed_detail
from qamem.domain.privacy.secrets import Secrets
from qamem.domain.privacy.structure import Structure
from qamem.domain.privacy.written import Written
from qamem.domain.runs import Failure, Observation, Visit
from qamem.evidence.readers.draft import Private


class Sealed(NamedTuple):
    observation: Observation
    views: list[PageView]  # those that it cites
    details: tuple[FailureDetail, ...]  # one for each failure


class Sealer:
    """For one batch. Most of its runs saw the same few states of a page, each scrubbed once."""

    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._scrubbed: dict[tuple[str, str], PageView] = {}

    def seal(
        self, draft: Observation, private: Private, views: Mapping[str, PageView], written: Written
    ) -> Sealed:
        seen = {key: self._view(key, page, views) for key, page in _cited(draft)}
        secrets = self._secrets.named_in(msgspec.json.encode(draft).decode())
        structure = Structure(draft, seen.values(), written, private.values, secrets, private.parts)
        kept = structure.observation()
        stored = {key: sealed(structure.view(view)) for key, view in seen.items()}

        def citing(failure: Failure) -> Failure:
            return replace(failure, view=stored[failure.view].key) if failure.view else failure

        observation = replace(
            kept,
            visits=tuple(
                Visit(visit.page, tuple(dict.fromkeys(stored[key].key for key in visit.views)))
                for visit in kept.visits
            ),
            failure=kept.failure and citing(kept.failure),
            later_failures=tuple(map(citing, kept.later_failures)),
        )
        details = tuple(
            scrubbed_detail(
                replace(detail, view=_on(seen.get(failure.view or ""), failure.page)),
                failure.locator,
                self._secrets,
            )
            for failure, detail in zip(kept.failures, private.details, strict=False)
        )
        return Sealed(sealed(self._secrets.scrub(observation)), list(stored.values()), details)

    def _view(self, key: str, page: str | None, views: Mapping[str, PageView]) -> PageView:
        # An error context learns its page only from a neighbour.
        identity = key, views[key].page or page or ""
        if identity not in self._scrubbed:
            self._scrubbed[identity] = self._secrets.scrub(replace(views[key], page=identity[1]))
        return self._scrubbed[identity]


def _cited(draft: Observation) -> list[tuple[str, str | None]]:
    visited = [(key, visit.page) for visit in draft.visits for key in visit.views]
    return [*visited, *((each.view, each.page) for each in draft.failures if each.view)]


def _on(view: PageView | None, page: str | None) -> PageView | None:
    return view and replace(view, page=page or "")
