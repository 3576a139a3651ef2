from qamem.client import Memory


def test_the_demo_tells_its_story_and_stops_its_daemon(make_live, make_local):
    live = make_live(index=True)
    kept = live.root / "kept"
    done = live.cli("demo", "--keep", kept)
    assert done.returncode == 0, done.stdout + done.stderr
    assert not Memory(kept).stop()

    _, passes, first, broken, edited, repaired, bug, caught, history = done.stdout.split("\n\n# ")
    assert passes.count("passed tests/") == 6
    assert "locator('#checkout')" in first
    assert "2 runs: run_" in first
    assert "by hybrid search" in first
    assert "FAILED tests/test_checkout.py" in broken
    assert "stale" in edited.lower()
    assert "getByRole('button', { name: 'Check out' })" in repaired
    assert "App: " in bug and "--apply" not in bug
    assert "passed tests/test_checkout.py" in caught and "expectation changed" in caught
    assert history.count("Ingest 3 runs") == 4

    workspace = make_local(kept)
    assert len(workspace.call("memory_get_page_model")["pages"]) == 6
    assert b"moss-and-m1st" not in (kept / ".qamem/memory.db").read_bytes()


def test_the_demo_will_not_build_in_a_folder_that_holds_something(live):
    live.write("notes.txt", "mine")
    done = live.cli("demo", "--keep", live.root)
    assert done.returncode == 2
    assert "is not empty" in done.stderr
