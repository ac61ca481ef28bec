"""Write the parts that all our generated Python needs: literals, calls, and the lines that load a tokenizer."""

from collections.abc import Mapping, Sequence
from typing import Any

from tokenloupe.core.settings import Settings
from tokenloupe.core.tokenizer import Origin
from tokenloupe.core.versions import named_versions

# transformers silently ignores these as arguments of a call, so they have to be set on the tokenizer.
_ATTRIBUTES = ("truncation_side", "pad_token")
_LINE_WIDTH = 88


def loading_lines(origin: Origin, settings: Settings) -> list[str]:
    """Write the lines that define `tokenizer`. They expect AutoTokenizer to be imported already."""
    changed = settings.changed()
    return [
        f"# Written for {named_versions()}. Other versions can give other IDs.",
        *_from_pretrained_lines(origin),
        *(f"tokenizer.{name} = {literal(changed[name])}" for name in _ATTRIBUTES if name in changed),
    ]


def _from_pretrained_lines(origin: Origin) -> list[str]:
    head, source = "tokenizer = AutoTokenizer.from_pretrained", literal(origin.saved_as or origin.source)
    if origin.kind == "custom" or origin.saved_as:
        note = "# First save this tokenizer from the Tokenizer page, and unpack the zip here."
        return [note, call_line(head, [source], origin.options)]
    lines = [call_line(head, [source], origin.options)]
    if origin.needs_lowering:
        lines += [
            "# sentence-transformers lower-cases this checkpoint's texts, and AutoTokenizer alone does not.",
            "from tokenizers import normalizers",
            "steps = [normalizers.Lowercase(), tokenizer.backend_tokenizer.normalizer]",
            "steps = [step for step in steps if step is not None]",
            "tokenizer.backend_tokenizer.normalizer = normalizers.Sequence(steps)",
        ]
    if origin.template_file:
        place = {name: origin.options[name] for name in ("revision", "subfolder") if name in origin.options}
        lines += [
            f"# The chat template is in {origin.template_file}, which AutoTokenizer does not read.",
            "import json",
            "from transformers.utils import cached_file",
            call_line("path = cached_file", [source, literal(origin.template_file)], place),
            'with open(path, encoding="utf-8-sig") as file:',
            '    tokenizer.chat_template = json.load(file)["chat_template"]',
        ]
    return lines


def call_arguments(settings: Settings) -> dict[str, Any]:
    return {name: value for name, value in settings.changed().items() if name not in _ATTRIBUTES}


def call_line(head: str, positional: Sequence[str], keywords: Mapping[str, object]) -> str:
    arguments = [*positional, *(f"{name}={literal(value)}" for name, value in keywords.items())]
    line = f"{head}({', '.join(arguments)})"
    return line if len(line) <= _LINE_WIDTH else f"{head}(\n" + "".join(f"    {one},\n" for one in arguments) + ")"


def literal(value: object) -> str:
    """Write a value as a Python literal, so that a user's text can never become code. Hidden characters are escaped."""
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, str):
        written = str.__repr__(value)
        return written if '"' in value or "'" in value else f'"{written[1:-1]}"'
    return repr(value)
