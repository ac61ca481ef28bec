"""Work out from its first rows what a data set holds: which column is the input, and in what format."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from tokenloupe.auditing.reading.columns import Columns, RowFormatName, find_column, first_named
from tokenloupe.auditing.reading.prose import may_be_prose, wordiness
from tokenloupe.auditing.reading.sample import Sample
from tokenloupe.auditing.reading.unused import unused_columns
from tokenloupe.auditing.row_formats import ROW_FORMATS
from tokenloupe.auditing.row_formats.row_format import as_objects
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.literals import read_literal
from tokenloupe.core.messages import Message, Option
from tokenloupe.core.wording import listing, quoted
from tokenloupe.data import column_names as usual
from tokenloupe.data import open_table
from tokenloupe.data.data_file import DataFile, Position
from tokenloupe.data.table import FieldValue, Problem, Table, column_key

_SAMPLE_RECORDS = 200
_MAX_COLUMNS_SAMPLED = 200
_SOURCE = re.compile(r'\s*(\[.*\]|\{.*\}|"\[.*\]")\s*', re.DOTALL)
_LIST_NAMES = [name for row_format in ROW_FORMATS.values() for name in row_format.usual_names]


class UnclearTextError(TokenloupeError):
    """No column is plainly the input."""


@dataclass(frozen=True)
class Preview:
    """A file's columns, and a first guess at their roles."""

    row_formats: dict[str, RowFormatName | None]
    """Each column, and what it holds. None for lists and objects that are no input."""
    text: str | None
    pair: str | None
    label: str | None
    slice: str | None
    split: str | None


def _sample(table: Table) -> Sample:
    names = table.columns[:_MAX_COLUMNS_SAMPLED]
    records = islice(table.records(names, Position()), _SAMPLE_RECORDS)
    rows = [cells for _, cells in records if not isinstance(cells, Problem)]
    values = {name: [row[place] for row in rows if row[place]] for place, name in enumerate(names)}
    row_formats: dict[str, RowFormatName | None] = dict.fromkeys(table.columns, "text")
    return Sample(table, values, row_formats | {name: _usual_format(name, own) for name, own in values.items()})


def preview(file: DataFile) -> Preview:
    sample = _sample(open_table(file))
    text, pair = sample.table.pair or (None, None)
    if pairs := _as_preference(Columns(), sample):
        text = pairs.text
    with suppress(UnclearTextError):
        text = text or _guess_input(sample, ())
    others = [name for name in sample.holding("text") if name != text]
    groups = (first_named(others, names) for names in (usual.LABEL_NAMES, usual.SLICE_NAMES, usual.SPLIT_NAMES))
    return Preview(sample.row_formats | ({text: pairs.row_format} if text and pairs else {}), text, pair, *groups)


def resolve(columns: Columns, table: Table) -> Columns:
    """The same choice in the file's own spelling, with the input's columns and format settled."""
    given = (columns.text, columns.pair, columns.split, columns.completion, columns.rejected)
    text, pair, split, completion, rejected = (None if name is None else find_column(table, name) for name in given)
    groups = tuple(dict.fromkeys(find_column(table, name) for name in columns.groups))
    sample = _sample(table)
    if pairs := _as_preference(Columns(text, pair, groups, split, completion, rejected, columns.trainer), sample):
        return _completed(pairs, sample)
    if text is None and pair is None and completion is None and table.pair:
        text, pair = table.pair
    if text is None:
        prompt = completion and sample.named(usual.PROMPT_NAMES, sample.row_formats[completion])
        text = prompt or _guess_input(sample, [pair, *groups, split, completion])
        _note_guess(sample, text)
    if columns.trainer:  # TRL knows these columns by their names.
        completion = completion or sample.completion_for(text)
    found = Columns(text, pair, groups, split, completion, None, columns.trainer, sample.row_formats[text] or "text")
    row_format = ROW_FORMATS[found.row_format]
    if pair and "pair" not in row_format.optional_roles:
        raise TokenloupeError(
            "Only a plain text can have a second text.", "Leave out the second text", Option("pair-column"), "."
        )
    if completion and "completion" not in row_format.optional_roles:
        raise TokenloupeError(
            f"{quoted(text)} holds no prompts.", "Leave out the completion", Option("completion-column"), "."
        )
    return _completed(found, sample)


def _completed(columns: Columns, sample: Sample) -> Columns:
    columns = ROW_FORMATS[columns.row_format].with_companions(columns, sample)
    if columns.trainer and not (columns.completion or columns.rejected):
        sample.table.notes.append(
            "The trainer was not applied, since these rows are neither completions nor preference pairs. To check what "
            "it makes of them, audit its batches: tok.audit(trainer.get_train_dataloader())."
        )
    return replace(columns, unused=unused_columns(columns, sample))


