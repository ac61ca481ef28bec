"""Loading while the Hub is well, down, slow or failing half-way."""

import errno
import json
import warnings

import pytest
from huggingface_hub import constants, file_download, get_session, hf_hub_download

import tokenloupe
from tests.engine.own_files import as_bytes, tiny_pipeline, tiny_tekken, write
from tests.mock_hub import FILES, commit_of
from tokenloupe import TokenloupeError
from tokenloupe.api import Tokenizer
from tokenloupe.cli import main
from tokenloupe.loading.demo import demo_tokenizer
from tokenloupe.loading.hub import snapshots
from tokenloupe.loading.hub.address import Address, read_address

NAME = "mock/bert"


def ids():
    return tokenloupe.load(NAME).inspect("Cat Dog").rows[0].input_ids


def test_only_tokenizer_files_are_fetched_and_then_one_request_confirms_them(hub):
    assert ids() == [2, 6, 8, 3]
    assert not [path for path in hub.requests if path.endswith((".safetensors", ".py", ".model"))]
    hub.requests.clear()
    assert ids() == [2, 6, 8, 3]
    assert len(hub.requests) == 1
    assert tokenloupe.load(NAME, revision=commit_of(FILES)).size == 9 and len(hub.requests) == 1


def push_swapped_ids(hub):
    hub.files["vocab.txt"] = FILES["vocab.txt"].replace(b"Cat\ndog\nDog", b"Dog\ndog\nCat")


@pytest.mark.parametrize("revision", [None, "main", "refs/pr/3"])
def test_a_push_is_followed_as_its_snippet_follows_it(hub, revision):
    before = tokenloupe.load(NAME, revision=revision).inspect("Cat Dog").to_dict()
    push_swapped_ids(hub)
    after = tokenloupe.load(NAME, revision=revision).inspect("Cat Dog").to_dict()
    exec(after["snippet"], scope := {})
    assert after["rows"][0]["input_ids"] == scope["encoding"]["input_ids"] == [2, 8, 6, 3]
    assert (before["commit"], after["commit"]) == (commit_of(FILES), commit_of(hub.files))
    assert tokenloupe.load(NAME, revision=before["commit"]).inspect("Cat").rows[0].input_ids == [2, 6, 3]


def test_check_stops_a_broken_push_and_reports_name_the_commit(hub, tmp_path, capsys):
    trained = str(write(tmp_path / "trained", dict(list(FILES.items())[:3])).parent)
    assert main(["check", NAME, "--against", trained]) == 0
    push_swapped_ids(hub)
    assert main(["check", NAME, "--against", trained]) == 1
    rows = str(write(tmp_path, {"rows.csv": "text\nCat Dog\n"}))
    for command in (["check", trained, "--against"], ["check"], ["fetch"], ["audit", rows, "-c"]):
        for flags in ([], ["--json"])[: 1 if command == ["fetch"] else 2]:
            capsys.readouterr()
            main([*command, NAME, *flags])
            assert commit_of(hub.files)[:7] in "".join(capsys.readouterr()), command


def test_fetch_updates_what_is_used_offline(hub, monkeypatch):
    ids()
    push_swapped_ids(hub)
    assert main(["fetch", NAME]) == 0
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with warnings.catch_warnings(action="error"):  # Whoever sets that variable knows.
        assert ids() == [2, 8, 6, 3]
    assert "HF_HUB_OFFLINE" in tokenloupe.load(NAME).check().to_dict()["not_checked"][0]


@pytest.mark.parametrize("fault", ["down", "slow", "login page", 429, 403])
def test_without_the_hubs_word_the_cache_is_used_and_that_is_said(hub, monkeypatch, capsys, fault):
    ids()
    push_swapped_ids(hub)
    hub.fault = fault
    monkeypatch.setattr(snapshots, "ANSWER_SECONDS_IF_CACHED", 0.2)
    with pytest.warns(UserWarning, match=f"came from the cache, at commit {commit_of(FILES)[:7]}"):
        assert ids() == [2, 6, 8, 3]
    with warnings.catch_warnings(action="always"):
        assert main(["check", NAME]) == 0
    printed = capsys.readouterr()
    assert "not checked: Whether there is a newer version" in printed.out
    assert printed.err.startswith("tokenloupe: warning: mock/bert came from the cache")


def test_a_push_that_cannot_be_downloaded_is_an_error_and_spares_the_cached_copy(hub):
    ids()
    push_swapped_ids(hub)
    hub.fault = "break vocab.txt"
    with pytest.raises(TokenloupeError, match="could not be reached"):
        ids()
    hub.fault = "down"
    with pytest.warns(UserWarning, match="from the cache"):
        assert ids() == [2, 6, 8, 3]


