"""Work out a lesson's measurements, and write them into its text."""

import re
from collections.abc import Callable, Mapping

from tokenloupe.building.baselines import BASELINES, baseline
from tokenloupe.building.built import word_vocabulary
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.inputs import ChatInput, CompletionInput
from tokenloupe.core.settings import Settings
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.encoding import encode, encode_input
from tokenloupe.encoding.result import Encoded
from tokenloupe.learning.lesson import PLACEHOLDER, REFERENCE, Call, Lesson, Measurement
from tokenloupe.learning.markdown import Value, as_markdown
from tokenloupe.learning.measures import DERIVED, MEASURES, Sample

UNAVAILABLE = "**[not available]**"
_MAX_NUMBER = 10**12


class Measurements:
    def __init__(self, lesson: Lesson, load: Callable[[str], LoadedTokenizer], numbers: Mapping[str, int]) -> None:
        """`numbers` gives each lesson's place in the course."""
        self.lesson, self.load, self._lesson_numbers = lesson, load, numbers
        self._values: dict[str, Value | TokenloupeError] = {}
        for name in lesson.figures:
            try:
                self._values[name] = self._work_out(name)
            except TokenloupeError as error:
                self._values[name] = error

    def tokenizer(self, call: Call) -> LoadedTokenizer:
        if call.train:
            return word_vocabulary(call.train)
        name = call.checkpoint or self.lesson.checkpoint
        return baseline(name, [*call.texts, call.pair or ""]) if name in BASELINES else self.load(name)

    def encode(self, measurement: Measurement) -> Encoded:
        tokenizer, settings = self.tokenizer(measurement), Settings.from_mapping(measurement.settings)
        if measurement.chat:
            return encode_input(tokenizer, one_exchange(measurement.texts[0], measurement.completion), settings)
        if measurement.completion is not None:
            return encode_input(tokenizer, CompletionInput(measurement.texts[0], measurement.completion), settings)
        return encode(tokenizer, measurement.text, measurement.pair, **measurement.settings)

    def value(self, name: str) -> Value:
        value = self._values[name]
        if isinstance(value, TokenloupeError):
            raise TokenloupeError(value.message)
        return value

    def problems(self) -> list[str]:
        """Why measurements cannot be worked out. Most often a checkpoint could not be loaded."""
        return list(dict.fromkeys(str(one) for one in self._values.values() if isinstance(one, TokenloupeError)))

    def fill(self, text: str, write: Callable[[Value], str] = as_markdown) -> str:
        """Markdown with each `{{name}}` replaced. One that cannot be worked out is marked, never guessed."""

        def written(match: re.Match[str]) -> str:
            try:
                return write(self.value(match[1]))
            except TokenloupeError:
                return UNAVAILABLE

        numbered = REFERENCE.sub(lambda match: str(self._lesson_numbers.get(match[1], UNAVAILABLE)), text)
        return PLACEHOLDER.sub(written, numbered)

    def _work_out(self, name: str) -> Value:
        measurement = self.lesson.figures[name]
        if measurement.measure in DERIVED:
            return DERIVED[measurement.measure](measurement, self._numbers(name))
        try:
            return MEASURES[measurement.measure](Sample(measurement, self.encode(measurement), self.load))
        except IndexError:
            raise TokenloupeError(
                f"The figure {name} asks for a row or a position that its text does not have.", "Both count from 0."
            ) from None

    def _numbers(self, name: str) -> list[int | float]:
        values = [self.value(source) for source in self.lesson.figures[name].sources]
        numbers = [value for value in values if isinstance(value, int | float)]
        if len(numbers) < len(values):
            raise TokenloupeError(f"The figure {name} is worked out from one that is not a number.", "Use counts.")
        if max(map(abs, numbers)) > _MAX_NUMBER:
            raise TokenloupeError(f"The figure {name} is worked out from one over {_MAX_NUMBER:,}.", "Check its sums.")
        return numbers


def one_exchange(message: str, reply: str | None) -> ChatInput:
    """A user's message and the reply, or else the generation prompt that asks for one."""
    messages = [{"role": "user", "content": message}]
    if reply is not None:
        messages.append({"role": "assistant", "content": reply})
    return ChatInput(messages, add_generation_prompt=reply is None)
