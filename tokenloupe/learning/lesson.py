"""The lesson file format, version 1. docs/lessons.md describes it for teachers.

Teachers keep these files, so a later release may add fields but must go on reading this version as it is.
"""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.settings import Settings
from tokenloupe.loading.catalog import DEFAULT_CHECKPOINT

FORMAT_VERSION = 1
PLACEHOLDER = re.compile(r"\{\{\s*(\w+)\s*\}\}")

TextExhibit = Literal["tokens", "word_split", "decoding", "answer_span", "word_labels", "speed"]
DataExhibit = Literal["batch", "masking", "leak", "duplicates", "audit", "loader"]


def _checked_settings(values: dict[str, Any]) -> dict[str, Any]:
    try:
        Settings.from_mapping(values)
    except TokenloupeError as error:
        raise ValueError(str(error)) from None
    return values


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True)


class Call(_Part):
    """What to give to which tokenizer."""

    checkpoint: str | None = None
    """None is the lesson's own."""
    train: list[str] = []
    """Texts to fit a word-level vocabulary on, in place of a checkpoint."""
    text: str | Annotated[list[str], Field(min_length=1)] = ""
    pair: str | None = None
    settings: Annotated[dict[str, Any], AfterValidator(_checked_settings)] = {}

    @property
    def texts(self) -> list[str]:
        return [self.text] if isinstance(self.text, str) else self.text


class Figure(Call):
    measure: str
    row: int = Field(0, ge=0)
    position: int = Field(0, ge=0)
    phrase: str = ""
    reader: str | None = None
    """The checkpoint that decodes the IDs, if it is not the one that made them."""
    of: list[str] | dict[str, str] = []
    """The earlier figures that this one is worked out from."""

    @property
    def sources(self) -> list[str]:
        return list(self.of.values()) if isinstance(self.of, dict) else self.of


class Exhibit(Call):
    kind: Literal[TextExhibit, DataExhibit]
    invitation: str = Field("", alias="try")
    beside: list[str] = []
    """Further checkpoints to show the same text under."""
    controls: list[Literal["special_tokens", "max_length", "keep"]] = []
    view: Literal["lanes", "compact"] = "lanes"
    labels: list[str] = []
    phrase: str = ""


class Section(_Part):
    text: str
    exhibit: Exhibit | None = None


class Mistake(_Part):
    guess: str
    why: str


class Exercise(_Part):
    question: str
    answer: str
    """The name of a figure, so that it cannot be typed in."""
    explanation: str
    mistakes: list[Mistake] = []


class Onward(_Part):
    page: Literal["Explore", "Batch", "Compare", "Dataset", "Tokenizer", "Build"] = "Explore"
    text: str = ""


class Lesson(_Part):
    version: Literal[1]
    title: str = Field(min_length=1)
    checkpoint: str = DEFAULT_CHECKPOINT
    python: str = ""
    """Shown, and never run."""
    figures: dict[str, Figure] = {}
    sections: list[Section] = Field(alias="section", min_length=1)
    exercises: list[Exercise] = Field([], alias="exercise")
    onward: Onward = Onward()

    @model_validator(mode="after")
    def _names_only_its_own_figures(self) -> Self:
        earlier: set[str] = set()
        for name, figure in self.figures.items():
            if missing := set(figure.sources) - earlier:
                raise ValueError(f"The figure {name} uses {min(missing)}, which is not a figure above it")
            earlier.add(name)
        used = {name for text in self._prose() for name in PLACEHOLDER.findall(text)}
        if missing := (used | {exercise.answer for exercise in self.exercises}) - earlier:
            raise ValueError(f"There is no figure named {min(missing)} under [figures]")
        return self

    def _prose(self) -> Iterator[str]:
        yield self.onward.text
        for section in self.sections:
            yield section.text
            yield section.exhibit.invitation if section.exhibit else ""
        for exercise in self.exercises:
            yield from (exercise.question, exercise.explanation)
            for mistake in exercise.mistakes:
                yield from (mistake.guess, mistake.why)
