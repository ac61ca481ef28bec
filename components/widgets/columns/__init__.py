"""Rows of tokens in aligned columns, with the columns that differ marked."""

from collections.abc import Mapping, Sequence
from typing import Any

from components.shell.browser import declare
from tokenloupe.comparing.alignment import Column
from tokenloupe.comparing.splits import Token, read_token
from tokenloupe.comparing.token_diff import Block
from tokenloupe.core.pieces import show_characters
from tokenloupe.core.tokenizer import LoadedTokenizer

_mount = declare(__file__)
slot = _mount.slot

_CONTEXT = 12
_MOST_IN_CELL = 200
_MOST_BLOCKS = 200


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
    _mount(key=key, data={"names": names, "columns": drawn, "showIds": show_ids, "heading": "text"})


def diff_view(blocks: Sequence[Block], sides: Mapping[str, LoadedTokenizer], *, key: str) -> None:
    """`sides` names the two rows and gives the tokenizer of each. Long stretches that agree are folded."""

    def column(*rows: Sequence[int], differs: bool = False) -> dict[str, Any]:
        cells = [
            [_token(read_token(tokenizer, number)) for number in ids[:_MOST_IN_CELL]] + _more(len(ids) - _MOST_IN_CELL)
            for tokenizer, ids in zip(sides.values(), rows, strict=True)
        ]
        return {"source": "", "cells": cells, "differs": differs}

    def gap(source: str) -> dict[str, Any]:
        return {"source": source, "cells": [], "differs": False}

    drawn = []
    for block in blocks[:_MOST_BLOCKS]:
        if block.differs:
            drawn.append(column(block.first, block.second, differs=True))
        elif (folded := len(block.first) - 2 * _CONTEXT) > _CONTEXT:
            drawn += [column([number], [number]) for number in block.first[:_CONTEXT]]
            drawn.append(gap(f"… {folded:,} the same …"))
            drawn += [column([number], [number]) for number in block.first[-_CONTEXT:]]
        else:
            drawn += [column([number], [number]) for number in block.first]
    if len(blocks) > _MOST_BLOCKS:
        drawn.append(gap(f"… and {sum(block.differs for block in blocks[_MOST_BLOCKS:]):,} more changes"))
    _mount(key=key, data={"names": list(sides), "columns": drawn, "showIds": True, "heading": ""})


def _source(text: str, start: int, end: int) -> str:
    return show_characters(text[start : min(end, start + _MOST_IN_CELL)]) + "…" * (end - start > _MOST_IN_CELL)


def _token(token: Token) -> dict[str, Any]:
    return {"id": token.id, "marker": token.piece.marker, "label": token.piece.label, "unknown": token.is_unknown}


def _more(hidden: int) -> list[dict[str, Any]]:
    return [{"id": "", "marker": "", "label": f"… {hidden:,} more", "unknown": False}] if hidden > 0 else []
