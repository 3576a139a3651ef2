"""`memory_suggest_repair` and `memory_review_fixes`."""

from typing import Annotated

from msgspec import Meta

from qamem.daemon.calls import Call
from qamem.daemon.registry import Arguments, described, tool
from qamem.daemon.repair import diagnosis, review
from qamem.daemon.repair.rows import Diagnosis
from qamem.domain.errors import UsageError

_Text = Annotated[str, Meta(max_length=4000)]


class RepairArguments(Arguments):
    run_id: Annotated[_Text | None, described("A failed run, from the test history.")] = None
    locator: Annotated[_Text | None, described("Or a selector, or JavaScript or Python.")] = None
    page_url: Annotated[_Text | None, described("The page that the locator is for.")] = None


@tool
def memory_suggest_repair(call: Call, arguments: RepairArguments) -> Diagnosis:
    """Call this when a test fails, before you edit it. It says whether the locator, the app or
    flakiness is the cause, which repairs are verified, which have already failed, and where the
    locator is defined. A candidate is a hypothesis until a test passes with it."""
    if not (arguments.run_id or arguments.locator):
        raise UsageError("Give runId, or locator with pageUrl.")
    details = call.memory.failure_details
    with call.memory.read(call.checkout) as reader:
        if arguments.run_id:
            return diagnosis.of_run(reader, arguments.run_id, details)
        return diagnosis.of_locator(reader, arguments.locator or "", arguments.page_url, details)


class ReviewArguments(Arguments):
    ref: Annotated[_Text, described("The git commit, branch or tag to compare with.")] = "HEAD"


@tool
def memory_review_fixes(call: Call, arguments: ReviewArguments) -> review.Reviewed:
    """Call this after you have edited tests and run them again, before you report a fix. For each
    test whose scripts changed, it says whether it was repaired or only made green: by a weaker
    check, another expected value, another element or a skip."""
    with call.memory.read(call.checkout) as reader:
        return review.review(reader, arguments.ref)
