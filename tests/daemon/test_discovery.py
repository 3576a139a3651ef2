import asyncio
import json

from mcp import Client, StdioServerParameters

from qamem.evidence.repo_scan import scan
from tests.support.records import record, step
from tests.support.workspaces import QAMEM

FLASK = """from flask import Flask
app = Flask(__name__)
@app.get("/users/new")
def new(): ...
@app.get("/users/<name>")
def show(name): ...
"""


def names(local, kind):
    return {each.record.name for each in scan(local.root).findings if each.record.kind == kind}


def test_models_rules_tests_and_claims_are_found_without_their_secrets(local):
    local.write("m.py", "class U(BaseModel):\n pin: str = Field('FAKE-1', min_length=4)")
    local.write(
        "s.ts", "import {z} from 'zod'; const S = z.object({a: z.string().default('FAKE-2')})"
    )
    local.write("a.spec.ts", "test.describe('cart', () => { test('pays', () => {}) })")
    local.write("README.md", "Users can pay. You can log in with `FAKE-3`.\n```\nIt can FAKE\n```")
    assert names(local, "model") == {"U"}
    assert names(local, "validation") == {"U.pin", "S.a"}
    assert names(local, "test") == {"cart > pays"}
    assert names(local, "claim") == {"Users can pay."}
    assert "FAKE" not in repr(scan(local.root))


def test_ignored_linked_and_broken_files_are_left_out(local, tmp_path):
    local.write(".gitignore", "gen*.py")
    local.write("a/.gitignore", "!gen_kept.py\nout/")
    for path in ("gen.py", "a/gen_kept.py", "a/out/x.py"):
        local.write(path, f"def {path.split('/')[-1][:-3]}(): ...")
    (tmp_path / "far.py").write_text("def far(): ...")
    (local.root / "far.py").symlink_to(tmp_path / "far.py")
    (local.root / "folder").symlink_to(tmp_path)
    local.write("bad.py", "def (")
    assert names(local, "function") == {"gen_kept"}
    assert [each["path"] for each in local.operate("discover")["skipped"]] == ["bad.py"]


def test_a_plan_stands_only_on_what_the_checkout_holds(local):
    local.write("app.py", FLASK)
    local.ingest_records(record(step("click", "#save", page="/users/new")))
    assert local.operate("discover")["commit"]
    local.write("app.py", f"\n\n{FLASK}")
    assert local.operate("discover")["commit"] is None
    [route] = local.call("get_discovery_graph")["unvisited_routes"]
    assert route["path"] == "/users/:name"
    plan = {
        "areas": [{"title": "Users", "evidence": [route["id"]]}],
        "cases": [
            {"title": "Shows one", "area": "Users", "evidence": [route["id"]]},
            {"title": "Invented", "evidence": ["route_0"]},
        ],
    }
    saved = local.call("save_test_plan", **plan)
    assert (len(saved["accepted"]), len(saved["rejected"])) == (2, 1)
    assert local.call("save_test_plan", **plan)["commit"] is None
    graph = local.call("get_discovery_graph")
    assert (graph["summary"]["grounding_rate"], graph["summary"]["legacy_unverified"]) == (1, 1)
    pages = [local.call("get_discovery_graph", limit=3, offset=at) for at in (0, 3, 6)]
    assert [node for page in pages for node in page["nodes"]] == graph["nodes"]
    assert sum(len(page["edges"]) for page in pages) == len(graph["edges"]) == 4
    local.write("app.py", FLASK.replace("<name>", "all"))
    graph = local.call("get_discovery_graph")
    assert route["id"] not in {node["id"] for node in graph["nodes"]}
    assert graph["summary"]["grounding_rate"] == 0


def test_a_template_is_a_note_and_no_failure(live):
    live.write("app.py", FLASK)
    live.write("templates/boot.js", "{% if user %}const user = {{ user|tojson }};{% endif %}")
    done = live.cli("discover")
    assert done.returncode == 0
    assert "Found 2 routes" in done.stdout
    assert "Could not fully read templates/boot.js: line 1" in done.stdout


def test_pages_shrink_to_fit_mcp_and_lose_nothing(live):
    views = (f"@app.get('/{'é' * 150}/{number}')\ndef _view(): ...\n" for number in range(150))
    live.write("app.py", FLASK + "".join(views))
    live.operate("discover")
    process = StdioServerParameters(command=QAMEM, args=["mcp"], cwd=live.root, env=live.environ)

    async def read_pages():
        pages, offset = [], 0
        async with Client(process) as client:
            while offset is not None:
                reply = await client.call_tool("get_discovery_graph", {"offset": offset})
                pages.append(json.loads(reply.content[0].text))
                offset = pages[-1]["next_offset"]
        return pages

    pages = asyncio.run(read_pages())
    whole = [live.call("get_discovery_graph", offset=offset) for offset in (0, 100)]
    assert len(pages) > 2
    assert not any(page.get("truncated") for page in pages)
    for part in ("nodes", "unvisited_routes"):
        paged, unpaged = ([each for page in x for each in page[part]] for x in (pages, whole))
        assert paged == unpaged
