"""Sharing and migrating, on every engine."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from qamem.dolt_schema import migrations, remotes, sending
from qamem.domain.base import sealed
from qamem.domain.errors import StoreError, UsageError
from qamem.domain.records import JournalEntry
from tests.support.sealed import START, minute, note, observation
from tests.support.stores import examined


@pytest.fixture
def url(tmp_path):
    return str(tmp_path / "the remote")


@pytest.fixture
def pair(make_store, url):
    """A store that has pushed one note, and a clone of it."""
    ours, theirs = make_store(), make_store()
    ours.commit([note(0)], "Base", minute(0))
    remotes.add(ours, "origin", url)
    remotes.push(ours, "origin")
    remotes.clone(theirs, url, START)
    return ours, theirs


@pytest.fixture
def upgrade(tmp_path):
    """Calling it makes this a later qamem, with one more format, until the test ends."""
    script = tmp_path / "later.sql"
    script.write_text(
        "ALTER TABLE insights ADD COLUMN mood LONGTEXT;"
        "CREATE TABLE moods (id VARCHAR(255) NOT NULL, PRIMARY KEY (id));"
    )
    number = migrations.MIGRATIONS[-1].format + 1
    with pytest.MonkeyPatch.context() as patch:

        def apply():
            later = migrations.Migration(number, "Add moods", script)
            patch.setattr(migrations, "MIGRATIONS", [*migrations.MIGRATIONS, later])
            return patch.undo

        yield apply


def everything(store):
    return store.changes(None, store.head())


def test_a_clone_has_the_same_id_history_and_tags(pair, make_store, url):
    ours, _ = pair
    ours.tag("v1")
    remotes.push(ours, "origin")
    clone = make_store()
    remotes.clone(clone, url, START)
    clone.close()
    clone = make_store(clone.folder)
    assert (clone.project_id, clone.log(None)) == (ours.project_id, ours.log(None))
    assert clone.tags() == {"v1": ours.head()}


def test_clones_that_add_the_same_and_other_records_merge(pair):
    ours, theirs = pair
    our_tip = ours.commit([observation(1), observation(2)], "Ours", minute(9))
    their_first = theirs.commit([observation(2)], "Theirs", minute(3))
    their_tip = theirs.commit([observation(3)], "Theirs too", minute(4))
    remotes.push(ours, "origin")
    with pytest.raises(StoreError, match="qamem pull"):
        remotes.push(theirs, "origin")
    remotes.pull(theirs, "origin", minute(10))
    remotes.push(theirs, "origin")
    remotes.pull(ours, "origin", minute(11))

    merge = ours.commit_of("HEAD")
    assert (merge.hash, merge.parents) == (theirs.head(), (their_tip, our_tip))
    assert (merge.at, merge.message) == (minute(10), "Merge from origin")
    assert everything(ours) == [*map(observation, (1, 2, 3)), note(0)]
    assert ours.path(our_tip, merge.hash) == [merge]
    assert ours.changes(our_tip, merge.hash) == [observation(3)]
    from_base = ours.path(ours.resolve("HEAD~3"), merge.hash)
    assert [commit.hash for commit in from_base] == [their_first, their_tip, merge.hash]
    remotes.pull(ours, "origin", minute(12))
    assert ours.head() == merge.hash


def test_the_log_puts_a_commit_before_its_parents_whatever_their_dates(pair):
    ours, theirs = pair
    for number in range(1, 25):
        store = (ours, theirs, theirs)[number % 3]
        store.commit([note(number)], "Add", minute(number * 7 % 11))
        if number % 4 == 0:
            remotes.pull(store, "origin", minute(-number))
            remotes.push(store, "origin")
    log = ours.log(None)
    place = {commit.hash: number for number, commit in enumerate(log)}
    assert sum(len(commit.parents) == 2 for commit in log) > 1
    assert all(place[parent] > place[each.hash] for each in log for parent in each.parents)
    for old in log[1:]:
        way = ours.path(old.hash, log[0].hash)
        assert all(a.hash in b.parents for a, b in zip([old, *way], way, strict=False))


def test_clones_that_add_only_the_same_records_merge(pair):
    for number, store in enumerate(pair):
        store.commit([observation(1)], "Ingest", minute(number))
    ours, theirs = pair
    remotes.push(ours, "origin")
    remotes.pull(theirs, "origin", START)
    remotes.push(theirs, "origin")
    assert examined(theirs) == ([observation(1), note(0)], [])


def test_a_pushed_tag_is_never_overwritten_and_a_moved_one_is_reported(pair):
    ours, theirs = pair
    ours.tag("good")
    remotes.push(ours, "origin")
    theirs.commit([note(1)], "More", START)
    theirs.tag("good")
    assert remotes.push(theirs, "origin") == ["good"]
    assert remotes.pull(ours, "origin", START) == []
    assert ours.tags() == theirs.tags() == {"good": ours.resolve("HEAD~1")}


@pytest.mark.parametrize("who", [0, 1], ids=["its maker", "a teammate"])
def test_a_tag_that_is_deleted_and_made_again_does_not_replace_the_teams(
    pair, make_store, url, who
):
    teams = pair[0].tag("good")
    remotes.push(pair[0], "origin")
    store = pair[who]
    remotes.pull(store, "origin", START)
    store.commit([note(1)], "More", START)
    store.untag("good")
    store.tag("good")
    assert remotes.push(store, "origin") == ["good"]
    remotes.clone(fresh := make_store(), url, START)
    assert store.tags() == fresh.tags() == {"good": teams}


def test_jobs_send_their_runs_without_cloning_and_may_race(make_store, url):
    jobs = [make_store() for _ in range(3)]
    entry = JournalEntry(
        at=START, checkout="ci", kind="edit", subject="a.ts", before=None, after="0", text="Add"
    )
    for number, job in enumerate(jobs):
        job.commit([observation(number), note(0), sealed(entry)], f"Job {number}", minute(number))
    assert sending.send(jobs[0], url)[0].added == 2
    with ThreadPoolExecutor(2) as pool:
        sent = list(pool.map(lambda job: sending.send(job, url)[0], jobs[1:]))
    assert [(done.added, done.duplicates) for done in sent] == [(1, 1), (1, 1)]
    done, head = sending.send(jobs[1], url)
    remotes.clone(team := make_store(), url, START)
    assert (done.commits, team.head()) == (0, head)
    assert examined(team) == ([*map(observation, range(3)), note(0)], [])


def test_a_send_that_cannot_arrive_says_why(store, tmp_path):
    store.commit([note(0)], "One", START)
    (tmp_path / "file").touch()
    with pytest.raises(StoreError, match=r"file/memory"):
        sending.send(store, str(tmp_path / "file" / "memory"))


def test_stores_made_apart_are_told_so_and_left_alone(pair, make_store, url):
    pair[0].tag("shared")
    pair[0].tag("only-theirs")
    remotes.push(pair[0], "origin")
    stranger = make_store()
    head = stranger.commit([note(5)], "Mine", START)
    stranger.tag("shared")
    remotes.add(stranger, "origin", url)
    for attempt in (
        lambda: remotes.pull(stranger, "origin", 0),
        lambda: remotes.push(stranger, "origin"),
    ):
        with pytest.raises(StoreError, match=r"created apart.*qamem export.*qamem import"):
            attempt()
        assert (stranger.head(), stranger.tags()) == (head, {"shared": head})
    with pytest.raises(StoreError, match="already has a memory"):
        remotes.clone(stranger, url, START)


def test_a_conflict_made_by_hand_leaves_the_store_as_it_was(pair):
    for number, store in enumerate(pair):
        with store.writing() as engine:
            engine.run("UPDATE insights SET content = ?", [f"Edit {number}"])
            engine.call("commit", "-A", "-m", "By hand")
    ours, theirs = pair
    remotes.push(ours, "origin")
    head = theirs.head()
    with pytest.raises(StoreError, match=r"Could not merge.*qamem check"):
        remotes.pull(theirs, "origin", START)
    assert theirs.head() == head
    theirs.commit([note(1)], "Goes on", START)
    assert theirs.log(1)[0].parents == (head,)
    assert [each.content for each in everything(theirs)] == ["Edit 1", note(1).content]


def test_a_failed_clone_can_be_tried_again(pair, store, url):
    with pytest.raises(StoreError, match="Could not fetch"):
        remotes.clone(store, url + "-misspelt", START)
    remotes.clone(store, url, START)
    assert everything(store) == [note(0)]


@pytest.mark.parametrize(
    "url",
    ["http://me:hunter2@127.0.0.1/db", "https://127.0.0.1/db?token=hunter2", "me:hunter2@host/db"],
)
def test_credentials_in_a_url_are_neither_stored_nor_repeated(store, url):
    for attempt in (
        lambda: remotes.add(store, "origin", url),
        lambda: remotes.add(store, url, "origin"),
        lambda: remotes.clone(store, url, START),
        lambda: remotes.push(store, url),
    ):
        with pytest.raises(UsageError) as refusal:
            attempt()
        assert "hunter2" not in str(refusal.value)
    files = [path for path in store.folder.rglob("*") if path.is_file()]
    assert not any(b"hunter2" in path.read_bytes() for path in files)


def test_clones_that_each_migrate_still_merge(pair, make_store, upgrade):
    for number, store in enumerate(pair, 1):
        store.commit([note(number)], "Before", minute(number))
    early = pair[0].commit([note(7)], "Shared, in the old format", minute(3))
    for store in pair:
        store.close()
    upgrade()
    ours, theirs = (make_store(store.folder) for store in pair)
    theirs.commit([note(7)], "Shared, in the new format", minute(4))
    remotes.push(ours, "origin")
    remotes.pull(theirs, "origin", minute(5))
    assert examined(theirs) == ([note(0), note(1), note(2), note(7)], [])
    assert theirs.changes(None, early) == [note(0), note(1), note(7)]
    assert len(list((ours.folder / "backups").iterdir())) == 1


def test_a_later_qamem_clones_and_pulls_an_earlier_format(pair, make_store, url, upgrade):
    ours, _ = pair
    upgrade()
    later = make_store()
    remotes.clone(later, url, START)
    ours.commit([note(1)], "More", START)
    with ours.reading() as engine:
        engine.call("push", "origin", "main")
    remotes.pull(later, "origin", START)
    assert later.sql("SELECT COUNT(*), MAX(mood) FROM insights", 1, 30).rows == [(2, None)]


def test_a_newer_format_is_refused_here_and_from_a_remote(pair, make_store, upgrade):
    ours, theirs = pair
    ours.close()
    downgrade = upgrade()
    ours = make_store(ours.folder)
    remotes.push(ours, "origin")
    ours.close()
    downgrade()
    head = theirs.head()
    with pytest.raises(StoreError, match=r"remote origin has format \d.*Upgrade qamem"):
        remotes.pull(theirs, "origin", START)
    assert theirs.head() == head
    with pytest.raises(StoreError, match="Upgrade qamem"):
        make_store(ours.folder)
