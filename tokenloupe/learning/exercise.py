"""A lesson's exercises as tasks, with answers that come from the tokenizer."""

from dataclasses import replace

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.learning.lesson import Exercise
from tokenloupe.learning.markdown import as_markdown, as_text, whole_number
from tokenloupe.learning.measurements import Measurements
from tokenloupe.learning.practice import generate
from tokenloupe.learning.task import Task, count_question, multiple_choice


def practice_tasks(measurements: Measurements, name: str, seed: int, number: int) -> list[Task]:
    """The tasks that one [[practice]] of the lesson with this name has in a set."""
    practice = measurements.lesson.practice[number]
    return generate(
        practice, measurements.load(practice.checkpoint or measurements.lesson.checkpoint), f"{seed}/{name}/{number}"
    )


def fingerprints(measurements: Measurements, name: str, seed: int | None) -> set[str] | None:
    """What a set asks today, or with no seed the written exercises. None if some of it cannot be worked out."""
    try:
        if seed is None:
            return {written_task(exercise, measurements).fingerprint for exercise in measurements.lesson.exercises}
        numbers = range(len(measurements.lesson.practice))
        return {task.fingerprint for number in numbers for task in practice_tasks(measurements, name, seed, number)}
    except TokenloupeError:
        return None


def written_task(exercise: Exercise, measurements: Measurements) -> Task:
    """A count is typed. Any other answer is chosen from among the foreseen mistakes."""
    answer = measurements.value(exercise.answer)
    question, explanation = measurements.fill(exercise.question), measurements.fill(exercise.explanation)
    mistakes = {measurements.fill(one.guess, as_text): measurements.fill(one.why) for one in exercise.mistakes}
    if isinstance(answer, int):
        hints = {number: why for guess, why in mistakes.items() if (number := whole_number(guess)) is not None}
        task = count_question(question, answer, hints, explanation)
    else:
        wrong = {_option(guess): why for guess, why in mistakes.items()}
        task = multiple_choice(question, _option(as_text(answer)), wrong, explanation)
        if len(task.options) < 2:
            raise TokenloupeError("This exercise has no wrong answer to choose.", "Give it [[exercise.mistakes]].")
    measurement = measurements.lesson.figures[exercise.answer]
    return (
        replace(task, tokens=measurements.encode(measurement))
        if measurement.has_input and not measurement.reader
        else task
    )


def _option(text: str) -> str:
    # A decoder's leading space would set the right answer apart.
    return as_markdown(text.strip())
