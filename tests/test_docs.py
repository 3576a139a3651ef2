"""The manual says what the product does."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def headings(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_commands_exist(page):
    text = page.read_text()
    for path, anchor in re.findall(r"]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in headings(target)), (path, anchor)
    commands = {path.stem.rstrip("_") for path in (ROOT / "cli/commands").glob("*.py")}
    code = re.findall(r"```.*?```|`[^`]+`", text, re.S)
    named = {name for part in code for name in re.findall(r"(?m)(?:^|`|\$ )qamem ([a-z]+)", part)}
    assert named <= commands


def test_the_readme_links_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[2:] if f"(docs/{page.name})" not in readme] == []
