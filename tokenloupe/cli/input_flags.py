"""The flags with which `encode` takes an input. They come from the fields that each kind of input declares."""

import argparse
import json
from collections.abc import Mapping
from typing import Any

from tokenloupe.cli.sources import check_one_reads_input, read_argument, read_file
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.inputs import INPUTS, Input, InputField, fields_of, split_words
from tokenloupe.core.literals import read_literal

_FLAGS_OF_KINDS = {kind: {one.flag: one for one in fields_of(kind).values() if one.flag} for kind in INPUTS}
_FIELDS = {flag: field for flags in _FLAGS_OF_KINDS.values() for flag, field in flags.items()}
_NAMING_FILES = ("--chat", "--tools", "--chat-template")
_SPLIT_INTO_WORDS = ("text", "text_pair", "text_target")


def add_input_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", metavar="TEXT", nargs="?", help="the text, or - to read it exactly from standard input")
    for flag, field in _FIELDS.items():
        if flag != "TEXT":
            parser.add_argument(flag, help=field.meaning[0].lower() + field.meaning[1:-1], **_options(flag, field))


def read_input(arguments: argparse.Namespace) -> Input:
    values = {flag: getattr(arguments, flag.strip("-").replace("-", "_").lower()) for flag in _FIELDS}
    values = {flag: value for flag, value in values.items() if value is not None}
    kind = _choose_kind(values)
    check_one_reads_input(*values.values())
    fields = _FLAGS_OF_KINDS[kind]
    return INPUTS[kind](**{fields[flag].name: _read(fields[flag], value, arguments) for flag, value in values.items()})


def _options(flag: str, field: InputField) -> dict[str, Any]:
    if flag == "--var":
        return {"metavar": "NAME=JSON", "action": "append"}
    if names := [choice for choice in field.choices if isinstance(choice, str)]:
        return {"choices": names}
    if field.form != "choice":
        return {"metavar": "FILE" if flag in _NAMING_FILES else "TEXT"}
    return {"action": argparse.BooleanOptionalAction if None in field.choices else "store_true", "default": None}


def _choose_kind(values: Mapping[str, object]) -> str:
    """The first kind of input that has all of these flags, and needs no other."""
    if values.keys().isdisjoint({"TEXT", "--chat"}):
        raise TokenloupeError("Give a text, - to read one from standard input, or --chat FILE.")
    missing = {
        kind: [flag for flag, field in flags.items() if field.is_required and flag not in values]
        for kind, flags in _FLAGS_OF_KINDS.items()
        if flags.keys() >= values.keys()
    }
    if complete := [kind for kind, flags in missing.items() if not flags]:
        return complete[0]
    *others, last = values
    own = next(flags for flags in _FLAGS_OF_KINDS.values() if last in flags)
    if needed := [flag for flag, field in own.items() if field.is_required and flag not in values]:
        raise TokenloupeError(f"{last} needs {needed[-1]}.", "Add that, or leave this out.")
    foreign = next(flag for flag in reversed(others) if flag not in own)
    raise TokenloupeError(f"{last} cannot be used with {foreign}.", "Leave one out.")


def _read(field: InputField, value: Any, arguments: argparse.Namespace) -> Any:
    if field.flag in _NAMING_FILES:
        return value and read_file(value, arguments.encoding)
    if field.flag == "--var":
        return dict(map(_read_variable, value))
    if field.form not in ("text", "words"):
        return value
    text = read_argument(value, arguments.escapes, arguments.encoding)
    is_split = arguments.is_split_into_words and field.form == "text" and field.name in _SPLIT_INTO_WORDS
    return split_words(text) if is_split else text


def _read_variable(written: str) -> tuple[str, Any]:
    """A shell removes the quotes around a word, so a value that is not JSON is taken as a string."""
    name, equals, value = written.partition("=")
    if not equals:
        raise TokenloupeError("--var takes a name and a value, as in --var enable_thinking=false.")
    try:
        return name, json.loads(value.lower() if value in ("True", "False") else value)
    except ValueError:
        if value.lstrip().startswith(("[", "{")):
            return name, read_literal(value, name)
        return name, value
