"""The parts that exist in both languages, and the rules that they come from, held to one table."""

import ast
import json
import subprocess
import sys
import time
from pathlib import Path

import pytest

from qamem.client.capture.recording import Session
from qamem.client.capture.redaction import Redaction
from qamem.client.capture.rules import FOLDER, RULES, SECRETS
from qamem.client.capture.spool import Spool
from qamem.domain.base import script_hash
from qamem.domain.privacy.secret_patterns import recorder_rules, scrub_error
from qamem.domain.privacy.secrets import Secrets
from tests.support.suites import require_node

CASES = json.loads(Path(__file__).with_name("cases.json").read_text())
IN_NODE = """
const { Redaction } = require(process.argv[1]);
const [cases, content] = JSON.parse(process.argv[2]);
const redaction = new Redaction();
cases.typed.forEach((pair) => redaction.typed(...pair));
redaction.data(cases.options);
redaction.environment(cases.variables);
const scrubbed = redaction.scrubbed(content);
console.log(JSON.stringify([scrubbed, cases.addresses.map(([url]) => redaction.address(url))]));
"""
PARTS_IN_NODE = """
const redaction = new (require(process.argv[1]).Redaction)();
const { typed, calls, shown } = JSON.parse(process.argv[2]);
typed.forEach((pair) => redaction.typed(...pair));
calls.forEach((call) => redaction.given(...call));
console.log(JSON.stringify([redaction.scrubbed({ shown }), redaction.scrubbed({ shown })]));
"""


def taught(rules):
    for value, field in CASES["typed"]:
        rules.typed(value, into=field)
    rules.data(CASES["options"])
    rules.environment(CASES["variables"])
    return rules


def in_python(content):
    redaction = taught(Redaction())
    return [redaction.scrubbed(content), [redaction.address(url) for url, _ in CASES["addresses"]]]


def in_node(content):
    require_node()
    command = ["node", "-e", IN_NODE, FOLDER / "redaction.cjs", json.dumps([CASES, content])]
    return json.loads(subprocess.check_output(command))


def content(side):
    fields = [{key: texts[side]} for key, *texts in CASES["fields"]]
    return {name: [case[side] for case in CASES[name]] for name in ("texts", "errors")} | {
        "fields": fields
    }


@pytest.mark.parametrize("redact", [in_python, in_node])
def test_the_recorders_scrub_alike(redact):
    scrubbed, addresses = redact(content(0))
    shown_anyway = [CASES["typed"][n] for n in (2, 3, 4)]
    assert scrubbed == content(1) | {"entered": shown_anyway}
    assert addresses == [address for _, address in CASES["addresses"]]


def parts_in_python(cases):
    redaction = Redaction()
    for pair in cases["typed"]:
        redaction.typed(*pair)
    for call in cases["calls"]:
        redaction.given(*call)
    return [redaction.scrubbed({"shown": cases["shown"]}) for _ in range(2)]


def parts_in_node(cases):
    require_node()
    command = ["node", "-e", PARTS_IN_NODE, FOLDER / "redaction.cjs", json.dumps(cases)]
    return json.loads(subprocess.check_output(command))


@pytest.mark.parametrize("redact", [parts_in_python, parts_in_node])
def test_the_recorders_spool_only_the_shown_parts_of_a_value_and_none_of_a_secret(redact):
    cases = CASES["parts"]
    first, next_attempt = redact(cases)
    assert first == {"shown": cases["shown"], "parts": cases["spooled"]}
    assert next_attempt == {"shown": cases["shown"]}


def test_the_daemon_scrubs_as_the_recorders_do():
    secrets = taught(Secrets())
    assert [secrets.scrub_text(text) for text in content(0)["texts"]] == content(1)["texts"]
    assert [scrub_error(error) for error in content(0)["errors"]] == content(1)["errors"]


def test_the_recorders_rules_are_generated_from_the_one_set():
    assert json.loads(json.dumps(recorder_rules())) == SECRETS, "Run `make reference`."


def test_a_recorder_forgets_old_tokens_so_that_a_long_run_costs_no_more():
    redaction = Redaction()
    for number in range(2 * RULES["mostSecrets"]):
        redaction.add(f"t0ken-{number:04}")
        assert redaction.scrubbed({"text": f"t0ken-{number:04}"}) == {"text": "[secret]"}
    assert len(redaction._recent) == RULES["mostSecrets"]


def test_a_script_that_changes_during_the_run_has_no_known_content(tmp_path):
    kept, edited = tmp_path / "kept.py", tmp_path / "edited.py"
    kept.write_bytes(b"\xef\xbb\xbfa\r\n")
    spool = Spool(str(tmp_path / "spool"), opened_at=kept.stat().st_ctime)
    while not edited.exists() or edited.stat().st_ctime <= spool.opened_at:
        edited.write_text("b")
    session = Session()
    session.recording.files.add(str(edited))
    spool.write(session, {"at": round(time.time() * 1000)}, spec=str(kept))
    [file] = (tmp_path / "spool").iterdir()
    scripts = json.loads(file.read_text())["scripts"]
    assert scripts == {str(kept): script_hash(b"a\n"), str(edited): None}


def test_the_plugin_suits_an_older_python_with_no_qamem():
    allowed = {*sys.stdlib_module_names, "pytest", "greenlet"}
    for file in FOLDER.glob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(), feature_version=(3, 8))):
            if isinstance(node, ast.Import):
                assert {name.name.partition(".")[0] for name in node.names} <= allowed
            elif isinstance(node, ast.ImportFrom) and not node.level:
                assert node.module.partition(".")[0] in allowed


def test_a_spool_that_cannot_be_written_does_not_fail_the_tests(tmp_path):
    (tmp_path / "test_a.py").write_text(
        "import pytest\n@pytest.fixture\ndef page(): ...\ndef test_a(page): ...\n"
    )
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "qamem.client.capture", "-p", "no:playwright"],
        cwd=tmp_path,
        env={"QAMEM_CAPTURE": json.dumps({"folder": str(tmp_path / "test_a.py" / "spool")})},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0
    assert "qamem: not all of this run is in memory" in done.stdout
