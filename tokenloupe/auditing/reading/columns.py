"""Which column plays which role, in the file's own spelling."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Literal

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.messages import Message, Option
from tokenloupe.core.wording import listing, quoted, visible
from tokenloupe.data.table import Table, column_key

RowFormatName = Literal["text", "completion", "chat", "ids", "words", "preference", "chat-preference", "ids-preference"]
IDS_ROLES = ("labels", "attention_mask", "completion_mask", "assistant_masks", "position_ids", "seq_lengths")
"""The columns that go along with input_ids, by the names that transformers and TRL give them."""
_CHAT_ROLES = ("system", "tools", "documents", "variables")
_INPUT_ROLES = ("text", "pair", "completion", "rejected", *_CHAT_ROLES, *IDS_ROLES)


@dataclass(frozen=True)
class UnusedColumn:
    """A column of text that was not counted."""

    column: str
    role: Literal["pair", "completion"] | None
    """What it could be chosen as, if that place is free."""
    is_likely: bool
    """Whether its name says that it is a part of the input."""

    @property
    def headline(self) -> str:
        return f"These lengths leave out the column {quoted(self.column)}."

    def __str__(self) -> str:
        if self.role is None:
            return self.headline
        advice = {
            "pair": "If the model reads it, choose it as the second text",
            "completion": "To measure what is trained on, choose it as the completion",
        }
        option = Option(f"{self.role}-column", visible(column_key(self.column)))
        return str(Message(self.headline, advice[self.role], option, "."))


@dataclass(frozen=True)
class Columns:
    text: str | None = None
    """The column of texts, prompts, conversations, IDs or words. None leaves it to be guessed."""
    pair: str | None = None
    groups: tuple[str, ...] = ()
    """Labels and slices: rates are given for each of their values."""
    split: str | None = None
    completion: str | None = None
    rejected: str | None = None
    trainer: Literal["trl"] | None = None
    """Whose way of labelling a completion to follow, as in `CompletionInput`."""

    # The rest is worked out from the file.
    row_format: RowFormatName = "text"
    system: str | None = None
    tools: str | None = None
    documents: str | None = None
    variables: str | None = None
    labels: str | None = None
    """One for each ID, or one tag for each word."""
    attention_mask: str | None = None
    completion_mask: str | None = None
    assistant_masks: str | None = None
    position_ids: str | None = None
    seq_lengths: str | None = None
    unused: tuple[UnusedColumn, ...] = ()

    @property
    def by_role(self) -> dict[str, str]:
        """The columns that make up a model's input, by their role."""
        return {role: getattr(self, role) for role in _INPUT_ROLES if getattr(self, role) is not None}

    @property
    def has_pairs(self) -> bool:
        """Whether the second text is encoded apart from the first. Before a completion, it is a part of the prompt."""
        return self.pair is not None and self.completion is None

    @property
    def group_names(self) -> list[str]:
        return [*self.groups, *([] if self.split is None else [self.split])]

    @property
    def names(self) -> list[str]:
        return [*self.by_role.values(), *self.group_names]


def alike_columns(table: Table, name: str) -> list[str]:
    return [name] if name in table.columns else [one for one in table.columns if column_key(one) == column_key(name)]


def find_column(table: Table, name: str) -> str:
    alike = alike_columns(table, name)
    if len(alike) == 1:
        return alike[0]
    close = alike or get_close_matches(name, table.columns, n=1)
    raise TokenloupeError(
        f"{table.file.title} has no column named {quoted(name)}.",
        f"Did you mean {quoted(close[0])}? " if close else "",
        f"It has {listing([quoted(column) for column in table.columns], 12)}.",
    )


def first_named(columns: Sequence[str], usual: Sequence[str]) -> str | None:
    """The column with the earliest of these usual names."""
    by_key = {column_key(name): name for name in reversed(columns)}
    return next((by_key[name] for name in usual if name in by_key), None)


def spelling_in(table: Table, columns: Columns) -> dict[str, str]:
    """What a further file calls each column. It may lack the optional ones, as a test set often lacks labels."""
    required = {columns.text, columns.pair, columns.completion, columns.rejected, columns.split}
    spelling = {}
    for name in columns.names:
        if name == columns.text and len(table.columns) == 1 and name not in table.columns:
            spelling[name] = table.columns[0]  # Such as plain lines.
        elif name in required or alike_columns(table, name):
            spelling[name] = find_column(table, name)
        elif name not in (getattr(columns, role) for role in _CHAT_ROLES):
            table.notes.append(f"It has no column {quoted(name)}, which counts as empty there.")
    return spelling
