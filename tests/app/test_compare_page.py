"""The three views of the Compare page."""

import pytest

from components.shell.resources import tokenizer_loading
from components.shell.state.compare import CompareState
from tests.app.support import act, columns_of, notices, open_page, reloaded, run, sent_to, state_of, tables_of
from tests.engine.own_files import SENTENCE, write
from tests.support import BERT, BERT_CASED, GPT2, SMOLLM, T5, loaded, reference
from tokenloupe.encoding import encode
from tokenloupe.findings import find
from tokenloupe.findings.subjects import tokenizer_file
from tokenloupe.loading.options import LoadOptions


def on_tab(app, name):
    state_of(app, CompareState).tab = name
    return run(app)


def with_rivals(rivals, **link):
    app = open_page("compare", **link)
    state_of(app, CompareState).rivals = rivals
    return run(app)


def test_one_that_fails_leaves_the_rest_and_no_path_is_opened(tmp_path):
    path = str(write(tmp_path, {"vocab.txt": "[UNK]\na\nb\n"}))
    app = with_rivals([path, GPT2, "Words", "Characters"], text=SENTENCE)
    [drawn] = sent_to(app, "columns")
    assert drawn["names"] == ["bert-base-uncased", "gpt2", "Words (baseline)", "Characters (baseline)"]
    assert [token["id"] for column in drawn["columns"] for token in column["cells"][1]] == reference(GPT2).encode(
        SENTENCE
    )
    assert [row[1] for row in tables_of(app)[0]["rows"]][:3] == [5, 6, 4]
    [failure] = notices(app)
    assert "is left out" in failure and "is not a Hub name" in failure


def test_the_rest_are_drawn_when_the_sidebars_checkpoint_fails():
    assert sent_to(with_rivals([BERT, GPT2], checkpoint="not a name"), "columns")[0]["names"] == [
        "bert-base-uncased",
        "gpt2",
    ]


def test_a_long_text_is_counted_whole_and_drawn_a_passage_at_a_time():
    app = with_rivals([GPT2], text="one " * 1000 + "last")
    assert tables_of(app)[0]["rows"][0][1] == 1001
    assert len(sent_to(app, "columns")[0]["columns"]) < 400
    act(app, "passage", "value", 3)
    assert sent_to(run(app), "columns")[0]["columns"][-1]["source"] == "last"


def test_choices_survive_a_reload():
    app = with_rivals(["Words"])
    app.toggle[0].set_value(True)
    [drawn] = sent_to(reloaded(run(app), "compare"), "columns")
    assert drawn["names"][1:] == ["Words (baseline)"] and drawn["showIds"]


@pytest.mark.slow
def test_a_large_checkpoint_is_compared_with_its_file_in_a_worker(monkeypatch):
    expected = find(encode(loaded(T5), "a ------- b ----------"))
    monkeypatch.setattr(tokenizer_loading, "_LARGE_BYTES", 0)
    monkeypatch.delattr(tokenizer_file, "_with_model")
    tokenizer = tokenizer_loading.load_in_background(T5, LoadOptions(), may_be_path=False)
    assert find(encode(tokenizer, "a ------- b ----------")) == expected != ()


def test_each_rival_gets_the_cause_of_its_count():
    [row] = tables_of(with_rivals([SMOLLM], checkpoint=GPT2, text="Call 5550123456"))[1]["rows"]
    assert row[1] == "7 more" and "7 more tokens for digits" in row[2]


def test_two_texts():
    app = on_tab(open_page("compare", checkpoint=GPT2, text="a cat"), "Two texts")
    app.pills[0].set_value("Trailing space")
    assert notices(on_tab(app, "Two texts")) == [
        "The first has 2 tokens, and the second has 3. They first differ at position 2, with nothing against “␣”. "
        "The texts differ only in a trailing space."
    ]


def test_replacement():
    app = open_page("compare")
    state_of(app, CompareState).replacement = BERT_CASED
    assert notices(on_tab(app, "Can one replace the other?"))[0].startswith("No, it cannot replace it.")
    columns = columns_of(app, -1)
    assert columns["ID now"] == reference(BERT).convert_tokens_to_ids(columns["entry"])
    assert columns["ID in the replacement"] == reference(BERT_CASED).convert_tokens_to_ids(columns["entry"])
    state_of(app, CompareState).replacement = BERT
    assert notices(on_tab(app, "Can one replace the other?"))[0].startswith("Yes, it can replace it.")
