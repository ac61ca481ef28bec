"""Coloured pieces, with their IDs and masks in lanes beneath them, under a bar that shows where the length went."""

from collections.abc import Callable, Collection, Iterable, Set
from typing import Any, NamedTuple

from components.shell.live.browser import declare, ignore
from components.widgets.box_places import Boxes, box_regions
from tokenloupe.encoding.result import Encoded
from tokenloupe.findings.finding import Cell
from tokenloupe.rendering.meanings import special_meanings
from tokenloupe.rendering.view_model import Colouring, Layout, TokenView, view_of

_mount = declare(__file__)
slot = _mount.slot


class Selection(NamedTuple):
    """A token, by its place in the text, which stays meaningful under another checkpoint."""

    sequence_id: int
    character: int


def token_view(
    result: Encoded,
    *,
    key: str,
    boxes: Boxes = (),
    colour_by: Colouring = "auto",
    view: str = "auto",
    budget: bool = True,
    title: str = "",
    is_target: bool = False,
    hidden: Collection[str] = (),
    faults: Iterable[Cell] = (),
    found: Iterable[tuple[int, range]] = (),
    on_view: Callable[[Layout], None] | None = None,
    on_select: Callable[[Selection], None] | None = None,
    on_explain: Callable[[], None] | None = None,
) -> None:
    """Draw a result. A long one is drawn in parts, which the browser asks for as it scrolls.

    `view` is "auto", "lanes" or "prose", and with `on_view` the visitor can switch. `hidden` names lanes whose values
    a class is to guess. With `on_explain`, a selected token offers "How was this word split?".
    """
    sent = _mount.reader(key)
    start = sent().get("start")
    model = view_of(
        result,
        start if isinstance(start, int) else 0,
        colour_by=colour_by,
        layout="auto" if view == "auto" else "lanes" if view == "lanes" else "prose",
        folds_padding=not sent().get("unfolded"),
        faults=faults,
        found=found,
    )

    if is_target:  # Its IDs are the labels, and the model gets no mask for them.
        model.lanes = model.lanes[:1]

    def switch_view() -> None:
        if on_view and (layout := sent().get("view")) in ("lanes", "prose"):
            on_view(layout)

    def select() -> None:
        match sent().get("selected"):
            case [int(sequence_id), int(character)] if on_select:
                on_select(Selection(sequence_id, character))

    data = _as_data(model) | {
        "regions": [
            region
            for row in model.rows
            for sequence_id, (first, text) in enumerate(row.sources)
            for region in box_regions(result, boxes, sequence_id, first, first + len(text))
        ],
        "meanings": _meanings(result, model.entries.keys()),
        "title": title,
        "hasBar": budget,
        "isTarget": is_target,
        "isUnfolded": bool(sent().get("unfolded")) and any(row.padding for row in result.rows),
        "hidden": list(hidden),
        "canSwitch": on_view is not None,
        "canExplain": on_explain is not None and "offsets" not in result.tokenizer.lacks,
    }
    _mount(
        key=key,
        data=data,
        on_start_change=ignore,
        on_unfolded_change=ignore,
        on_view_change=switch_view,
        on_selected_change=select,
        on_explain_change=on_explain or ignore,
    )


def _meanings(result: Encoded, ids: Set[int]) -> dict[int, str]:
    """The IDs that need explaining, each with its key in `MEANINGS`."""
    special = result.tokenizer.derived(special_meanings)
    outside = [] if result.kind != "ids" else [token_id for token_id in ids if not result.tokenizer.has_id(token_id)]
    return {token_id: special[token_id] for token_id in ids & special.keys()} | dict.fromkeys(outside, "outside")


def _as_data(model: TokenView) -> dict[str, Any]:
    return vars(model) | {
        "rows": [vars(row) for row in model.rows],
        "entries": {token_id: (entry.token, *entry.piece) for token_id, entry in model.entries.items()},
        "shares": [share._asdict() for share in model.shares],
    }