def _as_preference(chosen: Columns, sample: Sample) -> Columns | None:
    """The columns of preference pairs, unless the data has none or the user has chosen something else."""
    prompt, better, worse = (
        sample.named([f"{side}_ids", f"{side}_input_ids"], "ids") for side in ("prompt", "chosen", "rejected")
    )
    if better and worse and chosen.text in (None, prompt or better) and not (chosen.completion or chosen.rejected):
        return replace(
            chosen, text=prompt or better, completion=prompt and better, rejected=worse, row_format="ids-preference"
        )
    better, worse = (sample.named(names, "text", "chat") for names in (usual.CHOSEN_NAMES, usual.REJECTED_NAMES))
    prompt = sample.named((*usual.PROMPT_NAMES, "question", "query", "input", *usual.CHAT_NAMES[1:]), "text", "chat")
    if not chosen.rejected:
        if not (better and worse) or chosen.pair or chosen.completion or chosen.text not in (None, prompt or better):
            return None
        if not all(any(map(wordiness, map(str, sample.values.get(name, ())))) for name in (better, worse)):
            return None  # They count votes, say.
    better, prompt = chosen.completion or better, chosen.text or prompt
    if chosen.pair or not (better or chosen.text):
        raise TokenloupeError(
            "A preference pair is a prompt, a chosen and a rejected completion.",
            "Name the chosen one",
            Option("completion-column"),
            ", and no second text",
            Option("pair-column"),
            ".",
        )
    text, completion = (prompt, better) if prompt and prompt != better else (better, None)
    columns = replace(chosen, text=text, completion=completion, rejected=chosen.rejected or worse)
    is_chat = any(sample.row_formats[name] == "chat" for name in columns.by_role.values())
    return replace(columns, row_format="chat-preference" if is_chat else "preference")


def _guess_input(sample: Sample, taken: Sequence[str | None]) -> str:
    """A column with a usual name, or else the only one that reads like prose. Never an ID or a title."""
    free = [name for name in sample.values if name not in taken]
    if len(sample.table.columns) == 1 and free:
        return free[0]
    by_format = {
        row_format: [name for name in sample.holding(row_format) if name in free] for row_format in ROW_FORMATS
    }
    ids = first_named(by_format["ids"], usual.IDS_NAMES)
    chats = [name for name in by_format["chat"] if column_key(name) not in usual.COMPLETION_NAMES]
    weights = {name: sum(map(wordiness, sample.values[name])) for name in by_format["text"]}
    worded = [name for name in weights if weights[name] > 0]  # A "question" that holds numbers is not the text.
    named = (
        (sample.named(["labels", "completion_mask", "assistant_masks", "seq_lengths"], "ids") and ids)
        or first_named(by_format["text"], ["text"])
        or ids
        or first_named(chats, usual.CHAT_NAMES)
        or (chats[0] if len(chats) == 1 else None)
        or (None if chats else first_named(by_format["words"], usual.WORDS_NAMES))
        or (None if chats else first_named(worded, usual.TEXT_NAMES))
    )
    if named:
        return named
    prose = [name for name in worded if may_be_prose(name, sample.values[name])]
    prose.sort(key=weights.__getitem__, reverse=True)
    nested = [name for name in free if sample.row_formats[name] in (None, "chat", "words")]
    rivals = [*(weights[name] for name in prose[1:]), *(len(str(sample.values[name])) for name in nested)]
    if prose and weights[prose[0]] >= 1.5 * max(rivals, default=0):
        return prose[0]
    choices = listing([quoted(name) for name in free or sample.table.columns], 12)
    raise UnclearTextError(
        f"It is not clear which column of {sample.table.file.title} holds the text.",
        f"It has {choices}. Choose the text column",
        Option("text-column"),
        ".",
    )


def _note_guess(sample: Sample, text: str) -> None:
    notes, is_text, option = sample.table.notes, text in sample.holding("text"), Option("text-column")
    if len(sample.row_formats) > 1 and is_text and column_key(text) != "text":
        notes.append(
            Message("", f"The text column was guessed to be {quoted(text)}. You can choose another", option, ".")
        )
    if is_text and (other := sample.named(_LIST_NAMES, "ids", "chat", "words")):
        notes.append(Message("", f"{quoted(text)} was audited. You can choose {quoted(other)} instead", option, "."))


def _usual_format(name: str, cells: Sequence[FieldValue]) -> RowFormatName | None:
    row_formats = Counter(_format_of(name, cell) for cell in cells[:20])
    return row_formats.most_common(1)[0][0] if row_formats else "text"


def _format_of(name: str, cell: object) -> RowFormatName | None:
    # A CSV file holds a list as its source. In a column named "text", only a conversation is more than text.
    read = cell
    if isinstance(cell, str) and _SOURCE.fullmatch(cell):
        with suppress(TokenloupeError):
            read = read_literal(cell, "a value") or cell
    objects = as_objects(read)
    if isinstance(objects, list) and objects and ROW_FORMATS["chat"].recognises(name, objects[0]):
        return "chat"
    if isinstance(read, list) and column_key(name) != "text":
        cell = read
    if isinstance(cell, str):
        return "text"
    if not isinstance(cell, list) or not cell or cell[0] is None:
        return None
    return next((row_format.name for row_format in ROW_FORMATS.values() if row_format.recognises(name, cell[0])), None)
