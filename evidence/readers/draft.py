"""What a reader makes of one artefact, before anything in it is fit to store.

A reader only reports. Paths stay as the artefact wrote them, text is not yet scrubbed and nothing
is sealed, since it takes the checkout to tell structure from data.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from qamem.domain.pages.tree import PageView
from qamem.domain.privacy.details import FailureDetail, places_in
from qamem.domain.privacy.secrets import Secrets
from qamem.domain.privacy.written import Words
from qamem.domain.runs import Case, Observation, StackFrame
from qamem.domain.timeline.events import Timeline
from qamem.domain.timeline.interpreter import interpret
from qamem.domain.timeline.visits import view_key
from qamem.evidence.files.paths import is_library

# Whether the times are true, local with no zone, or those of a later merge.
Clock = Literal["exact", "local", "merged"]


class Private(NamedTuple):
    """What an artefact says of an attempt, and that must stay out of the store."""

    values: Mapping[str, str] = {}  # what the test typed or sent, each with its field
    details: tuple[FailureDetail, ...] = ()  # one for each failure
    parts: tuple[Words, ...] = ()  # the words of what else it gave the page, such as a file's name


@dataclass
class Draft:
    observations: list[Observation] = field(default_factory=list)
    views: dict[str, PageView] = field(default_factory=dict)
    secrets: Secrets = field(default_factory=Secrets)
    # What was odd about this artefact. What a run lacks is judged later, from the joined run.
    notes: list[str] = field(default_factory=list)
    # The folder of the suite's configuration on the machine that ran it, where the artefact says.
    root: str | None = None
    clock: Clock = "exact"
    # For a trace: when each step began, on a clock that the traces of one process share.
    step_starts: list[float] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)  # the scripts that the artefact holds
    private: dict[tuple[Case, int, int | None], Private] = field(default_factory=dict)

    def private_of(self, observation: Observation) -> Private:
        return self.private.get(_key(observation), Private())

    def keep(self, observation: Observation, private: Private) -> None:
        self.private[_key(observation)] = private

    def with_errors(self, observation: Observation, errors: Sequence[str]) -> Observation:
        """For an artefact with no calls: note the whole text of each of its failures."""
        self.keep(observation, Private(details=tuple(map(_detail, errors))))
        return observation

    # For a report: each failed attempt's attachments, by their last folder and name.
    attached: list[tuple[str, Observation]] = field(default_factory=list)

    def attach(self, attempt: Observation, paths: Iterable[str | None]) -> None:
        names = ("/".join(re.split(r"[/\\]", path)[-2:]) for path in paths if path)
        self.attached += [(name, attempt) for name in names if attempt.failure]

    def add(
        self,
        attempt: Observation,
        timeline: Timeline,
        values: Mapping[str, str],
        parts: Iterable[Words] = (),
    ) -> None:
        """`attempt` says which test ran and when, and `timeline` what happened in it."""
        for call in timeline.calls:
            self.secrets.text(call.error or "")
            checked = call.expected if call.matcher == "toHaveURL" else None
            for url in {call.before.url, call.after.url, call.target, checked}:
                self.secrets.url(url or "")
        for value, into in values.items():
            self.secrets.typed(value, into=into)
        for error in timeline.errors:
            self.secrets.text(error)
        account = interpret(attempt, timeline)
        self.observations.append(account.observation)
        self.views |= account.views
        details = (
            _detail(each.error, each.call.stack if each.call else (), each.console)
            for each in account.incidents
        )
        self.keep(account.observation, Private(values, tuple(details), tuple(parts)))
        self.step_starts = [call.before.at for call in account.calls]

    def add_view(self, view: PageView) -> str:
        """The key by which this draft's observations cite the view. Sealing replaces it."""
        key = view_key(view)
        self.views[key] = view
        return key


def _key(observation: Observation) -> tuple[Case, int, int | None]:
    return observation.case, observation.at, observation.attempt


def _detail(
    error: str, stack: Sequence[StackFrame] = (), console: tuple[str, ...] = ()
) -> FailureDetail:
    places = [(frame.file, frame.line) for frame in stack] + places_in(error)
    file, line = next((each for each in places if not is_library(each[0])), (None, None))
    return FailureDetail(error, file, line, console=console)
