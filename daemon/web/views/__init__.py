"""What each screen of the page shows. A view only reads, and is no part of any agent's session."""

from collections.abc import Callable, Mapping
from typing import Any

import msgspec

from qamem.daemon.calls import Call, Caller
from qamem.daemon.registry import Arguments, Result
from qamem.daemon.server import dispatch
from qamem.daemon.store.host import Host
from qamem.daemon.web.views import (
    failures,
    history,
    learning,
    locators,
    notes,
    overview,
    pages,
    recall,
    review,
    runs,
    tests,
)
from qamem.daemon.web.views.listing import ListQuery
from qamem.domain.errors import UsageError

_VIEWS: dict[str, tuple[type[Arguments], Callable[[Call, Any], Result]]] = {
    "overview": (overview.Query, overview.show),
    "locators": (locators.Query, locators.show),
    "learning": (learning.Query, learning.show),
    "run": (runs.Query, runs.show),
    "failures": (ListQuery, failures.show),
    "tests": (tests.Query, tests.show),
    "test": (tests.TestQuery, tests.show_test),
    "review": (review.Query, review.show),
    "recall": (recall.Query, recall.show),
    "map": (pages.Query, pages.show),
    "commits": (history.CommitsQuery, history.commits),
    "changes": (history.ChangesQuery, history.changes),
    "notes": (ListQuery, notes.show),
}


class Head(Result):
    """Where the checkout stands in git, which decides the runs that it believes."""

    branch: str | None
    commit: str


class Shown(Result):
    workspace: str
    head: Head | None
    view: Result | None  # None: there is no store yet


def show(host: Host, name: str, query: Mapping[str, str], caller: Caller) -> Shown:
    if name not in _VIEWS:
        raise UsageError(f"There is no view named {name[:40]!r}.")
    shape, view = _VIEWS[name]
    try:
        arguments = msgspec.convert(query, shape, strict=False)
    except msgspec.ValidationError as error:
        raise UsageError(f"This address is not valid: {error}.") from None
    call = dispatch.call_from(host, caller, writes=False)
    with host.in_use():
        if not call.has_store:
            return Shown(call.checkout.name, None, None)
        git = call.memory.checkout(call.checkout).lines.history()
        head = Head(git.branch, git.head) if git else None
        return Shown(call.checkout.name, head, view(call, arguments))
