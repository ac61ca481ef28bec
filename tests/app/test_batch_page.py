from streamlit.dataframe_util import convert_arrow_bytes_to_pandas_df

from components.shell.state.workspace import Workspace
from tests.app.support import notices, open_page, run, state_of, type_text
from tests.support import BERT, GPT2, reference


def grids(app):
    """The values in each heat map, row by row."""
    tables = [convert_arrow_bytes_to_pandas_df(chart.proto.data.data) for chart in app.get("vega_lite_chart")]
    return [[list(cells) for _, cells in table.groupby("row", sort=False)["value"]] for table in tables]


def prose(app):
    return " ".join(element.value for element in [*app.markdown, *app.caption])


def on_tab(app, name):
    app.session_state["batch_tab"] = name
    return run(app)


def test_it_opens_on_the_tensors_of_the_visitors_text_and_leaves_the_settings_alone():
    app = open_page("batch", checkpoint=BERT, text="Hello there")
    expected = reference(BERT)(["Hello there", "Thank you!", "Where is my new card?"], padding=True)
    names = ("input_ids", "attention_mask", "token_type_ids")
    assert grids(app) == [[list(map(str, row)) for row in expected[name]] for name in names]
    assert "shape (3, 8)" in prose(app) and "**29%**: 7 of 24" in prose(app)
    assert state_of(app, Workspace).settings.changed() == {}


def test_padding_to_a_multiple_on_the_left_then_not_at_all():
    app = type_text(open_page("batch"), "a\na b c d e f g", "batch_texts")
    run(app.segmented_control(key="synced_batch_padding_mode").set_value("Multiple").run())
    run(app.segmented_control(key="synced_batch_padding_side").set_value("Left").run())
    assert grids(app)[1][0] == ["0"] * 13 + ["1"] * 3
    run(app.segmented_control(key="synced_batch_padding_mode").set_value("None").run())
    assert "cannot be a tensor" in notices(app)[0]
    assert [len(row) for row in grids(app)[0]] == [3, 9]


def test_a_max_length_from_another_page_still_truncates():
    assert "shape (3, 4)" in prose(open_page("batch", max_length=4))


def test_a_large_batch_is_drawn_a_part_at_a_time_and_may_shrink_again():
    app = type_text(open_page("batch"), "\n".join("a " * n for n in range(1, 101)), "batch_texts")
    app.slider(key="tensors_row").set_value(85)
    app.slider(key="tensors_position").set_value(70)
    assert grids(run(app))[0][-1] == ["1037"] * 31 + ["102"]
    assert len(grids(type_text(app, "\n".join(["a " * 40] * 20), "batch_texts"))[0]) == 16


def test_attention_and_masked_lm_tabs():
    app = on_tab(type_text(open_page("batch"), "a b\na", "batch_texts"), "Attention")
    assert grids(app) == [[["✓", "✓", "✓", "×"]] * 4]
    type_text(app, "a", "batch_texts")
    assert grids(on_tab(app, "Attention")) == [[["✓"] * 3] * 3]
    _, positions, answers, weights = grids(on_tab(app, "Masked LM"))
    assert (positions[0][:2], answers[0][:2], weights[0][:2]) == (["1", "0"], ["1037", "0"], ["1.0", "0.0"])


def test_what_cannot_be_done_is_explained():
    app = open_page("batch", checkpoint=GPT2)
    assert "no pad token" in notices(app)[0]
    assert "no mask token" in notices(on_tab(app, "Masked LM"))[0]
    assert "no rows yet" in notices(type_text(app, "", "batch_texts"))[0]


def test_edited_rows_stay_until_the_visitor_asks_for_a_newer_text():
    app = type_text(open_page("batch", text="a"), "b", "batch_texts")
    assert not app.button
    assert grids(type_text(app, "c"))[0] == [["101", "1038", "102"]]
    app.button[0].click()
    assert grids(run(app))[0][0][:3] == ["101", "1039", "102"]
    assert not app.button


def test_a_blank_text_with_a_second_one_still_gives_whole_pairs():
    assert len(grids(open_page("batch", text=" ", pair="b"))[0]) == 3


def test_settings_show_once_and_only_where_they_apply():
    app = open_page("batch", padding="max_length", max_length=20, is_split_into_words=True)
    assert [one.label for one in app.number_input] == ["Max length"]
    assert "pre-split" in notices(app)[0]
    assert type_text(app, "", "batch_texts").sidebar.number_input
    assert not on_tab(type_text(app, "a", "batch_texts"), "Masked LM").sidebar.number_input
