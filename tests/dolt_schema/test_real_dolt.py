"""What only DoltHub's own `dolt` can show. Without one on PATH, all but the first are skipped."""

import json
import os
import random
import shutil
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path

import pytest

from qamem.client import CallError
from qamem.dolt_schema import EngineSettings, exports, migrations, open_store, remotes
from qamem.dolt_schema.embedded import Embedded
from qamem.dolt_schema.mysql import ServerAddress
from qamem.dolt_schema.supervisor import Child, free_port, refuse_old
from qamem.domain.errors import StoreError
from tests.support.answers import answers
from tests.support.corpus import SHOP
from tests.support.records import record, step
from tests.support.sealed import START, note, observation
from tests.support.stores import examined, needs_dolt

DOLT = EngineSettings("dolt")
FORMATS = Path(__file__).parents[1] / "formats"


def test_a_dolt_that_would_ignore_its_password_is_refused():
    with pytest.raises(StoreError, match=r"1\.45\.6.*Upgrade Dolt to 1\.46"):
        refuse_old("dolt version 1.45.6\nWarning: the latest is 2.3.1")
    for version in ("1.46.0", "1.100.2", "2.3.1"):
        refuse_old(f"dolt version {version}")


def dolt(repository, *arguments):
    done = subprocess.run(["dolt", *arguments], cwd=repository, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def opened():
    with ExitStack() as stack:
        yield lambda *arguments: stack.enter_context(closing(open_store(*arguments)))


@pytest.fixture
def serve(tmp_path):
    """Starts somebody else's `dolt sql-server`, with any more options."""
    folder = tmp_path / "server"
    folder.mkdir()
    address = ServerAddress("127.0.0.1", free_port(), "root", "made-up-root", "team")
    command = ["dolt", "sql-server", "--host", address.host, "--port", str(address.port)]
    environ = os.environ | {
        "DOLT_ROOT_PASSWORD": address.password,
        "DOLT_ROOT_HOST": "%",
        "DOLT_DISABLE_EVENT_FLUSH": "1",
    }

    def start(*options):
        child = Child([*command, *options], folder, environ, folder / "log")
        started.callback(child.stop)
        child.wait_for(address)
        return address

    with ExitStack() as started:
        yield start


def settings_of(address):
    url = f"mysql://{address.user}:{address.password}@{address.host}:{address.port}/team"
    return EngineSettings("dolt", url=url)


@needs_dolt
def test_the_shops_story_has_the_same_answers_and_the_stock_commands_read_it(make_live, local):
    live = make_live(QAMEM_ENGINE="dolt")
    story = json.loads((SHOP / "expected.json").read_text())["story"]["order"]
    for workspace in (live, local):
        workspace.ingest_corpus(*story)
    assert answers(live) == answers(local)
    assert live.operate("check")["ok"]
    assert live.operate("diff") and live.operate("revert", ref="HEAD")
    commits = live.operate("log")["commits"]
    repository = live.root / ".qamem/dolt/memory"
    failed = "SELECT DISTINCT locator FROM selector_history WHERE verdict = 'failed'"
    for _ in ("while the daemon runs", "after it stops"):
        log = dolt(repository, "log", "--oneline")
        assert all(commit["hash"] in log for commit in commits)
        assert "Place order" in dolt(repository, "diff", commits[-2]["hash"], "HEAD", "journal")
        assert "#checkout-btn" in dolt(repository, "sql", "-q", failed)
        live.reopen()


@needs_dolt
def test_a_repository_elsewhere_in_the_project_survives_git_clean(live):
    subprocess.run(["git", "init", "-q"], cwd=live.root, check=True)
    live.write(".qamem/config.toml", 'engine = "dolt"\ndolt_path = "qa/memory"\n')
    live.ingest_records(record(step("click", "#pay")))
    live.reopen()
    subprocess.run(["git", "clean", "-fdxq"], cwd=live.root, check=True)
    assert "places an order" in dolt(live.root / "qa/memory", "sql", "-q", "TABLE test_runs")
    assert live.operate("check")["ok"]


@needs_dolt
def test_a_silent_remote_holds_up_no_write(tmp_path, opened):
    store = opened(tmp_path, DOLT)
    with ThreadPoolExecutor(1) as other, socket.create_server(("127.0.0.1", 0)) as silent:
        remotes.add(store, "origin", f"http://127.0.0.1:{silent.getsockname()[1]}/qa/memory")
        pushing = other.submit(remotes.push, store, "origin")
        with silent.accept()[0]:
            assert store.commit([note(1)], "Meanwhile", START) == store.log(1)[0].hash
            assert not pushing.done()
            store.close()  # or Dolt would go on trying
    assert isinstance(pushing.exception(), StoreError)


@needs_dolt
def test_a_kill_of_the_daemon_or_of_dolt_during_an_ingest_loses_nothing(make_live):
    live, chance, promised = make_live(QAMEM_ENGINE="dolt"), random.Random(1), 0

    def ingest(batch):
        steps = [step("click", f"#item{batch}x{place}") for place in range(5)]
        live.ingest_records(*(record(*steps, title=f"{batch}.{n}") for n in range(8)))

    for batch, victim in enumerate(["daemon", "dolt"] * 3):
        live.operate("init")
        started = time.monotonic()
        ingest(f"{batch}a")
        seconds, promised = time.monotonic() - started, promised + 8
        serving = (live.root / ".qamem/dolt/memory/.dolt/sql-server.info").read_text()
        pid = live.pid() if victim == "daemon" else int(serving.partition(":")[0])
        with ThreadPoolExecutor(1) as other:
            cut_short = other.submit(ingest, f"{batch}b")
            time.sleep(chance.uniform(0, seconds))
            os.kill(pid, signal.SIGKILL)
            with suppress(CallError):
                cut_short.result()
        stored = live.operate("status")["runs"]
        assert stored in ((promised, promised + 8) if cut_short.exception() else (promised + 8,))
        assert live.operate("check")["ok"]
        promised = live.operate("status")["runs"]


@needs_dolt
def test_a_repository_of_format_1_opens_whole(tmp_path, opened, monkeypatch):
    shutil.copyfile(FORMATS / "1.db", tmp_path / "1.db")
    with monkeypatch.context() as earlier, closing(Embedded(tmp_path / "1.db")) as sample:
        earlier.setattr(migrations, "MIGRATIONS", migrations.MIGRATIONS[:1])
        with closing(open_store(tmp_path / "store", DOLT)) as store, store.writing() as engine:
            for table in sample.tables() - {"migrations", "project"}:
                engine.insert(table, *sample.run(f"SELECT * FROM {table}"))
            before = engine.call("commit", "-A", "-m", "As format 1 wrote it")
            store.tag("old")
    store = opened(tmp_path / "store", DOLT)
    chapters = exports.read((FORMATS / "1.jsonl").read_bytes(), "sample")
    released = {each.key: each for chapter in chapters for each in chapter.records}
    assert {each.key: each for each in store.changes(None, store.resolve("old"))} == released
    assert store.changes(before, store.head()) == []
    store.commit([observation(9)], "Ingest", START)
    records, problems = examined(store)
    assert (len(records), problems) == (len(released) + 1, [])
    assert (store.folder / "backups/format-1").is_dir()


@needs_dolt
def test_check_finds_a_flipped_bit_in_the_repository(tmp_path, opened):
    with closing(open_store(tmp_path, DOLT)) as store:
        store.commit([note(1, "a needle to find")], "One", START)
        store.commit([note(2)], "Two", START)
        store.compact()
    store = opened(tmp_path, DOLT)
    assert examined(store)[1] == []
    files = [path for path in (tmp_path / "dolt/memory/.dolt/noms").rglob("*") if path.is_file()]
    with max(files, key=lambda path: path.stat().st_size).open("r+b") as file:
        byte = file.read(200)[-1]
        file.seek(199)
        file.write(bytes([byte ^ 1]))
    with store.aside() as engine:
        assert "fsck" in engine.damage()[0]


@needs_dolt
def test_a_user_without_admin_rights_can_store_and_is_told_what_sharing_needs(
    serve, tmp_path, opened
):
    root = serve()
    root.create_database()
    root.ask("CREATE USER ana IDENTIFIED BY 'made-up'")
    root.ask("GRANT ALL ON team.* TO ana")
    store = opened(tmp_path / "ana", settings_of(replace(root, user="ana", password="made-up")))
    store.commit([note(1)], "One", START)
    for refused in (store.compact, lambda: remotes.add(store, "origin", str(tmp_path / "remote"))):
        with pytest.raises(StoreError, match=r"admin rights.*GRANT EXECUTE ON PROCEDURE"):
            refused()
    for procedure in ("remote", "fetch", "push", "backup", "gc"):
        root.ask(f"GRANT EXECUTE ON PROCEDURE team.dolt_{procedure} TO ana")
    remotes.add(store, "origin", str(tmp_path / "remote"))
    remotes.push(store, "origin")
    store.compact()


@needs_dolt
@pytest.mark.skipif(
    [name for _, name in socket.if_nameindex()] != ["lo"],
    reason="Dolt serves a remote on every interface: run this under `unshare -n`, with lo up",
)
def test_a_server_with_a_password_serves_as_a_remote(serve, tmp_path, opened, monkeypatch):
    root = serve("--remotesapi-port", str(port := free_port()))
    team = opened(tmp_path / "team", settings_of(root))
    team.commit([note(1)], "One", START)
    url = f"http://127.0.0.1:{port}/team"
    monkeypatch.delenv("DOLT_REMOTE_PASSWORD", raising=False)
    with closing(open_store(tmp_path / "ours", DOLT)) as ours:
        with pytest.raises(StoreError, match=r"sign in.*--user"):
            remotes.clone(ours, url, START)
        with pytest.raises(StoreError, match=r"DOLT_REMOTE_PASSWORD.*qamem stop"):
            remotes.clone(ours, url, START, user="root")
    monkeypatch.setenv("DOLT_REMOTE_PASSWORD", root.password)
    ours = opened(tmp_path / "ours", DOLT)
    remotes.clone(ours, url, START, user="root")
    ours.commit([note(2)], "Two", START)
    remotes.push(ours, "origin")
    assert examined(team) == ([note(1), note(2)], [])
