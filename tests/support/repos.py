"""A workspace that is a git repository, with run records in place of a browser."""

import hashlib
import subprocess

from tests.support.records import record, step

SPEC = "tests/checkout.spec.ts"


def git(root, *arguments):
    author = ("-c", "user.name=QA", "-c", "user.email=qa@example.com")
    done = subprocess.run(["git", "-C", root, *author, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def commit(root, message="Change"):
    git(root, "add", "-A")
    git(root, "commit", "--allow-empty", "-m", message)
    return git(root, "rev-parse", "HEAD")


def use(root, element):
    """Make the spec click an element."""
    (root / SPEC).parent.mkdir(exist_ok=True)
    (root / SPEC).write_text(f"test('places an order', () => page.locator('{element}').click())")


def ran(root, ok=True, **fields):
    """A record of the spec as it stands there, at the head."""
    text = (root / SPEC).read_text()
    head, branch = git(root, "rev-parse", "HEAD", "--abbrev-ref", "HEAD").split()
    where = {"commit": head} | ({"branch": branch} if branch != "HEAD" else {})
    scripts = {SPEC: hashlib.sha256(text.encode()).hexdigest()}
    clicked = step("click", text.split("'")[3], ok=ok)
    return record(clicked, **{"scripts": scripts, "git": where} | fields)