@pytest.mark.parametrize("request_", ["listing", "HEAD tokenizer_config.json", "HEAD vocab.txt", "GET vocab.txt"])
def test_one_503_is_tried_again(hub, request_):
    hub.fails_once = {request_}
    assert ids() == [2, 6, 8, 3] and not hub.fails_once


def test_a_mirror_that_names_no_commit_for_an_absent_file_is_asked_for_its_listing(hub):
    del hub.files["tokenizer_config.json"]
    hub.fault = "bare 404"
    assert tokenloupe.load(NAME).inspect("a").to_dict()["commit"] == commit_of(hub.files)


@pytest.mark.parametrize("file", ["chat_template.json", "processor_config.json"])
def test_check_stops_a_push_that_changes_a_processors_template(hub, file):
    hub.files["chat_template.jinja"] = b"{% for message in messages %}{{ message.content }} cat {% endfor %}"
    trained = tokenloupe.load(NAME)
    hub.files[file] = as_bytes({"chat_template": hub.files["chat_template.jinja"].decode().replace("cat", "dog")})
    assert tokenloupe.load(NAME).check(against=trained).to_dict()["verdict"]["answer"] == "no"


def test_the_programs_own_requests_to_the_hub_are_left_alone(hub):
    ids()
    hub.fault = 429
    assert get_session().get(f"{hub.url}/api/models/{NAME}").status_code == 429


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("RepoNotFound", "Check the spelling"),
        ("GatedRepo", "is gated"),
        ("RevisionNotFound", "no revision"),
        (403, r"refused \(403\).* permission"),
        ("forbid vocab.txt", r"refused \(403\)"),
        (429, "too many requests .* HF_TOKEN"),
        ("limit listing", "too many requests"),
        ("limit HEAD vocab.txt", "too many requests"),
        ("limit GET vocab.txt", "too many requests"),
        ("login page", "a proxy or a login page"),
        ("down", "could not be reached"),
        ("slow", "took too long"),
        ("break vocab.txt", "could not be reached"),
        ("break tokenizer_config.json", "could not be reached"),
    ],
)
def test_a_fault_is_named_and_the_next_try_recovers(hub, monkeypatch, fault, words):
    hub.fault = fault
    with monkeypatch.context() as patch, pytest.raises(TokenloupeError, match=words):
        patch.setattr(snapshots, "ANSWER_SECONDS", 0.2 if fault == "slow" else 30)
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
    with pytest.warns(UserWarning, match="from the cache"):
        assert ids() == [2, 6, 8, 3]


