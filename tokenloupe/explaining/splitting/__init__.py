"""How was this word split? Each model's algorithm, redone slowly so that its steps can be shown."""

from collections.abc import Iterator
from dataclasses import dataclass

from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import quoted
from tokenloupe.encoding.result import Encoded
from tokenloupe.explaining.splitting.bpe import bpe_steps
from tokenloupe.explaining.splitting.selection import most_telling_character, word_at
from tokenloupe.explaining.splitting.steps import Step, UntraceableError
from tokenloupe.explaining.splitting.unigram import unigram_steps
from tokenloupe.explaining.splitting.wordpiece import wordpiece_steps

__all__ = ["Step", "Trace", "trace_selection", "trace_word"]


@dataclass(frozen=True)
class Trace:
    word: str
    """As the model gets it, after the normalizer and the pre-tokenizer."""
    steps: tuple[Step, ...] = ()
    refusal: str = ""
    """Why there are no steps."""


def trace_word(tokenizer: LoadedTokenizer, word: str) -> Trace:
    """The steps for one word, checked against the real model's pieces."""
    try:
        steps = tuple(_steps(tokenizer, word))
    except UntraceableError as reason:
        return Trace(word, refusal=str(reason))
    model = tokenizer.model
    if list(steps[-1].pieces) != [model.id_to_token(token.id) for token in model.tokenize(word)]:
        return Trace(word, refusal="Retracing this word gave other pieces than the tokenizer, so no steps are shown.")
    return Trace(word, steps)


def trace_selection(encoded: Encoded, sequence_id: int = 0, character: int | None = None) -> Trace | None:
    """Trace the word at a character of a text, or without one the word with the most pieces. None if it has none."""
    tokenizer = encoded.tokenizer
    if encoded.kind == "ids":
        return None
    if "offsets" in tokenizer.lacks:
        return trace_word(tokenizer, "")
    segments = [segment for segment in encoded.texts if segment.sample == 0]
    segment = next((one for one in segments if one.sequence_id == sequence_id), None)
    if segment is None or character is None:
        segment = segment or segments[0]
        character = most_telling_character(segment)
    chunk = word_at(tokenizer, segment, character, encoded.settings.split_special_tokens)
    if chunk and chunk.is_added_token:
        note = f"{quoted(chunk.text)} is an added token: it is cut out of the text whole, and the model never sees it."
        return Trace(chunk.text, (Step("hit", (chunk.text,), note, focus=0),))
    return trace_word(tokenizer, chunk.text) if chunk else None


def _steps(tokenizer: LoadedTokenizer, word: str) -> Iterator[Step]:
    if (model := tokenizer.model) is None:
        raise UntraceableError(f"{tokenizer.name} is written in Python, and its model cannot be traced.")
    if not word:
        raise UntraceableError("An empty word has no tokens.")
    match type(model).__name__:
        case "WordPiece":
            yield from wordpiece_steps(model, word)
        case "BPE":
            yield from bpe_steps(tokenizer, word)
        case "Unigram":
            yield from unigram_steps(tokenizer, word)
        case "WordLevel" if model.token_to_id(word) is not None:
            yield Step("hit", (word,), f"{quoted(word)} is entry {model.token_to_id(word)}.", focus=0)
        case "WordLevel":
            note = "The word is not in the vocabulary, and a word-level model has no smaller pieces."
            yield Step("unknown", (model.unk_token,), note, focus=0)
        case other:
            raise UntraceableError(f"A {other} model cannot be traced.")
