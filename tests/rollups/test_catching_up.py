"""However records come and go, the rollups equal those made from the survivors in one step."""

import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from qamem.daemon.store import replay
from qamem.domain.base import sealed
from qamem.domain.learning import extraction
from qamem.domain.records import Decision
from qamem.domain.runs import Case, Failure, Observation, Step, Uncommitted
from qamem.rollups import Rollups, database
from tests.support.beliefs import contents, equals_a_rebuild, saved, selectors
from tests.support.records import ORIGIN, record, step


def observation(minute, title, element, passed, source, project="", revision=None):
    commit, branch, edits = revision or (None, None, None)
    locator = f"locator('#{element}')"
    verdict = "held" if passed else "failed"
    steps = (Step("click", passed, "/cart", locator, f"#{element}", verdict),)
    traced = source == "trace"
    place = {"page": "/cart", "step": 0} if traced else {}
    return sealed(
        Observation(
            source=source,
            at=1_800_000_000_000 + minute * 60_000,
            duration_ms=1000,
            case=Case("tests/a.spec.ts", title, project=project),
            status="passed" if passed else "failed",
            failure=None if passed else Failure("locator", "missing", "gone", locator, **place),
            steps=steps if traced else (),
            scripts={"tests/a.spec.ts": element * 64},
            git_commit=commit,
            git_branch=branch,
            uncommitted=edits,
        )
    )


@st.composite
def histories(draw):
    attempt = st.tuples(st.sampled_from("xy"), st.sampled_from("abc"), st.booleans())
    sources = st.sets(st.sampled_from(["trace", "json"]), min_size=1)
    projects = st.sampled_from(["desk", "phone"])
    edits = Uncommitted("mine", {"app.js": None})
    revisions = st.sampled_from(
        [None, ("aaaa", "main", None), ("bbbb", "feature", None), ("aaaa", "main", edits)]
    )
    records = [
        observation(minute, *what, source, project if source == "json" else "", revision)
        for minute, (what, among, project, revision) in enumerate(
            draw(
                st.lists(st.tuples(attempt, sources, projects, revisions), min_size=3, max_size=10)
            )
        )
        for source in sorted(among)
    ]
    for at in range(draw(st.integers(0, 4))):
        target = draw(st.sampled_from(records)).key
        records.append(sealed(Decision(at=at, kind="retract", targets=(target,), reason="test")))
    return records, draw(st.permutations(records))


def survivors(records):
    gone = set()
    for each in reversed(records):
        if isinstance(each, Decision) and each.key not in gone:
            gone.update(each.targets)
    return [each for each in records if isinstance(each, Observation) and each.key not in gone]


def derived(commits):
    with tempfile.TemporaryDirectory() as folder:
        rollups = Rollups(Path(folder, "rollups.db"), "project")
        with rollups.write() as writer:
            for number, records in enumerate(commits):
                writer.apply(records)
                writer.reach(str(number), 0)
        with rollups.read() as view:
            found = view.contents()
        rollups.close()
    return {table: value for table, value in found.items() if table != "records"}


@settings(max_examples=80)
@given(histories())
def test_order_and_retractions_leave_no_trace(history):
    records, shuffled = history
    assert derived([[each] for each in shuffled]) == derived([survivors(records)])


def test_deleted_rollups_are_rebuilt_whether_or_not_they_were_open(local):
    local.ingest_records(record(step("click", "#pay")))
    before = contents(local)
    for close_first in (False, True):
        if close_first:
            local.reopen()
        for path in (local.root / ".qamem").glob("rollups.db*"):
            path.unlink()
        assert contents(local) == before


def test_rollups_that_are_not_a_database_are_rebuilt(local):
    local.ingest_records(record(step("click", "#pay")))
    local.reopen()
    (local.root / ".qamem/rollups.db").write_bytes(b"not a database" * 1000)
    assert list(selectors(local)) == ["locator('#pay')"]


def test_rollups_catch_up_with_a_commit_that_they_missed(local):
    local.ingest_records(record(step("click", "#pay")))
    local.memory.store.commit([observation(0, "x", "a", True, "trace")], "Unacknowledged", 0)
    local.reopen()
    assert set(selectors(local)) == {"locator('#pay')", "locator('#a')"}


