"""Export, import and purge."""

import json
import shutil
from urllib.parse import quote

import pytest

from qamem.domain.base import sealed
from qamem.domain.errors import InputError, UsageError
from qamem.domain.pages.tree import Node, PageView
from qamem.domain.records import Insight, Session
from qamem.domain.runs import Case, Failure, Observation, Step, Visit, run_id
from qamem.pg_index.cluster import home_of
from tests.support.answers import answers, selector
from tests.support.records import record, step
from tests.support.sealed import minute

PAY = step("click", "#pay")
SECRET = "k3y/Wombat's+9"


def export(workspace, path):
    workspace.operate("export", path=str(path))
    return path


def story(workspace):
    commits = workspace.operate("log")["commits"][:-2]
    return [(each["date"], each["message"], each["tags"]) for each in commits]


@pytest.fixture
def exported(local, tmp_path):
    local.ingest_records(record(step("click", "text=Päy 😀")), record(PAY))
    return export(local, tmp_path / "memory.jsonl")


@pytest.mark.parametrize(
    "engine",
    [
        "doltlite",
        pytest.param(
            "dolt", marks=pytest.mark.skipif(not shutil.which("dolt"), reason="no `dolt` on PATH")
        ),
    ],
)
def test_an_import_has_the_same_answers_and_story_and_is_idempotent(
    local, make_local, tmp_path, engine
):
    local.ingest_corpus("story/01-pass")
    local.operate("tag", name="first")
    local.operate("revert", ref=local.ingest_records(record(PAY))["commit"])
    file, other = str(export(local, tmp_path / "memory.jsonl")), make_local(QAMEM_ENGINE=engine)
    shutil.copytree(local.root, other.root, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*"))

    assert other.operate("import", path=file)["commits"] == 3
    assert (answers(other), story(other)) == (answers(local), story(local))
    again = other.operate("import", path=file)
    assert (again["added"], again["commit"]) == (0, None)
    assert other.operate("check")["ok"]


def test_a_merge_is_exported_with_both_parents_and_imported_once(local, make_local, tmp_path):
    clone, other, url = make_local(), make_local(), str(tmp_path / "team.db")
    local.operate("add_remote", name="origin", url=url)
    local.operate("push")
    clone.operate("clone", url=url)
    shared = record(PAY)
    local.ingest_records(shared, record(PAY))
    clone.ingest_records(shared, record(PAY))
    clone.operate("push")
    local.operate("pull")

    file = export(local, tmp_path / "memory.jsonl")
    lines = [json.loads(line) for line in file.read_text().splitlines()]
    assert [len(line["parents"]) for line in lines if "commit" in line] == [0, 1, 1, 1, 2]
    keys = [line["record"]["key"] for line in lines if "record" in line]
    assert len(keys) == len(set(keys))
    assert [other.operate("import", path=str(file))["commits"] for _ in range(2)] == [3, 0]
    assert answers(other) == answers(local)
    assert story(other)[0][1] == "Merge from origin"


SAVED_AS = {
    "with a byte order mark": lambda text: text.encode("utf-8-sig"),
    "by PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "with blank lines": lambda text: ("\n" + text.replace("\n", " \n\n").rstrip()).encode(),
    "twice over": lambda text: text.encode("utf-8-sig") * 2,
    "as an indented array": lambda text: json.dumps(
        [json.loads(line) for line in text.splitlines()],
        indent=2,
        ensure_ascii=False,
        sort_keys=True,
    ).encode(),
}


@pytest.mark.parametrize("how", SAVED_AS)
def test_an_export_is_read_however_it_was_saved(local, make_local, exported, how):
    exported.write_bytes(SAVED_AS[how](exported.read_text()))
    other = make_local()
    other.operate("import", path=str(exported))
    assert answers(other) == answers(local)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: "", "it is empty"),
        (lambda text: text[: text.rindex("{")], "ends early"),
        (lambda text: text[:-40], r"line \d+: not valid JSON"),
        (lambda text: text.replace("#pay", "#buy"), r"line \d+: .*does not fit its key"),
        (lambda text: text.replace('"passed"', '"fine"'), r"line \d+: .*fine"),
        (lambda text: text.replace('"test_runs"', '"project"'), "no table is named"),
        (lambda text: text.replace('"storeFormat":', '"storeFormat":9'), "Upgrade qamem"),
        (lambda text: json.dumps(record(PAY)), "qamem ingest"),
    ],
)
def test_nothing_is_stored_from_a_bad_file(make_local, exported, spoil, cause):
    exported.write_text(spoil(exported.read_text()))
    other = make_local()
    with pytest.raises(InputError, match=f"memory.jsonl: .*{cause}.*Nothing was stored"):
        other.operate("import", path=str(exported))
    assert not (other.root / ".qamem").exists()


def test_an_export_never_overwrites_the_store(local, exported):
    with pytest.raises(UsageError, match="own files"):
        export(local, local.root / ".qamem" / "memory.db")


