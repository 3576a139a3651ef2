"""Make the fixture of the latest format: `python -m tests.formats.make`.

Run it once, when a format is added. A fixture that has been released is never made again.
`N.db` is a store, with a merge and a tag. `N.jsonl` is its export, which says what it must hold.
"""

import shutil
import tempfile
from contextlib import closing
from pathlib import Path

from qamem.dolt_schema import exports, open_store, remotes
from qamem.dolt_schema.migrations import MIGRATIONS
from qamem.dolt_schema.transfer import chapters_of
from qamem.domain.base import sealed
from qamem.domain.pages.tree import Node, PageView
from qamem.domain.records import (
    Decision,
    Discovery,
    JournalEntry,
    PlanItem,
    Probe,
    Session,
    ToolCall,
)
from qamem.domain.runs import Case, Failure, Observation, Step, Visit, run_id
from tests.support.sealed import START, minute, note, observation


def one_of_each():
    page, pay, spec = "/cart", "locator('#pay')", "tests/cart.spec.ts"
    tree = Node("main", children=(Node("button", "Payé", attributes={"id": "buy"}),))
    view = sealed(PageView(page=page, source="dom", tree=tree, title="Cart"))
    failed = sealed(
        Observation(
            at=minute(5), source="trace", case=Case(spec, "pays", ("cart",), "chromium"),
            status="failed", attempt=0, duration_ms=3000, window=(minute(5), minute(6)),
            steps=(Step("click", False, page, pay, "#pay", "failed"),),
            failure=Failure("locator", "missing", "Timeout\0", pay, page, 0, view=view.key),
            visits=(Visit(page, (view.key,)),), scripts={spec: None}, git_branch="main",
        )
    )  # fmt: skip
    route = sealed(Discovery(id="route_1", kind="route", name=page, file="app.js"))
    others = [
        Session(at=START, session="s", calls=(ToolCall("recall"),), runs=(run_id(failed.key),)),
        Decision(at=START, kind="retract", targets=(observation(3).key,), reason="A bad build"),
        Probe(at=START, origin="http://localhost:3000", page=page, locator=pay, result="missing"),
        PlanItem(at=START, kind="area", title="Cart", evidence=(route.id,)),
        JournalEntry(
            at=START, checkout="c", kind="edit", subject=spec, before=None, after="0", text="Add"
        ),
    ]
    return [view, failed, route, note(4), *map(sealed, others)]


def make(target):
    with (
        tempfile.TemporaryDirectory() as scratch,
        closing(open_store(Path(scratch, "ours"))) as ours,
        closing(open_store(Path(scratch, "theirs"))) as theirs,
    ):
        url = f"{scratch}/remote.db"
        ours.commit([observation(1)], "Ingest 1 run", minute(1))
        ours.tag("first")
        remotes.add(ours, "origin", url)
        remotes.push(ours, "origin")
        remotes.clone(theirs, url, minute(2))
        theirs.commit([observation(2), observation(3)], "Ingest 2 runs", minute(3))
        remotes.push(theirs, "origin")
        ours.commit(one_of_each(), "Add one record of each kind", minute(6))
        remotes.pull(ours, "origin", minute(7))
        remotes.remove(ours, "origin")
        ours.compact()
        shutil.copyfile(ours.folder / "memory.db", target.with_suffix(".db"))
        target.with_suffix(".jsonl").write_bytes(b"".join(exports.lines(chapters_of(ours))))


if __name__ == "__main__":
    make(Path(__file__).with_name(str(MIGRATIONS[-1].format)))
