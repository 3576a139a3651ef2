import os
import secrets
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest

from qamem.pg_index import cluster, embedder
from qamem.pg_index.mirror import EXACT_UP_TO, Document
from qamem.pg_index.server import PrivatePostgres
from tests.support.records import record, step
from tests.support.waiting import wait_until

PAY, COUPON = "locator('#pay-btn')", "locator('#coupon')"


def learn(workspace, selector):
    workspace.ingest_records(record(step("click", selector)), record(step("click", selector)))


def ask(workspace, query="pay button"):
    result = workspace.call("memory_recall", query=query)
    return [item["locator"] for item in result["items"]], result["mode"], result["degraded"]


@pytest.fixture
def private(make_local):
    """A workspace on its own Postgres, caught up."""
    workspace = make_local(index=True, QAMEM_PG_DSN="")
    learn(workspace, "#pay-btn")
    assert workspace.memory.indexer.wait(120)
    return workspace


def test_the_first_recall_of_a_cold_daemon_is_hybrid(make_live):
    live = make_live(index=True)
    live.ingest_corpus("story/01-pass", "story/02-pass")
    assert live.json("status", "--wait")["index"]["state"] == "ready"
    live.reopen()
    shown = live.cli("recall", "What locator passed for the checkout button?").stdout
    assert "locator('#checkout-btn')" in shown.splitlines()[0]
    assert "2 runs: run_" in shown.splitlines()[1]
    assert "by hybrid search" in shown
    assert live.json("status")["recall"]["reasons"] == {"ok": 1}
    piped = live.cli("recall", "-", input="\ufeffWhat locator passed for the checkout button?\r\n")
    assert piped.stdout == shown


def test_an_ingest_is_visible_even_while_the_mirror_has_not_heard_of_it(private, monkeypatch):
    monkeypatch.setattr(private.memory, "_subscribers", [])
    learn(private, "#coupon")
    assert ask(private, "coupon") == ([COUPON], "hybrid", [])
    assert private.memory.indexer.status().pending == 1


def test_without_postgres_recall_is_lexical_and_the_index_catches_up_by_itself(
    make_local, tmp_path
):
    server = PrivatePostgres(tmp_path)
    link = Path("/tmp", f"qamem-test-{secrets.token_hex(4)}")  # a socket's path must be short

    def start():
        """Each start has a new socket, so the DSN goes through a link."""
        link.unlink(missing_ok=True)
        dsn = server.start()
        link.symlink_to(dsn.split()[0].removeprefix("host="))
        return f"{dsn} host={link}"

    try:
        workspace = make_local(index=True, QAMEM_PG_DSN=start())
        indexer = workspace.memory.indexer
        learn(workspace, "#pay-btn")
        assert indexer.wait(120)

        server.stop()
        assert ask(workspace) == ([PAY], "lexical", ["postgres"])
        learn(workspace, "#coupon")
        assert ask(workspace, "coupon") == ([COUPON], "lexical", ["postgres"])
        assert workspace.call("memory_recall", query="discount")["reason"] == "index_unavailable"
        listed = workspace.call("memory_recall", query="discount", pageUrl="/cart")
        assert (listed["mode"], len(listed["items"])) == ("structured", 2)
        assert not indexer.wait(60)
        assert (indexer.status().state, indexer.status().pending) == ("degraded", 1)

        start()
        wait_until(lambda: indexer.status().state == "ready")
        assert ask(workspace, "coupon") == ([COUPON], "hybrid", [])
    finally:
        server.stop()
        shutil.rmtree(server.home)
        link.unlink()


def test_without_the_model_recall_is_lexical_and_says_why(make_local, monkeypatch, tmp_path):
    workspace = make_local(index=True)
    with monkeypatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path))
        patch.setenv("HF_HUB_OFFLINE", "1")
        learn(workspace, "#pay-btn")
        assert not workspace.memory.indexer.wait(120)
        assert ask(workspace) == ([PAY], "lexical", ["model"])
        assert workspace.call("memory_recall", query="purchase")["reason"] == "embed_failed"
        assert "Could not download the model" in workspace.memory.indexer.status().detail
    wait_until(lambda: workspace.memory.indexer.wait(120))
    assert ask(workspace) == ([PAY], "hybrid", [])


