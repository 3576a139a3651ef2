"""A repository's files as they were at a commit."""

import subprocess

from qamem.watch.repository_text import RepositoryText


def git(root, *arguments):
    author = ("-c", "user.name=QA", "-c", "user.email=qa@example.com")
    subprocess.run(["git", *author, *arguments], cwd=root, check=True, capture_output=True)


def test_many_files_are_read_at_a_commit_by_a_few_processes(tmp_path, monkeypatch):
    many = {f"../app/page {n}": f"line {n}\nblob 3\n" for n in range(450)}
    texts = {"empty.ts": "", "café.ts": "no line end", **many}
    workspace = tmp_path / "e2e"
    for folder in (workspace, tmp_path / "app"):
        folder.mkdir()
    for path, text in {**texts, "logo.png": "PNG header\0\0\0"}.items():
        (workspace / path).write_text(text, "utf-8")
    for step in (("init",), ("add", "-A"), ("commit", "-m", "App")):
        git(tmp_path, *step)
    (workspace / "café.ts").write_text("edited since")
    expected = dict.fromkeys(["never 12", "../app", "logo.png", "two\nlines"]) | texts
    started, run = [], subprocess.run
    monkeypatch.setattr(subprocess, "run", lambda *a, **k: started.append(a) or run(*a, **k))

    assert dict(RepositoryText(workspace).read_at("HEAD", [*expected])) == expected
    assert len(started) == 3
