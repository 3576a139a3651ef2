"""`qamem diff` and `qamem why`."""

from typing import Annotated

from msgspec import Meta

from qamem.daemon.audit.diff import MemoryDiff, review, review_branch
from qamem.daemon.audit.why import Story
from qamem.daemon.audit.why import why as story_of
from qamem.daemon.calls import Call
from qamem.daemon.registry import Arguments, operation
from qamem.domain.errors import UsageError


class DiffArguments(Arguments):
    start: str | None = None
    end: str = "HEAD"
    branch: bool = False  # with no start: against the main branch, if the checkout has left it
    base: str | None = None


@operation
def diff(call: Call, arguments: DiffArguments) -> MemoryDiff:
    """What changed between two commits, or on a git branch."""
    if arguments.base or (arguments.branch and arguments.start is None):
        if found := review_branch(call.memory, call.checkout, arguments.base):
            return found
        if arguments.base:
            raise UsageError(
                f"git finds no commit that this checkout shares with {arguments.base[:200]!r}. "
                "Check the name, and fetch that branch with enough of its history."
            )
    return review(call.memory, call.checkout, arguments.start, arguments.end)


class StoryArguments(Arguments):
    id: Annotated[str, Meta(min_length=1, max_length=4000)]
    page_url: str | None = None


@operation
def why(call: Call, arguments: StoryArguments) -> Story:
    """The story of a learning, a locator or a run."""
    return story_of(call.memory, call.checkout, arguments.id, arguments.page_url)
