"""The daemon's side of `qamem explain`, `qamem review` and `qamem verify`."""

from qamem.daemon.calls import Call
from qamem.daemon.registry import Arguments, Result, operation
from qamem.daemon.repair import diagnosis, probing, review
from qamem.daemon.repair.rows import Diagnosis
from qamem.domain.diagnosis.probing import PagePlan, ProbeResult


class ExplainArguments(Arguments):
    asked: str | None = None
    page_url: str | None = None


class Explained(Result):
    diagnoses: list[Diagnosis]


@operation
def explain(call: Call, arguments: ExplainArguments) -> Explained:
    """Diagnose a run, a locator, or all that is failing now."""
    asked = (arguments.asked or "").strip()
    details = call.memory.failure_details
    with call.memory.read(call.checkout) as reader:
        if not asked:
            return Explained(diagnosis.latest(reader, details))
        if asked.startswith("run_"):
            return Explained(diagnosis.each_of_run(reader, asked, details))
        return Explained([diagnosis.of_locator(reader, asked, arguments.page_url, details)])


class PlanArguments(Arguments):
    page_url: str | None = None


class ProbePlan(Result):
    pages: list[PagePlan]
    chromium: str | None


@operation
def plan_probes(call: Call, arguments: PlanArguments) -> ProbePlan:
    """What a browser should look for, page by page."""
    with call.memory.read(call.checkout) as reader:
        pages = probing.plan(reader, arguments.page_url)
    return ProbePlan(pages, call.workspace.settings.chromium)


class KeepArguments(Arguments):
    origin: str
    results: list[ProbeResult]


class KeptProbes(Result):
    commit: str | None


@operation(writes=True)
def keep_probes(call: Call, arguments: KeepArguments) -> KeptProbes:
    """Store what a browser saw."""
    memory = call.host.memory(create=False)
    origin, results = arguments.origin, arguments.results
    return KeptProbes(probing.keep(memory, call.checkout, origin, results, call.now))


class ReviewArguments(Arguments):
    ref: str = "HEAD"


@operation
def review_fixes(call: Call, arguments: ReviewArguments) -> review.Reviewed:
    """Judge each test whose scripts differ from a git commit."""
    with call.memory.read(call.checkout) as reader:
        return review.review(reader, arguments.ref)
