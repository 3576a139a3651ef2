"""What a reader makes of one artefact, before anything in it is fit to store.

A reader only reports. Paths stay as the artefact wrote them, text is not yet scrubbed and nothing
is sealed, because a secret that one artefact reveals must also leave the others of its batch.
"""

from dataclasses import dataclass, field
from typing import Literal

from qamem.domain.pages.tree import PageView
from qamem.domain.privacy.secrets import Secrets
from qamem.domain.runs import Observation
from qamem.domain.timeline.events import Timeline
from qamem.domain.timeline.interpreter import interpret
from qamem.domain.timeline.visits import view_key

# Whether the times are true, local with no zone, or those of a later merge.
Clock = Literal["exact", "local", "merged"]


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

    def add(self, attempt: Observation, timeline: Timeline) -> None:
        """`attempt` says which test ran and when, and `timeline` what happened in it."""
        for call in timeline.calls:
            self.secrets.text(call.error or "")
            checked = call.expected if call.matcher == "toHaveURL" else None
            for url in {call.before.url, call.after.url, call.target, checked}:
                self.secrets.url(url or "")
        for error in timeline.errors:
            self.secrets.text(error)
        account = interpret(attempt, timeline)
        self.observations.append(account.observation)
        self.views |= account.views
        self.step_starts = [call.before.at for call in account.calls]

    def add_view(self, view: PageView) -> str:
        """The key by which this draft's observations cite the view. Sealing replaces it."""
        key = view_key(view)
        self.views[key] = view
        return key
