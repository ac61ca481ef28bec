"""Masked-LM examples for any tokenizer with a mask token, in BigBird's form and in that of transformers' collator."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from random import Random
from typing import Any, Literal

from tokenloupe.core.errors import LimitError, TokenloupeError
from tokenloupe.core.limits import MAX_LENGTH, MAX_POSITIONS
from tokenloupe.core.rows import IGNORED_LABEL, Row
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import count
from tokenloupe.encoding import encode

Action = Literal["masked", "random", "kept"]

SHARES: dict[Action, float] = {"masked": 0.8, "random": 0.1, "kept": 0.1}
ARRAYS = ("span_ids", "masked_lm_positions", "masked_lm_ids", "masked_lm_weights")
MAX_SEED = 2**32 - 1
_WORD_STARTS = ("▁", "Ġ")
_MAX_DRAWS = 1_000
_SEEDS_TRIED = 20


@dataclass(frozen=True, kw_only=True)
class Masking:
    max_seq_len: int = 16
    max_pred_len: int = 5
    masked_lm_prob: float = 0.15
    seed: int = 0
    whole_words: bool = True

    def __post_init__(self) -> None:
        for name in ("max_seq_len", "max_pred_len"):
            if not 1 <= getattr(self, name) <= MAX_LENGTH:
                raise TokenloupeError(f"{name} cannot be {getattr(self, name):,}.", f"Use 1 to {MAX_LENGTH:,}.")
        if not 0 <= self.masked_lm_prob <= 1:
            raise TokenloupeError(f"masked_lm_prob cannot be {self.masked_lm_prob}.", "Use a share from 0 to 1.")
        if not 0 <= self.seed <= MAX_SEED:
            raise TokenloupeError(f"The seed cannot be {self.seed:,}.", f"Use 0 to {MAX_SEED:,}.")


@dataclass(frozen=True)
class MaskedExample:
    span_ids: tuple[int, ...]
    masked_lm_positions: tuple[int, ...]
    masked_lm_ids: tuple[int, ...]
    masked_lm_weights: tuple[float, ...]
    actions: tuple[Action, ...]
    """What was done at each chosen position."""
    wanted: int
    """How many positions would have been chosen with no max_pred_len."""
    length: int
    """Positions before the padding."""
    left_out: tuple[int, int]
    """The text's tokens before and after the span."""

    @cached_property
    def action_at(self) -> dict[int, Action]:
        return dict(zip(self.masked_lm_positions, self.actions, strict=False))

    def to_dict(self) -> dict[str, Any]:
        return {name: list(getattr(self, name)) for name in ARRAYS}

    @cached_property
    def collated(self) -> dict[str, list[int]]:
        """The same example as `DataCollatorForLanguageModeling` gives it. Only a chosen position has a label."""
        answers = dict(zip(self.action_at, self.masked_lm_ids, strict=False))
        places = range(len(self.span_ids))
        return {
            "input_ids": list(self.span_ids),
            "attention_mask": [int(place < self.length) for place in places],
            "labels": [answers.get(place, IGNORED_LABEL) for place in places],
        }


def whole_rows(tokenizer: LoadedTokenizer, texts: Sequence[str], masking: Masking) -> Masking:
    """Settings under which no text is cut and no choice is limited, as in transformers' collator."""
    rows = encode(tokenizer, list(texts)).rows
    # Every row needs room for one token beside its special ones.
    longest = max(max(len(row), sum(row.special_tokens_mask) + 1) for row in rows)
    return replace(masking, max_seq_len=longest, max_pred_len=longest)


def telling_seed(tokenizer: LoadedTokenizer, texts: Sequence[str], masking: Masking) -> int:
    """The first seed that puts a mask token into the first text in both forms, so that a beginner sees one."""
    forms = masking, whole_rows(tokenizer, texts[:1], masking)
    for seed in range(_SEEDS_TRIED):
        if all("masked" in masked_examples(tokenizer, texts[:1], replace(one, seed=seed))[0].actions for one in forms):
            return seed
    return 0


def masked_examples(tokenizer: LoadedTokenizer, texts: Sequence[str], masking: Masking) -> tuple[MaskedExample, ...]:
    """Make an example of each text. Each has its own random numbers, so editing one leaves the others alone."""
    if tokenizer.special_id("mask") is None:
        raise TokenloupeError(
            f"{tokenizer.name} has no mask token, so it cannot make masked-LM examples.",
            "Pick a checkpoint that has one, such as BERT or RoBERTa, or add one on the Tokenizer page.",
        )
    if tokenizer.special_id("pad") is None:
        raise TokenloupeError(
            f"{tokenizer.name} has no pad token to fill span_ids with.", "Add one on the Tokenizer page."
        )
    positions = len(texts) * (masking.max_seq_len + 3 * masking.max_pred_len)
    if positions > MAX_POSITIONS:
        raise LimitError(
            f"The examples would hold {positions:,} positions, and the limit is {MAX_POSITIONS:,}.",
            "Use fewer or shorter texts, or lower max_seq_len or max_pred_len.",
        )
    rows = encode(tokenizer, list(texts)).rows
    return tuple(_example(tokenizer, row, masking, Random(f"{masking.seed}/{row.sample}")) for row in rows)


