"""A passing test as it stands in the checkout, and what it relies on."""

from pathlib import Path
from typing import NamedTuple

from qamem.daemon.store.suite import Suite
from qamem.domain.flows.printing import statements
from qamem.domain.privacy.secret_patterns import REDACTED
from qamem.domain.runs import Run
from qamem.domain.suite import examples, preconditions
from qamem.domain.suite.outline import Trail

_MOST_CHARACTERS = 5000


class Source(NamedTuple):
    text: str
    line: int | None
    imports: list[str]
    preconditions: list[str]
    is_cut: bool


def source_of(run: Run, suite: Suite, root: Path) -> Source:
    from qamem.evidence.pipeline.repository import secrets_around

    spec, sources = run.case.spec, suite.sources
    config, test = suite.config(spec), _test_of(run, suite)
    needs = [
        *preconditions.session_of(run, config, suite.set_up_for(run)),
        *preconditions.given_to(run),
        *preconditions.done_unseen(step for step in run.steps if step.action == "fetch"),
    ]
    if test is None:  # another runner's test need not be code at all
        return Source("\n".join(statements(run)), None, [], list(dict.fromkeys(needs)), False)
    secrets = secrets_around(root, [spec], {})
    text, is_cut = examples.excerpt(spec, test, sources, _MOST_CHARACTERS)
    text = examples.scrubbed(text, run, sources, secrets)
    needs += preconditions.hooks_of(sources.used_by(spec, test), config)
    needs += [f"secret: {REDACTED} stands for a value that {spec} has"] if REDACTED in text else []
    imports = [secrets.scrub_text(each.code) for each in sources.outline(spec).imports]
    return Source(text, test[-1].line, imports, list(dict.fromkeys(needs)), is_cut)


def _test_of(run: Run, suite: Suite) -> Trail | None:
    """By its titles, or else by the lines that its steps were on."""
    spec = run.case.spec
    outline = suite.sources.outline(spec)
    callers = [(frame.file, frame.line) for step in run.steps for frame in step.stack]
    places = [*((step.file, step.line) for step in run.steps), *callers]
    trails = (outline.at(line) for file, line in places if file == spec and line)
    by_line = (trail for trail in trails if trail and trail[-1].kind == "test")
    return outline.test(run.case) or next(by_line, None)
