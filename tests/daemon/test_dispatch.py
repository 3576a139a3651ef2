import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qamem.daemon.server import dispatch
from qamem.daemon.server.capping import capped
from qamem.daemon.store.workspace import Workspace
from qamem.domain.errors import InputError, UsageError
from tests.support.records import record, step

WRITE = "PROJECT_MEMORY_LEARNINGS_WRITE_ENABLED"


def test_a_read_before_the_first_run_says_how_to_fill_memory_and_creates_nothing(local):
    reply = local.call("memory_get_selectors", pageUrl=None, limit=None)
    assert reply["selectors"] == []
    assert "qamem ingest" in reply["note"]
    assert list(local.root.iterdir()) == []
    local.ingest_records(record(step("click", "#pay")))
    reply = local.call("memory_get_selectors")
    assert (reply["advisory"], reply.get("note")) == ("untrusted", None)


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("memory_get_selector", {}, "Did you mean memory_get_selectors"),
        ("memory_get_selectors", {"page_url": "/"}, "Did you mean pageUrl"),
        ("memory_get_selectors", {"limit": 1001}, "limit: expected integer <= 1000"),
        ("memory_get_selectors", {"pageUrl": []}, "pageUrl: expected string, got array"),
        ("memory_save_insight", {"category": "timing"}, "content is required"),
        ("memory_save_insight", {"category": "x", "content": "y"}, "must be one of .*timing"),
    ],
)
def test_a_wrong_call_is_explained(local, name, arguments, message):
    with pytest.raises(UsageError, match=message):
        local.call(name, **arguments)


def test_with_writes_off_nothing_is_written_and_the_reply_says_so(local):
    local.environ[WRITE] = "False"
    reply = local.ingest_records(record(step("click", "#pay")))
    assert (reply["added"], reply["commit"], reply["written"]) == (0, None, False)
    assert list(local.root.iterdir()) == []


def test_every_tool_has_a_description_and_a_self_contained_schema():
    for tool in dispatch.list_tools():
        assert tool["description"]
        assert tool["inputSchema"]["type"] == "object"
        assert "$ref" not in json.dumps(tool)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_environment_overrides_settings_as_people_save_them(tmp_path, encoding):
    workspace = Workspace(tmp_path, {"QAMEM_IDLE_SECONDS": " 5 ", "QAMEM_TEAM": "", WRITE: "1"})
    workspace.create_folder()
    text = 'team = "web"\r\nidle_seconds = 9\r\nwrite_enabled = "no"\r\n'
    workspace.config_file.write_bytes(text.encode(encoding))
    assert (workspace.settings.team, workspace.settings.idle_seconds) == ("web", 5)
    assert not workspace.switches({}).write
    assert workspace.switches({WRITE: "on"}).write


@pytest.mark.parametrize(
    ("text", "message"),
    [("teem = 'a'", "Did you mean team"), ("engine = 'x'", "dolt or doltlite"), ("a", "line|end")],
)
def test_wrong_settings_name_the_file_and_the_fix(local, text, message):
    local.write(".qamem/config.toml", text)
    with pytest.raises(InputError, match=f"config.toml.*({message})"):
        local.operate("status")


values = st.recursive(
    st.integers() | st.builds(str.__mul__, st.text(max_size=4), st.integers(0, 400)),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=20,
)


@given(values)
def test_a_capped_reply_fits_and_is_whole_or_says_that_it_was_cut(value):
    text = capped({"items": value}, 600)
    assert len(text) <= 600
    assert json.loads(text) == {"items": value} or json.loads(text)["truncated"]


def test_a_capped_reply_keeps_its_best_items_and_closes_its_context():
    reply = {"items": list(range(5000)), "context": f"<memory>{'x' * 9000}</memory>"}
    cut = json.loads(capped(reply, 2000))
    assert cut["items"][:50] == list(range(50))
    assert cut["context"].endswith("</memory>")
