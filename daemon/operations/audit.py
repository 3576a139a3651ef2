"""`qamem diff` and `qamem why`."""

from typing import Annotated

from msgspec import Meta

from qamem.daemon.audit.diff import Review, review
from qamem.daemon.audit.why import Story
from qamem.daemon.audit.why import why as story_of
from qamem.daemon.calls import Call
from qamem.daemon.registry import Arguments, operation


class DiffArguments(Arguments):
    start: str | None = None
    end: str = "HEAD"


@operation
def diff(call: Call, arguments: DiffArguments) -> Review:
    """What changed between two commits."""
    return review(call.memory, call.checkout, arguments.start, arguments.end)


class WhyArguments(Arguments):
    id: Annotated[str, Meta(min_length=1, max_length=4000)]
    page_url: str | None = None


@operation
def why(call: Call, arguments: WhyArguments) -> Story:
    """The story of a learning, a locator or a run."""
    return story_of(call.memory, call.checkout, arguments.id, arguments.page_url)
