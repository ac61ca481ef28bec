"""A Hub name that a visitor types is screened as an upload is, and a running server follows the Hub."""

import gc
import io
import json
import time
import zipfile

import pytest

from components.shell.resources import tokenizer_store
from components.shell.resources.tokenizer_loading import load_in_background
from components.shell.state.compare import CompareState
from tests.app.support import drawn_ids, notices, open_page, prose, run, slots_of, state_of
from tests.canary import Canary
from tests.engine.own_files import as_bytes, content, ids, tiny_pipeline
from tests.mock_hub import FILES
from tests.support import ALBERT, BERT, GPT2, SMOLLM, loaded, public
from tokenloupe import TokenloupeError, load
from tokenloupe.describing.parts import fingerprint
from tokenloupe.loading.editing import edit
from tokenloupe.loading.options import LoadOptions
from tokenloupe.loading.saving import save_zip

NAME = "mock/bert"
BERT_CLASS = {"tokenizer_class": "BertTokenizer"}
WORDS = {"vocab.txt": FILES["vocab.txt"]}
MINILM = "sentence-transformers/all-MiniLM-L6-v2"


@pytest.fixture(autouse=True)
def forget_the_mock():
    yield
    for key in [key for key in tokenizer_store._loaded if key.name.startswith("mock/")]:
        del tokenizer_store._loaded[key]


def typed(hub, files, name=NAME, **options):
    hub.files = {file: as_bytes(data) for file, data in files.items()}
    return load_in_background(name, LoadOptions(**options), may_be_path=False)


def test_the_canary_is_read_without_screening_and_refused_with_it(hub, tmp_path):
    def push(canary):
        config = BERT_CLASS | {"vocab": str(canary), "unk_token": "[UNK]"}
        hub.files = {"config.json": FILES["config.json"], "tokenizer_config.json": as_bytes(config), **WORDS}

    push(unguarded := Canary(tmp_path / "unguarded"))
    with pytest.raises(AssertionError):
        unguarded.check(load(NAME).vocabulary())
    push(canary := Canary(tmp_path / "canary"))
    app = open_page(checkpoint=NAME, input="ids", ids="0,1,2,3")
    assert "mock/bert was refused: it relies on “vocab” in tokenizer_config.json" in notices(app)[0]
    canary.check(slots_of(app))


