"""What the token view shows, as plain data. The live view, notebooks and figures all draw from it.

The tokens of all rows make one line, in reading order. Any part of that line can be read without building the rest,
which keeps long texts quick, and comes as columns, which are cheap to send. `TokenView.tokens` reads them one by one.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from tokenloupe.core.columns import MODEL_INPUTS
from tokenloupe.core.pieces import Piece, piece_of
from tokenloupe.core.rows import IGNORED_LABEL, Role, Span
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.encoding.result import Encoded
from tokenloupe.findings.finding import Cell
from tokenloupe.rendering import marks
from tokenloupe.rendering.row_titles import row_title
from tokenloupe.rendering.runs import Run, by_example, length_of, runs_of, slice_of
from tokenloupe.rendering.tally import NEUTRAL, ROLE_COLOURS, Share, shares, summary
from tokenloupe.rendering.token_kinds import TokenKind, sequence_ids, text_spans, token_kinds

Colouring = Literal["auto", "word", "segment", "id"]
"""`auto` is by role or segment where the input has several, by label for bare IDs, and otherwise by word."""
Layout = Literal["auto", "lanes", "prose"]
"""`lanes` has IDs and masks under each piece. `prose` has only the pieces, on the text's own lines."""

MAX_DRAWN = 1_200
MAX_AUTO_LANES = 100
HUES = 6


class Entry(NamedTuple):
    token: str
    piece: Piece


@dataclass
class RowView:
    """Some of one row's tokens. A dropped token has no position."""

    row: int
    sample: int
    start: int
    """The first token's place in the whole line."""
    example: int = 0
    """Which of a packed row's examples they are from. Each example is drawn apart, like a row."""
    title: str = ""
    ids: list[int] = field(default_factory=list)
    kinds: list[TokenKind] = field(default_factory=list)
    positions: list[int | None] = field(default_factory=list)
    sequence_ids: list[int | None] = field(default_factory=list)
    word_ids: list[int | None] = field(default_factory=list)
    spans: list[Span | None] = field(default_factory=list)
    """Places in `Segment.text`."""
    lanes: dict[str, list[int | None]] = field(default_factory=dict)
    """The values under the IDs, by the name of their column."""
    roles: list[Role | None] = field(default_factory=list)
    colours: list[int] | None = None
    """Indices into the palette. None leaves the drawing to give each word its own."""
    folds: dict[int, int] = field(default_factory=dict)
    """By index: how many padding tokens this one stands for."""
    marks: dict[int, list[str]] = field(default_factory=dict)
    """By index: repeated, line, paragraph, boundary, across-boundary, found, or the name of a lane that is at fault."""
    sources: list[tuple[int, str]] = field(default_factory=list)
    """For each text, where the part that these tokens cover starts, and that part."""


class Token(NamedTuple):
    id: int
    piece: Piece
    kind: TokenKind
    position: int | None
    continues_word: bool
    colour: int
    is_trained: bool
    role: Role | None
    lanes: Mapping[str, str]
    """What is written under it in each lane, `input_ids` first."""
    folded: int
    marks: Sequence[str]
    span: Span | None
    source: str


@dataclass
class TokenView:
    total: int
    start: int
    rows: list[RowView]
    entries: dict[int, Entry]
    lanes: list[str]
    label_names: Mapping[int, str]
    is_prose: bool
    summary: str
    shares: list[Share]

    def tokens(self, row: RowView) -> Iterator[Token]:
        words, before = -1, None
        for index, token_id in enumerate(row.ids):
            word, owner, span = row.word_ids[index], row.sequence_ids[index], row.spans[index]
            continues = word is not None and (owner, word) == before
            if not continues and (word is not None or row.kinds[index] == "text"):
                words += 1
            before = owner, word
            lanes = {name: values[index] for name, values in row.lanes.items()}
            start, text = (0, "") if owner is None else row.sources[owner]
            yield Token(
                id=token_id,
                piece=self.entries[token_id].piece,
                kind=row.kinds[index],
                position=row.positions[index],
                continues_word=continues,
                colour=words % HUES if row.colours is None else row.colours[index],
                is_trained=lanes.get("labels") not in (None, IGNORED_LABEL),
                role=row.roles[index] if row.roles else None,
                lanes={"input_ids": str(token_id)} | {name: self._written(name, one) for name, one in lanes.items()},
                folded=row.folds.get(index, 0),
                marks=row.marks.get(index, ()),
                span=span,
                source=text[span[0] - start : span[1] - start] if span else "",
            )

    def _written(self, lane: str, value: int | None) -> str:
        if value is None:
            return "–"
        return self.label_names.get(value, str(value)) if lane == "labels" else str(value)


