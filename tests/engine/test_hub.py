"""Loading while the Hub is well, down, slow or failing half-way."""

import pytest

import tokenloupe
from tokenloupe import TokenloupeError
from tokenloupe.api import Tokenizer
from tokenloupe.cli import main
from tokenloupe.loading import hub as hub_module
from tokenloupe.loading.demo import demo_tokenizer

NAME = "mock/bert"


def ids():
    return tokenloupe.load(NAME).inspect("Cat Dog").rows[0].input_ids


def test_only_tokenizer_files_are_fetched_and_only_once(hub):
    assert ids() == [2, 6, 8, 3]
    assert not [path for path in hub.requests if path.endswith((".safetensors", ".py"))]
    hub.requests.clear()
    assert ids() == [2, 6, 8, 3]
    assert not hub.requests


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("RepoNotFound", "Check the spelling"),
        ("GatedRepo", "is gated"),
        ("RevisionNotFound", "no revision"),
        ("down", "could not be reached"),
        ("slow", "took too long"),
        ("break vocab.txt", "could not be reached"),
        ("break tokenizer_config.json", "could not be reached"),
    ],
)
def test_a_fault_is_named_and_the_next_try_recovers(hub, monkeypatch, fault, words):
    hub.fault = fault
    with monkeypatch.context() as patch, pytest.raises(TokenloupeError, match=words):
        patch.setattr(hub_module, "LISTING_SECONDS", 0.2 if fault == "slow" else 30)
        ids()
    hub.fault = None
    # Without tokenizer_config.json this would load lower-cased, as 2 5 7 3.
    assert ids() == [2, 6, 8, 3]


def test_a_mistyped_name_gets_a_suggestion(hub):
    hub.fault = "RepoNotFound"
    with pytest.raises(TokenloupeError, match="Did you mean google-bert/bert-base-uncased"):
        tokenloupe.load("bert-base-uncasd")


@pytest.mark.parametrize("damage", ["cut", "delete"])
def test_a_corrupt_cache_entry_is_named_offline_and_fetched_again_online(hub, damage):
    blob = (tokenloupe.load(NAME).origin.folder / "vocab.txt").resolve()
    blob.write_bytes(blob.read_bytes()[:-8]) if damage == "cut" else blob.unlink()
    hub.fault = "down"
    with pytest.raises(TokenloupeError, match=r"damaged vocab\.txt"):
        ids()
    hub.fault = None
    assert ids() == [2, 6, 8, 3]


def test_fetch_prepares_for_no_network(hub, capsys):
    assert main(["fetch", NAME, "not a name"]) == 2
    assert f"{NAME} is ready" in capsys.readouterr().out
    hub.fault = "down"
    assert ids() == [2, 6, 8, 3]


def test_the_demo_tokenizer_spells_any_english_word():
    result = Tokenizer.of(demo_tokenizer()).inspect("The zyzzyva", "quizzes 42!")
    assert not result.findings and result.rows[0].tokens[:3] == ["[CLS]", "the", "z"]
