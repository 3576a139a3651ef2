"""What is stored of a real run, and what never is. Every secret and person here is made up."""

import json
import random
import string

SHOWN = [
    "acme_live_4fT9xQ2bLm7Zr8Kd3Vw1Yp6Hs", "q8Zr~4Lm.Xw2p_Tk9", "KRSXGZLDOJSXIMRS", "7f3k2-9qd4x",
    "collapse practice feed", "482913", "Xk9fQ2mZ", "AB7KQ2", "brave-otter-lamp-river",
    "marta@example.org", "4111 1111 1111 1111",
]  # fmt: skip


def test_data_on_the_page_is_not_stored_though_the_app_spells_it_out(scenario):
    scenario.given(
        """({
        '/keys': `<h1>API keys</h1>
            <p>Your key: <code id=key>acme_live_4fT9xQ2bLm7Zr8Kd3Vw1Yp6Hs</code>
            <p>For the client: <code>q8Zr~4Lm.Xw2p_Tk9</code>
            <p>Set-up: <code>KRSXGZLDOJSXIMRS</code>
            <h2>Recovery</h2><ul><li>7f3k2-9qd4x</ul>
            <p>witch collapse practice feed shame open</p>`,
        '/mail': `<h1>Inbox</h1><p id=mail>Your code is 482913</p><a href=/l/Xk9fQ2mZ>Sign in</a>
            <a href=/invite/AB7KQ2>Invite</a> <a href=/auth/magic/brave-otter-lamp-river>Magic</a>`,
        '/code': [0, 1, 2, 3, 4, 5].map(n => `<input aria-label="Digit ${n}">`).join(''),
        '/customers': `<h1>Customers</h1><table><tr><td>marta@example.org<td>4111 1111 1111 1111
            <td><button>Edit</button></table>`,
        })[url.pathname] || '<h1>Welcome</h1><button>Continue</button>'""",
        """
        test('looks around', async ({ page }) => {
          await page.goto('/keys');
          const key = await page.locator('#key').innerText();
          await expect(page.getByText(key)).toBeVisible();
          await expect(page.locator('#key')).toHaveText(key);
          await page.goto('/mail');
          const [code] = (await page.locator('#mail').innerText()).match(/\\d+/);
          await page.goto('/code');
          for (let n = 0; n < 6; n++) await page.getByLabel('Digit ' + n).fill(code[n]);
          for (const name of ['Sign in', 'Invite', 'Magic']) {
            await page.goto('/mail');
            await page.getByRole('link', { name }).click();
            await page.getByRole('button', { name: 'Continue' }).click();
          }
          await page.goto('/customers');
          await page.getByRole('button', { name: 'Edit' }).click();
        });""",
    )
    scenario.passes("--repeat-each=2", "--trace=on")
    assert scenario.trusted("'Edit'")
    assert scenario.trusted("#key")
    assert scenario.trusted("getByText('${value}')")
    assert scenario.json("ingest", "test-results")["enriched"] == 2
    stored = scenario.stored()
    assert [secret for secret in SHOWN if secret.encode() in stored] == []


def test_the_environments_values_are_not_stored_and_a_failures_detail_is_local(scenario):
    hook = "https://chat.example.com/services/T04/B19/kQ7vLm2Xw9"
    scenario.environ |= {"E2E_PASS": "Velvet-Otter7!", "CHAT_HOOK": hook, "OWNER": "Zed!Quux"}
    scenario.given(
        """`<h1>Users of ${process.env.OWNER}</h1><p>Sign in with ${process.env.E2E_PASS}</p>
        <label>Hook <input id=hook></label><p id=out></p><p>Back by noon</p>
        <button onclick="out.textContent = hook.value">Save</button>`""",
        """
        test('saves a hook', async ({ page }) => {
          await page.goto('/users');
          await page.getByLabel('Hook').fill(process.env.CHAT_HOOK);
          await page.getByRole('button').click();
          await expect(page.locator('#out')).toHaveText(process.env.CHAT_HOOK);
          expect.soft({ plan: 'eerf'.split('').reverse().join('') }).toEqual({ plan: 'team' });
          throw new Error('Sign-in failed for ' + JSON.stringify({ pass: process.env.E2E_PASS }));
        });""",
    )
    scenario.fails()
    explained = scenario.explained()
    assert '"plan": "free"' in explained and "a.spec.js:7" in explained
    exported = scenario.cli("export").stdout
    stored = scenario.stored()
    assert [v for v in (b"Velvet-Otter7", b"kQ7vLm2Xw9", b"Zed!Quux") if v in stored] == []
    assert b"free" in stored
    assert b"Back by noon" in stored
    assert "Back by noon" not in exported
    assert "free" not in exported
    assert "Sign-in failed for" in exported


