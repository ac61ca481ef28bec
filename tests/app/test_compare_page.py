"""The three views of the Compare page."""

from tests.app.support import notices, open_page, run, sent_to
from tests.engine.own_files import SENTENCE, write
from tests.support import BERT, BERT_CASED, GPT2, reference


def on_tab(app, name):
    app.session_state["compare_tab"] = name
    return run(app)


def with_rivals(rivals, **link):
    app = open_page("compare", **link)
    app.session_state["rivals"] = rivals
    return run(app)


def test_one_that_fails_leaves_the_rest_and_no_path_is_opened(tmp_path):
    path = str(write(tmp_path, {"vocab.txt": "[UNK]\na\nb\n"}))
    app = with_rivals([path, GPT2, "Words", "Characters"], text=SENTENCE)
    [drawn] = sent_to(app, "columns")
    assert drawn["names"] == ["bert-base-uncased", "gpt2", "Words (baseline)", "Characters (baseline)"]
    assert [token["id"] for column in drawn["columns"] for token in column["cells"][1]] == reference(GPT2).encode(
        SENTENCE
    )
    assert [row[1] for row in sent_to(app, "tables")[0]["tables"][0]["rows"]][:3] == [5, 6, 4]
    [failure] = notices(app)
    assert "is left out" in failure and "is not a Hub name" in failure


def test_the_rest_are_drawn_when_the_sidebars_checkpoint_fails():
    assert sent_to(with_rivals([BERT, GPT2], checkpoint="not a name"), "columns")[0]["names"] == [
        "bert-base-uncased",
        "gpt2",
    ]


def test_a_long_text_is_counted_whole_and_drawn_a_passage_at_a_time():
    app = with_rivals([GPT2], text="one " * 1000 + "last")
    assert sent_to(app, "tables")[0]["tables"][0]["rows"][0][1] == 1001
    assert len(sent_to(app, "columns")[0]["columns"]) < 400
    app.number_input[0].set_value(3)
    assert sent_to(run(app), "columns")[0]["columns"][-1]["source"] == "last"


def test_two_texts():
    app = on_tab(open_page("compare", checkpoint=GPT2, text="a cat"), "Two texts")
    app.pills[0].set_value("Trailing space")
    assert notices(on_tab(app, "Two texts")) == [
        "The IDs differ in 1 place. 2 tokens against 3. The texts differ only in white space at the end."
    ]


def test_replacement():
    app = open_page("compare")
    app.session_state["replacement"] = BERT_CASED
    assert notices(on_tab(app, "Can one replace the other?"))[0].startswith("No, it cannot replace it.")
    columns = sent_to(app, "_table")[0]["columns"]
    assert columns["ID now"] == reference(BERT).convert_tokens_to_ids(columns["entry"])
    assert columns["ID in the replacement"] == reference(BERT_CASED).convert_tokens_to_ids(columns["entry"])
    app.session_state["replacement"] = BERT
    assert notices(on_tab(app, "Can one replace the other?"))[0].startswith("Yes, it can replace it.")
