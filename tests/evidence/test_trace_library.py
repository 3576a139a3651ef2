"""Several browser contexts in pytest, page objects that no stack shows, and JUnit's clocks."""

import pytest

from qamem.domain.runs import Step
from qamem.domain.scripts.definers import Definers, Suite
from qamem.domain.times import iso
from tests.support.artefacts import CORPUS, json_report, runs_of, saved
from tests.support.beliefs import selectors
from tests.support.traces import entries_of

LIBRARY = CORPUS / "library"
BORROW = "locator('#borrow')"
SHELF = """class Shelf:
    def __init__(self, page):
        self.open = page.get_by_role("button", name="Open")
        self.borrow = page.locator("#borrow")
"""


def test_the_contexts_of_one_test_give_their_steps_in_order():
    [run] = runs_of(LIBRARY / "trace-2.zip", LIBRARY / "trace-1.zip")
    assert [step.line for step in run.steps] == [11, 12, 14, 15, 16]
    assert (run.status, run.failure.step, run.failure.page) == ("failed", 4, "/p/a")
    assert [visit.page for visit in run.visits if visit.page == "/slow"] == ["/slow"]


@pytest.fixture
def library(local):
    entries = entries_of(LIBRARY / "borrow.zip")
    [source] = (content for name, content in entries.items() if name.startswith("src/"))
    local.write("tests/test_lib.py", source.decode())
    return local


def is_stale(workspace):
    workspace.operate("ingest", paths=[str(LIBRARY / "borrow.zip")])
    return selectors(workspace)[BORROW]["stale"]


def test_editing_a_page_object_that_is_in_no_stack_makes_its_locators_stale(library):
    library.write("po/shelf.py", SHELF)
    assert not is_stale(library)
    library.write("po/shelf.py", SHELF.replace("#borrow", "#lend"))
    assert is_stale(library)
    library.write("po/shelf.py", SHELF)
    assert not is_stale(library)


def test_a_page_object_that_was_edited_before_the_ingest_is_not_vouched_for(library):
    library.write("po/shelf.py", SHELF.replace("#borrow", "#lend"))
    assert is_stale(library)


@pytest.mark.parametrize(
    ("cart", "locator", "sure", "doubtful"),
    [
        ("this.pay = page.locator('#pay')", "locator('#pay')", {"po/cart.ts"}, set()),
        ("this.pay = page.locator('#buy')", "locator('#pay')", set(), {"po/cart.ts"}),
        ("this.pay = page.getByText(t.pay)", "getByText('Payer')", {"po/cart.ts"}, set()),
        ("this.pay = page.locator('h1')", "locator('h1')", set(), set()),
    ],
)
def test_only_the_file_that_defines_a_locator_is_named(cart, locator, sure, doubtful):
    files = {
        "a.spec.ts": "import { cart } from './po';\nawait cart.pay.click();\npage.locator('h1');",
        "po/index.ts": "export * from './cart';\nexport * from './help';",
        "po/cart.ts": cart,
        "po/help.ts": "this.faq = page.locator('#faq')",
    }
    step = Step("click", True, locator=locator, file="a.spec.ts", line=2)
    assert Suite(files.get, ["a.spec.ts"]).definers(step) == Definers(sure, doubtful)


def junit(timestamp, test):
    suite = f'<testsuite name="pytest" timestamp="{timestamp}" time="20">'
    return f"<testsuites>{suite}{test}</testsuite></testsuites>"


@pytest.mark.parametrize(("minutes", "runs"), [(0, 1), (330, 1), (-480, 1), (7, 2), (1440, 2)])
def test_a_report_in_local_time_is_of_the_traces_beside_it_if_a_zone_explains_it(
    tmp_path, minutes, runs
):
    [trace] = runs_of(saved(tmp_path / "trace.zip", (LIBRARY / "borrow.zip").read_bytes()))
    test = '<testcase classname="tests.test_lib" name="test_borrow[chromium]" time="2"/>'
    saved(tmp_path / "junit.xml", junit(iso(trace.at - 3000 + minutes * 60_000)[:-1], test))
    assert len(runs_of(tmp_path)) == runs


@pytest.mark.parametrize(("status", "runs"), [("passed", 1), ("failed", 2)])
def test_a_merged_report_is_of_the_earlier_attempts_beside_it_if_they_agree(tmp_path, status, runs):
    saved(tmp_path / "results.json", json_report("/ci", status=status))
    kept = f"<system-out>[[ATTACHMENT|blobs/resources/{'a' * 40}.zip]]</system-out>"
    test = f'<testcase classname="pay.spec.ts" name="pays" time="0.9">{kept}</testcase>'
    saved(tmp_path / "junit.xml", junit("2026-05-15T14:20:00Z", test))
    assert len(runs_of(tmp_path)) == runs