def leak(workspace):
    """Puts the secret wherever text can be, under records that name each other."""
    view = sealed(PageView(page="/keys", source="aria", tree=Node(attributes={SECRET: SECRET})))
    holed = "getByText('" + SECRET.replace("'", "\\'") + "')"
    runs = [
        sealed(
            Observation(
                at=minute(number),
                source="record",
                case=Case("tests/keys.spec.ts", "shows a key"),
                status=status,
                steps=(
                    Step("click", True, "/keys", "locator('#show')", "#show", "held"),
                    Step("click", True, "/keys", holed, f"text={SECRET}", "held"),
                ),
                visits=(Visit("/keys", (view.key,)), Visit("/" + quote(SECRET, safe=""))),
                failure=Failure("execution", "thrown", f"Bad {SECRET.upper()}", view=view.key)
                if status == "failed"
                else None,
            )
        )
        for number, status in enumerate(["passed", "passed", "failed", "passed"])
    ]
    cited = run_id(runs[0].key)
    clipped = Insight(at=minute(5), category="general", content=f"See {cited}: {SECRET[:-2]}…")
    session = Session(at=minute(6), session="one", runs=(cited,))
    workspace.memory.commit([view, *runs, sealed(clipped), sealed(session)], f"Add {SECRET}")
    workspace.operate("revert", ref=run_id(runs[3].key))
    workspace.memory.deferred.add(sealed(Session(at=minute(7), session="two", goal=SECRET)))


def holding(*folders):
    files = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    return [path.name for path in files if b"wombat" in path.read_bytes().lower()]


def test_a_purge_leaves_the_secret_in_no_file_and_keeps_every_reference(make_local):
    local = make_local(QAMEM_INDEX="true")
    folder = local.root / ".qamem"
    local.ingest_records(record(PAY), record(PAY))
    local.operate("tag", name="before")
    leak(local)
    (folder / "backups").mkdir()
    local.memory.store.backup(folder / "backups" / "format-0")
    assert local.memory.indexer.wait(120)
    with local.memory.indexer.mirror.database.connection() as connection:
        connection.execute("CHECKPOINT")
    assert holding(folder) and holding(home_of(folder))
    untouched, told = selector(local, "#pay"), story(local)

    purged = local.operate("purge", secrets=[SECRET])
    assert (purged["replaced"], purged["remaining"]) == (True, [])
    assert local.operate("check")["ok"]
    assert holding(folder, home_of(folder)) == []

    assert selector(local, "#pay") == untouched
    assert selector(local, "#show")["passingRuns"] == 2, "the reverted run stays reverted"
    rows = local.call("memory_get_selectors")["selectors"]
    assert {row["selector"] for row in rows} == {"#pay", "#show"}
    assert story(local)[-1] == told[-1]
    [[content, runs]] = local.operate(
        "sql", query="SELECT content, runs FROM insights, agent_sessions WHERE runs IS NOT NULL"
    )["rows"]
    [cited] = json.loads(runs)
    assert content == f"See {cited}: [secret]"
    assert cited in [run["id"] for run in local.call("memory_get_test_history")["runs"]]


def test_a_purge_of_data_rewrites_old_history_by_todays_rule(local):
    local.write("a.spec.ts", "page.getByText(`Order ${n} sent`); page.locator('#pay');")
    tree = Node(children=(Node("heading", "Orders"), Node("paragraph", text="Marta Lopez")))
    view = sealed(PageView(page="/orders", source="dom", tree=tree))
    runs = []
    for number, name in enumerate(("heron", "otter")):
        codes = (f"getByText('Order {name} sent')", "locator('#pay')")
        steps = tuple(Step("click", True, "/orders", code, "x", "held") for code in codes)
        run = Observation(
            at=minute(number),
            source="trace",
            case=Case("a.spec.ts", "pays"),
            status="passed",
            steps=steps,
            visits=(Visit("/orders", (view.key,)),),
            scripts={"a.spec.ts": None},
        )
        runs.append(sealed(run))
    said = f"{run_id(runs[0].key)} signed in as marta@example.org"
    note = sealed(Insight(at=minute(3), category="general", content=said))
    local.memory.commit([*runs, view, note], "Failed at getByText('Order heron sent')")

    assert local.operate("purge", secrets=[], data=True)["replaced"]
    assert local.operate("check")["ok"]
    exported = export(local, local.root / "export.jsonl").read_text()
    assert [word for word in ("heron", "otter", "Marta", "marta") if word in exported] == []
    rows = local.call("memory_get_selectors")["selectors"]
    assert {row["locator"]: row["passingRuns"] for row in rows} == {
        "getByText('Order ${value} sent')": 2,
        "locator('#pay')": 2,
    }
    [[content]] = local.operate("sql", query="SELECT content FROM insights")["rows"]
    assert content[:16] in [run["id"] for run in local.call("memory_get_test_history")["runs"]]
    assert not local.operate("purge", secrets=[], data=True)["replaced"]


def test_a_purge_drops_this_workspaces_rows_from_a_shared_postgres(make_local):
    local = make_local(index=True)
    leak(local)
    assert local.memory.indexer.wait(120)
    with local.memory.indexer.mirror.database.connection() as connection:
        [(schema,)] = connection.execute("SELECT current_schema()")
    assert local.operate("purge", secrets=[SECRET])["remaining"] == []
    with local.memory.indexer.mirror.database.connection() as connection:
        assert connection.execute("SELECT to_regnamespace(%s)", [schema]).fetchone() == (None,)


def test_a_purge_that_finds_nothing_or_only_looks_keeps_the_store(local, tmp_path):
    leak(local)
    head, clean = local.memory.store.head(), tmp_path / "clean.jsonl"
    assert local.operate("purge", secrets=["never-stored"])["records"] == 0
    assert local.operate("purge", secrets=[SECRET], dryRun=True)["records"] >= 6
    local.operate("purge", secrets=[SECRET], path=str(clean))
    for mistake in ([], ["abc"], ["passed"]):
        with pytest.raises(UsageError):
            local.operate("purge", secrets=mistake)
    assert local.memory.store.head() == head
    assert holding(tmp_path) == []
    assert local.operate("import", path=str(clean))["added"]
