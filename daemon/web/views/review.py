"""The present changes: whether each edited test was repaired, or only made green."""

from qamem.daemon.calls import Call
from qamem.daemon.registry import Arguments, Result
from qamem.daemon.repair.review import ReviewedTest, review
from qamem.daemon.web.views.history import Ref
from qamem.daemon.web.views.runs import TestRef, test_ref
from qamem.domain.errors import UsageError
from qamem.domain.runs import Case


class Query(Arguments):
    ref: Ref = "HEAD"
    branch: bool = False  # in place of `ref`: where this branch left the main one


class Judged(Result):
    test: TestRef
    review: ReviewedTest


class ReviewView(Result):
    commit: str | None = None
    base: str | None = None  # the branch that was left
    tests: list[Judged] = []
    problem: str | None = None


def show(call: Call, query: Query) -> ReviewView:
    with call.memory.read(call.checkout) as reader:
        history = reader.checkout.lines.history()
        fork = history.fork_from(None) if history and query.branch else None
        if history and query.branch and not fork:
            return ReviewView(problem="Git finds no main branch that this one left. Name a commit.")
        try:
            found = review(reader, fork.head if fork else query.ref)
        except UsageError as error:
            return ReviewView(problem=str(error))
    tests = [Judged(test_ref(Case(t.spec_path, t.title, t.groups)), t) for t in found.tests]
    return ReviewView(found.commit, fork.branch if fork else None, tests)
