"""The doltlite file: what can go wrong with it, and who else can read it."""

import json
import os
import random
import re
import signal
import sqlite3
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from qamem.dolt_schema import open_store, remotes
from qamem.dolt_schema.embedded import FILE_FORMAT, Embedded
from qamem.dolt_schema.libdoltlite import library
from qamem.domain.errors import StoreError
from tests.support.remotes import http_remote
from tests.support.sealed import START, minute, note, observation
from tests.support.stores import examined

PRELUDE = """
import os, resource, sys
from pathlib import Path
sys.path.append(sys.argv[2])
from qamem.dolt_schema import open_store
from qamem.domain.errors import StoreError
from tests.support.sealed import START, note, observation
folder = Path(sys.argv[1])
"""


@pytest.fixture
def engine():
    return "doltlite"


def child(code, folder):
    script = PRELUDE + textwrap.dedent(code)
    command = [sys.executable, "-P", "-c", script, folder, Path(__file__).parents[2]]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def said_by(code, folder):
    with child(code, folder) as process:
        lines = process.stdout.read().splitlines()
    assert process.returncode == 0
    return lines


@pytest.mark.parametrize("kept", [0, 0.1, 0.7, 0.99])
def test_a_truncated_file_is_noticed_and_there_is_a_way_on(make_store, kept):
    store = make_store()
    for number in range(20):
        store.commit([observation(number)], "Ingest", minute(number))
    store.close()
    path = store.folder / "memory.db"
    os.truncate(path, int(path.stat().st_size * kept))
    with pytest.raises(StoreError, match=r"lost its latest commits.*delete .*doltlite\.head"):
        make_store(store.folder)
    (store.folder / "doltlite.head").unlink()
    again = make_store(store.folder)
    again.commit([observation(number) for number in range(20)], "Again", START)
    assert examined(again) == ([observation(number) for number in range(20)], [])


def test_a_deleted_store_starts_afresh(make_store):
    store = make_store()
    store.commit([note(1)], "One", START)
    store.close()
    (store.folder / "memory.db").unlink()
    assert make_store(store.folder).is_empty()


def test_a_flipped_byte_is_found(make_store):
    store = make_store()
    store.commit([note(1, "a needle to find")], "One", START)
    store.compact()
    store.close()
    path = store.folder / "memory.db"
    path.write_bytes(path.read_bytes().replace(b"a needle", b"a noodle"))
    with pytest.raises(StoreError, match="backup"):
        examined(make_store(store.folder))


def test_any_flipped_bit_is_harmless_or_named_with_the_way_back(make_store, tmp_path):
    store, runs = make_store(), [observation(number) for number in range(3)]
    for run in runs:
        store.commit([run], "Ingest", START)
    store.close()
    path = store.folder / "memory.db"
    whole, named = path.read_bytes(), 0
    for place in random.Random(1).sample(range(8, len(whole)), 20):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
        try:
            with closing(open_store(store.folder)) as opened:
                records, problems = examined(opened)
            assert problems or records == runs
        except StoreError as error:
            named += 1
            assert re.search(r"damaged.*backup.*qamem clone|lost its latest", str(error))
    assert named > 10


def _newer_doltlite(path):
    open_store(path.parent).close()
    content = path.read_bytes()
    assert content[4] == FILE_FORMAT
    path.write_bytes(content[:4] + bytes([FILE_FORMAT + 1]) + content[5:])


def _plain_sqlite(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("CREATE TABLE mine (a)")


def _someone_elses(path):
    with closing(Embedded(path)) as engine:
        engine.run("CREATE TABLE mine (a)")


def _newer(path):
    with closing(open_store(path.parent)) as store, store.writing() as engine:
        engine.run("INSERT INTO migrations VALUES (99, 'From the future')")
        engine.call("commit", "-A", "-m", "Migrate")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: path.write_text("not a database, " * 50), "not a database"),
        (_plain_sqlite, "plain SQLite"),
        (_someone_elses, "not qamem's"),
        (_newer_doltlite, "newer doltlite.*Upgrade qamem"),
        (_newer, "format 99.*Upgrade qamem"),
    ],
)
def test_a_file_that_cannot_be_ours_is_refused_untouched(tmp_path, make, cause):
    path = tmp_path / "memory.db"
    make(path)
    before = path.read_bytes()
    with pytest.raises(StoreError, match=f"memory.db.*{cause}"):
        open_store(tmp_path)
    assert path.read_bytes() == before


def test_a_full_disk_is_an_error_that_the_store_gets_over(make_store, tmp_path):
    said = said_by(
        """
        def fill_disk_at(size):
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

        def attempt(action):
            try:
                action()
            except StoreError as error:
                print(error)

        fill_disk_at(3000)
        attempt(lambda: open_store(folder))
        assert not list(folder.iterdir())
        fill_disk_at(resource.RLIM_INFINITY)
        store = open_store(folder)
        head = store.commit([note(1)], "One", START)
        fill_disk_at(store.size() + 2000)
        attempt(lambda: store.commit([observation(2, steps=200)], "Too much", START))
        fill_disk_at(3000)
        attempt(store.compact)
        assert store.head() == head and store.changes(None, head) == [note(1)]
        fill_disk_at(resource.RLIM_INFINITY)
        assert store.commit([observation(2, steps=200)], "Now it fits", START)
        """,
        tmp_path / "full",
    )
    assert ["Is the disk full?" in line for line in said] == [True] * 3, said
    assert examined(make_store(tmp_path / "full")) == ([observation(2, steps=200), note(1)], [])


