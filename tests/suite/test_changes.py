"""What a change will hit: `affected`, and the warning on a save."""

import subprocess
from unittest import mock

import pytest

from qamem.domain.base import script_hash
from qamem.domain.errors import InputError
from qamem.rollups import suite
from tests.support.records import record, step

FILES = {
    "playwright.config.ts": "export default { testDir: './e2e' };\n",
    "e2e/cart.spec.ts": """import { test } from './fixtures';
import { anyName } from './data';

test('pays', async ({ cart }) => {
  await cart.pay();
});

test.describe('a guest', () => {
  test('empties the cart', async ({ cart }) => {
    await cart.empty(anyName());
  });
});
""",
    "e2e/help.spec.ts": """import { test } from './fixtures';
test('reads the help', async ({ page }) => { await page.locator('#faq').click(); });
""",
    "e2e/fixtures.ts": """import { test as base } from '@playwright/test';
import { Cart } from './cart';
export const test = base.extend({ cart: async ({ page }, use) => use(new Cart(page)) });
""",
    "e2e/cart.ts": """export class Cart {
  constructor(readonly page) {}
  async pay() {
    await this.page.getByTestId('pay').click();
  }
  async empty() {
    await this.page.getByRole('button', { name: 'Empty the cart' }).click();
  }
}
""",
    "e2e/data.ts": "export const anyName = () => 'Ada';\nexport const anyAge = () => 36;\n",
    "py/conftest.py": "import pytest\n@pytest.fixture\ndef user():\n    return 1\n",
    "py/test_a.py": "import playwright\ndef test_one(user): ...\ndef test_two(page): ...\n",
    "src/Cart.tsx": """const pay = () => total * 2;
export const Cart = () => <>
  <button data-testid="pay" onClick={pay}>Pay</button>
  <button onClick={clear}>Empty the cart</button>
</>;
""",
    "src/Cart.test.tsx": "test('renders', () => getByTestId('pay'));\n",
    "src/routes/help.tsx": """import { createFileRoute } from '@tanstack/react-router';
export const Route = createFileRoute('/help')({
  loader: () => load(1),
});
""",
}
PAYS, EMPTIES, READS = "pays", "empties the cart", "reads the help"


@pytest.fixture
def shop(local):
    def git(*words):
        author = "-c", "user.name=QA", "-c", "user.email=qa@example.com"
        subprocess.run(["git", *author, *words], cwd=local.root, check=True, capture_output=True)

    def run(spec, title, used, *scripts):
        hashes = {path: script_hash(FILES[path].encode()) for path in (spec, *scripts)}
        return record(used, specPath=spec, title=title, scripts=hashes)

    def edit(path, old, new):
        text = (local.root / path).read_text()
        assert old in text
        local.write(path, text.replace(old, new))

    for path, text in FILES.items():
        local.write(path, text)
    for words in ("init -b main", "add -A", "commit -m Shop"):
        git(*words.split())
    empty = step(locator="getByRole('button', { name: 'Empty the cart' })")
    local.ingest_records(
        run("e2e/cart.spec.ts", PAYS, step(locator="getByTestId('pay')"), "e2e/cart.ts"),
        run("e2e/cart.spec.ts", EMPTIES, empty, "e2e/cart.ts"),
        run("e2e/help.spec.ts", READS, step("click", "#faq", page="/help")),
    )
    local.git, local.edit = git, edit
    return local


def affected(shop, **arguments):
    found = shop.call("memory_get_affected", **arguments)
    return {test["title"] for test in found["tests"]}, found["unknown"]


