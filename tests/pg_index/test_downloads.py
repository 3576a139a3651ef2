import os
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from qamem.domain.errors import UnavailableError
from qamem.pg_index import programs
from qamem.pg_index.cache import build_once, user_cache
from qamem.pg_index.embedder import WEIGHTS, Embedder, fetch_model, model_folder


@pytest.fixture
def dead_network(monkeypatch):
    """Every request goes to a proxy of our own, which has bound its port and does not listen."""
    with socket.socket() as proxy:
        proxy.bind(("127.0.0.1", 0))
        for name in ("https_proxy", "HTTPS_PROXY"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.getsockname()[1]}")
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        yield


def test_a_folder_is_built_once_however_many_want_it(tmp_path):
    builds = []
    together = threading.Barrier(4)

    def build(draft):
        builds.append(draft)
        (draft / "file").write_text("whole")

    def want(_):
        together.wait()
        return (build_once(tmp_path / "thing", build) / "file").read_text()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(want, range(4))) == ["whole"] * 4
    assert len(builds) == 1


def test_what_a_killed_build_left_is_not_used(tmp_path):
    (tmp_path / "thing.draft").mkdir()
    (tmp_path / "thing.draft/half").touch()
    assert list(build_once(tmp_path / "thing", lambda draft: None).iterdir()) == []


def test_with_no_network_an_install_says_so_and_leaves_nothing(dead_network, monkeypatch, tmp_path):
    monkeypatch.setattr(programs, "server_cache", lambda: tmp_path)
    with pytest.raises(UnavailableError, match=r"Could not download postgres.*network"):
        programs.install("postgres", ["postgresql"])
    assert [path.suffix for path in (tmp_path / "programs").iterdir()] == [".lock"]


def test_a_filled_cache_needs_no_network(request):
    fetch_model()
    request.getfixturevalue("dead_network")
    embed = Embedder().embed
    pay, alike, unlike = map(embed, ["pay for the order", "checkout payment", "a walk in the park"])
    assert pay.shape == (384,)
    assert pay @ pay == pytest.approx(1, abs=1e-4)
    assert pay @ alike > pay @ unlike + 0.2


@pytest.mark.skipif(sys.platform != "linux", reason="the cache is laid out as on Linux")
def test_the_runtime_keeps_no_device_id_and_queues_no_report(request, tmp_path):
    fetch_model()
    request.getfixturevalue("dead_network")
    cache = tmp_path / ".cache" / "qamem"
    cache.parent.mkdir()
    cache.symlink_to(user_cache())
    environ = {name: value for name, value in os.environ.items() if not name.startswith("ORT_")}
    environ |= {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(cache.parent)}
    script = "from qamem.pg_index.embedder import Embedder; Embedder().embed('pay')"
    subprocess.run([sys.executable, "-c", script], env=environ, check=True)
    assert [*tmp_path.iterdir(), *cache.parent.iterdir()] == [cache.parent, cache]


def test_a_damaged_model_is_removed_so_that_it_is_fetched_again(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    weights = model_folder() / WEIGHTS
    weights.parent.mkdir(parents=True)
    weights.write_bytes(b"cut short")
    with pytest.raises(UnavailableError, match="cannot be loaded"):
        Embedder()
    assert not model_folder().exists()