def made_up(chance, *shapes):
    def letters(count, alphabet=string.ascii_lowercase):
        return "".join(chance.choices(alphabet, k=count))

    return {
        "word": letters(9),
        "phrase": f"{letters(8)} {letters(7)}",
        "slug": f"{letters(7)}-{letters(6)}-{letters(8)}",
        "code": f"{letters(4)}{letters(2, string.digits)}{letters(4)}",
        "number": letters(7, "123456789"),
        "address": f"{letters(8)}@example.org",
    }[chance.choice(shapes)]


ANY = ("word", "phrase", "slug", "code", "number", "address")
PLACES = {
    "text": ANY, "cell": ANY, "typed": ANY, "thrown": ANY, "received": ANY, "query": ANY,
    "variable": ("slug", "code", "address"),
    "path": ("slug", "code", "number", "address"),
    "heading": ("code", "number", "address"),
}  # fmt: skip


def test_planted_values_reach_neither_the_store_nor_the_index_nor_an_export(scenario, make_local):
    chance = random.Random(14)
    sets = [{place: made_up(chance, *shapes) for place, shapes in PLACES.items()} for _ in range(6)]
    scenario.environ |= {f"SETTING_{n}": each["variable"] for n, each in enumerate(sets)}
    scenario.write(".gitignore", "node_modules\ntest-results\nplanted\nout.json\n")
    scenario.write("planted", json.dumps(sets))
    scenario.config("reporter: [['json', { outputFile: 'out.json' }]]")
    scenario.given(
        """{ const n = +url.pathname.split('/')[1] || 0;
        const v = JSON.parse(require('fs').readFileSync('planted'))[n];
        return `<title>${v.text}</title><h1>Hello ${v.heading}</h1><p id=p>${v.received}</p>
          <h2>${process.env['SETTING_' + n]}</h2><span title="${v.text}">${v.text}</span>
          <table><tr><td><a href="/${n}/to/${v.path}?from=${v.query}">${v.cell}</a></table>
          <input aria-label=Name oninput="document.querySelector('button').innerText = value">
          <button>Go</button>` }""",
        """
        JSON.parse(require('fs').readFileSync('planted')).forEach((v, n) =>
          test(`plants ${n}`, async ({ page }) => {
            await page.goto(`/${n}`);
            await expect(page.getByText(v.text)).toHaveText(v.text);
            await page.getByLabel('Name').fill(v.typed);
            await page.getByRole('button', { name: v.typed }).click();
            await page.getByRole('link', { name: v.cell }).click();
            await expect(page.getByText(process.env['SETTING_' + n])).toBeVisible();
            if (n < 2) await expect.soft(page.locator('#p')).toHaveText('Done', { timeout: 1 });
            if (n < 2) throw new Error(`Could not finish for ${v.thrown}`);
          }));""",
    )
    scenario.fails("--trace=on")
    assert scenario.json("ingest", "out.json")["enriched"] == len(sets)
    assert scenario.json("ingest", "test-results")["enriched"] == len(sets)
    exported = scenario.root / "export.jsonl"
    exported.write_text(scenario.cli("export").stdout)
    indexed = make_local(index=True)
    indexed.operate("import", path=str(exported))
    assert indexed.memory.indexer.wait(120)
    with indexed.memory.indexer.mirror.database.connection() as postgres:
        ours = "SELECT schemaname || '.' || tablename FROM pg_tables WHERE schemaname LIKE 'qamem%'"
        tables = [name for [name] in postgres.execute(ours)]
        index = str([postgres.execute(f"SELECT t::text FROM {t} t").fetchall() for t in tables])
    scenario.client.stop()
    store = (scenario.root / ".qamem/memory.db").read_bytes().decode("latin-1")
    assert "plants1" in index
    everything = index + store + exported.read_text()
    leaked = [pair for each in sets for pair in each.items() if pair[1][:7] in everything]
    assert leaked == []
