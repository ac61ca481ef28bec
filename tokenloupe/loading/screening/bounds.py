"""Limits under which a visitor's tokenizer's time and memory stay in proportion to the text."""

import base64
import json
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from math import prod
from typing import Any

import tokenizers

from tokenloupe.core.backends import flatten_stage
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.messages import Message
from tokenloupe.core.panics import explain_failure
from tokenloupe.core.templates import read_template
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import quoted
from tokenloupe.loading.pipeline_json import STAGE_LISTS
from tokenloupe.loading.screening.patterns import can_match_nothing, steps_per_character

MAX_ENTRIES = 600_000
MAX_ADDED_TOKENS = 10_000
MAX_PATTERN_STEPS = 1_000
MAX_GROWTH = 8
ADVICE = "If you trust it, name it on the command line instead: tokenloupe CHECKPOINT."
_SAMPLE = "A naïve café, 2026: 欢迎 🦉\n  it's <b>done</b>."


def check_tokenizer(tokenizer: LoadedTokenizer) -> None:
    name = tokenizer.name
    entries = tokenizer.vocabulary()
    # A Python tokenizer may have an entry for each of Unicode's 1,114,112 code points, as CANINE has.
    _limit(name, "entries", max(len(entries), *entries.values()), MAX_ENTRIES * (1 if tokenizer.has_backend else 2))
    _limit(name, "characters in one entry", max(map(len, entries)), 1_024)
    _limit(name, "bytes of vocabulary", sum(len(entry.encode(errors="replace")) for entry in entries), 16 * 1024**2)
    if tokenizer.has_backend:
        _check_pipeline(name, json.loads(tokenizer.backend.to_str()))
    check_added_tokens(name, tokenizer.added_tokens.values(), tokenizer.normalizer)
    inserted = {number for pair in (False, True) for number in read_template(tokenizer, pair=pair).ids}
    if strays := inserted - {None, *entries.values()}:
        raise TokenloupeError(
            f"The template of {name} inserts ID {strays.pop()}, which no entry has.", "Check the file."
        )
    # An ordinary failure is for the pages to explain. A panic stops the load here.
    with (
        explain_failure(lambda cause: Message(f"{name} fails on any text ({cause}).", "Check its files.")),
        suppress(Exception),
    ):
        tokenizer.decode(tokenizer.private_pretrained()(_SAMPLE, "b")["input_ids"])


def check_backend(name: str, backend: tokenizers.Tokenizer, pipeline: dict[str, Any]) -> None:
    """Check a tokenizer.json by itself. `pipeline` is the data of `backend`."""
    entries = pipeline["model"]["vocab"]
    size = max(entries.values(), default=-1) + 1 if isinstance(entries, dict) else len(entries)
    _limit(name, "entries", size, MAX_ENTRIES)
    _check_pipeline(name, pipeline)
    check_added_tokens(name, backend.get_added_tokens_decoder().values(), backend.normalizer)


def check_added_tokens(name: str, tokens: Iterable[tokenizers.AddedToken], normalizer: Any) -> None:
    tokens = list(tokens)
    _limit(name, "added tokens", len(tokens), MAX_ADDED_TOKENS)
    _limit(name, "characters of added tokens", sum(len(token.content) for token in tokens), 300_000)
    for token in tokens:
        content = normalizer.normalize_str(token.content) if normalizer and token.normalized else token.content
        # Each of its matches in a run of spaces would scan the whole run.
        if (token.lstrip or token.rstrip) and not content.strip():
            raise TokenloupeError(
                f"The added token {quoted(token.content)} is white space that also strips white space, which takes "
                "very long on some texts.",
                "Turn off its lstrip and rstrip.",
            )