@pytest.mark.parametrize(
    ("path", "old", "new", "titles", "is_unknown"),
    [
        ("e2e/cart.spec.ts", "cart.pay()", "cart.pay(2)", {PAYS}, False),
        ("e2e/cart.spec.ts", "test('pays'", "// Why\ntest('pays'", set(), False),
        ("e2e/cart.ts", "Empty the", "Clear the", {EMPTIES}, False),
        ("e2e/cart.ts", "page) {}", "page) { wait(); }", {PAYS, EMPTIES}, False),
        ("e2e/data.ts", "Ada", "Bo", {EMPTIES}, False),
        ("e2e/data.ts", "36", "37", set(), False),
        ("e2e/fixtures.ts", "Cart(page)", "Cart(page, 1)", {PAYS, EMPTIES}, False),
        ("playwright.config.ts", " }", ", retries: 1 }", {PAYS, EMPTIES, READS}, False),
        ("py/conftest.py", "return 1", "return 2", {"test_one"}, False),
        ("src/Cart.tsx", '"pay"', '"buy"', {PAYS}, False),
        ("src/Cart.tsx", "Empty the", "Clear the", {EMPTIES}, False),
        ("src/Cart.tsx", "{clear}", "{burn}", {EMPTIES}, True),
        ("src/Cart.tsx", "total * 2", "total * 3", set(), True),
        ("src/routes/help.tsx", "load(1)", "load(2)", {READS}, True),
    ],
)
def test_an_edit_bears_on_these_tests(shop, path, old, new, titles, is_unknown):
    shop.edit(path, old, new)
    assert affected(shop) == (titles, [path] * is_unknown)


def test_a_named_file_a_deleted_one_and_a_branch(shop):
    assert affected(shop, paths=["e2e/data.ts"]) == ({EMPTIES}, [])
    shop.git("switch", "-c", "work")
    shop.git("rm", "e2e/data.ts")
    shop.write("e2e/new.spec.ts", "import { test } from './fixtures';\ntest('is new', () => {});")
    shop.git("commit", "-m", "Less")
    assert affected(shop, since="main") == ({PAYS, EMPTIES, "is new"}, [])
    with pytest.raises(InputError, match="nearest are: main"):
        affected(shop, since="mian")
    with pytest.raises(InputError, match=r"nearest are: e2e/cart\.ts"):
        affected(shop, paths=["e2e/carts.ts"])


def test_a_test_that_has_not_run_is_judged_by_its_source(shop):
    body = "test('is new', ({ page }) => page.getByTestId('pay'));"
    shop.write("e2e/new.spec.ts", f"import {{ test }} from '@playwright/test';\n{body}")
    shop.edit("src/Cart.tsx", '"pay"', '"buy"')
    assert affected(shop, paths=["src/Cart.tsx"]) == ({PAYS, "is new"}, [])


def test_a_list_leaves_out_no_test_on_a_guess(shop):
    shop.edit("e2e/cart.ts", "'pay'", "'buy'")
    assert shop.call("memory_get_affected", listed=True)["testList"] == ["cart.spec.ts \u203a pays"]
    shop.write("src/theme.css", "* { display: none }")
    listed = shop.call("memory_get_affected", listed=True)["testList"]
    assert sorted(listed) == ["cart.spec.ts", "help.spec.ts", "py/test_a.py"]


def warned(shop):
    reply = shop.call("memory_get_selectors")
    assert ("Warning" in (reply.get("note") or "")) == ("removedFromApp" in reply)
    return [test["title"] for each in reply.get("removedFromApp", ()) for test in each["tests"]]


def test_the_very_next_call_warns_and_an_undo_ends_it(shop):
    shop.edit("src/Cart.tsx", '"pay"', '"pay-now"')
    assert warned(shop) == [PAYS]
    shop.edit("src/Cart.tsx", '"pay-now"', '"pay"')
    assert warned(shop) == []
    shop.edit("src/Cart.tsx", "Empty the cart", "Empty the cart now")
    assert warned(shop) == [], "the locator still finds it"


def test_the_watch_reads_the_passes_once_and_keeps_none(shop):
    """A large suite's take seconds to read, and hundreds of megabytes to hold."""
    shop.close()
    (shop.root / ".qamem/rollups.db").unlink()
    with mock.patch.object(suite, "inflate", wraps=suite.inflate) as reading:
        suite._shape.cache_clear()
        for _ in range(2):
            shop.reopen()
            assert warned(shop) == []
    assert reading.call_count == 3
    assert suite._shape.cache_info().currsize == 0


def test_it_is_no_warning_if_another_file_has_it_or_the_test_has_followed(shop):
    shop.reopen()
    shop.edit("src/Cart.tsx", "Empty the cart", "{t('clear')}")
    assert warned(shop) == [EMPTIES], "an edit made while no daemon ran"
    shop.write("src/en.json", '{"clear": "Empty the cart"}')
    assert warned(shop) == []
    shop.write("src/en.json", '{"clear": "Clear"}')
    assert warned(shop) == [EMPTIES]
    shop.edit("e2e/cart.ts", "Empty the cart", "Clear")
    assert warned(shop) == []
