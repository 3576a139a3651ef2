"""Each file in repositories/ lists what a scan must find, and then the repository's files."""

import ast
import re
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qamem.evidence.repo_scan import scan

NAMES = sorted(path.stem for path in Path(__file__).with_name("repositories").glob("*.txt"))
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=100)


def repository(name):
    text = (Path(__file__).with_name("repositories") / f"{name}.txt").read_text()
    expected, *rest = re.split(r"^-- (.+) --\n", text, flags=re.MULTILINE)
    return set(expected.splitlines()), dict(zip(rest[::2], rest[1::2], strict=True))


def scanned(files):
    with tempfile.TemporaryDirectory() as folder:
        for name, content in files.items():
            path = Path(folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return scan(Path(folder))


def described(result):
    return {
        f"{record.kind} {record.name}"
        + (f": {record.details['rule']}" if "rule" in record.details else "")
        + (" (prefix unknown)" if "prefix" in record.details else "")
        for record in (finding.record for finding in result.findings)
        if record.kind != "function"
    }


@pytest.mark.parametrize("name", NAMES)
def test_a_repository_gives_its_routes_models_rules_and_tests(name):
    expected, files = repository(name)
    result = scanned(files)
    assert described(result) == expected
    assert (result.broken, result.unresolved) == ([], [])


def reformatted(path, text, gap):
    if path.endswith(".py"):
        return "# moved\n" * gap + ast.unparse(ast.parse(text))
    if path.endswith(".json"):
        return text
    spread = re.sub(r", |(?<=\))(?=\.)", lambda found: found[0] + "\n" * gap, text)
    return "// moved\n" * gap + spread.replace("'", '"').replace("\n", "\r\n")


@settings(seeded, max_examples=20)
@given(st.sampled_from(NAMES), st.integers(0, 5))
def test_records_outlive_reformatting_and_a_move_of_lines(name, gap):
    _, files = repository(name)
    moved = {path: reformatted(path, text, gap) for path, text in files.items()}
    before, after = ({each.record.key for each in scanned(x).findings} for x in (files, moved))
    assert before == after


@seeded
@given(st.sampled_from(["a.py", "a.js", "a.tsx", "README.md", ".gitignore"]), st.binary())
def test_any_bytes_give_a_result(path, content):
    result = scanned({path: content, "src/kept.py": "def kept(): ..."})
    assert path == ".gitignore" or "kept" in {each.record.name for each in result.findings}


@seeded
@given(st.sampled_from(NAMES), st.randoms(use_true_random=True))
def test_half_written_sources_give_a_result(name, random):
    _, files = repository(name)
    for path, text in files.items():
        words = re.findall(r"\w+|\s+|.", text) or [""]
        for _ in range(random.randrange(3)):
            words[random.randrange(len(words))] = random.choice(["", random.choice(words)])
        files[path] = "".join(words)
    assert scanned(files).files == len(files)


@pytest.mark.parametrize(
    "files",
    [
        {"a.js": "new a.object({b: 1})"},
        {"a.js": "class A { b = this.b; c() { this.b.get('/', f) } }"},
        {"a.js": "export * from './a'; import { b } from './a'; b.get('/', f)"},
        {"a.py": "from a import *\nb.route('/')(f)\n@c.get('/')\ndef d(): ..."},
        {"urls.py": "urlpatterns = [path('a', " + "b." * 1500 + "c)]"},
    ],
)
def test_circular_and_odd_sources_give_no_route(files):
    assert not described(scanned(files))
