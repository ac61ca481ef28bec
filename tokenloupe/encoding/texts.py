"""Encode plain texts. Every other kind of input that has a text calls this module in the end."""

from dataclasses import replace

from tokenloupe.core.call_texts import CallTexts, read_call_texts
from tokenloupe.core.cutting import cutting_is_exact
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.inputs import Input, PairInput, Source, TextInput, Texts
from tokenloupe.core.rows import Region, Segment
from tokenloupe.core.settings import Settings
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.encoding.assembly import assemble_rows, can_assemble
from tokenloupe.encoding.backends import run_backend, shared_backend
from tokenloupe.encoding.default_prompt import mark_prompt, prompt_under, with_prompt
from tokenloupe.encoding.incremental import MAX_PART_CHARACTERS, tokenize_changes
from tokenloupe.encoding.plan import WINDOWS_OFF, Plan, make_plan
from tokenloupe.encoding.python_backend import encode_in_python
from tokenloupe.encoding.result import Encoded
from tokenloupe.encoding.rust_backend import encode_in_rust


def encode_plain(
    tokenizer: LoadedTokenizer,
    given: TextInput | PairInput,
    settings: Settings,
    previous: Encoded | None,
    text_pair: Texts | None = None,
) -> Encoded:
    """Encode a text or a list of them, with a second text and a target if there are any."""
    call_texts = read_call_texts(given.text, text_pair, split_into_words=settings.is_split_into_words)
    if prompt := prompt_under(tokenizer, settings):
        encoded = mark_prompt(
            encode_texts(tokenizer, given, with_prompt(call_texts, prompt), settings, previous), prompt
        )
    elif is_infilling(tokenizer, call_texts):
        encoded = encode_infilling(tokenizer, given, call_texts, settings)
    else:
        encoded = encode_texts(tokenizer, given, call_texts, settings, previous)
    return encoded if given.text_target is None else with_target(encoded, given.text_target, previous)


def encode_texts(
    tokenizer: LoadedTokenizer, given: Input, call_texts: CallTexts, settings: Settings, previous: Encoded | None = None
) -> Encoded:
    """Make the rows that `tokenizer(call_texts.text, call_texts.text_pair, **settings)` would return."""
    plan = make_plan(tokenizer, settings, call_texts)
    if kept := _tokenize_changes(tokenizer, call_texts, settings, plan, previous):
        return Encoded(
            tokenizer, given, call_texts, settings, plan, assemble_rows(tokenizer, kept, settings, plan), kept
        )
    run = encode_in_rust if tokenizer.has_backend else encode_in_python
    rows, segments = run(tokenizer, call_texts, settings, plan)
    return Encoded(tokenizer, given, call_texts, settings, plan, tuple(rows), tuple(segments))


def encode_text(
    tokenizer: LoadedTokenizer, given: Input, text: str, name: str, settings: Settings, previous: Encoded | None = None
) -> Encoded:
    """Encode one string. Error messages call it `name`, such as "the prompt"."""
    if settings.is_split_into_words:
        raise TokenloupeError(f"is_split_into_words does not apply to {name}.", "Leave it out.")
    check_string(text, name)
    return encode_texts(tokenizer, given, read_call_texts(text, None, names=(name,)), settings, previous)


def check_string(value: object, name: str) -> None:
    if not isinstance(value, str):
        raise TokenloupeError(f"Give {name} as a string, not as {type(value).__name__}.")


def plain_ids(tokenizer: LoadedTokenizer, source: Source, split_special: bool | None = None) -> list[int]:
    """Return a text's IDs without special tokens."""
    is_words = not isinstance(source, str)
    if tokenizer.has_backend:
        [encoding] = run_backend(
            tokenizer, shared_backend(tokenizer, split_special), [source], is_pretokenized=is_words
        )
        return list(encoding.ids)
    settings = Settings(add_special_tokens=False, is_split_into_words=is_words, split_special_tokens=split_special)
    call_texts = read_call_texts(source, None, split_into_words=is_words)
    return list(encode_texts(tokenizer, TextInput(source), call_texts, settings).rows[0].input_ids)