PATH = object()
VOCABULARY_AS_PATH = {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##", "vocab": PATH}
WAYS_TO_NAME_A_PATH = {
    **{
        key: {"tokenizer_config.json": BERT_CLASS | {key: PATH}}
        for key in ("vocab", "vocab_file", "tokenizer_file", "gguf_file", "chat_template", "name_or_path")
    },
    "merges": {"tokenizer_config.json": {"tokenizer_class": "GPT2Tokenizer", "merges": PATH}, "vocab.json": {"a": 0}},
    "init_inputs": {"tokenizer_config.json": BERT_CLASS | {"init_inputs": [PATH]}},
    "special_tokens_map": {"tokenizer_config.json": BERT_CLASS, "special_tokens_map.json": {"vocab_file": PATH}},
    "named token": {
        "tokenizer_config.json": {"extra_special_tokens": {"vocab_file": PATH}},
        "tokenizer.json": tiny_pipeline(),
    },
    "configuration_files": {"config.json": {"model_type": "bert", "configuration_files": [PATH]}},
    "rag": {"config.json": {"model_type": "rag"}, "tokenizer_config.json": {"vocab": PATH}},
    "tokenizer.json": {"tokenizer_config.json": BERT_CLASS, "tokenizer.json": tiny_pipeline(model=VOCABULARY_AS_PATH)},
    "tokenizer.json that looks like a tekken.json": {
        "tokenizer_config.json": BERT_CLASS,
        "tokenizer.json": {"default_num_special_tokens": 0} | tiny_pipeline(model=VOCABULARY_AS_PATH),
    },
    "sentence-transformers": {
        "tokenizer_config.json": BERT_CLASS,
        "sentence_bert_config.json": {"tokenizer_name_or_path": PATH, "tokenizer_args": {"vocab": PATH}},
        "modules.json": [{"path": PATH}],
    },
}


@pytest.mark.parametrize("way", WAYS_TO_NAME_A_PATH)
@pytest.mark.parametrize("subfolder", ["", "/tokenizer"])
def test_no_setting_opens_a_path_as_the_tokenizer_is_loaded_or_saved(hub, tmp_path, way, subfolder):
    canary = Canary(tmp_path / "canary.model")
    written = {file: json.dumps(data, default=lambda _: str(canary)) for file, data in WAYS_TO_NAME_A_PATH[way].items()}
    files = {f"{subfolder}/{file}".lstrip("/"): data for file, data in (WORDS | written).items()}
    try:
        tokenizer = typed(hub, files, NAME + subfolder)
        with zipfile.ZipFile(io.BytesIO(save_zip(tokenizer))) as saved:
            shown = [tokenizer.vocabulary(), *map(saved.read, saved.namelist())]
    except TokenloupeError as error:
        assert "fault is ours" not in str(error)
        shown = [error]
    canary.check(*shown)


def splitting_at(pattern):
    step = {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}
    return {"tokenizer.json": tiny_pipeline(pre_tokenizer=step), "tokenizer_config.json": {}}


@pytest.mark.parametrize("pattern", [r"\s+x", r"(a+)+$", r"\s+$|b"])
def test_a_pattern_that_could_stall_others_is_refused(hub, pattern):
    with pytest.raises(TokenloupeError, match=r"might take very long.* command line"):
        typed(hub, splitting_at(pattern))


def test_deepseeks_slow_pattern_is_swapped_for_a_quick_one(hub):
    tokenizer = typed(hub, splitting_at(r"\s+$"))
    assert tokenizer.stage_config("pre_tokenizer")[0]["pattern"] == {"Regex": r"(?<!\s)\s+$"}
    assert ids(tokenizer, "a \nb  ") == ids(load(NAME), "a \nb  ")


def test_bpe_that_is_written_in_python_refuses_a_word_that_would_keep_it_busy(hub):
    files = {"vocab.json": {"<unk>": 0, "a": 1}, "merges.txt": "#version\na a\n"}
    tokenizer = edit(typed(hub, files | {"tokenizer_config.json": {"tokenizer_class": "CTRLTokenizer"}}))
    assert ids(tokenizer, "a " * 1_001) == [1] * 1_001 and len(ids(load(NAME), "a" * 1_001)) == 501
    with pytest.raises(TokenloupeError, match="1,000 characters without a space"):
        ids(tokenizer, "a" * 1_001)


@pytest.mark.slow
def test_canines_entry_for_every_code_point_is_accepted(hub):
    assert ids(typed(hub, {"tokenizer_config.json": {"tokenizer_class": "CanineTokenizer"}}), "a")[1] == ord("a")


@pytest.mark.slow
@pytest.mark.parametrize("original", [BERT, GPT2, SMOLLM, ALBERT, MINILM, "facebook/wav2vec2-base-960h"])
def test_a_copy_of_a_real_checkpoint_loads_unchanged(original, request):
    real = loaded(original)
    files = {path.name: path.read_bytes() for path in real.origin.folder.iterdir() if path.is_file()}
    copy = typed(request.getfixturevalue("hub"), files)
    assert (fingerprint(copy), copy.class_name, copy.facts) == (fingerprint(real), real.class_name, real.facts)
    assert 'from_pretrained("mock/bert")' in public(copy).inspect("a").snippet


def test_a_makers_leftover_paths_and_code_that_is_not_needed_are_no_reason_to_refuse(hub):
    leftovers = {"vocab_file": "/maker/vocab.txt", "special_tokens_map_file": "/maker/map.json", "note": "text"}
    config = BERT_CLASS | leftovers | {"auto_map": {"AutoTokenizer": ["tokenization_custom.Custom", None]}}
    files = FILES | {"tokenizer_config.json": config, "tokenizer_report.json": {"words": 3}}
    assert ids(typed(hub, files), "Cat") == ids(load(NAME), "Cat") == [2, 5, 3]


@pytest.mark.slow
def test_a_class_that_transformers_picks_by_the_hub_name_is_picked_here_too(request):
    files = {name: content(GPT2, name) for name in ("tokenizer.json", "config.json")}
    hub, name = request.getfixturevalue("hub"), "allenai/dolma2-tokenizer"
    assert typed(hub, files, name).class_name == load(name).class_name != typed(hub, files).class_name


def test_the_screened_files_last_as_long_as_the_tokenizer(hub):
    tokenizer = typed(hub, WORDS)
    folder = tokenizer.origin.folder
    gc.collect()
    assert folder.is_dir() and "First save this tokenizer" in public(tokenizer).inspect("a").snippet
    del tokenizer
    gc.collect()
    assert not folder.exists()


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_running_server_asks_now_and_then_and_not_on_every_visit(hub):
    def visit():
        return open_page(checkpoint=NAME, text="Cat")

    assert drawn_ids(visit()) == [2, 6, 3]
    hub.files["vocab.txt"] = FILES["vocab.txt"].replace(b"cat\nCat", b"Cat\ncat")
    hub.requests.clear()
    assert drawn_ids(visit()) == [2, 6, 3] and not hub.requests
    tokenizer_store._followed.expire(time.monotonic() + tokenizer_store.FOLLOW_SECONDS)
    eventually(lambda: drawn_ids(visit()) == [2, 5, 3])


def test_a_checkpoint_that_has_become_private_is_dropped(hub, monkeypatch):
    monkeypatch.setenv("TOKENLOUPE_SHARED", "1")
    assert tokenizer_store.load(NAME).size == 9
    hub.private.add(NAME)
    tokenizer_store._followed.clear()
    eventually(lambda: tokenizer_store.peek(NAME) is None)


def test_the_page_says_when_the_hub_did_not_confirm_the_cached_copy(hub):
    load(NAME)
    hub.fault = "down"
    assert "From the cache" in prose(open_page(checkpoint=NAME))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["all-MiniLM-L6-v2", " ALL-minilm-l6-v2 ", "all-MiniLM-L6-v2 · WordPiece"])
def test_a_name_that_is_typed_as_the_picker_lists_it_is_that_checkpoint(name):
    app = open_page("compare")
    app.multiselect[0].set_value([name, GPT2])
    assert state_of(run(app), CompareState).rivals == [MINILM, GPT2]
