"""What a learner has tried. It is kept in their browser, in the form of `Entry`."""

from collections import Counter
from collections.abc import Iterable
from datetime import date
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from tokenloupe.core.wording import count, visible
from tokenloupe.learning.course import Course
from tokenloupe.learning.task import MAX_TRIES, Answer, Attempt, Outcome

FORMAT_VERSION = 1
MAX_ENTRIES = 5_000


class Entry(BaseModel, frozen=True):
    lesson: str
    seed: int | None
    """The set of practice that it belongs to. None for a written exercise, which is in every set."""
    task: str
    guesses: Annotated[tuple[Answer, ...], Field(min_length=1, max_length=MAX_TRIES)]
    outcome: Outcome

    @property
    def key(self) -> tuple[str, int | None, str]:
        return self.lesson, self.seed, self.task


class Progress:
    def __init__(self, stored: Iterable[object] = ()) -> None:
        """Read what the browser kept, passing over any entry that is damaged."""
        self._entries: dict[tuple[str, int | None, str], Entry] = {}
        for fields in list(stored)[-MAX_ENTRIES:]:
            try:
                self.add(Entry.model_validate(fields))
            except ValidationError:
                continue

    def __len__(self) -> int:
        return len(self._entries)

    def add(self, entry: Entry) -> None:
        self._entries[entry.key] = entry

    def attempt(self, lesson: str, seed: int | None, task: str) -> Attempt | None:
        entry = self._entries.get((lesson, seed, task))
        return Attempt(entry.guesses, entry.outcome) if entry else None

    @property
    def right(self) -> int:
        return sum(entry.outcome == "right" for entry in self._entries.values())

    def outcomes(self, lesson: str) -> list[Outcome]:
        """Those of a lesson's written exercises, and of the set of practice that the learner got furthest in."""
        sets: dict[int | None, list[Outcome]] = {}
        for entry in self._entries.values():
            if entry.lesson == lesson and entry.outcome != "open":
                sets.setdefault(entry.seed, []).append(entry.outcome)
        written = sets.pop(None, [])
        return written + max(sets.values(), key=lambda one: (len(one), one.count("right")), default=[])

    def summary(self, course: Course, student: str, today: date) -> str:
        """A short plain text to hand in."""
        lines = [
            "Tokenloupe: course progress",
            f"Name: {visible(student.strip()) or 'not given'}",
            f"Date: {today}",
            "",
            f"In all: {_score(self._entries.values())}",
        ]
        for number, (name, lesson) in enumerate(course.lessons.items(), 1):
            entries = [entry for entry in self._entries.values() if entry.lesson == name]
            lines += ["", f"{number}. {visible(lesson.title)}" + ("" if entries else ": not started")]
            for seed in dict.fromkeys(entry.seed for entry in entries):
                size = len(lesson.exercises) if seed is None else lesson.practice_count
                part = "Written" if seed is None else f"Set {seed}"
                score = _score(entry for entry in entries if entry.seed == seed)
                lines.append(f"   {part} ({count(size, 'exercise')}): {score}")
        return "\n".join(lines) + "\n"


def _score(entries: Iterable[Entry]) -> str:
    outcomes = Counter(entry.outcome for entry in entries)
    return f"{outcomes.total()} tried, {outcomes['right']} right at the first try, {outcomes['later']} after a hint"
