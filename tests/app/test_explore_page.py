import json
import shutil
from dataclasses import replace
from weakref import WeakSet

import pytest

from components.explore.examples import EXAMPLES
from components.shell.hosting import server
from components.shell.live.conversation import Conversation
from components.shell.live.messages import Hello
from components.shell.resources import tokenizer_store
from components.shell.state import visit
from components.shell.state.explore import ExploreState
from components.shell.state.workspace import Workspace
from tests.app.support import (
    act,
    code_blocks,
    columns_of,
    drawn_ids,
    findings,
    notices,
    open_page,
    run,
    sent_to,
    state_of,
    type_text,
    visit_of,
)
from tests.support import BERT, GPT2, SMOLLM, T5, cases, loaded
from tokenloupe import TokenloupeError
from tokenloupe.core.errors import Fix
from tokenloupe.core.inputs import TextInput
from tokenloupe.core.settings import Settings
from tokenloupe.encoding import encode_input
from tokenloupe.loading.demo import DEMO_NAME
from tokenloupe.rendering.table import id_table
from tokenloupe.rendering.view_model import MAX_DRAWN

TABS = ["Table", "Pipeline", "Split", "Decode", "Code"]


def on_tab(app, name):
    state_of(app, ExploreState).tab = name
    return run(app)


def box_texts(app):
    return [box["text"] for box in sent_to(app, "live_text")[:2]]


def test_opens_on_an_example_with_real_bert_tokens_and_no_alarm():
    app = open_page()
    assert drawn_ids(app)[:7] == [101, 2054, 2003, 4895, 3270, 9397, 9961]
    assert any("WordPiece · 30,522 entries · limit\u00a0512" in line for line in app.sidebar.caption.values)
    assert not findings(app) and not app.query_params
    assert not sent_to(app, "token_view")[0]["is_prose"] and sent_to(app, "_table")


def test_the_summary_follows_the_input_and_says_why_a_server_counts_more():
    app = type_text(open_page(), "unhappiness")
    assert notices(app)[0].strip() == " ".join(loaded(BERT).inspect("unhappiness").summary)
    app.menu_button(key="example").click("Why does the server count more tokens?")
    assert f"A chat server counts all {len(drawn_ids(run(app)))}." in notices(app)[0]


def test_the_table_opens_with_a_beginners_columns_and_loses_none():
    app = open_page()
    assert list(columns_of(app)) == ["position", "token", "input_ids", "attention_mask", "token_type_ids", "source"]
    app.toggle(key="ExploreState_shows_all_columns").set_value(True)
    assert set(columns_of(run(app))) == set(id_table(encode_input(loaded(BERT), TextInput("a"), Settings())))
    assert "word_ids" in columns_of(open_page(input="words", text="New York"))


@pytest.mark.parametrize(
    ("link", "is_shown"), [({}, False), ({"max_length": 9}, True), ({"truncation_side": "left"}, True)]
)
def test_keep_appears_once_something_can_be_cut(link, is_shown):
    assert any(one.label == "Keep" for one in open_page(**link).segmented_control) == is_shown


def test_a_target_is_in_the_menu_and_is_offered_outright_where_the_model_takes_one():
    app = open_page()
    assert "Target" not in [button.label for button in app.button]
    app.menu_button(key="tool").click("Add a target text")
    assert [box["label"] for box in sent_to(run(app), "live_text")] == ["Text", "Target"]
    assert "Target" in [button.label for button in open_page(checkpoint=T5).button]


def test_the_first_screen_answers_why_a_model_never_stops():
    app = open_page()
    app.menu_button(key="example").click("Why does my model never stop?")
    assert [code for code, one in findings(run(app)).items() if one["tone"] == "error"] == ["eos-not-trained"]


SINGLE_INPUTS = [
    case for case in cases("examples") + cases("trouble") if "page_shows" in case and "xlm" not in case["checkpoint"]
]