def _check_pipeline(name: str, pipeline: dict[str, Any]) -> None:
    stages = {stage: flatten_stage(pipeline[stage]) for stage in STAGE_LISTS}
    steps = [step for stage in stages.values() for step in stage]
    _limit(name, "steps in its stages", len(steps), 40)
    _check_model(name, pipeline["model"])
    _check_patterns(name, [step["pattern"] for step in steps if "pattern" in step])
    for part in (stages["normalizer"] + stages["pre_tokenizer"], stages["decoder"]):
        _limit(name, "characters made from one character", prod(map(_growth, part)), MAX_GROWTH)
    for kinds, limit in ((("Precompiled",), 1), (("Metaspace",), 3), (("NFKC", "NFKD"), 2)):
        _limit(name, f"{kinds[0]} steps", sum(step["type"] in kinds for step in steps), limit)
    for step in steps:
        if charsmap := step.get("precompiled_charsmap"):
            _limit(name, "characters in a normalization rule", _longest_rule(charsmap), 18)
    inserting = [step for step in stages["post_processor"] if step["type"] != "ByteLevel"]
    _limit(name, "templates", len(inserting), 1)
    for step in inserting:
        _check_template(name, step)


def _check_model(name: str, model: dict[str, Any]) -> None:
    repeated = [model.get(key) or "" for key in ("unk_token", "continuing_subword_prefix", "end_of_word_suffix")]
    _limit(name, "characters in its unknown token or a word marker", max(map(len, repeated)), 64)
    # WordPiece takes time for the square of this at each character.
    _limit(name, "characters as max_input_chars_per_word", model.get("max_input_chars_per_word", 0), 200)
    _limit(name, "merges", len(model.get("merges", ())), 2 * MAX_ENTRIES)
    if model["type"] == "Unigram":  # Its index takes some hundred bytes of memory for each of these bytes.
        sizes = [len(piece.encode()) for piece, _ in model["vocab"]]
        _limit(name, "bytes in one piece", max(sizes), 256)
        _limit(name, "bytes of pieces", sum(sizes), 4 * 1024**2)


def _check_patterns(name: str, patterns: list[dict[str, str]]) -> None:
    total = 0.0
    for pattern in patterns:
        [(kind, text)] = pattern.items()
        total += steps_per_character(text) if kind == "Regex" else len(text)
        if total > MAX_PATTERN_STEPS:
            raise TokenloupeError(
                f"{name} has the pattern {quoted(text, 80)}, which might take very long on some texts, so it is not "
                "accepted from a visitor.",
                f"{ADVICE}",
            )


def _check_template(name: str, step: dict[str, Any]) -> None:
    tokens = step.get("special_tokens", {})
    spellings = [text for token in tokens.values() for text in token["tokens"]]
    spellings += [step[end][0] for end in ("cls", "sep") if end in step]
    _limit(name, "characters in a template's token", max(map(len, spellings), default=0), 1_024)
    for template in (step.get("single", ()), step.get("pair", ())):
        texts = [piece["Sequence"]["id"] for piece in template if "Sequence" in piece]
        _limit(name, "copies of one text in a template", max(map(texts.count, "AB")), 1)
        inserted = [tokens[piece["SpecialToken"]["id"]] for piece in template if "SpecialToken" in piece]
        _limit(
            name, "tokens in a template", sum(len(token["ids"]) + len(token["tokens"]) for token in inserted) // 2, 64
        )


def _growth(step: dict[str, Any]) -> float:
    """How many characters a step can make of one."""
    if step["type"] == "ByteLevel":
        return 2
    if step["type"] == "Prepend":
        return 1 + len(unicodedata.normalize("NFKD", step["prepend"]))
    if step["type"] != "Replace":
        return 1
    made = len(unicodedata.normalize("NFKD", step["content"]))
    if literal := step["pattern"].get("String"):
        return max(1, made / len(literal))
    return max(1, made + can_match_nothing(step["pattern"].get("Regex", "")))


def _longest_rule(charsmap: str) -> int:
    """The map is a search tree, with its size first, and then the replacements, each ended by a zero."""
    blob = base64.b64decode(charsmap)
    replacements = blob[4 + int.from_bytes(blob[:4], "little") :]
    return max(len(rule.decode(errors="replace")) for rule in replacements.split(b"\0"))


def _limit(name: str, what: str, found: float, limit: int) -> None:
    if found > limit:
        raise TokenloupeError(
            f"{name} has {found:,.0f} {what}, and a visitor's tokenizer may have {limit:,}.", f"{ADVICE}"
        )
