"""Add the default prompt that sentence-transformers puts before every text, if the checkpoint has one."""

from dataclasses import replace
from typing import Any

from tokenloupe.core.call_texts import CallTexts, read_call_texts
from tokenloupe.core.rows import Region
from tokenloupe.core.settings import Settings
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import quoted
from tokenloupe.encoding.result import Encoded


def prompt_under(tokenizer: LoadedTokenizer, settings: Settings) -> str:
    """Return the default prompt, or "" if it does not apply under these settings.

    sentence-transformers always adds special tokens and never takes split words, so only such calls get the prompt.
    """
    return tokenizer.facts.default_prompt if settings.add_special_tokens and not settings.is_split_into_words else ""


def with_prompt(call_texts: CallTexts, prompt: str) -> CallTexts:
    """Put the prompt before each text. Of a pair, only the first text gets it."""
    if not call_texts.is_batch:
        return read_call_texts(f"{prompt}{call_texts.text}", call_texts.text_pair)
    firsts = [f"{prompt}{sample[0]}" for sample in call_texts.samples]
    if call_texts.text_pair is not None:
        return read_call_texts(firsts, call_texts.text_pair)
    rows: list[Any] = [
        [first, *sample[1:]] if sample[1:] else first for first, sample in zip(firsts, call_texts.samples, strict=True)
    ]
    return read_call_texts(rows, None)


def mark_prompt(encoded: Encoded, prompt: str) -> Encoded:
    """Add a remark that the prompt was added, and record where the user's own text starts after it."""
    end = max(len(sample[0]) for sample in encoded.call_texts.samples)
    return replace(encoded, regions=(Region(len(prompt), end, "text"),), remarks=(describe_prompt(prompt),))


def describe_prompt(prompt: str) -> str:
    return (
        f"sentence-transformers puts the default prompt {quoted(prompt, 120)} before each text, so it is counted too."
    )
