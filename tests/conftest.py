"""Fixtures for every test. A workspace starts with no store, and with the search index off."""

import os
from contextlib import ExitStack, closing

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "qamem",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("qamem")

# A developer's own settings must not send tests to their Postgres, or switch their writes off.
for name in list(os.environ):
    if name.startswith(("QAMEM_", "PROJECT_MEMORY_")) and not name.startswith(
        ("QAMEM_TEST_", "QAMEM_CHROMIUM")
    ):
        del os.environ[name]


@pytest.fixture
def make_local(tmp_path_factory):
    """In-process workspaces. With `index=True`, on a real Postgres and the real model."""
    from tests.support.workspaces import Local

    def make(root=None, *, index=False, **environ):
        if index:
            from tests.support.postgres import shared_dsn

            environ = {"QAMEM_PG_DSN": shared_dsn(), **environ}
        environ = {"QAMEM_INDEX": str(index), **environ}
        workspace = Local(root or tmp_path_factory.mktemp("workspace"), environ)
        return opened.enter_context(closing(workspace))

    with ExitStack() as opened:
        yield make


@pytest.fixture
def make_live(tmp_path_factory):
    """Workspaces with a real daemon. With `index=True`, it starts its private Postgres."""
    from tests.support.workspaces import Live

    def make(root=None, *, index=False, **environ):
        environ = {"QAMEM_INDEX": str(index), "QAMEM_IDLE_SECONDS": "120", **environ}
        workspace = Live(root or tmp_path_factory.mktemp("workspace"), environ)
        return opened.enter_context(closing(workspace))

    with ExitStack() as opened:
        yield make


@pytest.fixture
def local(make_local):
    return make_local()


@pytest.fixture
def live(make_live):
    return make_live()


@pytest.fixture
def scenario(tmp_path_factory):
    """A git repository with an app and a Playwright suite, and a real daemon."""
    from tests.support.scenarios import Scenario

    with closing(Scenario(tmp_path_factory.mktemp("scenario"))) as opened:
        yield opened
