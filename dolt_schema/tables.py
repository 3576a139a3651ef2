"""Which column holds which field. The tables themselves are made by the files in `formats/`.

A record with equal keys must give equal rows, or clones would conflict. So a field added later
defaults to None or to an empty collection, both of which are stored as NULL.

A run that did not fail is a short row. What a test repeats from pass to pass is stored once, under
a digest of its content, and the row points at that.
"""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import msgspec.inspect

from qamem.domain.base import Value
from qamem.domain.pages.tree import Element, PageView
from qamem.domain.records import (
    Decision,
    Discovery,
    Insight,
    JournalEntry,
    PlanItem,
    Probe,
    Session,
)
from qamem.domain.runs import Observation, Step, Transition

Kind = Literal["text", "integer", "boolean", "time", "times", "json"]


@dataclass(frozen=True)
class Column:
    name: str
    path: tuple[str, ...]
    kind: Kind


@dataclass(frozen=True)
class Table:
    """`fields` maps a column to a field's dotted path.

    `key` has the columns that identify a value which is no record, and so has no key of its own.
    """

    name: str
    holds: type[Value]
    fields: Mapping[str, str]
    key: tuple[str, ...] = ()

    @functools.cached_property
    def columns(self) -> tuple[Column, ...]:
        paths = {name: tuple(path.split(".")) for name, path in self.fields.items()}
        return tuple(Column(name, path, _kind(self.holds, path)) for name, path in paths.items())

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.key, *self.fields)


@dataclass(frozen=True)
class SharedTable:
    """Columns of `test_runs` that a short row leaves NULL. Its `pointer` names their row here."""

    name: str
    pointer: str
    columns: tuple[str, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return ("id", *self.columns)


def _kind(holder: type[Value], path: tuple[str, ...]) -> Kind:
    if path == ("at",):
        return "time"
    if path == ("window",):
        return "times"
    info = msgspec.inspect.type_info(holder)
    for name in path:
        assert isinstance(info, msgspec.inspect.StructType)
        info = next(member.type for member in info.fields if member.name == name)
        if isinstance(info, msgspec.inspect.UnionType):
            (info,) = (t for t in info.types if not isinstance(t, msgspec.inspect.NoneType))
    match info:
        case msgspec.inspect.StrType() | msgspec.inspect.LiteralType():
            return "text"
        case msgspec.inspect.IntType():
            return "integer"
        case msgspec.inspect.BoolType():
            return "boolean"
    return "json"


def _named(*same: str, **renamed: str) -> dict[str, str]:
    return {name: name for name in same} | renamed


def _dated(*same: str, **renamed: str) -> dict[str, str]:
    return _named(*same, id="key", recorded_at="at", **renamed)


# fmt: off
STEPS = Table("selector_history", Step, _named(
    "page", "locator", "verdict", "action", "ok", "selector", "matcher", "negated", "expected",
    "timeout_ms", "file", "line", "low_confidence", "part", "argument", "agent_words",
    target_page="target", call_stack="stack",
    # As JSON, the names of these fields would be a seventh of each row.
    **{f"element_{name}": f"element.{name}" for name in Element.__struct_fields__},
), key=("test_run_id", "seq"))
# Each way between two pages, once. A run's row has its own transitions: a row here for each
# of them would add a quarter to every commit.
TRANSITIONS = Table("page_transitions", Transition, _named(
    "kind", "via", from_page="source", to_page="target",
), key=("id",))
RUNS = Table("test_runs", Observation, _named(
    "status", "source", "attempt", "duration_ms", "expected_to_fail", "visits", "scripts",
    "transitions", "origin", "git_commit", "git_branch", "alias", "unreached",
    "viewport", "later_failures", "failed_requests", "mocks", "preconditions", "uncommitted",
    id="key", started_at="at", time_window="window", cut_short="partial",
    spec_path="case.spec", title="case.title", title_groups="case.groups",
    playwright_project="case.project",
    failure_class="failure.kind", failure_cause="failure.cause",
    failure_message="failure.message", failure_locator="failure.locator",
    failure_page="failure.page", failure_step="failure.step",
    failure_http_status="failure.http_status", failure_page_error="failure.page_error",
    failure_view="failure.view",
))
# A short row keeps these too, so that a diff names the test.
TEST_COLUMNS = ("spec_path", "title", "playwright_project")
SHARED_TABLES = (
    SharedTable("run_details", "details_id", (
        *TEST_COLUMNS, "title_groups", "alias", "scripts", "visits", "transitions", "viewport",
        "mocks", "preconditions", "failed_requests",
    )),
    SharedTable("run_environments", "environment_id", (
        "origin", "git_commit", "git_branch", "uncommitted",
    )),
)
# It stands in `selector_history.test_run_id`, in place of the run's own id.
STEPS_POINTER = "steps_id"
POINTERS = (STEPS_POINTER, *(table.pointer for table in SHARED_TABLES))
RUN_COLUMNS = (*RUNS.names, *POINTERS)
# Page views and discoveries come before the runs that cite them.
RECORD_TABLES = (
    Table("page_model", PageView, _named("page", "title", "source", "tree", id="key")),
    Table("discoveries", Discovery, _named(
        "kind", "name", "file", "details", id="key", discovery_id="id",
    )),
    RUNS,
    Table("insights", Insight, _dated(
        "category", "content", spec_path="spec", session_id="session",
    )),
    Table("agent_sessions", Session, _dated(
        "goal", "runs", "consulted", "reused", "completed", "artefacts",
        session_id="session", tool_calls="calls",
    )),
    Table("probes", Probe, _dated("origin", "page", "locator", "result", "detail")),
    Table("plan_items", PlanItem, _dated("kind", "title", "evidence", "area", spec_path="spec")),
    Table("decisions", Decision, _dated("kind", "reason", "targets", "survivor")),
    Table("journal", JournalEntry, _dated(
        "kind", "subject", "checkout", summary="text", was="before", became="after",
    )),
)
# fmt: on
TABLE_OF = {table.holds: table for table in RECORD_TABLES}
COLUMNS_OF = {
    **{table.name: table.names for table in (*RECORD_TABLES, STEPS, TRANSITIONS)},
    **{table.name: table.names for table in SHARED_TABLES},
    RUNS.name: RUN_COLUMNS,
}
