"""`memory_get_flow`: a proven way to a page or a goal, and the code that replays it."""

from typing import Annotated

from msgspec import Meta, field

from qamem.daemon.calls import MCP_CHARACTERS, Call
from qamem.daemon.queries.helpers import HelperRow, helper_row
from qamem.daemon.registry import Arguments, Result, described, tool
from qamem.daemon.suite.flows import Flow, Flows, Reason, Refusal, code_for
from qamem.domain.errors import UsageError
from qamem.domain.flows.moves import Move, parameters_of
from qamem.domain.flows.printing import statement
from qamem.domain.pages.names import origin_of

Text = Annotated[str, Meta(max_length=2000)]
_TOO_LONG = "Its code is too long for one reply. Ask for a page on the way, and then go on from it."


class FlowArguments(Arguments):
    to: Annotated[Text, described("A page, a URL, or a goal in words such as 'create an item'.")]
    source: Annotated[Text | None, described("The page that the browser is on.")] = field(
        default=None, name="from"
    )
    base_url: Annotated[
        Text | None, described("Where the app is running. By default, where the test found it.")
    ] = None
    values: Annotated[
        dict[str, str], described("Text for each parameter. It is never stored or logged.")
    ] = {}
    project: Annotated[str | None, described("Only the ways of this Playwright project.")] = None


class FlowStep(Result, omit_defaults=True):
    action: str  # `helper` for a helper's call
    code: str  # as a test would write it
    page_url: str | None = None
    locator: str | None = None
    url: str | None = None
    helper: str | None = None
    parameters: list[str] = []


class SignIn(Result):
    steps: list[FlowStep]
    parameters: list[str]
    evidence: list[str]


class FlowReply(Result):
    reason: Reason
    steps: list[FlowStep] = []
    parameters: list[str] = []
    preconditions: list[str] = []
    helpers: list[HelperRow] = []
    evidence: list[str] = []
    goal: str | None = None
    joined: bool = False
    sign_in: SignIn | None = None
    nearest: list[str] = []
    note: str | None = None
    code: str = ""


@tool
def memory_get_flow(call: Call, arguments: FlowArguments) -> FlowReply:
    """Get the shortest way to a page or a goal that passing tests have proved, before you explore.
    Give `code` to Playwright's run-code tool: it checks each element before it acts, and stops at
    the first difference. If there are `parameters`, call again with `values` for them.
    """
    origin = origin_of(arguments.base_url) if arguments.base_url else None
    if arguments.base_url and origin is None:
        raise UsageError("memory_get_flow: baseUrl must be a URL, such as http://localhost:3000.")
    if not (to := arguments.to.strip()):
        raise UsageError("memory_get_flow: `to` is empty. Give a page, a URL or a goal in words.")
    if not call.has_store:
        return FlowReply("no_tests")
    with call.memory.read(call.checkout) as reader:
        flows = Flows(reader, arguments.project)
        flow = flows.find(to, (arguments.source or "").strip() or None)
        if isinstance(flow, Refusal):
            return FlowReply(flow.reason, note=flow.note or None, nearest=flow.nearest)
        signing = flow.signing_in
        helpers = {h.id: h for ms in (flow.moves, signing) for h, _ in flows.by_helper(ms) if h}
        code = code_for(flow, arguments.values, origin)
        is_too_long = call.transport == "mcp" and len(code) > MCP_CHARACTERS * 2 // 3
        notes = [*_notes(flow, signing, arguments.values), *([_TOO_LONG] if is_too_long else [])]
        return FlowReply(
            reason="ok",
            steps=_steps(flows, flow.moves),
            parameters=parameters_of(flow.moves),
            preconditions=flows.preconditions(flow.way),
            helpers=[helper_row(each, reader.suite) for each in helpers.values()],
            evidence=[run.id for run in flow.way.runs],
            goal=flow.goal.said,
            joined=len(flow.way.runs) > 1,
            sign_in=flow.sign_in
            and SignIn(_steps(flows, signing), parameters_of(signing), [flow.sign_in.runs[0].id]),
            note=" ".join(notes) or None,
            code="" if is_too_long else code,
        )


def _steps(flows: Flows, moves: list[Move]) -> list[FlowStep]:
    steps = []
    for helper, own in flows.by_helper(moves):
        first, taken = own[0], parameters_of(own)
        page = first.action.page
        if helper:
            steps.append(
                FlowStep("helper", helper.call, page, helper=helper.name, parameters=taken)
            )
        else:
            code = statement(first)
            steps.append(
                FlowStep(first.step.action, code, page, first.locator, first.address, None, taken)
            )
    return steps


def _notes(flow: Flow, signing: list[Move], values: dict[str, str]) -> list[str]:
    own, for_signing = parameters_of(flow.moves), parameters_of(signing)
    lacking = [name for name in own if name not in values]
    unused = [name[:40] for name in values if name not in (*own, *for_signing)]
    notes = (
        len(flow.way.runs) > 1
        and f"This way is joined from {len(flow.way.runs)} runs: no one test has taken all of it.",
        lacking
        and f"`code` does nothing until you call again with values for {', '.join(lacking)}.",
        not values.keys() >= set(for_signing)
        and f"With values for {', '.join(for_signing)}, `code` also signs in when it has to.",
        unused and f"There is no parameter named {', '.join(unused[:5])}.",
    )
    return [each for each in notes if isinstance(each, str)]
