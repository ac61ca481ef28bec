"""Work out a lesson's figures, and write them into its text."""

import re
from collections.abc import Callable

from tokenloupe.building.baselines import BASELINES, baseline
from tokenloupe.building.built import build
from tokenloupe.building.corpus import Corpus
from tokenloupe.building.recipe import Recipe
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import visible
from tokenloupe.encoding import encode
from tokenloupe.encoding.result import Encoded
from tokenloupe.learning.lesson import PLACEHOLDER, Call, Lesson
from tokenloupe.learning.measures import DERIVED, MEASURES, Sample, Value

UNAVAILABLE = "**[not available]**"


class Figures:
    def __init__(self, lesson: Lesson, load: Callable[[str], LoadedTokenizer]) -> None:
        self.lesson, self._load = lesson, load
        self._values: dict[str, Value] = {}

    def tokenizer(self, call: Call) -> LoadedTokenizer:
        if call.train:
            return build(Recipe(), Corpus(tuple(call.train), ())).tokenizer
        name = call.checkpoint or self.lesson.checkpoint
        return baseline(name, [*call.texts, call.pair or ""]) if name in BASELINES else self._load(name)

    def encode(self, call: Call) -> Encoded:
        return encode(self.tokenizer(call), call.text, call.pair, **call.settings)

    def value(self, name: str) -> Value:
        if name not in self._values:
            figure = self.lesson.figures[name]
            if figure.measure in DERIVED:
                self._values[name] = DERIVED[figure.measure](figure, self._numbers(name))
            else:
                try:
                    self._values[name] = MEASURES[figure.measure](Sample(figure, self.encode(figure), self._load))
                except IndexError:
                    raise TokenloupeError(
                        f"The figure {name} asks for a row or a position that its text does not have. "
                        "Both count from 0."
                    ) from None
        return self._values[name]

    def problems(self) -> list[str]:
        """Why figures cannot be worked out. Most often a checkpoint could not be loaded."""
        problems = []
        for name in self.lesson.figures:
            try:
                self.value(name)
            except TokenloupeError as error:
                problems.append(str(error))
        return list(dict.fromkeys(problems))

    def fill(self, text: str) -> str:
        """Markdown with each `{{name}}` replaced. One that cannot be worked out is marked, never guessed."""

        def written(match: re.Match[str]) -> str:
            try:
                return as_markdown(self.value(match[1]))
            except TokenloupeError:
                return UNAVAILABLE

        return PLACEHOLDER.sub(written, text)

    def _numbers(self, name: str) -> list[int | float]:
        values = [self.value(source) for source in self.lesson.figures[name].sources]
        numbers = [value for value in values if isinstance(value, int | float)]
        if len(numbers) < len(values):
            raise TokenloupeError(f"The figure {name} is worked out from one that is not a number. Use counts.")
        return numbers


def as_text(value: Value) -> str:
    if isinstance(value, tuple):
        return " ".join(map(str, value))
    if isinstance(value, float):
        return f"{value:.0%}"
    return value if isinstance(value, str) else f"{value:,}"


def as_markdown(value: Value) -> str:
    """Tokens and text become code, which Markdown leaves as it is."""
    if isinstance(value, int | float):
        return as_text(value)
    text = visible(as_text(value))
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if text.strip() else "nothing"
