"""The Batch page's rows and settings, which start from the workspace's."""

from collections.abc import Callable, Iterable, Iterator
from zlib import crc32

import streamlit as st

from components.shell.state import workspace
from components.shell.state.batch import BatchState
from components.shell.state.history import undoable
from components.shell.state.synced import synced
from components.widgets import notices, paragraph
from components.widgets.live_text import get_text, live_text, set_text
from components.widgets.panel import panel
from tokenloupe.batching.rows import TypedRows, is_printed_batch, read_rows
from tokenloupe.core.errors import Fix
from tokenloupe.core.inputs import IdsInput, split_words
from tokenloupe.core.settings import Settings
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import count
from tokenloupe.encoding import encode
from tokenloupe.encoding.fixes import edit_text
from tokenloupe.encoding.result import Encoded

_BOXES = ("batch_texts", "batch_pairs")
_MORE_ROWS = (("Thank you!", "You are welcome."), ("Where is my new card?", "It is on its way."))
_PRINTED = notices.Notice(
    "This looks like a printed batch.",
    "Here each line is tokenized as a text. Explore reads the numbers as IDs, masks and labels, and checks them.",
    "info",
    [Fix("Open it in Explore", {})],
)


def rows_input() -> None:
    state, is_behind = BatchState.current(), _start_from_workspace()
    if state.opens_in_explore:
        state.opens_in_explore, pasted = False, get_text(_BOXES[0])
        workspace.open_in_explore(IdsInput(pasted if is_printed_batch(pasted) else ""))
    columns = st.columns(2 if state.has_pairs else 1)
    with columns[0]:
        live_text("Texts, one on each line", key=_BOXES[0])
    if state.has_pairs:
        with columns[1]:
            live_text("Second texts, line for line", key=_BOXES[1])
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        st.toggle("Pairs", **synced("batch_pairs", state.has_pairs, _switch_pairs))
        if is_behind:
            st.button("Start again from Explore's text", on_click=_start_again)
        st.space("stretch")
        st.button(
            "Check a printed batch in Explore",
            icon=":material/arrow_forward:",
            type="tertiary",
            on_click=_open_in_explore,
        )


def typed_rows() -> TypedRows:
    return read_rows(*_typed())


def rows_panel(draw: Callable[[TypedRows], None], *, key: str) -> None:
    """A live panel that says how the boxes were read, and then draws their rows if there are any."""

    def fill() -> None:
        if not "".join(_typed()).strip():
            notices.note("There are no rows yet.", "Type a few texts, one on each line.", key="no_rows")
            return
        if is_printed_batch(_typed()[0]):
            notices.show([_PRINTED], key="printed_batch", on_fix=lambda _: _open_in_explore())
        rows = typed_rows()
        if remarks := " ".join(_remarks(rows)):
            paragraph.caption(remarks, key="row_remarks")
        draw(rows)

    panel(fill, key=key, on_fix=apply)


def _typed() -> tuple[str, str]:
    return get_text(_BOXES[0]), get_text(_BOXES[1]) if BatchState.current().has_pairs else ""


def _remarks(rows: TypedRows) -> Iterator[str]:
    if rows.split_at_tabs:
        yield "Every line has one tab, so each was read as a pair."
    elif BatchState.current().has_pairs and not rows.pairs:
        yield "Type a second text for each line. Until then the rows are single texts."
    if rows.blank_lines:
        yield f"Left out: {count(rows.blank_lines, 'blank line')}."


def _open_in_explore() -> None:
    """Only the body of a run can change the page."""
    BatchState.current().opens_in_explore = True


def set_rows(texts: str) -> None:
    """Fill the page from another one."""
    _start_from_workspace()
    set_text(_BOXES[0], texts)
    set_text(_BOXES[1], "")
    BatchState.current().has_pairs = False


def settings() -> Settings:
    """The workspace's, but padded until the visitor asks for no padding here. A mere visit changes nothing."""
    own = workspace.current().settings
    if own.padding is not False or BatchState.current().is_unpadded:
        return own
    return own.updated({"padding": "longest"} | _keep_truncating(own))


def apply(fix: Fix) -> None:
    shared, state, changes = workspace.current(), BatchState.current(), dict(fix.changes)
    if "padding" in changes:
        state.is_unpadded = not changes["padding"]
        changes = _keep_truncating(shared.settings) | changes
    shared.apply(Fix(fix.label, changes))
    for edit in fix.edits:
        for box, name in zip(_BOXES, ("text", "text_pair"), strict=True):
            if edit.box in (None, name):
                lines = get_text(box).split("\n")
                set_text(box, "\n".join(edit_text(line, edit) if line.strip() else line for line in lines))


def encode_rows(tokenizer: LoadedTokenizer, rows: TypedRows, settings: Settings) -> Encoded:
    columns = [list(column) for column in (rows.texts, rows.pairs) if column]
    if settings.is_split_into_words:
        return encode(tokenizer, *(list(map(split_words, one)) for one in columns), **settings.changed())
    return encode(tokenizer, *columns, **settings.changed())


def _keep_truncating(own: Settings) -> dict[str, object]:
    """A max length alone truncates, but stops doing so once padding is on."""
    return {"truncation": True} if own.max_length and own.truncation is None and own.padding is False else {}


def _switch_pairs(is_on: bool) -> None:
    """The sample second texts belong to the sample first ones, and not to rows that the visitor has typed."""
    state, (first, second) = BatchState.current(), _checksums(map(get_text, _BOXES))
    state.has_pairs = is_on
    if is_on and state.first_rows and first != state.first_rows[0] and second == state.first_rows[1]:
        set_text(_BOXES[1], "")


@undoable("Start again from Explore's text")
def _start_again() -> None:
    BatchState.current().first_rows = None
    _start_from_workspace()


def _start_from_workspace() -> bool:
    """The first row is the workspace's text until the visitor edits the boxes. True if it has changed since then."""
    shared, state = workspace.current(), BatchState.current()
    has_pair = bool(shared.pair and shared.pair.strip())
    first_row = (shared.text if shared.text.strip() else "Hello.", shared.pair if has_pair else "They become pieces.")
    start = [
        "\n".join(" ".join(str(text).splitlines()) for text in one) for one in zip(first_row, *_MORE_ROWS, strict=True)
    ]
    is_behind = state.first_rows != _checksums(start)
    if is_behind and state.first_rows in (None, _checksums(map(get_text, _BOXES))):
        state.first_rows, state.has_pairs, is_behind = _checksums(start), has_pair, False
        for box, text in zip(_BOXES, start, strict=True):
            set_text(box, text)
    return is_behind


def _checksums(texts: Iterable[str]) -> tuple[int, int]:
    first, second = (crc32(text.encode(errors="surrogatepass")) for text in texts)
    return first, second