def test_another_of_fastembeds_models_gets_an_index_of_its_own(make_local, monkeypatch, tmp_path):
    """Its files are the default's, laid out as fastembed caches them, so nothing is downloaded."""
    name, default = "sentence-transformers/all-MiniLM-L6-v2", embedder.fetch_model()
    workspace = make_local(index=True)
    learn(workspace, "#pay-btn")
    assert workspace.memory.indexer.wait(120)
    before = workspace.memory.indexer.mirror.replica.schema("")
    monkeypatch.setattr(embedder, "user_cache", lambda: tmp_path)
    cached = embedder.model_folder(name) / "models--Qdrant--all-MiniLM-L6-v2-onnx"
    shutil.copytree(default, cached / "snapshots" / ("a" * 40))
    shutil.copyfile(default / embedder.WEIGHTS, cached / "snapshots" / ("a" * 40) / "model.onnx")
    (cached / "refs").mkdir()
    (cached / "refs/main").write_text("a" * 40)
    workspace.environ["QAMEM_MODEL"] = name
    workspace.reopen()
    assert workspace.memory.indexer.wait(120)
    assert workspace.memory.indexer.mirror.replica.schema("") != before
    found = workspace.call("memory_recall", query="payment", mode="vector")
    assert [item["locator"] for item in found["items"]] == [PAY]


def test_a_model_that_fastembed_lacks_is_named_with_those_that_it_has(make_local):
    workspace = make_local(index=True, QAMEM_MODEL="acme/best")
    learn(workspace, "#pay-btn")
    assert not workspace.memory.indexer.wait(120)
    assert ask(workspace)[:2] == ([PAY], "lexical")
    assert "paraphrase-multilingual" in workspace.memory.indexer.status().detail


def test_a_killed_private_postgres_is_started_again(private):
    indexer = private.memory.indexer
    killed = indexer.status().postgres_pid
    os.kill(killed, signal.SIGKILL)
    wait_until(lambda: indexer.status().postgres_pid not in (None, killed))
    assert indexer.wait(120)
    assert ask(private) == ([PAY], "hybrid", [])


@pytest.mark.parametrize("relation", ["documents", "pg_class"])
def test_a_corrupt_index_is_rebuilt(private, relation):
    with private.memory.indexer.mirror.database.connection() as connection:
        [file] = connection.execute("SELECT pg_relation_filepath(%s)", [relation]).fetchone()
    private.reopen()
    (cluster.home_of(private.root / ".qamem") / "data" / file).write_bytes(b"\xff" * 8192)
    ask(private)
    assert private.memory.indexer.wait(120)
    assert ask(private) == ([PAY], "hybrid", [])


def test_rebuilt_rollups_keep_the_vectors_and_drop_strays(private):
    indexer, embedded = private.memory.indexer, []
    ids, embed = indexer.mirror.ids(), indexer.embedder.embed_document
    indexer.mirror.apply([Document("stray", "insight", None, "left over")], [], "")
    indexer.embedder.embed_document = lambda text: embedded.append(text) or embed(text)
    private.memory.rebuild()
    assert indexer.wait(120)
    assert (indexer.mirror.ids(), embedded) == (ids, [])


def test_a_large_index_is_not_ready_until_it_has_its_graph(private):
    indexer = private.memory.indexer
    mirror, normal = indexer.mirror, np.random.default_rng(0).normal
    filler = [Document(f"filler-{n}", "insight", None, "filler") for n in range(EXACT_UP_TO)]
    mirror.apply(filler, [], mirror.cursor())
    mirror.embed_some(lambda texts: normal(size=(len(texts), 384)), len(filler))
    assert (indexer.status().state, indexer.status().pending) == ("indexing", 0)
    assert indexer.wait(120)
    assert (indexer.status().state, mirror.has_graph) == ("ready", True)


def test_a_copied_workspace_has_an_index_of_its_own(private, make_local, tmp_path):
    private.reopen()
    copy = make_local(shutil.copytree(private.root, tmp_path / "copy"), index=True, QAMEM_PG_DSN="")
    learn(copy, "#coupon")
    assert copy.memory.indexer.wait(120)
    assert private.memory.indexer.wait(120)
    assert ask(copy) == ([PAY], "hybrid", [])
    assert ask(private, "coupon")[0] == []


def test_an_unreachable_postgres_names_the_setting_to_correct(make_local, tmp_path):
    workspace = make_local(index=True, QAMEM_PG_DSN=f"host={tmp_path}")
    workspace.memory.indexer.wait(60)
    assert "correct QAMEM_PG_DSN" in workspace.memory.indexer.status().detail
