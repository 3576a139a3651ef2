"""The test's calls in order: the browser's side and the runner's, put together.

The browser knows the selector, the log and the page. Only the runner knows the error as the user
saw it, and the assertions on plain values.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from qamem.evidence.readers.trace import versions
from qamem.evidence.readers.trace.events import Parameters, StackFrame
from qamem.evidence.readers.trace.recording import Call, Recording

HISTORY = frozenset({"goBack", "goForward", "reload", "setContent"})
# Actions that are done to get somewhere. A navigation that follows one is put down to it.
TRIGGERS = frozenset({
    "check", "click", "dblclick", "dispatchEvent", "press", "selectOption", "setChecked", "tap",
    "uncheck",
})  # fmt: skip
# Actions that may navigate, but name no element that did it.
BLIND_TRIGGERS = frozenset({
    "evaluate", "evaluateHandle", "elementHandle", "$eval", "keyboard.press", "mouse.click",
    "mouse.up", "touchscreen.tap",
})  # fmt: skip
TYPING = frozenset({"fill", "pressSequentially", "keyboard.type", "keyboard.insertText"})
_WITHOUT_LOCATOR = HISTORY | TRIGGERS | BLIND_TRIGGERS | TYPING | {"expect", "fetch", "goto"}


@dataclass(eq=False)
class Move:
    """One call of the test. At least one of its two sides is there."""

    action: str
    call: Call
    step: Call | None
    in_browser: bool
    stack: list[StackFrame]
    retried_by: str = ""  # the `toPass` or `expect.poll` around it

    @property
    def params(self) -> Parameters:
        return self.call.params if self.in_browser else Parameters()

    @property
    def selector(self) -> str | None:
        """Older versions assert on the page through a dummy selector."""
        on_page = self.params.expression in ("to.have.url", "to.have.title")
        return None if on_page else self.params.selector or None

    @property
    def ok(self) -> bool:
        if self.call.after and versions.has_failed(self.call.after, self.params.is_not):
            return False
        after = self.step.after if self.step and self.step.after else self.call.after
        return after is not None and after.error is None

    @property
    def reported_error(self) -> str:
        after = self.step.after if self.step else None
        return after.error.message if after and after.error else ""

    @property
    def start(self) -> float:
        return (self.step or self.call).start


def moves_in(recording: Recording) -> list[Move]:
    moves = sorted(_moves(recording), key=lambda move: move.start)
    retriers: dict[str, str] = {}
    for key, step in recording.steps.items():
        parent = recording.steps.get(step.before.parent_id)
        if parent and versions.is_retrying(parent.before):
            retriers[key] = parent.before.call_id
        retriers[key] = retriers.get(step.before.parent_id) or retriers.get(key, "")
    for move in moves:
        move.retried_by = retriers[move.step.before.call_id] if move.step else ""
    return moves


def lacks_calls(recording: Recording, moves: list[Move]) -> bool:
    """Whether the runner used a locator that the browser's side does not show."""
    shown = {versions.step_key(move.step.before) for move in moves if move.in_browser and move.step}
    return any(
        step.params.selector
        and versions.step_key(step.before) not in shown
        and versions.category_of(step.before) == "pw:api"
        for step in recording.steps.values()
    )


def _moves(recording: Recording) -> Iterator[Move]:
    by_key: dict[str, list[Call]] = {}
    for step in recording.steps.values():
        for key in {step.before.call_id, versions.step_key(step.before)}:
            by_key.setdefault(key, []).append(step)
    shown = set()
    for call in recording.calls.values():
        linked = _step_of(call, by_key.get(versions.step_key_of_call(call.before), []))
        action = versions.action_of(call.before, call.params.omit_return_value)
        is_check = linked is not None and versions.category_of(linked.before) == "expect"
        if is_check and action != "expect":
            continue
        if call.params.selector or action in _WITHOUT_LOCATOR or action.startswith("wait"):
            shown.add(linked)
            stack = recording.stacks.get(versions.stack_key(call.before.call_id))
            yield Move(action, call, linked, True, stack or (linked or call).before.stack)
    for step in recording.steps.values():
        is_check = versions.category_of(step.before) == "expect" or versions.is_retrying(
            step.before
        )
        if is_check and step not in shown:
            yield Move("expect", step, step, False, step.before.stack)


def _step_of(call: Call, candidates: list[Call]) -> Call | None:
    """Where a millisecond is the link, steps may share it: the name and the order decide."""
    name = call.before.api_name
    if not call.before.wall_time or call.before.step_id:
        return candidates[0] if candidates else None
    step = next((step for step in candidates if step.before.api_name == name), None)
    if step:
        candidates.remove(step)
    return step
