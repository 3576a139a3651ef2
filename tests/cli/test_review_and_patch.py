"""What `diff`, `why` and `explain` print, and what `explain` does to files."""

import codecs
import os
import shutil
import socket
import subprocess
from contextlib import contextmanager
from typing import get_args

import pytest
from markdown_it import MarkdownIt

from qamem.cli import phrases
from qamem.cli.patching import rewrites
from qamem.domain.diagnosis.rewriting import definitions_in, rewritten
from qamem.domain.errors import InputError
from qamem.domain.learning.changes import KINDS
from qamem.domain.learning.facts import FactType
from qamem.domain.locators import find_in_source, from_code, from_selector
from qamem.evidence.live.browser import launch_chromium
from qamem.watch import ScriptHashes
from tests.support.auditing import STORY
from tests.support.corpus import SHOP
from tests.support.records import record, step
from tests.support.waiting import wait_until

OLD, NEW = from_selector("#pay"), from_code("getByRole('button', { name: 'Pay' })")


@contextmanager
def changed_shop():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def listening():
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    environment = os.environ | {"SHOP_VERSION": "v2", "SHOP_PORT": str(port)}
    with subprocess.Popen(["node", SHOP / "app" / "server.js"], env=environment) as server:
        try:
            wait_until(listening)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def edits_of(root, name, old=OLD, new=NEW):
    text = ScriptHashes(root).text_of(name)
    return [
        {
            "file": name,
            "line": each.line,
            "offset": each.start,
            "old": text[each.start : each.end],
            "new": rewritten(text, each, old, new, python=name.endswith(".py")),
        }
        for each in definitions_in(text, old)
    ]


@pytest.mark.skipif(not shutil.which("node"), reason="the shop needs Node")
def test_the_shop_is_audited_and_patched_from_the_terminal_and_the_patch_works(live):
    live.ingest_corpus(*STORY[:3])
    review = live.cli("diff").stdout
    assert review.index("Contradicted") < review.index("Reinforced: 19 locators")
    assert "[trusted → contradicted, passed 2, failed 0 → 1]" in review
    assert "Contradicted: it failed once" in live.cli("why", "#checkout-btn").stdout
    [run] = live.json("explain")["diagnoses"][0]["failures"]
    assert "It failed on:" in live.cli("why", run["id"]).stdout

    script = live.root / "pages/cart.page.ts"
    original = script.read_bytes()
    assert "pages/cart.page.ts:9" in live.cli("explain").stdout
    patch = live.cli("explain", "--patch").stdout
    assert script.read_bytes() == original
    assert live.json("explain", "--apply")["applied"] == ["pages/cart.page.ts"]
    [written] = [each.locator for each in find_in_source(script.read_text()) if each.line == 9]
    with changed_shop() as url, launch_chromium() as browser:
        page = browser.new_page()
        page.goto(f"{url}/cart")
        assert page.locator("#checkout-btn").count() == 0
        page.locator(written.selector).click()
        assert page.get_by_test_id("order-status").inner_text() == "Confirmed"

    assert live.json("explain", "--apply")["applied"] == []
    subprocess.run(["git", "apply", "-R"], input=patch, text=True, cwd=live.root, check=True)
    assert script.read_bytes() == original


def test_every_type_of_fact_and_kind_of_change_has_its_words():
    types = [each for group in get_args(FactType) for each in get_args(group)]
    assert len({phrases.noun({"type": each}) for each in types}) == len(types) > 0
    assert tuple(phrases.KINDS) == KINDS


def test_stored_text_stays_text_in_markdown(live):
    hostile = "a | b \\| `c` ``d`` <img src=x> [e](http://f.test) **g**\n# @h \x1b[31m"
    live.ingest_records(record(step("click", "#pay", ok=False), title=hostile))
    live.call("memory_save_insight", category="general", content=hostile)
    markdown = live.cli("diff", "HEAD~2", "--markdown").stdout
    tokens = MarkdownIt().enable("table").parse(markdown)
    inline = [child for token in tokens for child in token.children or ()]
    assert {each.type for each in inline} <= {"text", "code_inline"}
    assert sum("<img src=x>" in each.content for each in inline if each.type == "code_inline") == 3
    assert not any("img" in each.content for each in inline if each.type == "text")
    assert "\x1b" not in markdown


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (b"", "latin-1"),
    ],
)
def test_a_file_keeps_its_encoding_line_ends_and_mode(tmp_path, mark, encoding):
    text = "// café\r\nconst a = page.{0};\nconst b = page.{0};"
    path = tmp_path / "cart.ts"
    path.write_bytes(mark + text.format(OLD.code).encode(encoding))
    path.chmod(0o750)
    [file] = rewrites(tmp_path, edits_of(tmp_path, "cart.ts"))
    file.save()
    assert path.read_bytes() == mark + text.format(NEW.code).encode(encoding)
    assert (path.stat().st_mode & 0o777, list(tmp_path.iterdir())) == (0o750, [path])


def test_python_is_patched_in_python(tmp_path):
    (tmp_path / "cart.py").write_text('def pay(page):\n    page.locator("#pay").click()\n')
    [file] = rewrites(tmp_path, edits_of(tmp_path, "cart.py"))
    assert '+    page.get_by_role("button", name="Pay").click()\n' in file.patch()


def test_the_end_of_a_chain_is_patched_only_if_its_start_stays(tmp_path):
    (tmp_path / "a.ts").write_text("const row = page.locator('tr');\nrow.locator('#pay').click();")
    old, scoped = from_selector("tr >> #pay"), from_code(f"locator('tr').{NEW.code}")
    assert [edit["new"] for edit in edits_of(tmp_path, "a.ts", old, scoped)] == [NEW.code]
    assert [edit["new"] for edit in edits_of(tmp_path, "a.ts", old, NEW)] == [None]


def test_a_file_that_changed_meanwhile_is_left_alone(tmp_path):
    (path := tmp_path / "a.ts").write_text("page.locator('#pay');")
    edits = edits_of(tmp_path, "a.ts")
    path.write_text("\npage.locator('#pay');")
    with pytest.raises(InputError, match="Nothing was changed"):
        list(rewrites(tmp_path, edits))


def test_a_selector_string_is_never_replaced_by_playwrights_private_syntax(tmp_path):
    (tmp_path / "a.ts").write_text("export const PAY = '#pay';")
    assert [edit["new"] for edit in edits_of(tmp_path, "a.ts")] == [None]
    plain = from_selector("#pay-now")
    assert [edit["new"] for edit in edits_of(tmp_path, "a.ts", new=plain)] == ["'#pay-now'"]


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("a.ts", "await page.click('#pay');", f"await page.{NEW.code}.click();"),
        ("a.ts", "this.page.fill('#pay', sum);", f"this.page.{NEW.code}.fill(sum);"),
        ("a.py", 'page.is_visible("#pay")', f"page.{NEW.python}.is_visible()"),
    ],
)
def test_a_pages_action_on_a_selector_becomes_a_locators(tmp_path, name, before, after):
    (tmp_path / name).write_text(before)
    [file] = rewrites(tmp_path, edits_of(tmp_path, name))
    assert file.after == after
