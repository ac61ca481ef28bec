"""Work out from the settings how a call will really truncate and pad, by transformers' rules."""

from dataclasses import dataclass
from math import ceil

from tokenloupe.core.call_texts import CallTexts
from tokenloupe.core.errors import Fix, LimitError, TokenloupeError
from tokenloupe.core.limits import MAX_POSITIONS, MAX_ROWS
from tokenloupe.core.settings import Settings, Side
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import quoted

WINDOWS_OFF = Fix("Turn windows off", {"return_overflowing_tokens": False})


@dataclass(frozen=True)
class Truncation:
    strategy: str
    max_length: int
    side: Side
    stride: int
    windows: bool


@dataclass(frozen=True)
class Padding:
    length: int | None
    """The length to pad to. None means the length of the longest row."""
    multiple: int
    side: Side
    token: str
    token_id: int

    def target(self, longest: int) -> int:
        length = longest if self.length is None else self.length
        return ceil(length / self.multiple) * self.multiple


@dataclass(frozen=True)
class Plan:
    truncation: Truncation | None
    padding: Padding | None
    returns_type_ids: bool


def make_plan(tokenizer: LoadedTokenizer, settings: Settings, call_texts: CallTexts) -> Plan:
    if settings.is_split_into_words and tokenizer.refuses_words:
        raise TokenloupeError(
            f"With the installed transformers, {tokenizer.name} takes words only if it is loaded with "
            "add_prefix_space=True.",
            fixes=[Fix("Add prefix space", {"add_prefix_space": True})],
        )
    truncation = _truncation(tokenizer, settings)
    padding = _padding(tokenizer, settings)
    if truncation and padding and truncation.max_length % padding.multiple:
        works = ceil(truncation.max_length / padding.multiple) * padding.multiple
        raise TokenloupeError(
            f"With both truncation and padding, max_length ({truncation.max_length:,}) must be a multiple of "
            f"pad_to_multiple_of ({padding.multiple:,}).",
            f"A max_length of {works:,} works.",
            fixes=[set_max_length(works)],
        )
    if truncation and settings.return_overflowing_tokens and not truncation.windows:
        _check_python_overflow(tokenizer, truncation, call_texts)
    if padding:
        check_size(len(call_texts.samples), len(call_texts.samples) * padding.target(1))
    returns_type_ids = settings.return_token_type_ids
    if returns_type_ids is None:
        returns_type_ids = tokenizer.returns_type_ids
    return Plan(truncation, padding, returns_type_ids)


def set_max_length(length: int) -> Fix:
    return Fix(f"Set max length to {length:,}", {"max_length": length})


def check_size(rows: int, positions: int) -> None:
    if rows > MAX_ROWS:
        raise LimitError(
            f"These settings would make {rows:,} windows, and the limit is {MAX_ROWS:,}.",
            "Raise max_length or lower stride. For a pair, use only_second: longest_first makes every combination of "
            "the two texts' windows.",
        )
    if positions > MAX_POSITIONS:
        raise LimitError(
            f"The result would hold at least {positions:,} positions, and the limit is {MAX_POSITIONS:,}.",
            "Use fewer or shorter texts, less padding or a smaller stride.",
        )


def _truncation(tokenizer: LoadedTokenizer, settings: Settings) -> Truncation | None:
    strategy = settings.truncation
    # transformers truncates if only max_length is given, but not if padding is given too, even as "do_not_pad".
    if strategy is True or (strategy is None and settings.max_length is not None and settings.padding is False):
        strategy = "longest_first"
    max_length = settings.max_length or tokenizer.max_length
    if not strategy or strategy == "do_not_truncate" or max_length is None:
        return None
    side = settings.truncation_side or tokenizer.truncation_side
    windows = settings.return_overflowing_tokens and "windows" not in tokenizer.lacks
    return Truncation(strategy, max_length, side, settings.stride, windows)


def _check_python_overflow(tokenizer: LoadedTokenizer, truncation: Truncation, call_texts: CallTexts) -> None:
    if truncation.strategy == "longest_first" and any(len(sample) == 2 for sample in call_texts.samples):
        raise TokenloupeError(
            f"{tokenizer.name} has no Rust backend, so it makes no windows, and it refuses a pair with longest_first "
            "and return_overflowing_tokens.",
            "Turn that off.",
            fixes=[WINDOWS_OFF],
        )


def _padding(tokenizer: LoadedTokenizer, settings: Settings) -> Padding | None:
    length = (settings.max_length or tokenizer.max_length) if settings.padding == "max_length" else None
    if settings.padding in (False, "do_not_pad") or (settings.padding == "max_length" and length is None):
        return None
    token = tokenizer.special_token("pad") if settings.pad_token is None else settings.pad_token
    token_id = None if token is None else tokenizer.token_to_id(token)
    if token is None or token_id is None:
        raise _no_pad_token(tokenizer, token)
    side = settings.padding_side or tokenizer.padding_side
    return Padding(length, settings.pad_to_multiple_of or 1, side, token, token_id)


def _no_pad_token(tokenizer: LoadedTokenizer, asked_for: str | None) -> TokenloupeError:
    cause = (
        f"{tokenizer.name} has no pad token, so it cannot pad."
        if asked_for is None
        else f"The pad token {quoted(asked_for)} is not in the vocabulary of {tokenizer.name}."
    )
    own, eos = tokenizer.special_token("pad"), tokenizer.special_token("eos")
    if own is not None and own != asked_for:
        return TokenloupeError(
            cause, f"Leave pad_token unset to use its own, {own}.", fixes=[Fix(f"Pad with {own}", {"pad_token": None})]
        )
    if eos is not None:
        return TokenloupeError(
            cause,
            f"The usual fix is to pad with its end-of-sequence (EOS) token: pad_token={eos!r}.",
            fixes=[Fix("Pad with EOS", {"pad_token": eos})],
        )
    return TokenloupeError(cause, "Set pad_token to one of its entries, or turn padding off.")
