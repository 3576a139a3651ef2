"""What a batch did not teach, and the setting that would.

Gaps are judged on joined runs, so a report draws no remark when a trace beside it filled them.
"""

from collections.abc import Callable, Sequence

from qamem.domain.runs import Run
from qamem.domain.timeline.failures import is_unexplained

_TRACING = "trace: 'on' (pytest: --tracing on)"
_KNOW_STEPS = frozenset({"trace", "capture", "record"})


def _no_steps(run: Run) -> bool:
    return not run.steps and _KNOW_STEPS.isdisjoint(run.sources)


def _no_pages(run: Run) -> bool:
    located = [step for step in run.steps if step.locator]
    return bool(located) and not any(step.page for step in located)


_GAPS: tuple[tuple[Callable[[Run], bool], str], ...] = (
    (_no_steps, f"no steps, so no locators or pages. Set {_TRACING}, or use `qamem run`."),
    (
        _no_pages,
        f"no page URLs, so locators are not tied to pages. Set {_TRACING} with snapshots left on, "
        "or give each step of a run record its `url`.",
    ),
    (
        lambda run: run.status is None,
        "no outcome, so no pass is counted. Ingest the report too: --reporter=json (pytest: "
        "--junitxml).",
    ),
    (
        lambda run: run.failure is not None and is_unexplained(run.failure),
        "no call log, so a missing element cannot be told from a disabled one. Give a run "
        "record's `error` in full.",
    ),
    (
        lambda run: run.sources == ("error-context",),
        "no time, so a failure that repeats counts once. Ingest the report too: --reporter=json.",
    ),
    (
        lambda run: not _no_steps(run) and None in run.scripts.values(),
        "no proof of which scripts ran, so what was learned counts as stale. Leave the trace's "
        "`sources` on, give a run record its `scripts`, or ingest before the scripts are edited.",
    ),
)


def gaps(runs: Sequence[Run]) -> list[str]:
    ran = [run for run in runs if run.status != "skipped"]
    counts = ((sum(map(lacks, ran)), text) for lacks, text in _GAPS)
    return [f"{n} {'run' if n == 1 else 'runs'} came with {text}" for n, text in counts if n]