def _example(tokenizer: LoadedTokenizer, row: Row, masking: Masking, random: Random) -> MaskedExample:
    mask_id, pad_id = tokenizer.special_id("mask"), tokenizer.special_id("pad")
    assert mask_id is not None and pad_id is not None
    words = _words(row)
    first, last = (words[0].start, words[-1].stop) if words else (len(row), len(row))
    opening, closing = row.input_ids[:first], row.input_ids[last:]
    room = masking.max_seq_len - len(opening) - len(closing)
    if room < 1:
        raise TokenloupeError(
            f"A max_seq_len of {masking.max_seq_len} leaves no room beside "
            f"{count(len(opening) + len(closing), 'special token')}.",
            f"Use at least {masking.max_seq_len - room + 1}.",
        )
    start = _span_start(words, room, random) if words else first
    stop = min(start + room, last)
    ids = [*opening, *row.input_ids[start:stop], *closing]

    shift = first - start
    spans = [range(word.start + shift, min(word.stop, stop) + shift) for word in words if start <= word.start < stop]
    ordinary = [[place for place in span if ids[place] not in tokenizer.special_ids] for span in spans]
    units = ordinary if masking.whole_words else [[place] for word in ordinary for place in word]
    chosen, wanted = _choose([unit for unit in units if unit], masking, random)
    answers = [ids[place] for place in chosen]
    actions = random.choices(list(SHARES), list(SHARES.values()), k=len(chosen))
    for place, action in zip(chosen, actions, strict=True):
        if action != "kept":
            ids[place] = mask_id if action == "masked" else _random_id(tokenizer, random)

    unused = masking.max_pred_len - len(chosen)
    return MaskedExample(
        span_ids=(*ids, *[pad_id] * (masking.max_seq_len - len(ids))),
        masked_lm_positions=(*chosen, *[0] * unused),
        masked_lm_ids=(*answers, *[0] * unused),
        masked_lm_weights=(1.0,) * len(chosen) + (0.0,) * unused,
        actions=tuple(actions),
        wanted=wanted,
        length=len(ids),
        left_out=(start - first, last - stop),
    )


def _words(row: Row) -> list[range]:
    """The positions of each word's tokens. Inserted special tokens belong to no word."""
    places = [place for place, inserted in enumerate(row.special_tokens_mask) if not inserted]
    marks_starts = any(row.tokens[place].startswith(_WORD_STARTS) for place in places)

    def starts_word(place: int) -> bool:
        token = row.tokens[place]
        if row.word_ids is None:
            return token.startswith(_WORD_STARTS) if marks_starts else not token.startswith("##")
        # Some SentencePiece pipelines do not split before the model, and call the whole text one word.
        return row.word_ids[place] != row.word_ids[place - 1] or token.startswith("▁")

    starts = places[:1] + [place for place in places[1:] if starts_word(place)]
    return list(map(range, starts, [*starts[1:], places[-1] + 1])) if places else []


def _span_start(words: Sequence[range], room: int, random: Random) -> int:
    """Pick the word that a span begins with: the first, unless the text is too long."""
    starts = [word.start for word in words]
    # Starting later than the first word from which the rest fits would only waste room.
    return random.choice(starts[: bisect_left(starts, words[-1].stop - room) + 1])


def _choose(units: list[list[int]], masking: Masking, random: Random) -> tuple[list[int], int]:
    """Pick the positions of a share of the words or tokens, passing over any that no longer fits in max_pred_len.

    Also returns how many positions that share would have had without the limit.
    """
    quota = max(1, round(len(units) * masking.masked_lm_prob)) if masking.masked_lm_prob else 0
    shuffled = random.sample(units, len(units))
    wanted = sum(map(len, shuffled[:quota]))
    chosen: list[int] = []
    for unit in shuffled:
        if quota and len(chosen) + len(unit) <= masking.max_pred_len:
            chosen += unit
            quota -= 1
    return sorted(chosen), wanted


def _random_id(tokenizer: LoadedTokenizer, random: Random) -> int:
    for _ in range(_MAX_DRAWS):
        token_id = random.randrange(tokenizer.size)
        # Some vocabularies have gaps in their IDs.
        if token_id not in tokenizer.special_ids and tokenizer.has_id(token_id):
            return token_id
    raise TokenloupeError(f"{tokenizer.name} has hardly any entries but special tokens.", "Pick another tokenizer.")
