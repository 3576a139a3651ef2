import pytest

from qamem.domain.errors import UnavailableError
from qamem.evidence.live.browser import find_chromium, launch_chromium


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The only place on PATH, and Playwright's cache."""
    monkeypatch.delenv("QAMEM_CHROMIUM", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(tmp_path))
    return tmp_path


def program(path):
    path.write_text("#!/bin/sh\nexit 1\n")
    path.chmod(0o755)
    return path


def test_the_setting_comes_before_path(folder, monkeypatch):
    on_path, chosen = program(folder / "chromium-browser"), program(folder / "mine")
    assert find_chromium() == on_path
    monkeypatch.setenv("QAMEM_CHROMIUM", str(chosen))
    assert find_chromium() == chosen


def test_a_setting_that_names_nothing_is_not_passed_over(folder):
    program(folder / "chromium")
    with pytest.raises(UnavailableError, match="QAMEM_CHROMIUM is nowhere, which is not a program"):
        find_chromium("nowhere")


def test_with_no_browser_the_error_says_what_to_install(folder):
    with pytest.raises(UnavailableError, match="playwright install chromium"):
        find_chromium()


def test_a_browser_that_does_not_start_is_named(folder):
    program(folder / "chromium")
    with pytest.raises(UnavailableError, match="chromium did not start"), launch_chromium():
        pass
