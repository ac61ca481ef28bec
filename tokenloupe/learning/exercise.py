"""Ask for a prediction, and judge it against the tokenizer."""

from dataclasses import dataclass
from zlib import crc32

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.learning.figures import Figures, as_markdown, as_text
from tokenloupe.learning.lesson import PLACEHOLDER, Exercise


@dataclass(frozen=True)
class Verdict:
    is_right: bool
    explanation: str
    """Markdown. For a mistake that the lesson foresaw, it starts with what went wrong."""


def choices(exercise: Exercise, figures: Figures) -> list[str] | None:
    """The answer among the foreseen mistakes, or None where the learner types a whole number."""
    answer = figures.value(exercise.answer)
    if isinstance(answer, int):
        return None
    options = {as_text(answer), *_mistakes(exercise, figures)}
    if len(options) < 2:
        raise TokenloupeError("This exercise has no wrong answer to choose. Give it [[exercise.mistakes]].")
    # Everyone in a class sees the same order, and it does not give the answer away.
    return sorted(options, key=lambda option: crc32(option.encode()))


def judge(exercise: Exercise, figures: Figures, guess: int | str) -> Verdict:
    answer = figures.value(exercise.answer)
    explanation = figures.fill(exercise.explanation)
    if as_text(guess) == as_text(answer):
        return Verdict(True, f"**Right: {as_markdown(answer)}.** {explanation}")
    why = figures.fill(_mistakes(exercise, figures).get(as_text(guess), ""))
    return Verdict(False, f"**Not quite.** {why}\n\n**The answer is {as_markdown(answer)}.** {explanation}")


def _mistakes(exercise: Exercise, figures: Figures) -> dict[str, str]:
    return {
        PLACEHOLDER.sub(lambda match: as_text(figures.value(match[1])), mistake.guess): mistake.why
        for mistake in exercise.mistakes
    }
