"""`flaky` and `slow`: a failure that a change explains is no flake."""

import pytest

from qamem.domain.base import script_hash
from qamem.domain.errors import InputError
from qamem.domain.learning.lines import Revision
from qamem.domain.runs import Uncommitted
from qamem.domain.suite.flakes import Ending, Failed, is_flake
from tests.support.records import record, step

PASS, FAIL = step("click", "#pay"), step("click", "#pay", ok=False)


def ending(minute, commit="aaaa", script="1", attempt=0, edited=None):
    edits = edited and Uncommitted("here", {edited: "0"})
    return Ending(minute * 60_000, 1000, attempt, Revision(commit, "main", edits), {"a.ts": script})


@pytest.mark.parametrize(
    ("earlier", "failure", "later", "flaked"),
    [
        (None, ending(1), ending(2), True),
        (ending(0), ending(1), ending(2, "bbbb"), True),
        (ending(0), ending(1), None, False),
        (ending(0), ending(1), ending(2, script="2"), False),
        (ending(0), ending(1, "bbbb"), ending(2, "cccc"), False),
        (None, ending(1), ending(2, script="2"), False),
        (ending(0), ending(1, edited="app.js"), ending(2), False),
        (None, ending(1, edited="app.js"), ending(2, edited="app.js"), False),
        (None, ending(1, edited="app.js"), ending(2, edited="app.js", attempt=1), True),
        (None, ending(1, edited="a.ts"), ending(2, edited="a.ts"), True),
    ],
)
def test_a_flake_is_a_failure_on_code_that_also_passed(earlier, failure, later, flaked):
    assert is_flake(Failed("run_1", failure, earlier, later)) == flaked


@pytest.fixture
def history(live):
    spec = live.write("tests/checkout.spec.ts", "wobbles, drags, was mended")
    now = {"tests/checkout.spec.ts": script_hash(spec.read_bytes())}
    runs = []
    for day in range(9):
        common = {"minute": day * 1440, "scripts": now}
        runs += [
            record(FAIL if day in (3, 6) else PASS, title="wobbles", project="phone", **common),
            record(PASS, title="wobbles", project="desk", **common),
            record(PASS, title="drags", durationMs=3000 if day >= 5 else 2000, **common),
            record(PASS, title="was mended", **common)
            if day
            else record(FAIL, title="was mended", minute=0, scripts=dict.fromkeys(now, "0" * 64)),
        ]
    live.ingest_records(*runs)
    return live


def test_the_commands_and_recall_name_the_flaky_and_the_slow(history):
    [flaky] = history.json("flaky")["tests"]
    assert [flaky[key] for key in ("title", "project", "attempts", "flakes")] == [
        "wobbles",
        "phone",
        9,
        2,
    ]
    assert (flaky["step"], flaky["since"][:10]) == ("click locator('#pay')", "2026-05-18")
    assert history.call("memory_get_flaky", days=1)["tests"] == []
    assert " 22%  tests/checkout.spec.ts: wobbles [phone]" in history.cli("flaky").stdout

    slowest = history.call("memory_get_slow")["tests"][0]
    assert (slowest["title"], slowest["change"], slowest["since"][:10]) == (
        "drags",
        0.5,
        "2026-05-20",
    )
    assert "3.0 s  +50%" in history.cli("slow").stdout

    first = history.call("memory_recall", query="Which tests are flaky?")["items"][0]
    assert first["type"] == "flaky_test" and "2 of 9 attempts" in first["text"]


def test_an_unknown_spec_gets_the_nearest(local):
    local.ingest_records(record(PASS))
    with pytest.raises(InputError, match=r"nearest are: tests/checkout\.spec\.ts"):
        local.call("memory_get_slow", specPath="chekout")
