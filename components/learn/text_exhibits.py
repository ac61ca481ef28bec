"""Exhibits of one text or pair."""

import streamlit as st

from components.explore.align_tab import show_answer, show_labels
from components.explore.decode_tab import show_round_trip
from components.explore.split_tab import show_trace
from components.learn.stand import Stand
from components.shell.synced import synced
from components.widgets import notices, picker
from components.widgets.token_view import token_view
from tokenloupe.core.errors import Fix, TokenloupeError
from tokenloupe.core.inputs import split_words
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import count, quoted
from tokenloupe.encoding import encode
from tokenloupe.encoding.result import Encoded
from tokenloupe.explaining.alignment import align_answer, align_labels, find_answer
from tokenloupe.explaining.splitting import most_telling_word, trace_at
from tokenloupe.learning.figures import as_markdown
from tokenloupe.learning.measures import keeps
from tokenloupe.learning.speed import time_both

_LONGEST_ROW = 512


def tokens(stand: Stand) -> None:
    text, pair = stand.text_boxes()
    _controls(stand)
    for number, tokenizer in enumerate([stand.tokenizer(), *stand.tokenizers_beside()]):
        result = encode(tokenizer, text, pair, **stand.settings.changed())
        if stand.exhibit.beside:
            st.markdown(f"{_heading(tokenizer)} · **{count(sum(map(len, result.rows)), 'token')}**")
        shows_budget = "max_length" in stand.exhibit.controls
        token_view(result, key=f"{stand.key}_{number}", boxes=stand.boxes, view=stand.exhibit.view, budget=shows_budget)
        if stand.exhibit.phrase and stand.exhibit.phrase in text and tokenizer.has_backend:
            _phrase_fate(stand, result, number)


def word_split(stand: Stand) -> None:
    text, tokenizer = stand.text_box("Word"), stand.tokenizer()
    segment = encode(tokenizer, text).segments[0]
    word_id = most_telling_word(segment)
    if word_id is not None and (trace := trace_at(tokenizer, segment, word_id)):
        show_trace(trace, key=f"{stand.key}_trace")
    else:
        st.caption("Type a word to see how it is split.")


def decoding(stand: Stand) -> None:
    text, pair = stand.text_boxes()
    for number, tokenizer in enumerate([stand.tokenizer(), *stand.tokenizers_beside()]):
        result = encode(tokenizer, text, pair, **stand.settings.changed())
        decoded = tokenizer.decode(result.rows[0].input_ids)
        st.markdown(f"{_heading(tokenizer)} gives back")
        st.code(decoded, language=None, wrap_lines=True)
        if number == 0:
            show_round_trip(result, key=f"{stand.key}_trip")


def answer_span(stand: Stand) -> None:
    question, passage = stand.text_boxes(("Question", "Passage"))
    answer = stand.box("Answer, copied from the passage", "answer", stand.exhibit.phrase)
    result = encode(stand.tokenizer(), question, passage, **stand.settings.changed())
    token_view(result, key=f"{stand.key}_view", boxes=stand.boxes, view=stand.exhibit.view, budget=False)
    places = find_answer(passage or "", answer)
    if not places:
        raise TokenloupeError("The answer is not in the passage. Copy it letter for letter, capitals included.")
    st.markdown(f"The answer is `passage[{places[0][0]}:{places[0][1]}]`. These tokens cover it, shown by position:")
    show_answer(result, align_answer(result, places[0]), key=f"{stand.key}_span")


def word_labels(stand: Stand) -> None:
    left, right = st.columns(2)
    with left:
        words = split_words(stand.text_box("Words"))
    with right:
        labels = stand.box("One label for each word", "labels", " ".join(stand.exhibit.labels)).split()
    show_labels(align_labels(stand.tokenizer(), words, labels), key=f"{stand.key}_aligned")


def speed(stand: Stand) -> None:
    text = stand.text_box()
    kept = f"{stand.key}_timed"
    if st.button("Time both", key=f"{stand.key}_race"):
        with st.spinner("Timing…"):
            st.session_state[kept] = text, time_both(stand.tokenizer(), text)
    timed_text, result = st.session_state.get(kept, (None, None))
    if result and timed_text == text:
        notices.note(
            f"Pure Python took {result.python_seconds / max(result.rust_seconds, 1e-6):.1f} times as long.",
            f"For {count(result.rows, 'copy', 'copies')} of the text, on one core of this server: Rust "
            f"{result.rust_seconds * 1000:,.0f} ms, Python {result.python_seconds * 1000:,.0f} ms. "
            f"The IDs {'were the same' if result.same_ids else 'differed for this text'}. "
            "Rust can also spread a batch over several cores.",
            key=f"{stand.key}_result",
        )


def _controls(stand: Stand) -> None:
    controls, settings = stand.exhibit.controls, stand.settings
    if not controls:
        return

    def keep(choice: str) -> None:
        side = "left" if choice == "Tail" else "right"
        changes = {"truncation": True, "truncation_side": side, "return_overflowing_tokens": choice == "Windows"}
        stand.apply(Fix(choice, changes))

    with st.container(horizontal=True, vertical_alignment="bottom"):
        if "special_tokens" in controls:
            st.toggle("Add special tokens", **stand.bind("add_special_tokens"))
        if "max_length" in controls:
            longest = max(_LONGEST_ROW, settings.max_length or 0)
            st.number_input("Max length", 1, longest, value=None, width=150, **stand.bind("max_length"))
        if "keep" in controls:
            end = "Tail" if settings.truncation_side == "left" else "Head"
            binding = synced(f"{stand.key}_keep", "Windows" if settings.return_overflowing_tokens else end, keep)
            st.segmented_control("Keep", ["Head", "Tail", "Windows"], required=True, **binding)


def _phrase_fate(stand: Stand, result: Encoded, number: int) -> None:
    phrase = quoted(stand.exhibit.phrase)
    if keeps(result, stand.exhibit.phrase):
        notice = notices.Notice(f"The model sees {phrase}.", f"It costs {count(len(result.rows), 'row')}.", "success")
    else:
        notice = notices.Notice(f"The model never sees {phrase}.")
    notices.show([notice], key=f"{stand.key}_phrase_{number}")


def _heading(tokenizer: LoadedTokenizer) -> str:
    return as_markdown(picker.short_name(tokenizer.name))
