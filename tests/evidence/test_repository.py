"""Which phrases a repository's tracked files spell out."""

from qamem.evidence.pipeline.provenance import WorkingCopy
from qamem.evidence.pipeline.repository import Repository
from tests.support.repos import commit, git


def spelled(root, text, asked):
    git(root, "init")
    (root / "app.html").write_text(text)
    commit(root)
    return Repository(WorkingCopy(root)).answer(asked)


def test_a_name_is_not_spelled_by_a_longer_word(tmp_path):
    asked = {"Ann", "Announcements", "Add", "Add item", "item", "Remove"}
    found = spelled(tmp_path, "<h1>Announcements</h1><a>Add item</a>", asked)
    assert found == {"Announcements", "Add", "Add item", "item"}


def test_a_large_suite_has_all_its_labels_looked_up(tmp_path):
    labels = {f"Label {number}" for number in range(1000)}
    assert spelled(tmp_path, "\n".join(labels), labels | {"Ada"}) == labels
