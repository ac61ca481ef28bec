"""What a browser may send over the live channel. channel.js writes these."""

from typing import Annotated, Any

from pydantic import BaseModel, Field, PlainValidator

from components.shell.state.boxes import MAX_BOXES

MAX_MESSAGE_CHARACTERS = 16_000_000
MAX_VALUE_CHARACTERS = 1_000_000
"""Enough for the longest value, which is all the progress that a learner's browser keeps."""


def _any_string(value: object) -> str:
    """Accept any string. pydantic would refuse a lone surrogate, which has to reach the engine to be explained."""
    if not isinstance(value, str):
        raise ValueError("not a string")
    return value


Text = Annotated[str, PlainValidator(_any_string)]
Name = Annotated[str, Field(max_length=200)]
Count = Annotated[int, Field(ge=0, lt=2**53)]


class Saved(BaseModel):
    """What the browser kept of an earlier visit."""

    version: int
    states: dict[Name, dict[Name, Any]] = Field(max_length=50)
    boxes: dict[Name, Text] = Field(max_length=MAX_BOXES)


class Hello(BaseModel):
    """The first message of a connection. `visit` is the token of the visit that it belongs to."""

    visit: Name
    revisions: dict[Name, Count] = Field({}, max_length=MAX_BOXES)
    """The revision of each box that the browser has."""
    saved: Saved | None = None
    is_new_address: bool = False
    """Whether the visitor just came by a link, rather than by a reload."""


class Edit(BaseModel):
    """Code points `start` to `end` of a box become `text`. With no `end`, the whole box does."""

    box: Name
    revision: Count
    start: Count = 0
    end: Count | None = None
    text: Text


class Value(BaseModel):
    """A value from a widget in a live slot. A trigger is a click, after which the whole page runs again."""

    slot: Name
    name: Name
    value: (
        bool
        | Count
        | Annotated[str, Field(max_length=MAX_VALUE_CHARACTERS)]
        | Annotated[list[Count], Field(max_length=8)]
        | None
    )
    is_trigger: bool = False


class Update(BaseModel):
    """Every later message. They are numbered, so that a reply can say which it answers."""

    number: Count
    edits: list[Edit] = Field([], max_length=MAX_BOXES)
    values: list[Value] = Field([], max_length=20)
    link: dict[Name, Text] | None = Field(None, max_length=100)
    """A link's parameters after its #, which browsers leave out of HTTP requests."""
    undo: bool = False
    """Whether to undo the action that the last reply named."""
