"""A deleted test's failure leaves `explain` and the web page. Any other failure stays."""

import msgspec
import pytest

from qamem.daemon.web import views
from tests.support.auditing import SPEC, scripted
from tests.support.records import record, step

PAYS = "test('pays', ({ page }) => page.locator('#pay').click());\n"
BROWSES = "test('browses', ({ page }) => page.goto('/cart'));\n"
FAIL = step("click", "#pay", ok=False)


@pytest.fixture
def shop(local):
    local.write(SPEC, PAYS + BROWSES)
    local.ingest_records(*(scripted(local, FAIL, title="pays") for _ in range(2)))
    return local


def browse(workspace):
    workspace.ingest_records(scripted(workspace, step("goto"), title="browses"))


def is_reported(workspace):
    shown = views.show(workspace.host, "overview", {}, workspace.caller())
    overview = msgspec.to_builtins(shown)["view"]
    diagnoses = workspace.operate("explain")["diagnoses"]
    listed = (overview[name]["rows"] for name in ("openFailures", "failingLocators"))
    [reported] = set(map(bool, (diagnoses, *listed)))
    return reported


def test_a_failure_goes_and_comes_back_with_its_spec(shop):
    (shop.root / SPEC).unlink()
    assert not is_reported(shop)
    shop.memory.checkout(None).watcher.flush()
    assert not is_reported(shop)
    shop.write(SPEC, PAYS)
    assert is_reported(shop)


def test_a_test_taken_out_of_its_spec_goes_once_the_spec_has_run_without_it(shop):
    shop.write(SPEC, BROWSES)
    assert is_reported(shop)
    browse(shop)
    assert not is_reported(shop)


def test_a_test_that_was_only_not_run_stays(shop):
    shop.write(SPEC, BROWSES + PAYS)
    browse(shop)
    assert is_reported(shop)


def test_a_generated_title_stays_though_its_spec_does_not_hold_it(local):
    local.write(SPEC, BROWSES + PAYS.replace("'pays'", "`pays by ${way}`"))
    local.ingest_records(scripted(local, FAIL, title="pays by card"))
    browse(local)
    assert is_reported(local)


def test_a_failure_stays_if_its_spec_was_never_here(local):
    local.ingest_records(record(FAIL, scripts={SPEC: "0" * 64}))
    assert is_reported(local)