def is_infilling(tokenizer: LoadedTokenizer, call_texts: CallTexts) -> bool:
    marker = tokenizer.fill_token
    return bool(
        marker and isinstance(call_texts.text, str) and call_texts.text_pair is None and marker in call_texts.text
    )


def encode_infilling(tokenizer: LoadedTokenizer, given: Input, call_texts: CallTexts, settings: Settings) -> Encoded:
    """Encode a text with <FILL_ME> as CodeLlama does: split it there, and lay out the two parts as a special pair."""
    prefix, *suffixes = str(call_texts.text).split(tokenizer.fill_token)
    if len(suffixes) > 1:
        raise TokenloupeError(f"The text has {tokenizer.fill_token} more than once, and transformers takes one.")
    remarks = (f"transformers cuts the text at {tokenizer.fill_token}, and asks the model for what goes between.",)
    if not suffixes[0]:
        return replace(encode_texts(tokenizer, given, read_call_texts(prefix, None), settings), remarks=remarks)
    infilling = tokenizer.derived(_infilling_tokenizers)[settings.add_special_tokens]
    parts = read_call_texts(" " + prefix, suffixes[0], names=("the prefix", "the suffix"))
    encoded = encode_texts(infilling, given, parts, replace(settings, add_special_tokens=True))
    regions, suffix_start = (Region(1, len(prefix) + 1, "text"),), len(call_texts.text) - len(suffixes[0])
    return replace(encoded, settings=settings, regions=regions, suffix_start=suffix_start, remarks=remarks)


def _infilling_tokenizers(tokenizer: LoadedTokenizer) -> dict[bool, LoadedTokenizer]:
    return {flag: tokenizer.for_infilling(add_special_tokens=flag) for flag in (True, False)}


def with_target(encoded: Encoded, text_target: Texts, previous: Encoded | None) -> Encoded:
    """Add the labels of a sequence-to-sequence model: the target's IDs, under the same settings."""
    settings = encoded.settings
    call_texts = read_call_texts(
        text_target, None, split_into_words=settings.is_split_into_words, names=("the target",)
    )
    if len(call_texts.samples) != len(encoded.call_texts.samples) or any(
        len(sample) > 1 for sample in call_texts.samples
    ):
        raise TokenloupeError(f"Give one target for each text: there are {len(encoded.call_texts.samples):,}.")
    if settings.return_overflowing_tokens:
        raise TokenloupeError(
            "Windows of a text and of its target do not pair up.", "Turn windows off.", fixes=[WINDOWS_OFF]
        )
    tokenizer = encoded.tokenizer.derived(LoadedTokenizer.for_targets)
    target = encode_texts(tokenizer, TextInput(text_target), call_texts, settings, previous and previous.target)
    rows = (replace(row, labels=own.input_ids) for row, own in zip(encoded.rows, target.rows, strict=True))
    return replace(encoded, rows=tuple(rows), target=target, objective="seq2seq")


def _tokenize_changes(
    tokenizer: LoadedTokenizer, call_texts: CallTexts, settings: Settings, plan: Plan, previous: Encoded | None
) -> tuple[Segment, ...] | None:
    """Tokenize an edited or a long text, or pair, in parts. Return None if it has to be tokenized all at once."""
    if call_texts.is_batch or settings.is_split_into_words:
        return None
    earlier: dict[int, Segment] = {}
    if previous and previous.tokenizer is tokenizer and not previous.call_texts.is_batch:
        is_alike = previous.settings.split_special_tokens == settings.split_special_tokens
        earlier = {one.sequence_id: one for one in previous.segments if is_alike and isinstance(one.source, str)}
        if previous.chat and previous.chat.breaks:  # A sanitized chat has other tokens than its text would get.
            earlier = {}
    texts = [str(text) for text in call_texts.samples[0]]
    if not earlier and sum(map(len, texts)) <= MAX_PART_CHARACTERS:
        return None
    if not tokenizer.derived(cutting_is_exact) or not can_assemble(tokenizer, plan):
        return None
    segments = []
    for number, text in enumerate(texts):
        segment = tokenize_changes(tokenizer, text, number, settings.split_special_tokens, earlier.get(number))
        if segment is None:
            return None
        segments.append(segment)
    return tuple(segments)
