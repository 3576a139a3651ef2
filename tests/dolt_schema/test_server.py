"""The server engine, as far as it can be run without Dolt: on a real MySQL."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

import pytest
from hypothesis import given, settings

from qamem.dolt_schema import EngineSettings, migrations, open_store
from qamem.dolt_schema.checking import orphans
from qamem.dolt_schema.engine import EngineError
from qamem.dolt_schema.mysql import MySQL, ServerAddress
from qamem.dolt_schema.reading import StepCache, selected
from qamem.dolt_schema.rows import any_record, batches, insert_new
from qamem.dolt_schema.supervisor import Child, free_port
from qamem.dolt_schema.tables import COLUMNS_OF, RECORD_TABLES
from qamem.domain.errors import InputError, StoreError
from tests.support import mysql, strategies
from tests.support.sealed import note, observation
from tests.support.waiting import wait_until


@pytest.fixture
def address():
    return mysql.new_database()


@pytest.fixture
def database(address):
    with closing(MySQL(lambda: address)) as database:
        with database.transaction():
            migrations.apply(database, migrations.MIGRATIONS)
        yield database


def stored(database):
    return [
        record
        for table in RECORD_TABLES
        for keys in batches([key for (key,) in database.run(f"SELECT id FROM {table.name}").rows])
        for record in selected(database.select, table, keys, StepCache())
    ]


def url_of(address, tail=""):
    password = quote(address.password, safe="")
    return f"mysql://root:{password}@{address.host}:{address.port}/{address.database}{tail}"


def test_the_schema_has_exactly_the_columns_that_records_use(database):
    assert database.tables() == {"migrations", "project", *COLUMNS_OF}
    for table, columns in COLUMNS_OF.items():
        assert set(database.run(f"SELECT * FROM {table}").columns) == set(columns)


def test_a_migration_that_was_cut_off_goes_on(address):
    with closing(MySQL(lambda: address)) as database:
        first, *later = migrations.MIGRATIONS
        migrations.apply(database, [first])
        database.run("ALTER TABLE test_runs ADD COLUMN viewport LONGTEXT")
        migrations.apply(database, later)
        assert insert_new(database, [observation(1)]) == stored(database) == [observation(1)]


def test_every_record_comes_back_exactly(database):
    added = {}

    @settings(max_examples=25)
    @given(strategies.records())
    def insert(records):
        with database.transaction():
            assert insert_new(database, records) == [r for r in records if r.key not in added]
        added.update((record.key, record) for record in records)

    assert not any_record(database)
    insert()
    assert {record.key: record for record in stored(database)} == added
    assert any_record(database)
    assert orphans(database) == []


def test_a_transaction_that_fails_stores_nothing(database):
    with pytest.raises(EngineError, match="nowhere"), database.transaction():
        insert_new(database, [observation(1)])
        database.run("SELECT * FROM nowhere")
    assert stored(database) == []


def test_a_dropped_connection_is_made_again_but_never_inside_a_transaction(database, address):
    def drop():
        address.ask("KILL ?", database.run("SELECT CONNECTION_ID()").rows[0])

    drop()
    with database.transaction():
        insert_new(database, [note(1)])
    with pytest.raises(EngineError) as cut, database.transaction():
        insert_new(database, [note(2)])
        drop()
        insert_new(database, [note(3)])
    assert cut.value.trouble == "unreachable"
    assert stored(database) == [note(1)]


def test_a_query_reads_and_is_bounded(database):
    insert_new(database, [observation(1, steps=5)])
    found = database.query("/* all */ SELECT seq, '%s?; delete' AS t FROM selector_history;", 2, 30)
    assert found == (["seq", "t"], [(0, "%s?; delete"), (1, "%s?; delete")])
    assert database.query("SELECT REPLACE('a', 'a', 'b'), 1.5, x'ff'", 1, 30).rows == [
        ("b", "1.5", "ff")
    ]
    with pytest.raises(EngineError) as stopped:
        database.query("SELECT SLEEP(60)", 1, 0.2)
    assert stopped.value.trouble == "timeout"


def test_a_query_changes_nothing_anywhere(database):
    insert_new(database, [note(1)])
    [(folder,)] = database.run("SELECT @@secure_file_priv").rows
    file = folder + "written"
    for query in [
        "", "DELETE FROM insights", "DROP TABLE insights", "SET GLOBAL read_only = 1",
        "WITH a AS (SELECT 1) DELETE FROM insights", "EXPLAIN ANALYZE UPDATE insights SET id = 1",
        "SELECT 1; DELETE FROM insights", "CALL DOLT_RESET('--hard')", "SELECT dolt_commit ('-A')",
        f"SELECT 1 INTO OUTFILE '{file}'", f"SELECT '\\'' INTO/**/DUMPFILE '{file}' -- '",
        f"SELECT LOAD_FILE('{file}')",
    ]:  # fmt: skip
        with pytest.raises(EngineError) as refusal:
            database.query(query, 10, 30)
        assert refusal.value.trouble == "forbidden", query
    assert database.query(f"SELECT 1 /*! INTO OUTFILE '{file}' */", 1, 30).rows == [(1,)]
    assert stored(database) == [note(1)]
    assert not Path(file).exists()


def test_a_given_server_that_is_not_dolt_is_left_alone(address, tmp_path):
    absent = replace(address, database="absent")
    with pytest.raises(StoreError, match="is not a Dolt server"):
        open_store(tmp_path, EngineSettings("dolt", url=url_of(absent)))
    assert ("absent",) not in address.ask("SHOW DATABASES").rows


def test_a_refused_connection_names_the_server_but_not_the_password(address, tmp_path):
    for url, cause in [
        (url_of(replace(address, password="hunter2")), "Access denied"),
        (url_of(replace(address, password="hunter2"), "?tls=true"), "certificate"),
    ]:
        with pytest.raises(StoreError, match=f"{address.port}.*{cause}") as refusal:
            open_store(tmp_path, EngineSettings("dolt", url=url))
        assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    "url", ["me:hunter2@host/db", "mysql://me:hunter2@host", "mysql://me:hunter2/x@host:1/db"]
)
def test_a_malformed_url_is_refused_without_being_repeated(url):
    with pytest.raises(InputError, match="must look like") as refusal:
        ServerAddress.from_url(url)
    assert "hunter2" not in str(refusal.value)


def test_without_dolt_the_engine_says_what_to_do(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(StoreError, match="no `dolt` is on PATH"):
        open_store(tmp_path, EngineSettings("dolt"))


def test_a_server_that_ends_at_once_points_to_its_log(tmp_path):
    address = ServerAddress("127.0.0.1", free_port(), "root", "", "")
    command = [mysql.program(), "--no-defaults", "--validate-config", f"--port={address.port}"]
    child = Child([*command, "--no-such-option"], tmp_path, {}, tmp_path / "log")
    with pytest.raises(StoreError, match=r"did not start.*log"):
        child.wait_for(address)
    assert "no-such-option" in (tmp_path / "log").read_text()


def test_a_server_ends_when_its_parent_is_killed(tmp_path):
    code = (
        "import pathlib, sys; from qamem.dolt_schema.supervisor import Child\n"
        "here = pathlib.Path.cwd()\n"
        "child = Child(['/bin/sh', '-c', 'echo $$; exec sleep 600'], here, {}, here / 'log')\n"
        "sys.stdin.read()"
    )
    log = tmp_path / "log"
    with subprocess.Popen(
        [sys.executable, "-Pc", code], cwd=tmp_path, stdin=subprocess.PIPE
    ) as parent:
        pid = int(wait_until(lambda: log.exists() and log.read_text()))
        parent.send_signal(signal.SIGKILL)

    def gone():
        try:
            os.kill(pid, 0)
        except ProcessLookupError:
            return True
        return False

    assert wait_until(gone)


@pytest.mark.skipif(not shutil.which("dolt"), reason="no `dolt` on PATH")
def test_the_stock_dolt_command_reads_a_repository_kept_where_we_were_told(tmp_path):
    where = EngineSettings("dolt", path=".zibby/memory")
    with closing(open_store(tmp_path / ".qamem", where)) as store:
        head = store.commit([observation(1)], "Ingest one run", 0)
    shown = subprocess.run(
        ["dolt", "show", head],
        cwd=tmp_path / where.path,
        capture_output=True,
        text=True,
        check=True,
    )
    assert "Ingest one run" in shown.stdout
    assert "Add item 7" in shown.stdout