def view_of(
    result: Encoded,
    start: int = 0,
    *,
    size: int = MAX_DRAWN,
    colour_by: Colouring = "auto",
    layout: Layout = "auto",
    folds_padding: bool = True,
    faults: Iterable[Cell] = (),
    found: Iterable[tuple[int, range]] = (),
) -> TokenView:
    """Up to `size` tokens from place `start` of the line. `found` are positions to mark, with their row's index."""
    lines = [
        (index, example, runs)
        for index, row in enumerate(result.rows)
        for example, runs in enumerate(by_example(row, runs_of(row, folds_padding=folds_padding)))
    ]
    total = sum(length_of(runs) for _, _, runs in lines)
    start = max(0, min(start, total - size))
    lanes = _lane_names(result)
    by_position: dict[int, dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
    for cell in faults:
        by_position[cell.row][cell.position].append(cell.column)
    for row_index, positions in found:
        for position in positions:
            by_position[row_index][position].append("found")
    rows, place = [], 0
    for index, example, runs in lines:
        if place >= start + size:
            break
        if (wanted := slice_of(runs, start - place, start + size - place)) or not total:
            view = RowView(
                index, result.rows[index].sample, max(place, start), example, lanes={name: [] for name in lanes}
            )
            for run in wanted:
                _extend(view, result, run)
            _finish(view, result, colour_by, by_position[index])
            rows.append(view)
        place += length_of(runs)
    entries = _entries(result.tokenizer, set().union(*(row.ids for row in rows)))
    is_prose = layout == "prose" or (layout == "auto" and _reads_better_as_prose(result, total))
    label_names = dict(result.label_names)
    if result.objective == "masked":
        answers = {label for row in rows for label in row.lanes.get("labels", ())} - {IGNORED_LABEL}
        label_names = {label: "".join(piece_of(result.tokenizer, label)[:2]) for label in answers if label is not None}
    return TokenView(
        total, start, rows, entries, ["input_ids", *lanes], label_names, is_prose, summary(result), shares(result)
    )


def _entries(tokenizer: LoadedTokenizer, ids: set[int]) -> dict[int, Entry]:
    known = tokenizer.derived(known_entries)
    for token_id in ids.difference(known):
        known[token_id] = Entry(tokenizer.id_to_token(token_id), piece_of(tokenizer, token_id))
    return {token_id: known[token_id] for token_id in ids}


def known_entries(tokenizer: LoadedTokenizer) -> dict[int, Entry]:
    """The entries that have been drawn so far, by ID."""
    return {}


def _reads_better_as_prose(result: Encoded, total: int) -> bool:
    """The point of pasted IDs, and of labelled words, is in their lanes."""
    needs_lanes = result.kind == "ids" or bool(result.label_names)
    return result.chat is not None or total > (MAX_DRAWN if needs_lanes else MAX_AUTO_LANES)


def _lane_names(result: Encoded) -> list[str]:
    """The lanes under the IDs. Word IDs get one where the words were given."""
    drawn = {*MODEL_INPUTS, *(["word_ids"] if result.settings.is_split_into_words else [])} - {"input_ids"}
    return [name for name in result.column_names if name in drawn]


def _extend(view: RowView, result: Encoded, run: Run) -> None:
    row, source, part = result.rows[view.row], run.source, slice(run.indices.start, run.indices.stop)
    blank = [None] * len(run.indices)
    if run.folded:
        view.folds[len(view.ids)] = run.folded
    spans = text_spans(result, row, source, part)
    view.ids += source.input_ids[part]
    view.kinds += token_kinds(result, row, source, part, spans)
    view.positions += run.indices if source is row else blank
    view.sequence_ids += sequence_ids(source, part)
    view.word_ids += source.word_ids[part] if source.word_ids else blank
    view.spans += spans
    if row.roles:
        view.roles += source.roles[part] if source.roles else blank
    for name, values in view.lanes.items():
        column = row.column(name) if source is row else None
        values += column[part] if column else blank


def _finish(view: RowView, result: Encoded, colour_by: Colouring, by_position: dict[int, list[str]]) -> None:
    """Add what depends on the drawn tokens as a whole."""

    def mark(index: int, name: str) -> None:
        view.marks.setdefault(index, []).append(name)

    repeated = marks.overlap(result, view.row)
    for position in repeated:
        by_position[position].append("repeated")
    if by_position:
        view.marks = {index: by_position[at] for index, at in enumerate(view.positions) if at in by_position}
    for index, name in marks.boundary(result, view.spans):
        mark(index, name)
    for sequence_id in range(len(result.call_texts.samples[view.sample])):
        tokens = [index for index, owner in enumerate(view.sequence_ids) if owner == sequence_id and view.spans[index]]
        spans, text = [view.spans[index] or (0, 0) for index in tokens], result.segment(view.sample, sequence_id).text
        first, last = (spans[0][0], spans[-1][1]) if spans else (0, 0)
        view.sources.append((first, text[first:last]))
        for index, follows_blank_line in marks.line_starts(text, tokens, spans) if spans else ():
            mark(index, "paragraph" if follows_blank_line else "line")
    if result.is_estimate:
        for index in marks.message_starts(result, view.spans):
            mark(index, "line")
    if not any(view.spans):
        for index, token_id in enumerate(view.ids[:-1]):
            if piece_of(result.tokenizer, token_id).label.endswith("↵"):
                mark(index + 1, "line")
    view.title = row_title(result, view.row, view.example, len(repeated))
    view.colours = _colours(view, result, colour_by)


def _colours(view: RowView, result: Encoded, colour_by: Colouring) -> list[int] | None:
    if colour_by == "id":
        return [token_id % HUES for token_id in view.ids]
    is_pair = len(result.call_texts.samples[view.sample]) == 2
    if colour_by == "word" or (colour_by == "auto" and not (is_pair or view.roles or result.kind == "ids")):
        return None
    if result.kind == "ids" and not view.roles:
        if labels := view.lanes.get("labels"):
            return [ROLE_COLOURS["prompt" if label == IGNORED_LABEL else "completion"] for label in labels]
        return [(one or 0) % HUES for one in view.lanes.get("token_type_ids", [0] * len(view.ids))]
    # Without sequence IDs, type IDs tell the two texts apart.
    owners = view.sequence_ids if any(view.spans) else view.lanes.get("token_type_ids", view.sequence_ids)
    segments = [NEUTRAL if owner is None else owner % HUES for owner in owners]
    roles = view.roles or [None] * len(segments)
    return [ROLE_COLOURS[role] if role else segment for role, segment in zip(roles, segments, strict=True)]
