"""Rows of tokens in aligned columns, with the columns that differ marked."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

from components.shell.live.browser import declare
from components.widgets.figure_menu import figure_menu
from tokenloupe.comparing.alignment import Column
from tokenloupe.comparing.splits import Token, read_token
from tokenloupe.comparing.token_diff import Block
from tokenloupe.core.pieces import show_characters
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.rendering.chips import Chip, Grid, GridRow
from tokenloupe.rendering.meanings import special_meanings
from tokenloupe.rendering.svg import grids_svg
from tokenloupe.rendering.view_model import HUES

_mount = declare(__file__)
slot = _mount.slot

_CONTEXT = 12
_MAX_IN_CELL = 200
_MAX_BLOCKS = 200


def aligned_view(text: str, columns: Sequence[Column], names: Sequence[str], *, show_ids: bool, key: str) -> None:
    drawn = [
        {
            "source": _source(text, *column.span),
            "cells": [list(map(_token, cell)) for cell in column.cells],
            "differs": column.differs,
            "spaced": text[column.span[0] - 1 : column.span[0]].isspace(),
        }
        for column in columns
    ]
    _draw(drawn, names, show_ids=show_ids, heading="text", key=key, figure="comparison")


def diff_view(blocks: Sequence[Block], sides: Mapping[str, LoadedTokenizer], *, key: str, figure: str = "") -> None:
    """`sides` names the two rows and gives the tokenizer of each. Long stretches that agree are folded.

    `figure` adds a Figure menu, and names its file.
    """

    def column(*rows: Sequence[int], differs: bool = False) -> dict[str, Any]:
        cells = [
            [_entry(tokenizer, number) for number in ids[:_MAX_IN_CELL]] + _more(len(ids) - _MAX_IN_CELL)
            for tokenizer, ids in zip(sides.values(), rows, strict=True)
        ]
        return {"source": "", "cells": cells, "differs": differs}

    def gap(source: str) -> dict[str, Any]:
        return {"source": source, "cells": [], "differs": False}

    drawn = []
    for block in blocks[:_MAX_BLOCKS]:
        if block.differs:
            drawn.append(column(block.first, block.second, differs=True))
        elif (folded := len(block.first) - 2 * _CONTEXT) > _CONTEXT:
            drawn += [column([number], [number]) for number in block.first[:_CONTEXT]]
            drawn.append(gap(f"… {folded:,} the same …"))
            drawn += [column([number], [number]) for number in block.first[-_CONTEXT:]]
        else:
            drawn += [column([number], [number]) for number in block.first]
    if len(blocks) > _MAX_BLOCKS:
        drawn.append(gap(f"… and {sum(block.differs for block in blocks[_MAX_BLOCKS:]):,} more changes"))
    _draw(drawn, list(sides), show_ids=True, heading="", key=key, figure=figure)


def _draw(
    columns: list[dict[str, Any]], names: Sequence[str], *, show_ids: bool, heading: str, key: str, figure: str
) -> None:
    """As in the token view, each word has a colour. Where the words are not known, each column has."""
    starts_word = (column.get("spaced", True) for column in columns[1:])
    for column, word in zip(columns, accumulate(starts_word, initial=0), strict=False):
        for cell in column["cells"]:
            for place, token in enumerate(cell):
                token |= {"colour": word % HUES, "continues": place > 0}
    _mount(key=key, data={"names": names, "columns": columns, "showIds": show_ids, "heading": heading})
    if figure:
        figure_menu(lambda: grids_svg([_grid(columns, names, show_ids)]), key=f"{key}_figure", name=figure)


def _grid(columns: list[dict[str, Any]], names: Sequence[str], show_ids: bool) -> Grid:
    def chips(column: dict[str, Any], row: int) -> list[Chip]:
        tokens = column["cells"][row] if column["cells"] else []
        return [
            Chip(one["text"], one["look"], [str(one["id"])] if show_ids else [], one["colour"], one["continues"])
            for one in tokens
        ]

    headings = [f"{column['source']} ≠".strip() if column["differs"] else column["source"] for column in columns]
    return Grid("", headings, [GridRow(name, [chips(one, row) for one in columns]) for row, name in enumerate(names)])


def _source(text: str, start: int, end: int) -> str:
    return show_characters(text[start : min(end, start + _MAX_IN_CELL)]) + ("…" if end - start > _MAX_IN_CELL else "")


def _token(token: Token) -> dict[str, Any]:
    look = "unknown" if token.is_unknown else "special" if token.is_special else "kept"
    meaning = {"unknown": "unk", "special": "special"}.get(look)
    return {"id": token.id, "text": token.piece.marker + token.piece.label, "look": look, "meaning": meaning}


def _entry(tokenizer: LoadedTokenizer, token_id: int) -> dict[str, Any]:
    return _token(read_token(tokenizer, token_id)) | {"meaning": tokenizer.derived(special_meanings).get(token_id)}


def _more(hidden: int) -> list[dict[str, Any]]:
    return [{"id": "", "text": f"… {hidden:,} more", "look": "faint"}] if hidden > 0 else []
