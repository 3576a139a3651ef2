"""What every engine must do."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from msgspec.structs import replace

from qamem.domain import progress
from qamem.domain.base import sealed
from qamem.domain.errors import InputError, StoreError, UsageError
from qamem.domain.pages.tree import Node, PageView
from qamem.domain.times import iso
from tests.support import strategies
from tests.support.sealed import START, minute, note, observation
from tests.support.stores import examined


def fill(store, count):
    return [store.commit([note(n)], f"Note {n}", minute(n)) for n in range(count)]


def test_every_record_comes_back_exactly(store):
    seen = set()

    @settings(max_examples=40)
    @given(strategies.records())
    def round_trip(records):
        before = store.head()
        store.commit(records, "Add", START)
        assert store.changes(before, store.head()) == [r for r in records if r.key not in seen]
        seen.update(record.key for record in records)

    round_trip()
    records, problems = examined(store)
    assert ({record.key for record in records}, problems) == (seen, [])


def test_a_deep_page_and_a_long_run_come_back(store):
    tree = Node(role="button")
    for _ in range(120):
        tree = Node(role="group", children=(tree,))
    records = [sealed(PageView(page="/", source="dom", tree=tree)), observation(1, steps=2500)]
    assert store.changes(None, store.commit(records, "Add", START)) == records


def test_a_commit_adds_only_what_is_new(store):
    first = store.commit([note(1), note(1)], "One", START)
    assert store.commit([note(1)], "Again", START) is None
    assert store.commit([], "Nothing", START) is None
    assert store.head() == first
    second = store.commit([note(1), note(2)], "Two", START)
    assert store.changes(first, second) == [note(2)]
    assert store.changes(second, first) == []


def test_a_commit_that_fails_stores_nothing(store):
    before = store.head()
    with pytest.raises(InputError):
        store.commit([note(1), sealed(replace(observation(1), attempt=2**64))], "Both", START)
    assert (store.head(), store.is_empty()) == (before, True)
    assert store.commit([note(1)], "One", START)


def test_a_store_keeps_its_id_and_history_when_reopened(make_store):
    store = make_store()
    head = store.commit([observation(1)], "Ingest", START)
    store.close()
    again = make_store(store.folder)
    assert (again.project_id, again.head()) == (store.project_id, head)
    assert make_store().project_id != store.project_id


def test_threads_can_share_a_store(store):
    def work(number):
        store.commit([observation(number // 2)], "Ingest", START)
        return len(store.changes(None, store.head()))

    with ThreadPoolExecutor(4) as pool:
        assert min(pool.map(work, range(40))) >= 1
    assert len(store.log(None)) == 2 + 20


@pytest.mark.parametrize("message", ["--amend", "-m", 'it\'s "ü" %s ?\n\nbody'])
def test_the_log_keeps_a_message_as_text(store, message):
    parent = store.head()
    head = store.commit([note(1)], message, START + 999)
    [commit] = store.log(1)
    assert (commit.hash, commit.at, commit.message) == (head, START, message)
    assert commit.parents == (parent,)


def test_a_path_leads_from_just_after_one_commit_to_another(store):
    made = fill(store, 12)
    assert [commit.hash for commit in store.path(made[0], made[-1])] == made[1:]
    assert [commit.hash for commit in store.path(None, made[-1])][2:] == made
    assert store.path(made[3], made[3]) == []
    assert store.path(made[5], made[2]) is None
    assert store.path("0" * len(made[0]), made[-1]) is None
    assert store.changes(None, store.path(None, made[0])[0].hash) == []


def test_a_commit_is_found_by_hash_distance_tag_or_time(store):
    made = fill(store, 8)
    store.tag("v1.0", made[4][:10])
    expected = {
        made[2]: 2, made[2][:9].upper(): 2, "HEAD": 7, "head~": 6, "HEAD~3": 4, "HEAD^^": 5,
        "v1.0": 4, "v1.0~2": 2, iso(minute(3)): 3, iso(minute(3) - 1): 2,
        "2026-05-15 16:05+02:00": 5, "2026-05-16": 7,
    }  # fmt: skip
    assert {ref: made.index(store.resolve(ref)) for ref in expected} == expected
    assert store.changes(None, store.resolve("1999-01-01")) == []


@pytest.mark.parametrize("ref", ["", "nope", "HEAD~99", "2026-13-01", "%", "0" * 40, "WORKING"])
def test_an_unknown_commit_is_a_usage_error(store, ref):
    with pytest.raises(UsageError, match=r"qamem log|first commit"):
        store.resolve(ref)


def test_a_tag_stays_where_it_was_put(store):
    first, second = fill(store, 2)
    assert store.tag("release", first) == store.tag("release", first) == first
    with pytest.raises(UsageError, match="already on"):
        store.tag("release", second)
    for name in ("-d", "HEAD", "main", "a b", "a..b", "a.lock", "é", "", second):
        with pytest.raises(UsageError, match="cannot name a tag"):
            store.tag(name)
    assert store.untag("release") == first
    assert store.tags() == {}


def test_sql_reads_the_tables_and_their_history(store):
    head = store.commit([observation(0, steps=1)], "Ingest", START)

    def rows(query, limit=10):
        return store.sql(query, limit, 30).rows

    assert rows("SELECT started_at, status FROM test_runs; -- done") == [(iso(START), "passed")]
    assert rows("SELECT commit_hash FROM dolt_log", limit=1) == [(head,)]
    assert rows("SELECT to_page, to_locator, diff_type FROM dolt_diff_selector_history") == [
        ("/cart", "getByRole('button', { name: 'Add item 0' })", "added")
    ]
    assert rows("SELECT dolt_hashof('HEAD'), replace('delete;', ';', '')") == [(head, "delete")]


def test_sql_that_fails_names_the_tables(store):
    with pytest.raises(StoreError, match=r"selector_history, test_runs"):
        store.sql("SELECT * FROM selectors", 10, 30)


def test_sql_changes_nothing_anywhere(store, tmp_path):
    store.commit([note(1)], "One", START)
    head, elsewhere = store.head(), tmp_path / "elsewhere"
    for query in [
        "", "DELETE FROM insights", "DROP TABLE insights", "CREATE TEMP TABLE t (a INT)", "BEGIN",
        "WITH a AS (SELECT 1) UPDATE insights SET content = 'x'", "SELECT 1; DELETE FROM insights",
        "SELECT 1; SELECT 2", "SELECT dolt_commit('--allow-empty', '-m', 'x')",
        "SELECT DOLT_RESET('--hard', 'HEAD~1')", "SELECT `dolt_tag`('x')", "SELECT dolt_gc()",
        f"SELECT dolt_remote('add', 'x', 'file://{elsewhere}')", "CALL DOLT_TAG('x')",
        f"ATTACH '{elsewhere}' AS other", f"VACUUM INTO '{elsewhere}'", "VACUUM",
        f"SELECT 1 INTO OUTFILE '{elsewhere}'", "PRAGMA user_version = 7",
    ]:  # fmt: skip
        with pytest.raises(StoreError):
            store.sql(query, 10, 30)
    assert (store.head(), store.tags(), examined(store)) == (head, {}, ([note(1)], []))
    assert not elsewhere.exists()


def test_sql_that_would_run_for_hours_is_stopped(store):
    store.commit([observation(1, steps=100)], "Ingest", START)
    tables = ", ".join(f"selector_history AS {name}" for name in "abcdef")
    with pytest.raises(StoreError, match=r"stopped after 0\.2 s"):
        store.sql(
            f"SELECT SUM(a.seq + b.seq + c.seq + d.seq + e.seq + f.seq) FROM {tables}", 1, 0.2
        )


def test_compacting_keeps_all_history(store):
    made = fill(store, 20)
    store.tag("early", made[1])
    log = store.log(None)
    store.compact()
    assert store.log(None) == log
    assert store.changes(None, store.resolve("early")) == [note(0), note(1)]
    assert store.commit([note(99)], "After", minute(99))
    assert store.sql("SELECT COUNT(*) FROM insights", 1, 30).rows == [(21,)]


def repeated(run, number, **changes):
    return sealed(replace(run, at=minute(number), **changes))


def stored_rows(store, table):
    with store.reading() as engine:
        return engine.run(f"SELECT COUNT(*) FROM {table}").rows[0][0]


def test_a_repeated_pass_is_a_short_row_and_a_query_sees_it_in_full(store):
    first = sealed(replace(observation(1), scripts={"a": "1", "b": None}, git_commit="c0ffee"))
    again = repeated(first, 2, scripts={"b": None, "a": "1"}, git_commit="decade")
    failed = repeated(first, 3, status="failed")
    provenance = repeated(first, 4, source="checkout", status=None, steps=())
    runs = [first, again, failed, provenance]
    for run in runs:
        store.commit([run], "Ingest", run.at)
    assert examined(store) == (runs, [])
    assert [stored_rows(store, each) for each in ("selector_history", "run_details")] == [4, 1]

    for opening in ("", "WITH unused AS (SELECT 1) "):
        found = store.sql(
            f"{opening}SELECT r.id, r.title, r.git_commit, r.scripts, COUNT(s.seq) "
            "FROM test_runs r LEFT JOIN selector_history s ON s.test_run_id = r.id "
            "GROUP BY 1, 2, 3, 4 ORDER BY 1",
            9,
            30,
        )
        assert found.rows == [
            (run.key, "fills the cart", run.git_commit, '{"a":"1","b":null}', len(run.steps))
            for run in runs
        ]


def test_a_suites_repeated_passes_cost_under_half_a_kilobyte_each(store, engine):
    suite = [observation(number, steps=20) for number in range(200)]
    sizes = []
    for day in range(4):
        runs = [
            repeated(run, 1000 * day + n, git_commit=f"{day:040}") for n, run in enumerate(suite)
        ]
        store.commit(runs, "Ingest", START)
        if engine == "dolt":
            store.compact()  # it keeps each statement's working set until then
        sizes.append(store.size())
    assert (sizes[-1] - sizes[0]) / 3 / len(suite) < 500


def test_a_writer_goes_on_while_history_is_read(store):
    head = store.commit([note(number) for number in range(1200)], "Add", START)
    records = store.stream(None, head)
    first = next(records)
    with ThreadPoolExecutor(1) as other:
        assert other.submit(store.commit, [note(5000)], "Meanwhile", START).result(30)
    assert progress.current() == "Reading history: 0 of 1,200 records"
    assert [first, *records] == [note(number) for number in range(1200)]
    assert progress.current() is None


def test_the_past_can_be_read_after_its_rows_were_deleted_by_hand(store):
    head = store.commit([observation(1)], "Add", START)
    with store.writing() as engine:
        for table in ("test_runs", "selector_history", "run_details"):
            engine.run(f"DELETE FROM {table}")
        engine.call("commit", "-A", "-m", "By hand")
    assert store.changes(None, head) == [observation(1)]


def test_a_transition_is_listed_once_however_many_runs_took_it(store):
    store.commit([observation(1), observation(2)], "Add", START)
    store.commit([observation(3)], "Add", START)
    listed = store.sql("SELECT from_page, to_page, via FROM page_transitions", 9, 30)
    assert listed.rows == [("/cart", "/checkout", "locator('#checkout')")]


def test_rows_changed_by_hand_are_found(store):
    store.commit([observation(1), observation(2), note(3)], "Add", START)
    with store.writing() as engine:
        engine.run("UPDATE insights SET content = 'Trust me'")
        engine.run("DELETE FROM test_runs WHERE id = ?", [observation(1).key])
        engine.call("commit", "-A", "-m", "By hand")
        engine.run("DELETE FROM page_transitions")
    assert examined(store)[1] == [
        "page_transitions has changes that were never committed.",
        "selector_history has 2 rows that belong to no run.",
        f"{note(3).key} in insights was altered: it no longer fits its key.",
    ]
