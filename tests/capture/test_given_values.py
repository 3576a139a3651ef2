"""What a test gives a page is not stored, whole or in part, on any route. All of it is made up."""

import json
import subprocess
from contextlib import closing

import msgspec
import pytest

from qamem.evidence import read_artefacts
from tests.support import suites
from tests.support.workspaces import Live

VALUES = {
    "name": "Quillon Vexley", "note": "Diagnosed with narcolepsy last spring",
    "item": "Add new quokka", "folder": "Marzipan takeover", "password": "Zebu-Lantern9",
    "buffer": "divorce papers.txt", "path": "biopsy result.txt", "chosen": "testament draft.txt",
    "option": "Hilda Brandvold", "query": "ocelot keeper", "keys": "Osric",
}  # fmt: skip
PAGE = """
<input id=who><input id=note><input id=item><input id=keys><input id=file type=file>
<select id=pick><option>None</select>
<button id=go>Add</button><button id=ask>Ask</button><button id=unlock>Unlock</button>
<script>
const show = (tag, text) =>
  document.body.insertAdjacentHTML('beforeend', `<${tag}>${text}</${tag}>`);
go.onclick = () => {
  show('h2', 'Welcome, ' + who.value.split(' ')[0]);
  show('h2', 'Results for ' + new URLSearchParams(location.search).get('q'));
  show('h2', 'Signed by ' + keys.value);
  show('h2', note.value.slice(0, 22) + '...');
};
ask.onclick = () => show('h2', 'Folder ' + prompt('Name?'));
unlock.onclick = () => show('h2', 'Opened by ' + prompt('Password?'));
file.onchange = () => show('button', 'Remove ' + file.files[0].name);
pick.onchange = () => show('h2', 'Chart of ' + pick.value.split(' ')[1]);
</script>
"""
IN_JAVASCRIPT = """
import { test } from '@playwright/test';
import fs from 'node:fs';
test('gives', async ({ page }) => {
  const v = JSON.parse(fs.readFileSync('../values', 'utf8'));
  await page.route('**/form?*', (route) => route.fulfill({ path: 'form.html' }));
  await page.goto('/form?q=' + v.query);
  for (const key of v.keys) await page.locator('#keys').press(key);
  await page.locator('#who').fill(v.name);
  await page.locator('#note').fill(v.note);
  await page.locator('#item').fill(v.item);
  await page.locator('#go').click();
  page.once('dialog', (dialog) => dialog.accept(v.folder));
  await page.locator('#ask').click();
  page.once('dialog', (dialog) => dialog.accept(v.password));
  await page.locator('#unlock').click();
  const file = page.locator('#file');
  await file.setInputFiles({ name: v.buffer, mimeType: 'text/plain', buffer: Buffer.from('x') });
  await file.setInputFiles('../' + v.path);
  const [chooser] = await Promise.all([page.waitForEvent('filechooser'), file.click()]);
  await chooser.setFiles('../' + v.chosen);
  await page.evaluate((name) => pick.add(new Option(name)), v.option);
  await page.locator('#pick').selectOption({ label: v.option });
  await page.locator('h2').last().click();
});
"""
IN_PYTHON = """
import json, pathlib
def test_gives(page):
    v = json.loads(pathlib.Path("../values").read_text())
    page.route("**/form?*", lambda route: route.fulfill(path="form.html"))
    page.goto("/form?q=" + v["query"])
    for key in v["keys"]:
        page.locator("#keys").press(key)
    page.locator("#who").fill(v["name"])
    page.locator("#note").fill(v["note"])
    page.locator("#item").fill(v["item"])
    page.locator("#go").click()
    page.once("dialog", lambda dialog: dialog.accept(v["folder"]))
    page.locator("#ask").click()
    page.once("dialog", lambda dialog: dialog.accept(v["password"]))
    page.locator("#unlock").click()
    file = page.locator("#file")
    file.set_input_files({"name": v["buffer"], "mimeType": "text/plain", "buffer": b"x"})
    file.set_input_files("../" + v["path"])
    with page.expect_file_chooser() as chooser:
        file.click()
    chooser.value.set_files("../" + v["chosen"])
    page.evaluate("name => pick.add(new Option(name))", v["option"])
    page.locator("#pick").select_option(label=v["option"])
    page.locator("h2").last.click()
"""
SUITES = {
    "js": ("tests/gives.spec.ts", IN_JAVASCRIPT, "npx playwright test --trace=on"),
    "python": ("test_gives.py", IN_PYTHON, "pytest -q --tracing=on"),
}
WORDS = (
    "quillon", "diagnosed", "narco", "marzipan", "takeover", "zebu", "divorce", "biopsy",
    "testament", "brandvold", "ocelot", "osric",
)  # fmt: skip
NAMES = {
    "Add", "Welcome, …", "…...", "Folder …", "Opened by …", "Remove …", "Chart of …",
    "Results for …", "Signed by …",
}  # fmt: skip


@pytest.mark.parametrize("language", SUITES)
def test_no_part_of_what_a_test_gave_is_stored_and_the_apps_own_words_stay(language, tmp_path):
    spec, script, command = SUITES[language]
    with suites.site() as site, closing(Live(tmp_path / "suite", site)) as live:
        suites.put_suite(language, live.root)
        live.write(spec, script)
        live.write("form.html", PAGE)
        for argv in (["init", "-q"], ["add", "form.html"]):
            subprocess.run(["git", *argv], cwd=live.root, check=True)
        (live.root.parent / "values").write_text(json.dumps(VALUES))
        for key in ("path", "chosen"):
            (live.root.parent / VALUES[key]).write_text("x")
        done = live.cli("run", "--", *command.split(), spec, env={"QAMEM_IDLE_SECONDS": "never"})
        assert "1 passed" in done.stdout, done.stdout
        spool = live.root / ".qamem/spool"
        spooled = "".join(file.read_text() for file in spool.glob("**/*.json")).lower()
        assert "welcome" in spooled
        assert [word for word in ("zebu", "vexley", "spring", "quokka") if word in spooled] == []
        for artefacts in ([spool], [*live.root.glob("test-results/*/trace.zip")]):
            harvest = read_artefacts(artefacts, live.root)
            stored = msgspec.json.encode([harvest.observations, harvest.views]).decode()
            assert [word for word in WORDS if word in stored.lower()] == []
            assert {name for name in NAMES if f'"{name}"' not in stored} == set()