@pytest.mark.slow
@pytest.mark.parametrize("case", SINGLE_INPUTS, ids=[case["name"] for case in SINGLE_INPUTS])
def test_a_link_shows_its_case(case):
    pair = {"pair": case["text_pair"]} if "text_pair" in case else {}
    app = open_page(checkpoint=case["checkpoint"], text=case["text"], **pair, **case.get("settings", {}))
    shown = sent_to(app, "notices")[-1]["notices"]
    assert box_texts(app) == [case["text"], *filter(None, [case.get("text_pair")])]
    assert {notice["code"] for notice in shown} >= set(case.get("findings", []))
    if "error_mentions" in case:
        assert shown[0]["tone"] == "error" and shown[0]["fixes"]
    elif "input_ids" in case:
        assert drawn_ids(app) == [one for row in case["input_ids"] for one in row]


def test_controls_change_the_result():
    app = open_page(text="a b c d e")
    act(app, "max_length", "length", [5, 1])
    assert drawn_ids(run(app)) == [101, 1037, 1038, 1039, 102]
    app.segmented_control(key="synced_keep").set_value("Tail")
    assert drawn_ids(run(app)) == [101, 1039, 1040, 1041, 102]
    app.segmented_control(key="synced_padding").set_value("Max length")
    assert len(drawn_ids(run(app))) == 5
    app.segmented_control(key="synced_keep").set_value("Windows")
    run(app).segmented_control(key="synced_side").set_value("Left")
    assert drawn_ids(run(app)) == [101, 1037, 1038, 1039, 102, 0, 101, 1040, 1041, 102]


def test_a_pad_token_does_not_follow_to_another_checkpoint():
    app = open_page(checkpoint=GPT2, text="a", padding="max_length", max_length=4, pad_token="<|endoftext|>")
    app.selectbox(key="synced_checkpoint").set_value(BERT)
    assert drawn_ids(run(app)) == [101, 1037, 102, 0]


@pytest.mark.parametrize(("checkpoint", "kept"), [(SMOLLM, (None, None)), (GPT2, ("!", True))])
def test_a_fix_leaves_the_old_vocabularys_settings_behind_only_if_it_changes_the_checkpoint(checkpoint, kept):
    state = Workspace(checkpoint=GPT2, add_prefix_space=True, settings=Settings(pad_token="!", max_length=4))
    with visit.serving(visit.begin()):
        state.apply(Fix("Switch", {"checkpoint": checkpoint}))
    assert (state.settings.pad_token, state.add_prefix_space) == kept
    assert (state.checkpoint, state.settings.max_length) == (checkpoint, 4)


@pytest.mark.slow
@pytest.mark.parametrize("name", EXAMPLES)
def test_every_example_draws(name):
    example = EXAMPLES[name]
    app = open_page(input=example.input.kind)
    app.menu_button(key="example").click(name)
    rows = encode_input(loaded(example.checkpoint or BERT), example.input, example.settings).rows
    assert drawn_ids(run(app)) == [one for row in rows for one in row.input_ids]


@pytest.mark.slow
@pytest.mark.parametrize(
    "link",
    [
        {"text": "Héllo 🦉", "pair": "a b c d e f", "max_length": 8, "return_overflowing_tokens": True},
        {"text": "", "checkpoint": GPT2},
        {"text": "a  b\u200b", "checkpoint": SMOLLM, "is_split_into_words": True},
        {"input": "chat", "checkpoint": SMOLLM},
        {"input": "chat"},
        {"input": "completion", "checkpoint": GPT2},
        {"ids": "[[101, 102], [7, 8, 9]]"},
        {"text": "a", "truncation": "only_second", "max_length": 2, "stride": 9},
    ],
)
def test_every_tab_copes(link):
    app = open_page(**link)
    for name in TABS:
        assert len(on_tab(app, name).container(key="explore_tabs_panel").children) > 0


def test_a_tokenizer_without_a_backend_says_what_it_lacks(python_tokenizer_folder, monkeypatch):
    monkeypatch.setenv("TOKENLOUPE_CHECKPOINTS", json.dumps([python_tokenizer_folder]))
    app = open_page(text="hé", max_length=3)
    assert drawn_ids(app) == [107, 198, 1] and any("lacks offsets" in caption for caption in app.caption.values)
    said = " ".join(notice for name in TABS for notice in notices(on_tab(app, name)))
    assert "cannot be traced" in said


