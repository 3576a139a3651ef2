"""Sharing through Dolt's own remotes. The network is only ever met on a connection of its own.

Whatever is fetched is looked at before it is used: its format, and whose memory it is. The engines
would merge nothing from another project, but could not say why. A tag belongs to whoever pushed
it first: a local one of the same name moves to match it, and that is reported.
"""

import json
import re
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass

from qamem.dolt_schema import merging, migrations, remote_urls
from qamem.dolt_schema.engine import FIXES, Engine, EngineError, hash_of
from qamem.dolt_schema.store import Store, check_name, is_name
from qamem.domain import progress
from qamem.domain.errors import StoreError, UsageError

_REFUSED = re.compile(r"unauth|authenticat|forbidden|permissiondenied|access denied", re.IGNORECASE)
# Entered once the network is done with, around the change to the store's head.
Exclusive = Callable[[], AbstractContextManager[object]]


class UnreadableError(StoreError):
    """Nothing could be fetched from a remote."""


@dataclass(frozen=True)
class Fetched:
    head: str
    project: str
    moved_tags: list[str]


def listed(store: Store) -> dict[str, str]:
    """Each remote's name and URL."""
    with store.reading() as engine:
        found = engine.run("SELECT name, url FROM dolt_remotes ORDER BY name")
    return {str(name): remote_urls.shown(str(url)) for name, url in found.rows}


def add(store: Store, name: str, url: str, user: str | None = None) -> str:
    """`url` may be an absolute path. Returns it as it was stored."""
    check_name(name, "remote")
    with store.reading() as engine:
        url, taken = remote_urls.checked(engine.kind, url, user), listed(store).get(name)
        if not taken:
            engine.call("remote", "add", name, url)
        elif taken != url:
            raise UsageError(f"{name} is already {taken}. Run `qamem remote remove {name}` first.")
    return url


def remove(store: Store, name: str) -> str:
    with store.reading() as engine:
        url = _url_of(store, name)
        engine.call("remote", "remove", name)
    return url


def push(store: Store, name: str) -> list[str]:
    """Send every commit and tag. Returns the local tags that gave way to the remote's."""
    url = _url_of(store, name)
    with store.transferring:
        theirs = None
        # Nothing is there yet; or else the push fails too, and says why.
        with suppress(UnreadableError):
            theirs = _fetch(store, name, may_adopt=False)
        if theirs and store.path(theirs.head, store.head()) is None:
            raise StoreError(
                f"{name} has commits that you lack. Run `qamem pull`, then push again."
            )
        tags = {tag: target for tag, target in store.tags().items() if is_name(tag)}
        known = _published_tags(store, store.project_id, url)
        refs = [tag for tag in tags if tag not in known]
        with store.outgoing() as engine, progress.shown(lambda: f"Sending to {name}"):
            try:
                for ref in (branch_of(engine), *refs):
                    push_ref(engine, name, url, ref)
                    if ref in tags:
                        _note_published(store, store.project_id, url, {ref: tags[ref]})
            except EngineError as error:
                raise push_failure(url, error) from None
        return theirs.moved_tags if theirs else []


def pull(store: Store, name: str, at: int, exclusive: Exclusive = nullcontext) -> list[str]:
    """Merge the remote's commits; an empty store becomes a clone. Returns tags that moved."""
    with store.transferring:
        theirs = _fetch(store, name, may_adopt=store.is_empty())
        with exclusive(), store.writing() as engine:
            if theirs.project != store.project_id:
                if not store.is_empty():  # a run came during the fetch
                    raise _created_apart(store, name)
                engine.call("reset", "--hard", theirs.head)
                store.project_id = theirs.project
                migrations.migrate(engine, store.folder)
            elif store.path(theirs.head, store.head()) is None:
                _merge(engine, name, theirs.head, at)
        return theirs.moved_tags


def clone(
    store: Store, url: str, at: int, exclusive: Exclusive = nullcontext, user: str | None = None
) -> list[str]:
    """Fill an empty store from `url`, which becomes its `origin`."""
    with store.transferring:
        if not store.is_empty():
            raise StoreError(
                "This workspace already has a memory, and a clone would replace it. Use `qamem "
                "pull`, or clone elsewhere and bring this one along with `export` and `import`."
            )
        was_there = "origin" in listed(store)
        add(store, "origin", url, user)
        try:
            return pull(store, "origin", at, exclusive)
        except StoreError:
            if not was_there:
                remove(store, "origin")
            raise


def branch_of(engine: Engine) -> str:
    return str(engine.run("SELECT active_branch()").rows[0][0])


def push_ref(engine: Engine, name: str, url: str, ref: str) -> None:
    engine.call("push", *_signing_in(url), name, ref)


def push_failure(url: str, error: EngineError) -> StoreError:
    advice = _advice(error) or (
        "If someone else has just pushed, pull first. Otherwise check that the server is up, or "
        "that the folder exists and is writable."
    )
    return StoreError(f"Could not push to {url}: {error}. {advice}")


def project_of(engine: Engine, head: str, remote: str) -> str:
    """Raises StoreError unless the commit is of a memory that this qamem can read."""
    found = migrations.format_at(engine, head)
    if not found:
        raise StoreError(f"The remote {remote} is not a qamem memory. Check `qamem remote`.")
    migrations.refuse_newer(found, f"The remote {remote}")
    return migrations.project_at(engine, head)


