"""What may name a remote, and the key that signs in to one."""

import json

import pytest

from qamem.dolt_schema import remote_urls
from qamem.domain.errors import UsageError


@pytest.mark.parametrize(
    "url",
    [
        "ssh://git@example.test/qa/memory",
        "git+ssh://git@example.test/qa/memory.git",
        "git@example.test:qa/memory.git",
        "aws://[table:bucket]/memory",
    ],
)
def test_dolt_takes_its_own_kinds_of_remote_and_doltlite_says_that_it_cannot(url):
    assert remote_urls.shown(remote_urls.checked("dolt", url)) == url
    assert remote_urls.user_in(url) is None
    with pytest.raises(UsageError, match="Dolt engine"):
        remote_urls.checked("doltlite", url)


@pytest.mark.parametrize(
    "url", ["ssh://git:hunter2@example.test/qa", "git+https://hunter2@example.test/qa.git"]
)
def test_a_password_or_token_is_refused_and_never_shown(url):
    with pytest.raises(UsageError, match="--user") as refusal:
        remote_urls.checked("dolt", url)
    assert "hunter2" not in str(refusal.value) + remote_urls.shown(url)


def test_a_user_goes_with_a_dolt_servers_address_only():
    stored = remote_urls.checked("dolt", "http://example.test:50051/qa", "ci")
    assert remote_urls.user_in(stored) == "ci"
    for kind, user in [("dolt", "ci:hunter2"), ("dolt", "a@b"), ("doltlite", "ci")]:
        with pytest.raises(UsageError, match="plain user name"):
            remote_urls.checked(kind, "http://example.test/qa", user)


def test_a_key_is_made_once_and_only_its_public_half_is_shown(make_live, tmp_path):
    live = make_live(DOLTLITE_CREDS_DIR=str(tmp_path))
    made = live.json("remote", "key")
    [key] = made["keys"]
    shown = live.cli("remote", "key").stdout
    assert made["created"] and f"You have the key {key['id']}" in shown
    assert f"credentials#{key['publicKey']}" in shown and len(key["publicKey"]) == 52
    private = json.loads((tmp_path / f"{key['id']}.jwk").read_text())
    assert private["x"] in shown and private["d"] not in shown + json.dumps(made)