@pytest.fixture
def xet_transfers(hub, monkeypatch):
    """The client's default, with only the transfer itself stubbed."""
    transfers = []

    def transfer(*, incomplete_path, **_):
        transfers.append(incomplete_path)
        incomplete_path.write_bytes(FILES["vocab.txt"])

    hub.on_xet = {"vocab.txt"}
    monkeypatch.delenv("HF_HUB_DISABLE_XET", raising=False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", False)
    monkeypatch.setattr(file_download, "xet_get", transfer)
    return transfers


def test_a_file_on_xet_is_fetched_once_and_again_only_when_damaged(hub, xet_transfers):
    file = tokenloupe.load(NAME).origin.folder / "vocab.txt"
    assert file.resolve().name != file.readlink().name
    hub.requests.clear()
    assert ids() == [2, 6, 8, 3] and len(hub.requests) == len(xet_transfers) == 1
    file.resolve().chmod(0o600)
    file.resolve().write_bytes(FILES["vocab.txt"][:-8])
    assert ids() == [2, 6, 8, 3] and len(xet_transfers) == 2


@pytest.mark.parametrize(
    ("failure", "words"),
    [
        (OSError(errno.ENOSPC, "Kein Platz"), "disk of .* is full"),
        (OSError(errno.EFBIG, "File too large"), "disk of .* is full"),
        (RuntimeError("Data processing error: I/O error: Disk quota exceeded (os error 122)"), "disk of .* is full"),
        (OSError(errno.EIO, "Input/output error", "blob"), "cannot be written"),
    ],
)
@pytest.mark.parametrize("is_wrapped", [False, True])
def test_a_failing_disk_is_named_and_the_network_is_not(hub, monkeypatch, failure, words, is_wrapped):
    def fail(*_, **__):
        try:
            raise failure
        except Exception:
            if is_wrapped:
                raise ValueError("The download failed.")  # noqa: B904
            raise

    monkeypatch.setattr(file_download, "http_get", fail)
    with pytest.raises(TokenloupeError, match=words):
        ids()


WITHOUT_MODEL = {"vocab.txt": FILES["vocab.txt"], "tokenizer_config.json": {"tokenizer_class": "BertTokenizer"}}
IN_SUBFOLDER = {f"tokenizer/{name}": content for name, content in WITHOUT_MODEL.items()}
IN_TWO = IN_SUBFOLDER | {f"other/{name}": content for name, content in FILES.items()}
ADDRESS = f"https://huggingface.co/{NAME}"


@pytest.mark.parametrize(
    ("files", "source", "options", "expected"),
    [
        (WITHOUT_MODEL | {"adapter_config.json": {}}, NAME, {}, [2, 5, 3]),
        ({"tokenizer.json": tiny_pipeline()}, NAME, {}, [0]),
        ({"tekken.json": tiny_tekken(), "params.json": {}}, NAME, {}, [1, 20 + ord("C"), 20 + 256]),
        (IN_SUBFOLDER | {"model_index.json": {}}, NAME, {}, [2, 5, 3]),
        (IN_TWO, NAME, {"subfolder": "tokenizer"}, [2, 5, 3]),
        (IN_TWO, f"{NAME}/other", {}, [2, 6, 3]),
        (IN_TWO, f"{ADDRESS}/blob/main/other/vocab.txt", {}, [2, 6, 3]),
        (FILES, f"{ADDRESS}/tree/main", {}, [2, 6, 3]),
    ],
)
def test_repositories_as_they_are_load_and_then_need_one_request(hub, monkeypatch, files, source, options, expected):
    hub.files = {name: as_bytes(content) for name, content in files.items()}
    result = tokenloupe.load(source, **options).inspect("Cat")
    hub.requests.clear()
    assert result.rows[0].input_ids == tokenloupe.load(source, **options).inspect("Cat").rows[0].input_ids == expected
    assert len(hub.requests) == 1
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    exec(result.snippet, scope := {})
    assert scope["encoding"]["input_ids"] == expected


@pytest.mark.parametrize(
    ("files", "words"),
    [
        (IN_TWO, "has one in other and tokenizer. Name the subfolder, as in mock/bert/other"),
        ({"model-Q4_K_M.gguf": "GGUF", "config.json": {}}, "GGUF .* source checkpoint .* IDs"),
        ({"adapter_config.json": {}}, "adapter .* base model"),
        ({"README.md": "a"}, "no tokenizer files"),
    ],
)
def test_a_repository_with_no_one_tokenizer_is_explained(hub, files, words):
    hub.files = {name: as_bytes(content) for name, content in files.items()}
    with pytest.raises(TokenloupeError, match=words):
        ids()


@pytest.mark.parametrize(
    ("typed", "address"),
    [
        (" hf.co/org/name/ ", Address("org/name")),
        ("https://huggingface.co/org/name?library=transformers", Address("org/name")),
        ("https://huggingface.co/gpt2/tree/main", Address("gpt2")),
        ("huggingface.co/org/name/tree/v1.0/a/b", Address("org/name", "v1.0", "a/b")),
        ("https://huggingface.co/org/name/tree/refs%2Fpr%2F3", Address("org/name", "refs/pr/3")),
        ("https://huggingface.co/org/name/resolve/main/tokenizer.json?download=true", Address("org/name")),
    ],
)
def test_a_pasted_address_is_read(typed, address):
    assert read_address(typed) == address


@pytest.mark.parametrize("typed", ["org/name/../x", "org/name//x", "org/name/tree/../x", "a b"])
def test_an_address_cannot_leave_its_repository(typed):
    with pytest.raises(TokenloupeError):
        read_address(typed)


def test_a_partial_cache_is_announced_offline_and_completed_online(hub):
    hub.files |= {"sentence_bert_config.json": b'{"max_seq_length": 7}'}
    hub.files["tokenizer_config.json"] = json.dumps({"tokenizer_class": "BertTokenizer"}).encode()
    for file in ("tokenizer_config.json", "vocab.txt"):
        hf_hub_download(NAME, file)
    hub.fault = "down"
    with pytest.warns(UserWarning, match="from the cache"):
        partial = tokenloupe.load(NAME)
    assert partial.facts.embedding_rows is None and partial.facts.missed_files == ("config.json",)
    hub.fault = None
    facts = tokenloupe.load(NAME).facts
    assert facts.embedding_rows == 30522 and 7 in [limit.tokens for limit in facts.limits] and not facts.unread_files


def test_the_demo_tokenizer_spells_any_english_word():
    result = Tokenizer.of(demo_tokenizer()).inspect("The zyzzyva", "quizzes 42!")
    assert not result.findings and result.rows[0].tokens[:3] == ["[CLS]", "the", "z"]