def test_the_version_covers_every_module_that_the_rollups_use():
    listing = """import sys, qamem.rollups
for name, module in sys.modules.items():
    if name.startswith("qamem."): print(module.__file__)"""
    used = subprocess.check_output([sys.executable, "-c", listing], text=True).splitlines()
    assert extraction.__file__ in used
    assert set(map(Path, used)) <= set(database.rule_files())


def test_a_changed_rule_rebuilds_the_rollups(tmp_path, monkeypatch):
    rule = tmp_path / "extraction.py"
    monkeypatch.setattr(database, "rule_files", lambda: [rule])
    monkeypatch.setattr(database, "rules_version", database.rules_version.__wrapped__)
    generations = []
    for text in ("STABLE_AFTER = 2", "STABLE_AFTER = 2", "STABLE_AFTER = 3"):
        rule.write_text(text)
        with closing(Rollups(tmp_path / "rollups.db", "project")) as opened, opened.read() as view:
            generations.append(view.generation)
    assert generations[0] == generations[1] != generations[2]


def suite_pass(number, tests=40, steps=6):
    """One commit's worth: each test passes once more, at another git commit."""
    return [
        sealed(
            Observation(
                source="capture",
                at=1_800_000_000_000 + number * 3_600_000 + test * 5000,
                duration_ms=1000 + number,
                case=Case(f"tests/area{test % 8}.spec.ts", f"does thing {test}", project="desk"),
                status="passed",
                steps=tuple(
                    Step("click", True, f"/area{test}", f"locator('#b{n}')", f"#b{n}", "held")
                    for n in range(steps)
                ),
                scripts={f"tests/area{test % 8}.spec.ts": "a" * 64},
                git_commit=f"{number:040x}",
                git_branch="main",
            )
        )
        for test in range(tests)
    ]


def test_one_more_pass_is_a_short_row_and_the_log_stays_short(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "_LONGEST_LOG", 500_000)
    path, sizes, logs = tmp_path / "rollups.db", [], []
    with closing(Rollups(path, "project")) as rollups:
        for number in range(22):
            with rollups.read(), rollups.write() as writer:
                writer.apply(suite_pass(number))
                writer.reach(str(number), 0)
            rollups.trim_log()
            logs.append(path.with_suffix(".db-wal").stat().st_size)
            with rollups.read() as view:
                sizes.append(view.db.execute("PRAGMA page_count").fetchone()[0] * 4096)
    assert (sizes[-1] - sizes[1]) / (20 * 40) < 750
    assert max(logs) <= 500_000


def test_a_writer_goes_on_during_a_rebuild(local, monkeypatch):
    local.ingest_records(record(step("click", "#pay")))
    catch_up = replay.catch_up

    def with_a_write_meanwhile(*arguments):
        monkeypatch.undo()
        with ThreadPoolExecutor() as other:
            other.submit(local.ingest_records, record(step("click", "#buy"))).result(60)
        return catch_up(*arguments)

    monkeypatch.setattr(replay, "catch_up", with_a_write_meanwhile)
    local.memory.rebuild()
    assert set(selectors(local)) == {"locator('#pay')", "locator('#buy')"}
    assert equals_a_rebuild(local)


def test_ids_from_before_a_template_was_learned_still_resolve(local):
    def visits(slug):
        page = f"/projects/{slug}/settings"
        return record(
            step("goto", page="/new"), step("click", "#archive", page=page), scripts=scripts
        )

    scripts = saved(local, "tests/checkout.spec.ts", "page.locator('#archive')")
    local.ingest_records(visits("red-fox"))
    early = selectors(local)["locator('#archive')"]["stableId"]
    local.ingest_records(visits("calm-otter"), visits("odd-heron"))
    assert "retracted" not in local.operate("diff")["counts"]
    for _ in range(2):
        [row] = selectors(local, pageUrl=f"{ORIGIN}/projects/tidy-maple/settings").values()
        assert (row["passingRuns"], row["stableId"] == early) == (3, False)
        assert local.call("memory_why", id=early)["id"] == row["stableId"]
        assert local.operate("why", id=early)["lives"][0]["subject"]["id"] == row["stableId"]
        assert equals_a_rebuild(local)
        local.memory.rebuild()
