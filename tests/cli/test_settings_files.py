import json
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qamem.cli.settings_files import edit, read
from qamem.domain.errors import InputError

SERVER = {"command": "qamem", "args": ["mcp"]}
_KEYS = st.sampled_from(["a", "b", "c", 'é"//'])
_VALUES = st.recursive(
    st.sampled_from(["x", "],/*", 2, None]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_KEYS, inner, max_size=3),
    max_leaves=8,
)
_SETTINGS = st.dictionaries(_KEYS, _VALUES, min_size=1)


def connect(path):
    return edit(path, lambda settings: settings.setdefault("servers", {}).update(qamem=SERVER))


def become(path, wanted):
    return edit(path, lambda settings: (settings.clear(), settings.update(wanted)))


@pytest.mark.parametrize("text", ["", "{}", '{"servers":{}}', '{"a":{"servers":{}}}'])
def test_the_server_is_added_once(tmp_path, text):
    path = tmp_path / "mcp.json"
    path.write_text(text)
    assert connect(path)
    assert json.loads(path.read_text()) == json.loads(text or "{}") | {"servers": {"qamem": SERVER}}
    assert not connect(path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_comments_the_mark_and_line_ends_are_kept(tmp_path, encoding):
    head, tail = '// café {\r\n{\r\n\t"servers": {', '\r\n\t\t"a": {"url": "x://y",}, /* b */\r\n}}'
    path = tmp_path / "mcp.json"
    path.write_bytes((head + tail).encode(encoding))
    before = read(path)
    connect(path)
    assert path.read_bytes().startswith(f'{head}\r\n\t\t"qamem": {{\r\n'.encode(encoding))
    assert path.read_bytes().decode(encoding).endswith("}," + tail)
    become(path, before)
    assert path.read_bytes() == (head + tail).encode(encoding)


@given(_SETTINGS, _SETTINGS, st.sampled_from([None, 2]), st.booleans())
def test_any_settings_become_any_others_and_keep_their_comments(
    tmp_path_factory, old, new, indent, commented
):
    path = tmp_path_factory.getbasetemp() / "any.json"
    text = json.dumps(old, indent=indent)
    path.write_text("// mine\n" + (text.replace("\n", " // a, b\n") if commented else text))
    assert become(path, new) == (old != new)
    assert read(path) == new
    assert path.read_text().startswith("// mine\n")


@pytest.mark.parametrize("text", ["# mine\n[servers.a]\nb = 1\n", "servers = {a = { b = 1 }}\n"])
def test_toml_keeps_its_other_servers(tmp_path, text):
    path = tmp_path / "config.toml"
    path.write_text(text)
    connect(path)
    assert tomllib.loads(path.read_text()) == {"servers": {"a": {"b": 1}, "qamem": SERVER}}
    become(path, tomllib.loads(text))
    assert path.read_text().replace(" ", "") == text.replace(" ", "")


@pytest.mark.parametrize("text", ['{"servers": ', "[]"])
def test_a_broken_file_is_refused_and_left_alone(tmp_path, text):
    path = tmp_path / "mcp.json"
    path.write_text(text)
    with pytest.raises(InputError, match=r"mcp\.json"):
        connect(path)
    assert path.read_text() == text
