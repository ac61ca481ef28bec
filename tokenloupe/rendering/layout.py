"""Break tokens and chips into lines of a given width, for the drawings that cannot ask a browser to."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise

from tokenloupe.core.framing import published_ids
from tokenloupe.core.pieces import show_characters
from tokenloupe.rendering.chips import Chip, Look
from tokenloupe.rendering.style import PIECE_SIZE, SMALL_SIZE, text_width
from tokenloupe.rendering.view_model import HUES, RowView, Token, TokenView

WORD_GAP, PIECE_GAP = 7, 1
_PADDING = 12
_MAX_LABEL = 40
_MAX_BYTE_TOKENS = 6
_PREFIXES = {"typed": "typed ", "marker": "+"}


@dataclass
class ChipGroup:
    """One chip, or all the chips that share the bytes of a character."""

    chips: list[Chip]
    character: str = ""
    """Written above them."""
    starts_line: bool = False
    ids: list[int | None] = field(default_factory=list)
    """For each chip, the ID that the model receives, if it does and the ID is known."""

    @property
    def width(self) -> float:
        return sum(map(chip_width, self.chips)) + PIECE_GAP * (len(self.chips) - 1)


def chip_width(chip: Chip) -> float:
    lanes = (text_width(text, SMALL_SIZE) + _PADDING / 2 for text in chip.under)
    return max([text_width(chip.text, PIECE_SIZE) + _PADDING, *lanes])


def token_cells(view: TokenView, row: RowView) -> list[ChipGroup]:
    cells: list[ChipGroup] = []
    before: Token | None = None
    for token in view.tokens(row):
        if before and _share_a_character(before, token) and len(cells[-1].chips) < _MAX_BYTE_TOKENS:
            assert before.span and token.span
            cells[-1].character += show_characters(token.source[before.span[1] - token.span[0] :])
        else:
            character = show_characters(token.source.removeprefix(" ")) if token.piece.is_fragment else ""
            cells.append(ChipGroup([], character, view.is_prose and not {"line", "paragraph"}.isdisjoint(token.marks)))
        cells[-1].chips.append(_chip(token, has_lanes=not view.is_prose))
        cells[-1].ids += [None] if token.position is None else published_ids([token.id])
        before = token
    return cells


def wrap(cells: Sequence[ChipGroup], width: float) -> Iterator[list[ChipGroup]]:
    line: list[ChipGroup] = []
    used = 0.0
    for cell in cells:
        if line and (cell.starts_line or used + cell.width > width):
            yield line
            line, used = [], 0.0
        line.append(cell)
        used += cell.width + (PIECE_GAP if cell.chips[0].continues else WORD_GAP)
    if line:
        yield line


def left_to_right(line: Sequence[ChipGroup]) -> list[tuple[int, float]]:
    """Each cell's index and the gap before it, from the left. Runs of Arabic or Hebrew are turned round."""
    directions = _directions(line)
    order: list[int] = []
    for is_turned, run in groupby(range(len(line)), key=lambda index: directions[index].startswith("R")):
        # The pieces of a number keep their order.
        parts: list[list[int]] = []
        for index in run:
            if parts and directions[index - 1] == directions[index] == "R number":
                parts[-1].append(index)
            else:
                parts.append([index])
        order += [index for part in (reversed(parts) if is_turned else parts) for index in part]

    def gap(left: int, right: int) -> float:
        return PIECE_GAP if abs(left - right) == 1 and line[max(left, right)].chips[0].continues else WORD_GAP

    return [(index, gap(order[place - 1], index) if place else 0) for place, index in enumerate(order)]


def caption(view: TokenView) -> str:
    """For example "12 tokens: 3 special, 9 from the text; 4 dropped"."""
    kept = ", ".join(f"{share.tokens:,} {share.label}" for share in view.shares if share.look != "dropped")
    dropped = "".join(f"; {share.tokens:,} dropped" for share in view.shares if share.look == "dropped")
    return " ".join([f"{view.summary}: {kept}{dropped}." if kept else f"{view.summary}.", *legend(view)])


def legend(view: TokenView) -> Iterator[str]:
    """What the marks in a static drawing mean, since nobody can point at them."""
    if view.is_prose and "labels" in view.lanes:
        yield "Trained tokens are underlined."
    if any("answer" in row.roles for row in view.rows):
        yield "The answer is underlined."
    if any("boundary" in mark for row in view.rows for marks in row.marks.values() for mark in marks):
        yield "A bar marks the token in which the completion starts."


def is_right_to_left(text: str) -> bool:
    return any(unicodedata.bidirectional(character) in ("R", "AL") for character in text)


def left_out(view: TokenView) -> str:
    hidden = view.total - sum(len(row.ids) for row in view.rows)
    return f"… and {hidden:,} more tokens, not drawn." if hidden else ""


def shortened(chip: Chip) -> Chip:
    return replace(chip, text=chip.text[:_MAX_LABEL] + "…") if len(chip.text) > _MAX_LABEL else chip


def _chip(token: Token, *, has_lanes: bool) -> Chip:
    look: Look = "kept" if token.kind == "text" else token.kind
    text = _PREFIXES.get(token.kind, "") + token.piece.marker + token.piece.label
    if "repeated" in token.marks:
        text = f"↺{text}"
    if token.folded:
        text += f" ×{token.folded:,}"
    chip = Chip(
        text,
        "dropped" if token.position is None else look,
        list(map(show_characters, token.lanes.values())) if has_lanes else [],
        token.colour if 0 <= token.colour < HUES else None,
        token.continues_word,
        underlined=(token.is_trained and not has_lanes) or token.role == "answer",
        starts_completion=not {"boundary", "across-boundary"}.isdisjoint(token.marks),
    )
    return shortened(chip)


def _share_a_character(before: Token, token: Token) -> bool:
    if not (before.piece.is_fragment and token.piece.is_fragment and before.span and token.span):
        return False
    return before.span[0] <= token.span[0] < before.span[1]


def _directions(line: Sequence[ChipGroup]) -> list[str]:
    """Unicode's bidirectional rules, for whole cells. "R number" runs left to right inside a right-to-left run."""
    directions, last_strong = [_direction(cell) for cell in line], "L"
    for index, direction in enumerate(directions):
        if direction in ("L", "R"):
            last_strong = direction
        elif direction == "EN":
            directions[index] = "R number" if last_strong == "R" else "L"
        elif index and line[index].chips[0].continues:
            directions[index] = directions[index - 1] and last_strong
    for first, last in pairwise([index for index, direction in enumerate(directions) if direction]):
        if directions[first].startswith("R") and directions[last].startswith("R"):
            directions[first + 1 : last] = ["R"] * (last - first - 1)
    return directions


def _direction(cell: ChipGroup) -> str:
    """ "L", "R", "EN" for a number, or "" for what has no direction of its own."""
    classes = set(map(unicodedata.bidirectional, cell.character or cell.chips[0].text.lstrip("#")))
    if classes & {"R", "AL"}:
        return "R"
    if "L" in classes:
        return "L"
    return "EN" if classes & {"EN", "AN"} else ""
