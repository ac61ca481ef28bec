"""Find and read the lesson files: the built-in ones, then those in a teacher's folder."""

import os
import re
import tomllib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from pydantic import ValidationError

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.wording import first_line, visible
from tokenloupe.learning.lesson import FORMAT_VERSION, Lesson
from tokenloupe.learning.measures import check_figure

BUILT_IN = Path(__file__).parent / "lessons"
FOLDER_VARIABLE = "TOKENLOUPE_LESSONS"
_MAX_BYTES = 1_000_000


@dataclass(frozen=True)
class Course:
    lessons: dict[str, Lesson]
    """By the name in each one's link, in order."""
    problems: tuple[str, ...]
    """Why files were left out."""

    def find(self, wanted: str) -> str | None:
        """The lesson that a link means, by name or by number."""
        by_number = {str(number): name for number, name in enumerate(self.lessons, 1)}
        return wanted if wanted in self.lessons else by_number.get(wanted)


def read_course() -> Course:
    """Lessons go in the order of their file names. A teacher's lesson replaces a built-in one of the same name."""
    paths = {link_name(path): path for path in _lesson_files(BUILT_IN)}
    lessons, problems = {name: (path, read_lesson(path)) for name, path in paths.items()}, []
    try:
        own = _lesson_files(Path(folder).expanduser()) if (folder := os.environ.get(FOLDER_VARIABLE)) else []
    except (OSError, RuntimeError):
        own, problems = [], [f"The folder of extra lessons cannot be read. Check --lessons or {FOLDER_VARIABLE}."]
    taken: dict[str, Path] = {}
    for path in own:
        try:
            if (first := taken.setdefault(link_name(path), path)) != path:
                raise TokenloupeError(f"{visible(path.name)} would have the link of {visible(first.name)}. Rename it.")
            lessons[link_name(path)] = path, read_lesson(path)
        except TokenloupeError as error:
            problems.append(str(error))
    ordered = sorted(lessons.items(), key=lambda item: _order(item[1][0]))
    return Course({name: lesson for name, (_, lesson) in ordered}, tuple(problems))


def link_name(path: Path) -> str:
    """`03-wordpiece.toml` is `wordpiece`, so that links outlive a change of order."""
    return re.sub(r"^\d+[a-z]?[-_ ](?=.)", "", path.stem)


def read_lesson(path: Path) -> Lesson:
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_BYTES + 1)
        return _parse(content)
    except OSError as error:
        problem = f"it cannot be read ({error.strerror})"
    except UnicodeDecodeError:
        problem = "it is not UTF-8 text. Save it as UTF-8"
    except ValidationError as error:
        problem = _describe(error)
    except tomllib.TOMLDecodeError as error:
        problem = f"it is not valid TOML: {first_line(error)}"
    except TokenloupeError as error:
        problem = str(error)
    raise TokenloupeError(f"{visible(path.name)} was left out: {problem.rstrip('.')}.")


@lru_cache(maxsize=200)
def _parse(content: bytes) -> Lesson:
    if len(content) > _MAX_BYTES:
        raise TokenloupeError(f"it is over the limit of {_MAX_BYTES:,} bytes")
    fields = tomllib.loads(content.decode("utf-8-sig"))
    version = fields.get("version")
    if not isinstance(version, int):
        raise TokenloupeError(f"its first line must be version = {FORMAT_VERSION}")
    if version > FORMAT_VERSION:
        raise TokenloupeError(f"it has version {version}, and this release reads {FORMAT_VERSION}. Upgrade Tokenloupe")
    lesson = Lesson.model_validate(fields)
    for name, figure in lesson.figures.items():
        check_figure(name, figure)
    return lesson


def _lesson_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.suffix == ".toml" and not path.name.startswith("."))


def _order(path: Path) -> tuple[float, str]:
    number = re.match(r"\d+", path.name)
    return (int(number[0]), path.name[number.end() :]) if number else (float("inf"), path.name)


def _describe(error: ValidationError) -> str:
    problems = []
    for one in error.errors()[:3]:
        place = " › ".join(str(part + 1) if isinstance(part, int) else visible(part) for part in one["loc"])
        known = {"extra_forbidden": "there is no such field", "missing": "this field is missing"}
        message = known.get(one["type"], one["msg"].removeprefix("Value error, ").rstrip("."))
        problems.append(f"{place}: {message}" if place else message)
    return "; ".join(problems)