def test_the_tokens_do_not_wait_for_the_tab_under_them():
    own = visit_of(on_tab(open_page(text="one"), "Decode"))
    conversation = Conversation(own, Hello(visit=""))

    def reply(**when):
        return json.loads(conversation.reply(conversation.take_news(), **when))["slots"]

    assert {"tokens", "decoded_True_0"} <= reply().keys() and not conversation.is_behind
    own.boxes.write("text", "two")
    first = reply()
    assert "tokens" in first and "decoded_True_0" not in first and conversation.is_behind
    second = reply(is_first=False)
    assert second["decoded_True_0"]["parts"] == [["", "two"]] and "tokens" not in second
    assert not conversation.is_behind


def test_only_the_open_tab_is_computed():
    app = on_tab(open_page(text="Hello, world!"), "Decode")
    assert code_blocks(app) == ["[CLS] hello, world! [SEP]", "hello, world!"]
    assert not sent_to(app, "_table") and len(sent_to(app, "chips")) == 1


def test_a_malformed_link_keeps_what_is_sound():
    app = open_page(text="a b c", max_length="ten", paddding="true", view="<b>", stride="-1", utm_source="mail")
    notice, _summary = notices(app)
    assert all(word in notice for word in ("max_length", "Did you mean padding", "view", "stride"))
    assert drawn_ids(app) == [101, 1037, 1038, 1039, 102]


@pytest.mark.parametrize(
    ("text", "words"), [("a\ud83e", "lone surrogate"), ("a" * 1_000_001, "1,000,000")], ids=str.isascii
)
def test_bad_text_gets_a_message_and_stays(text, words):
    app = type_text(open_page(), text)
    assert words in notices(app)[0] and visit_of(app).boxes.get("text").text == text


def test_a_long_text_sends_only_a_stretch():
    [view] = sent_to(type_text(open_page(), "word " * 20_000), "token_view")
    assert (view["total"], len(view["rows"][0]["ids"]), view["is_prose"]) == (20_002, MAX_DRAWN, True)


def test_the_page_opens_no_path_that_a_visitor_names(hub, tmp_path, monkeypatch):
    (tmp_path / "private").mkdir()
    (tmp_path / "private" / "vocab.txt").write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\nsecret\n")
    monkeypatch.chdir(tmp_path)
    hub.fault = "RepoNotFound"
    for name in (str(tmp_path / "private"), "private", "private/vocab.txt"):
        app = open_page(checkpoint=name, text="kept")
        assert not sent_to(app, "token_view") and "Hub" in notices(app)[0] and box_texts(app)[0] == "kept"


def test_a_teacher_can_restrict_the_checkpoints(tmp_path, monkeypatch):
    folder = shutil.copytree(loaded(GPT2).origin.folder, tmp_path / "class-model")
    open_page(checkpoint=BERT)
    monkeypatch.setenv("TOKENLOUPE_CHECKPOINTS", json.dumps([str(folder)]))
    monkeypatch.setenv("TOKENLOUPE_RESTRICT", "1")
    app = open_page(text="a")
    assert (app.selectbox(key="synced_checkpoint").options, drawn_ids(app)) == (["class-model"], [64])
    assert "does not offer" in notices(open_page(checkpoint=BERT))[0]


def test_the_named_checkpoints_load_at_the_start_even_past_one_that_fails(tmp_path, monkeypatch):
    monkeypatch.setenv("TOKENLOUPE_CHECKPOINTS", json.dumps([BERT, str(tmp_path), GPT2]))
    tokenizer_store.clear()
    server._warm_up()
    assert [bool(tokenizer_store.peek(name)) for name in (BERT, GPT2, T5)] == [True, True, False]


def test_with_no_network_and_nothing_cached_it_opens_on_the_labelled_demo(hub, monkeypatch):
    hub.fault = "down"
    tokenizer_store.clear()
    app = open_page()
    assert state_of(app, Workspace).checkpoint == DEMO_NAME
    assert "offline demo" in notices(app)[0] and len(drawn_ids(app)) > 10


def test_visitors_own_tokenizers_are_bounded_together_and_released(monkeypatch):
    monkeypatch.setattr(tokenizer_store, "_private", WeakSet())
    monkeypatch.setattr(tokenizer_store, "_MAX_PRIVATE_ENTRIES", 40_000)
    first, second = replace(loaded(BERT)), replace(loaded(BERT))
    tokenizer_store.admit_private(first)
    with pytest.raises(TokenloupeError, match="40,000 entries"):
        tokenizer_store.admit_private(second)
    del first
    tokenizer_store.admit_private(second)
