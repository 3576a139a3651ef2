"""One attempt from the traces that pytest writes for each of a test's browser contexts."""

from collections.abc import Sequence

from msgspec.structs import replace

from qamem.domain.runs import Visit
from qamem.evidence.readers.draft import Draft, Private


def merged(drafts: Sequence[Draft]) -> Draft:
    """The steps go in the order in which they ran. The trace with the last one tells the end."""
    traces = [draft.observations[0] for draft in drafts]
    order = sorted(
        (start, number, index)
        for number, draft in enumerate(drafts)
        for index, start in enumerate(draft.step_starts)
    )
    places = [(number, index) for _, number, index in order]
    last = places[-1][0] if places else 0
    failure = traces[last].failure
    if failure and failure.step is not None:
        failure = replace(failure, step=places.index((last, failure.step)))
    views: dict[str, tuple[str, ...]] = {}
    for visit in (visit for trace in traces for visit in trace.visits):
        views[visit.page] = tuple(dict.fromkeys((*views.get(visit.page, ()), *visit.views)))
    start = min(trace.at for trace in traces)
    whole = replace(
        traces[last],
        # A context that only fixtures used cannot tell which test it served.
        case=max((trace.case for trace in traces), key=lambda case: case.title.startswith("test_")),
        at=start,
        duration_ms=max(trace.at + trace.duration_ms for trace in traces) - start,
        failure=failure,
        steps=tuple(traces[number].steps[index] for number, index in places),
        visits=tuple(Visit(page, seen) for page, seen in views.items()),
        transitions=tuple(dict.fromkeys(each for trace in traces for each in trace.transitions)),
        scripts={path: content for trace in traces for path, content in trace.scripts.items()},
        failed_requests=tuple(sorted({each for trace in traces for each in trace.failed_requests})),
        partial=any(trace.partial for trace in traces),
    )
    result = Draft([whole], sources=[text for draft in drafts for text in draft.sources])
    private = [draft.private_of(draft.observations[0]) for draft in drafts]
    values = {value: field for each in private for value, field in each.values.items()}
    parts = tuple(part for each in private for part in each.parts)
    result.keep(whole, Private(values, private[last].details, parts))
    for draft in drafts:
        result.views |= draft.views
        result.notes += draft.notes
        result.secrets.update(draft.secrets)
    return result
