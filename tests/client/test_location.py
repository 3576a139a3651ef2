import shutil
import subprocess

import pytest

from qamem.client import CallError, location


def git(folder, *arguments):
    who = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    done = subprocess.run(["git", *who, *arguments], cwd=folder, check=True, capture_output=True)
    return done.stdout


@pytest.fixture
def main(tmp_path):
    (tmp_path / "main/web").mkdir(parents=True)
    (tmp_path / "main/web/a.ts").touch()
    for arguments in (["init"], ["add", "."], ["commit", "-m", "start"]):
        git(tmp_path / "main", *arguments)
    return tmp_path / "main"


def test_the_workspace_is_the_nearest_store_else_the_git_root_else_the_folder(main, tmp_path):
    assert location.find(tmp_path).root == str(tmp_path)
    assert location.find(main / "web").root == str(main)
    assert location.named(main / "web").root == str(main / "web")
    location.create_folder(str(main / "web"))
    assert location.find(main / "web").root == str(main / "web")


@pytest.mark.parametrize("place", ["../linked", ".trees/linked"])
@pytest.mark.parametrize("store", [".", "web"])
def test_a_linked_worktree_shares_the_store_and_keeps_its_checkout(main, place, store):
    git(main, "worktree", "add", place)
    location.create_folder(str(main / store))
    linked = (main / place).resolve()
    for found in (location.find(linked / "web"), location.named(linked / store)):
        assert (found.root, found.checkout) == (str(main / store), str(linked / store))


def test_the_folder_is_private_and_ignored_by_git(main):
    location.create_folder(str(main))
    assert (main / ".qamem").stat().st_mode & 0o777 == 0o700
    assert git(main, "status", "--porcelain") == b""


def _in_a_sub_folder(main):
    return main, main / "web"


def _in_an_untracked_folder(main):
    (main / "new/deep").mkdir(parents=True)
    return main, main / "new/deep"


def _in_a_worktree(main):
    git(main, "worktree", "add", "../linked")
    return (main.parent / "linked",) * 2


def _in_a_submodule(main):
    git(main.parent, "clone", "main", "library")
    git(main, "-c", "protocol.file.allow=always", "submodule", "add", "../library")
    git(main, "commit", "-m", "library")
    return (main / "library",) * 2


def _under_a_rule_that_ignores_it(main):
    (main / ".gitignore").write_text(".qamem/\n")
    git(main, "add", ".")
    git(main, "commit", "-m", "ignore")
    return main, main


def _made_by_an_earlier_release(main):
    (main / ".qamem").mkdir()
    (main / ".qamem/.gitignore").write_text("*\n")
    (main / ".git/info/exclude").write_text("no line end")
    return main, main


@pytest.mark.parametrize(
    "place",
    [
        lambda main: (main, main),
        _in_a_sub_folder,
        _in_an_untracked_folder,
        _in_a_worktree,
        _in_a_submodule,
        _under_a_rule_that_ignores_it,
        _made_by_an_earlier_release,
    ],
)
def test_the_folder_survives_cleaning_and_stashing(main, place):
    checkout, root = place(main)
    location.create_folder(str(root))
    location.create_folder(str(root))
    settings = root / ".qamem/config.toml"
    settings.write_text("index = false")
    for command in (["clean", "-fdx"], ["clean", "-fdX"], ["stash", "--all"]):
        (checkout / "litter").touch()
        git(checkout, *command)
        assert settings.read_text() == "index = false", command
    git(checkout, "add", "--all")
    assert git(checkout, "status", "--porcelain") == b""
    assert location.find(root / ".qamem").root == str(root)
    git(checkout, "stash", "pop")
    assert (checkout / "litter").exists()


def test_it_stays_safe_when_the_checkout_moves_and_harmless_when_git_starts_over(main, tmp_path):
    location.create_folder(str(main))
    moved = main.rename(tmp_path / "moved")
    git(moved, "clean", "-fdx")
    (moved / ".qamem").rename(moved / ".qamem-old")
    git(moved, "add", "--all")
    shutil.rmtree(moved / ".git")
    for arguments in (["init"], ["add", "--all"]):
        git(moved, *arguments)
    assert git(moved, "ls-files") == b"web/a.ts\n"


def test_a_dolt_repository_elsewhere_in_the_checkout_is_kept_too(main):
    kept = main / "qa [1]/.dolt"
    kept.mkdir(parents=True)
    (kept / "data").touch()
    location.keep_from_git_clean(str(kept))
    git(main, "clean", "-fdx")
    assert (kept / "data").exists() and git(main, "status", "--porcelain") == b""


def test_without_git_nothing_poses_as_a_repository(tmp_path):
    location.create_folder(str(tmp_path))
    assert [path.name for path in tmp_path.rglob("*")] == [".qamem", ".gitignore"]


def test_a_missing_folder_is_refused(tmp_path):
    with pytest.raises(CallError, match="no such folder"):
        location.named(tmp_path / "absent")
