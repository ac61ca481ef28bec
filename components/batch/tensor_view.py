"""A batch as heat maps, and one row's attention grid."""

from collections.abc import Callable, Sequence

import streamlit as st

from components.batch.heat_map import Cell, Layout, heat_map, window
from components.widgets import notices
from tokenloupe.batching.tensors import Batch, attention_grid
from tokenloupe.core.errors import Fix
from tokenloupe.core.pieces import piece_reader
from tokenloupe.core.rows import Row
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import count

MOST_ROWS = 16
MOST_POSITIONS = 32
_FITS_ON_SCREEN = 18

_LAYOUTS = {
    "input_ids": Layout((("text", "blue"), ("special", "dark"), ("unknown", "pink"), ("padding", "blank"))),
    "attention_mask": Layout((("1: read", "green"), ("0: ignored", "blank")), columns_title=""),
    "token_type_ids": Layout(
        (("first text", "blue"), ("second text", "orange"), ("padding", "blank")), columns_title=""
    ),
}
_SIGHTS = {"attends": ("✓", "may attend"), "padding": ("×", "hidden: padding"), "later": ("·", "hidden: comes later")}
_GRID = Layout(
    tuple(zip((meaning for _, meaning in _SIGHTS.values()), ("green", "blank", "orange"), strict=True)),
    rows_title="this position…",
    columns_title="…looks at this one",
    cell_width=28,
    cell_height=26,
    slanted=True,
)


def tensor_view(
    batch: Batch, *, key: str, on_fix: Callable[[Fix], None], names: Sequence[str] = tuple(_LAYOUTS)
) -> None:
    if problem := batch.why_ragged():
        notices.error(problem, key=f"{key}_ragged", on_fix=on_fix)
    else:
        st.markdown(_summary(batch))
    rows = window(len(batch.rows), MOST_ROWS, "row", key=key, first=1)
    positions = window(batch.longest, MOST_POSITIONS, "position", key=key)
    shape = f"shape {batch.shape}" if batch.shape else "ragged lists, with no shape"
    tokenizer = batch.encoded.tokenizer
    # The 0s and 1s line up under the IDs while those fit on a screen. Past that, they shrink to show the whole shape.
    is_narrow = "input_ids" not in names or len(positions) > _FITS_ON_SCREEN
    for name, values in batch.arrays.items():
        if name not in names:
            continue
        cells = [
            Cell(str(index + 1), str(place), str(values[index][place]), *_describe(name, tokenizer, row, place))
            for index, row in zip(rows, batch.rows[rows.start :], strict=False)
            for place in positions
            if place < len(row)
        ]
        st.markdown(f"**{name}** · {shape}")
        layout = _LAYOUTS[name]._replace(cell_width=23) if is_narrow and name != "input_ids" else _LAYOUTS[name]
        heat_map(cells, layout, key=f"{key}_{name}", description=f"{name}, {shape}")


def attention_view(batch: Batch, *, key: str) -> None:
    most_padded = max(range(len(batch.rows)), key=lambda index: batch.rows[index].padding)
    number = st.number_input("Row", 1, len(batch.rows), most_padded + 1, width=140, key=f"{key}_row")
    row, tokenizer = batch.rows[number - 1], batch.encoded.tokenizer
    causal = tokenizer.facts.is_decoder_only
    st.caption(
        "The mask hides columns: no position may look at padding. A padding position gets an output too, "
        "but that is ignored."
        + (" This model is a decoder, so it also hides everything that comes later." if causal else "")
    )
    positions = window(len(row), MOST_POSITIONS, "position", key=key)
    names = [f"{place} {label(tokenizer, row.input_ids[place])}" for place in positions]
    cells = [
        Cell(reader, read, *_SIGHTS[sight])
        for reader, sights in zip(names, attention_grid(row.attention_mask, positions, causal=causal), strict=True)
        for read, sight in zip(names, sights, strict=True)
    ]
    heat_map(cells, _GRID, key=key, description=f"Which positions of row {number} may attend to which")


def label(tokenizer: LoadedTokenizer, token_id: int) -> str:
    piece = tokenizer.derived(piece_reader)(token_id)
    return piece.marker + piece.label


def _summary(batch: Batch) -> str:
    shape = f"**{count(len(batch.rows), 'row')} × {count(batch.longest, 'position')}.**"
    waste = f"Padding wastes **{batch.wasted_share:.0%}**: {batch.padding:,} of {count(batch.positions, 'position')}."
    return f"{shape} {waste}" + (f" Truncation dropped {count(batch.dropped, 'token')}." if batch.dropped else "")


def _describe(name: str, tokenizer: LoadedTokenizer, row: Row, place: int) -> tuple[str, str]:
    attended, token_id = row.attention_mask[place], row.input_ids[place]
    if name == "attention_mask":
        return "1: read" if attended else "0: ignored", ""
    if name == "token_type_ids":
        is_second = row.token_type_ids and row.token_type_ids[place]
        return "padding" if not attended else "second text" if is_second else "first text", ""
    return token_kind(tokenizer, token_id) if attended else "padding", label(tokenizer, token_id)


def token_kind(tokenizer: LoadedTokenizer, token_id: int) -> str:
    return "unknown" if token_id == tokenizer.unknown_id else "special" if token_id in tokenizer.special_ids else "text"
