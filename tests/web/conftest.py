"""One browser and one tab for each module of the page's tests."""

import pytest
from playwright.sync_api import expect

from qamem.evidence.live.browser import launch_chromium
from tests.support.web import served

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with launch_chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def tab(browser):
    """One tab for all, since starting a renderer costs more than most tests."""
    tab = browser.new_page(viewport={"width": 1200, "height": 700})
    tab.errors = []
    tab.on("console", lambda said: said.type == "error" and tab.errors.append(said.text))
    tab.on("pageerror", lambda error: tab.errors.append(str(error)))
    tab.on("dialog", lambda dialog: (tab.errors.append("a script ran"), dialog.dismiss()))
    return tab


@pytest.fixture
def page(tab):
    """Fails the test on any error in the console, which is where a breach of the policy goes."""
    yield tab
    errors, tab.errors[:] = list(tab.errors), []
    assert errors == []


@pytest.fixture
def shown(local, page):
    """A workspace in this process, whose page is served."""
    with served(local):
        yield local
        page.goto("about:blank")
