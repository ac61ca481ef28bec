"""What a server downloads for its visitors when others than its owner can connect, from a mock Hub."""

import json

import pytest

from tests.mock_hub import FILES, commit_of
from tokenloupe import TokenloupeError, load
from tokenloupe.loading.hub import visitors

NAME = "mock/bert"
MADE_UP_TOKEN = "made-up"


@pytest.fixture(autouse=True)
def shared(hub, monkeypatch, tmp_path):
    monkeypatch.setenv("TOKENLOUPE_SHARED", "1")
    monkeypatch.setenv("TOKENLOUPE_CACHE", str(tmp_path / "own"))
    monkeypatch.setenv("HF_TOKEN", MADE_UP_TOKEN)


def test_a_visitors_choice_is_fetched_without_the_owners_token(hub):
    assert load(NAME).size == 9 and hub.tokens == {None}


def test_only_the_owners_exact_choice_is_fetched_with_it(hub, monkeypatch):
    monkeypatch.setenv("TOKENLOUPE_CHECKPOINTS", f"/a/path https://huggingface.co/{NAME}")
    assert load(NAME).size == 9 and hub.tokens == {f"Bearer {MADE_UP_TOKEN}"}
    hub.tokens.clear()
    assert load(NAME, revision="other").size == 9 and hub.tokens == {None}


@pytest.mark.parametrize("closed", ["private", "gated"])
@pytest.mark.parametrize("revision", [None, commit_of(FILES)])
@pytest.mark.parametrize("fault", [None, "down"])
def test_a_closed_checkpoint_in_the_owners_cache_is_not_handed_out(hub, monkeypatch, closed, revision, fault):
    getattr(hub, closed).add(NAME)
    with monkeypatch.context() as owner:
        owner.setenv("TOKENLOUPE_SHARED", "0")
        assert load(NAME).size == 9
    hub.fault = fault
    with pytest.raises(TokenloupeError, match=r"open to everyone.* command line"):
        load(NAME, revision=revision)


@pytest.mark.parametrize("fault", [429, 403, "GatedRepo", "RepoNotFound"])
def test_no_message_advises_a_token_that_would_not_be_used(hub, fault):
    hub.fault = fault
    with pytest.raises(TokenloupeError) as refusal:
        load(NAME)
    assert "HF_TOKEN" not in str(refusal.value)


def test_the_record_that_release_d7db560_wrote_still_counts(tmp_path):
    (tmp_path / "own").mkdir()
    record = {f"{NAME}@{commit_of(FILES)}": 3 * 1024**2, f"mock/large@{'a' * 40}": 2045 * 1024**2}
    (tmp_path / "own" / "visitors-downloads-v1.json").write_text(json.dumps(record))
    assert load(NAME).size == 9
    with pytest.raises(TokenloupeError, match="no room left"):
        load("mock/other")


def test_too_many_files_are_refused_before_any_is_fetched(hub):
    hub.files |= {f"vocab{number}.txt": b"a" for number in range(50)}
    with pytest.raises(TokenloupeError, match="limit of 50 MB"):
        load(NAME)
    assert not [path for path in hub.requests if "vocab" in path]


def test_downloads_stop_when_the_room_is_used_and_earlier_ones_still_load(hub, monkeypatch):
    monkeypatch.setattr(visitors, "MAX_TOTAL_BYTES", 7 * 1024**2)  # Each of three small files counts for 1 MB.
    assert load("mock/one").size == load("mock/two").size == 9
    with pytest.raises(TokenloupeError, match="no room left"):
        load("mock/three")
    assert load("mock/one").size == 9
    assert not [path for path in hub.requests if path.startswith("/mock/three/") and "vocab" in path]
