"""Remotes: push, pull, clone and send."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from qamem.daemon.calls import Call
from qamem.daemon.registry import Arguments, Result, operation
from qamem.dolt_schema import remotes as sharing
from qamem.dolt_schema import sending


class Remote(Result):
    name: str
    url: str


class Remotes(Result):
    remotes: list[Remote]


class RemoteArguments(Arguments):
    name: str = "origin"


class UrlArguments(Arguments):
    url: str
    user: str | None = None


class AddArguments(Arguments):
    name: str
    url: str
    user: str | None = None


class Pushed(Result):
    remote: str
    head: str
    moved_tags: list[str]  # local tags that gave way to the remote's of the same name


class Pulled(Result):
    remote: str
    head: str
    changed: bool
    runs: int  # in the memory now
    gained: int  # less any that a teammate's revert took back
    moved_tags: list[str]


@operation
def remotes(call: Call, arguments: Arguments) -> Remotes:
    """Every remote, by name."""
    found = sharing.listed(call.memory.store) if call.has_store else {}
    return Remotes([Remote(name, url) for name, url in found.items()])


@operation(writes=True)
def add_remote(call: Call, arguments: AddArguments) -> Remote:
    """Name a URL or an absolute path."""
    url = sharing.add(call.memory.store, arguments.name, arguments.url, arguments.user)
    return Remote(arguments.name, url)


@operation(writes=True)
def remove_remote(call: Call, arguments: RemoteArguments) -> Remote:
    """Forget a remote. What was pulled from it stays."""
    store = call.host.memory(create=False).store
    return Remote(arguments.name, sharing.remove(store, arguments.name))


@operation(writes=True)
def push(call: Call, arguments: RemoteArguments) -> Pushed:
    """Send commits and tags to a remote."""
    memory = call.host.memory(create=False)
    memory.checkout(call.checkout).watcher.flush()
    moved = sharing.push(memory.store, arguments.name)
    return Pushed(arguments.name, memory.store.head(), moved)


@operation(writes=True)
def pull(call: Call, arguments: RemoteArguments) -> Pulled:
    """Merge a remote's commits."""
    call.host.memory(create=False)
    return _take_in(call, arguments.name, partial(sharing.pull, name=arguments.name))


@operation(writes=True)
def clone(call: Call, arguments: UrlArguments) -> Pulled:
    """Fill an empty workspace from a remote, which becomes `origin`."""
    return _take_in(call, "origin", partial(sharing.clone, url=arguments.url, user=arguments.user))


def _take_in(call: Call, remote: str, bring: Callable[..., list[str]]) -> Pulled:
    memory, store = call.memory, call.memory.store
    project, changed, runs_before = store.project_id, False, 0

    @contextmanager
    def exclusive() -> Iterator[None]:
        nonlocal changed, runs_before
        with memory.exclusive():
            old_head, runs_before = store.head(), memory.run_count()
            yield
            changed = store.head() != old_head

    moved = bring(store, at=call.now, exclusive=exclusive)
    head = store.head()
    if store.project_id != project:
        with call.store_closed():
            pass  # it opens afresh, so that the index too serves the project that it now is
    runs = call.memory.run_count()
    return Pulled(remote, head, changed, runs, runs - runs_before, moved)


class Sent(Result):
    head: str  # the remote's
    added: int  # records
    duplicates: int
    commits: int


@operation(writes=True)
def send(call: Call, arguments: UrlArguments) -> Sent:
    """Add this memory's records to a remote, without cloning it."""
    memory = call.host.memory(create=False)
    done, head = sending.send(memory.store, arguments.url, arguments.user)
    return Sent(head, done.added, done.duplicates, done.commits)