def _fetch(store: Store, name: str, *, may_adopt: bool) -> Fetched:
    url, tags = _url_of(store, name), store.tags()
    with store.aside() as engine:
        branch, before = branch_of(engine), engine.size() or 0

        def received() -> str:
            grown = (engine.size() or 0) - before
            return f"Fetching from {name}" + (f": {grown / 1e6:,.1f} MB" if grown > 0 else "")

        try:
            with progress.shown(received):
                engine.call("fetch", *_signing_in(url), name, branch)
            if not (head := hash_of(engine, f"{name}/{branch}")):
                raise EngineError(f"it has no branch named {branch}")
        except EngineError as error:
            advice = _advice(error) or (
                "Check the URL, that the server is up, that someone has pushed there, and that "
                "this disk has space."
            )
            raise UnreadableError(f"Could not fetch from {url}: {error}. {advice}") from None
    with store.reading() as engine:
        return _accepted(store, engine, name, head, tags, may_adopt=may_adopt)


def _advice(error: EngineError) -> str | None:
    if error.trouble == "not_admin":
        return FIXES[error.trouble]
    if "DOLT_REMOTE_PASSWORD" in str(error):
        return "Set it for the Dolt server. For qamem's own: export it, then `qamem stop`."
    if _REFUSED.search(str(error)):
        return (
            "The remote wants you to sign in. With doltlite, give it the key that `qamem remote "
            "key` shows. With Dolt, use `dolt login`, or add the remote with --user."
        )
    return None


def _accepted(
    store: Store, engine: Engine, name: str, head: str, tags: dict[str, str], *, may_adopt: bool
) -> Fetched:
    """`tags` are those from before the fetch, which come back if the remote is refused."""
    url, now = _url_of(store, name), store.tags()
    arrived = [tag for tag, target in now.items() if tags.get(tag) != target]
    try:
        project = project_of(engine, head, name)
        if project != store.project_id and not may_adopt:
            raise _created_apart(store, name)
    except StoreError:
        for tag in arrived:
            _move_tag(store, engine, tag, tags.get(tag))
        raise
    _note_published(store, project, url, {tag: now[tag] for tag in arrived})
    for tag, target in _published_tags(store, project, url).items():
        if now.get(tag) != target and hash_of(engine, target):
            _move_tag(store, engine, tag, target)
    moved = [tag for tag, target in store.tags().items() if tags.get(tag, target) != target]
    return Fetched(head, project, moved)


def _move_tag(store: Store, engine: Engine, tag: str, target: str | None) -> None:
    if tag in store.tags():
        engine.call("tag", "-d", tag)
    if target:
        engine.call("tag", tag, target)


def _published_tags(store: Store, project: str, url: str) -> dict[str, str]:
    """The tags that a Dolt remote is known to have.

    Dolt fetches a tag only once, and lets a push overwrite it. So a tag that was deleted here and
    made again would silently replace the team's. doltlite fetches every tag each time.
    """
    return _read_published(store).get(f"{project} {url}", {})


def _note_published(store: Store, project: str, url: str, tags: dict[str, str]) -> None:
    with store.reading() as engine:
        if engine.kind == "dolt" and tags:
            noted = _read_published(store)
            noted.setdefault(f"{project} {url}", {}).update(tags)
            draft = store.folder / "published-tags.new"
            draft.write_text(json.dumps(noted), encoding="ascii")
            draft.replace(draft.with_suffix(".json"))


def _read_published(store: Store) -> dict[str, dict[str, str]]:
    try:
        return dict(json.loads((store.folder / "published-tags.json").read_bytes()))
    except (FileNotFoundError, ValueError):
        return {}


def _signing_in(url: str) -> list[str]:
    """Dolt takes the password from DOLT_REMOTE_PASSWORD, in its server's environment."""
    return ["--user", user] if (user := remote_urls.user_in(url)) else []


def _created_apart(store: Store, name: str) -> StoreError:
    return StoreError(
        f"This memory and the remote {name} were created apart, so they share no history and "
        "cannot merge. To combine them: `qamem export > mine.jsonl`, `qamem stop`, move "
        f"{store.folder} away, `qamem clone {_url_of(store, name)}`, `qamem import "
        "mine.jsonl`, `qamem push`. If the remote was purged of a secret, skip the import."
    )


def _merge(engine: Engine, name: str, theirs: str, at: int) -> None:
    try:
        merging.merge(engine, theirs, f"Merge from {name}", at)
    except EngineError as error:
        if error.trouble:
            raise
        raise StoreError(
            f"Could not merge from {name}: {error}. qamem only adds rows, so something else has "
            "changed one of the two stores: run `qamem check` on both. Nothing was changed."
        ) from None


def _url_of(store: Store, name: str) -> str:
    if url := listed(store).get(name):
        return url
    if not is_name(name):
        raise UsageError("Give a remote's name, not its URL. `qamem remote` lists them.")
    raise UsageError(f"There is no remote named {name}. Add it: `qamem remote add {name} URL`.")
