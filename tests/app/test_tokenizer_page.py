"""The Tokenizer page, and an upload on the other pages."""

import json

import pytest

from tests.app.support import drawn_ids, notices, open_page, run, sent_to, type_text
from tests.engine.own_files import SENTENCE, content
from tests.support import ALBERT, BERT_CASED, GPT2, T5, reference
from tokenloupe.batching.masking import Masking, masked_examples


def open_tab(name, **link):
    return on_tab(open_page("tokenizer", **link), name)


def on_tab(app, name):
    app.session_state["tokenizer_tab"] = name
    return run(app)


def upload(app, name, data):
    on_tab(app, "Load your own").file_uploader[0].set_value([(name, data, "application/octet-stream")])
    on_tab(app, "Load your own")
    next(button for button in app.button if button.label == "Load").click()
    return on_tab(app, "Load your own")


def test_facts():
    tables = {table["title"]: table for table in sent_to(open_page("tokenizer", checkpoint=T5), "tables")[0]["tables"]}
    assert [row[1] for row in tables["Vocabulary sizes"]["rows"]] == [32100, 32100, 32128]
    assert tables["Templates"]["rows"][1][1:3] == [["A", "</s>", "B", "</s>"], "2 tokens"]
    assert [["</s>"], 1, "eos_token"] in tables["Special tokens"]["rows"]
    assert "T5Tokenizer" in json.dumps(tables["Identity"])


def test_vocabulary_search():
    app = open_tab("Vocabulary", checkpoint=GPT2)
    app.text_input(key="vocabulary_query").set_value(" puppet")
    columns = sent_to(on_tab(app, "Vocabulary"), "_table")[0]["columns"]
    assert (columns["ID"][0], columns["reads as"][0]) == (reference(GPT2).convert_tokens_to_ids("Ġpuppet"), "␣puppet")
    app.text_input(key="vocabulary_query").set_value("no such entry")
    assert "No entry matches" in notices(on_tab(app, "Vocabulary"))[0]


def test_added_tokens_stay_with_one_visitor():
    app = open_tab("Add tokens", text="a zorp")
    app.session_state["tokenizer_tab"] = "Add tokens"
    type_text(app, "zorp", "new_tokens")
    [changed] = [column for column in sent_to(app, "columns")[0]["columns"] if column["differs"]]
    assert [token["id"] for token in changed["cells"][1]] == [30522]
    assert any("resize_token_embeddings(30523)" in notice for notice in notices(app))
    app.button[0].click()
    on_tab(app, "Add tokens")
    assert drawn_ids(run(app.switch_page("pages/explore.py"))) == [101, 1037, 30522, 102]
    assert 30522 not in drawn_ids(open_page(text="a zorp"))


def test_an_uploaded_preset_works_on_the_other_pages():
    app = open_tab("Load your own", text=SENTENCE)
    app.selectbox(key="upload_preset").set_value("bigbird")
    app.selectbox(key="upload_do_lower_case").set_value(True)
    assert "Loaded spiece.model (bigbird)" in notices(upload(app, "spiece.model", content(ALBERT, "spiece.model")))[0]
    assert drawn_ids(run(app.switch_page("pages/explore.py"))) == [2, 24, 23, 21, 10956, 7911, 3]
    [tokenizer] = app.session_state["own_tokenizers"].values()
    [example] = masked_examples(tokenizer, [SENTENCE * 9], Masking(max_seq_len=64, max_pred_len=20))
    assert example.span_ids[0] == 2 and 3 in example.span_ids and 4 in example.span_ids


def test_a_new_pad_and_mask_token():
    app = open_tab("Add tokens", checkpoint=GPT2, text="a")
    app.text_input(key="edit_pad_token").set_value("<|endoftext|>")
    app.text_input(key="edit_mask_token").set_value("<m>")
    assert sent_to(on_tab(app, "Add tokens"), "tables")[0]["tables"][0]["rows"][:2] == [
        ["Pad token", "none", "<|endoftext|>, ID 50256"],
        ["Mask token", "none", "<m>, ID 50257"],
    ]
    assert [token["id"] for token in sent_to(app, "columns")[0]["columns"][-1]["cells"][1]] == [50256, 50256]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("vocab.json", lambda: b'{"a": 0}', "partner file, merges.txt"),
        ("vocab.txt", lambda: content(BERT_CASED, "vocab.txt"), "load it again with lower-casing off"),
    ],
)
def test_an_upload_says_what_to_do_next(name, data, message):
    assert message in notices(upload(open_page("tokenizer"), name, data()))[0]


def test_a_restricted_server_takes_no_upload(monkeypatch):
    monkeypatch.setattr("components.widgets.picker.is_restricted", lambda: True)
    app = open_tab("Load your own")
    assert not app.file_uploader and "switched off" in notices(app)[0]