def test_a_read_only_file_can_be_read_and_says_why_it_cannot_be_written(tmp_path):
    said = said_by(
        """
        import tempfile
        open_store(folder).close()
        content = (folder / "memory.db").read_bytes()
        if os.geteuid() == 0:  # root may write to anything
            os.seteuid(65534)
        with tempfile.TemporaryDirectory(dir="/tmp") as name:
            mine = Path(name, "memory.db")
            mine.write_bytes(content)
            mine.chmod(0o444)
            store = open_store(mine.parent)
            try:
                store.commit([note(1)], "One", START)
            except StoreError as error:
                print(error)
            print(len(store.log(None)))
            mine.chmod(0o644)
            print(bool(store.commit([note(1)], "One", START)))
        """,
        tmp_path,
    )
    assert "Check that you may write to it" in said[0]
    assert said[1:] == ["2", "True"]


def test_a_kill_loses_no_acknowledged_commit(make_store, tmp_path):
    code = """
        store = open_store(folder)
        for number in range(10_000):
            print(store.commit([observation(number, steps=20)], "Ingest", START), flush=True)
    """
    with child(code, tmp_path) as process:
        acknowledged = [process.stdout.readline().strip() for _ in range(30)]
        process.send_signal(signal.SIGKILL)
    store = make_store(tmp_path)
    assert set(acknowledged) <= {commit.hash for commit in store.log(None)}
    assert examined(store)[1] == []


def test_a_backup_is_a_whole_store(store, make_store, tmp_path):
    store.commit([note(1)], "One", START)
    store.tag("v1")
    assert store.backup(tmp_path / "memory") == tmp_path / "memory.db"
    copy = make_store(tmp_path)
    assert (copy.log(None), copy.tags()) == (store.log(None), store.tags())


def test_a_commit_of_twenty_steps_stays_small(store):
    before = store.size()
    for number in range(150):
        store.commit([observation(number, steps=20)], "Ingest 1 run", minute(number))
    assert (store.size() - before) / 150 < 30_000


def test_an_http_remote_carries_commits_and_tags(make_store, tmp_path):
    ours, theirs = make_store(), make_store()
    ours.commit([observation(1)], "Ours", START)
    ours.tag("v1")
    with http_remote(tmp_path) as url:
        remotes.add(ours, "origin", url)
        remotes.push(ours, "origin")
        remotes.clone(theirs, url, START)
        theirs.commit([observation(2)], "Theirs", START)
        remotes.push(theirs, "origin")
        remotes.pull(ours, "origin", START)
    assert (ours.log(None), ours.tags()) == (theirs.log(None), theirs.tags())
    with pytest.raises(StoreError, match=r"Could not push.*server is up"):
        remotes.push(ours, "origin")


def test_dolthubs_own_package_reads_the_history(store, tmp_path):
    import _sqlite3

    if not hasattr(_sqlite3, "__file__"):
        pytest.skip("the doltlite package cannot load into a Python with SQLite built in")
    first = store.commit([observation(0, steps=1)], "First", minute(0))
    store.commit([observation(1, steps=1)], "Second", minute(1))
    script = tmp_path / "read.py"
    script.write_text(
        "import doltlite, json, sqlite3, sys\n"
        "run = sqlite3.connect(sys.argv[1]).execute\n"
        "log = run('SELECT commit_hash, message FROM dolt_log').fetchall()\n"
        "diff = 'SELECT to_locator FROM dolt_diff_selector_history(?, ?)'\n"
        "print(json.dumps([log, run(diff, (sys.argv[2], 'HEAD')).fetchall()]))\n"
    )
    command = [sys.executable, "-P", script, store.folder / "memory.db", first]
    log, diff = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert log == [[commit.hash, commit.message] for commit in store.log(None)]
    assert diff == [["getByRole('button', { name: 'Add item 7' })"]]


def test_the_interpreters_own_sqlite_is_left_alone(store):
    assert library() and "doltlite" not in sys.modules
    with closing(sqlite3.connect(":memory:")) as plain, pytest.raises(sqlite3.OperationalError):
        plain.execute("SELECT doltlite_engine()")


def test_jobs_that_push_at_once_lose_nothing(store, tmp_path):
    remotes.add(store, "origin", str(tmp_path / "remote.db"))
    remotes.push(store, "origin")
    code = """
        from qamem.dolt_schema import remotes
        store = open_store(folder)
        remotes.clone(store, str(folder.with_name("remote.db")), START)
        for number in range(10):
            store.commit([note(number, folder.name)], "Add", START)
            for attempt in range(200):
                try:
                    remotes.pull(store, "origin", START)
                    remotes.push(store, "origin")
                    break
                except StoreError:
                    continue
    """
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: said_by(code, tmp_path / name), "abc"))
    remotes.pull(store, "origin", START)
    assert len(examined(store)[0]) == 30
