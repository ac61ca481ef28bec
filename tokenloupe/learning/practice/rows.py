"""Practice at what surrounds a text in a row: masks, segments, truncation, padding and labels."""

from dataclasses import replace

from tokenloupe.batching.tensors import Batch
from tokenloupe.core.rows import Row
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import count, listing
from tokenloupe.encoding import encode
from tokenloupe.encoding.result import Encoded
from tokenloupe.learning.markdown import as_markdown as code
from tokenloupe.learning.practice.texts import Texts
from tokenloupe.learning.task import Answer, Task, count_question, first_difference
from tokenloupe.rendering.chips import Chip, Line, token_chips


def row_chips(encoded: Encoded, index: int = 0) -> list[Chip]:
    row = encoded.rows[index]
    return token_chips(encoded.tokenizer, row.input_ids, row.word_ids)


def pad_token(tokenizer: LoadedTokenizer) -> str | None:
    """The tokenizer's own, or else EOS, as is usual."""
    return tokenizer.special_token("pad") or tokenizer.special_token("eos")


def attention_mask(tokenizer: LoadedTokenizer, texts: Texts) -> Task | None:
    """Fill in the mask of a padded row, which often has an unknown token."""
    text = texts.short_sentence() + texts.random.choice(["", " 🦉", " 🎉"])
    length = len(encode(tokenizer, text).rows[0]) + texts.random.randint(1, 4)
    side = texts.variant(["right", "right", "left"])
    encoded = encode(
        tokenizer, text, padding="max_length", max_length=length, padding_side=side, pad_token=pad_token(tokenizer)
    )
    row, chips = encoded.rows[0], row_chips(encoded)
    answer = tuple(place for place, is_read in enumerate(row.attention_mask) if is_read)

    def hint(guess: Answer) -> str:
        place = first_difference(guess, answer)
        token = code(chips[place].text)
        if place not in answer:
            return f"You let the model read {token} where it only fills the row up."
        if row.input_ids[place] == tokenizer.unknown_id:
            return f"You hid {token}, but it stands for something that was really in the text."
        if row.special_tokens_mask[place]:
            return f"You hid {token}. It is not from the text, but the model expects to read it."
        return f"You hid {token}, which is a part of the text. A 1 means “read this”."

    return Task(
        question=f"{code(text)} is padded to {length} tokens on the {side}. Fill in its attention mask.",
        form="marks",
        chips=chips,
        states=("0", "1"),
        answer=answer,
        hint=hint,
        explanation="Only padding gets a 0. Special tokens and unknown tokens are read like any other.",
    )


def segment_mask(tokenizer: LoadedTokenizer, texts: Texts) -> Task | None:
    """Fill in the token_type_ids of a pair."""
    first, second = texts.random.sample([texts.question(), texts.short_sentence()], 2)
    encoded = encode(tokenizer, first, second, return_token_type_ids=True)
    row, chips = encoded.rows[0], row_chips(encoded)
    answer = tuple(place for place, segment in enumerate(row.token_type_ids or ()) if segment)
    if not answer or set(row.token_type_ids or ()) != {0, 1}:
        return None

    def hint(guess: Answer) -> str:
        place = first_difference(guess, answer)
        if row.special_tokens_mask[place]:
            return f"Look again at {code(chips[place].text)}. A special token goes with the text that it opens or ends."
        return f"Which text is {code(chips[place].text)} from? The first gets 0, and the second 1."

    return Task(
        question=f"Fill in the segment IDs, `token_type_ids`, of the pair {code(first)} and {code(second)}.",
        form="marks",
        chips=chips,
        states=("0", "1"),
        answer=answer,
        hint=hint,
        explanation="The first text and its special tokens get 0. The second text and the token that ends it get 1.",
    )


def truncation(tokenizer: LoadedTokenizer, texts: Texts) -> Task | None:
    """Mark the tokens that a max length drops, from the head, the tail or the second text of a pair."""
    variant = texts.variant(["head", "tail", "pair"])
    inputs = [texts.question(), texts.sentence()] if variant == "pair" else [texts.sentence()]
    whole = encode(tokenizer, *inputs)
    row, excess = whole.rows[0], texts.random.randint(2, 4)
    cuttable = _positions_of(row, len(inputs) - 1)
    if len(cuttable) <= excess:
        return None
    length, special = len(row) - excess, sum(row.special_tokens_mask)
    strategy, side = "only_second" if variant == "pair" else True, "left" if variant == "tail" else "right"
    cut = encode(tokenizer, *inputs, truncation=strategy, truncation_side=side, max_length=length)
    [dropped] = cut.rows[0].dropped
    answer = tuple(range(dropped.position, dropped.position + len(dropped.input_ids)))

    def hint(guess: Answer) -> str:
        if any(row.special_tokens_mask[place] for place in guess):
            return "Special tokens are never dropped: the text is cut to make room for them."
        if not set(guess) <= set(cuttable):
            return "Only the second text may be cut here."
        if len(guess) != len(answer):
            return f"That leaves {count(len(row) - len(guess), 'token')}, special ones included, and not {length}."
        return (
            f"That is the right number. But they go from the very {'start' if side == 'left' else 'end'} of the text."
        )

    rule = "cutting only the second text, at its end" if variant == "pair" else f"keeping the {variant}"
    return Task(
        question=f"{listing([code(text) for text in inputs])} must fit a max length of {length}, {rule}. "
        "Mark the tokens that are dropped.",
        form="marks",
        chips=row_chips(whole),
        states=("kept", "dropped"),
        answer=answer,
        hint=hint,
        explanation=f"The row has {len(row)} tokens, so {excess} must go, and the {special} special ones stay.",
        tokens=cut,
    )


def padding_count(tokenizer: LoadedTokenizer, texts: Texts) -> Task | None:
    """Count the pad tokens that a collator adds to a batch."""
    batch = texts.random.sample([texts.question(), texts.short_sentence(), texts.sentence()], 3)
    plain = encode(tokenizer, batch)
    padded = Batch(encode(tokenizer, batch, padding="longest", pad_token=pad_token(tokenizer)))
    lengths = [len(row) for row in plain.rows]
    if len(set(lengths)) < 3:
        return None
    hints = {
        padded.positions: "That is every position of the tensor. Only the missing ones are filled.",
        padded.longest: "That is the length of each row after padding. Only the missing places are filled.",
        padded.longest - min(lengths): "That pads the shortest row, but another is too short as well.",
    }
    question = (
        f"A collator pads the batch that starts with {code(batch[0])} to its longest row. How many pad tokens go in?"
    )
    explanation = f"The rows have {listing(list(map(str, lengths)))} tokens, and each is filled to {padded.longest}."
    return replace(
        count_question(question, padded.padding, hints, explanation),
        lines=[Line(row_chips(plain, index), sublabel=f"row {index + 1}") for index in range(len(batch))],
    )


def word_labels(tokenizer: LoadedTokenizer, texts: Texts) -> Task | None:
    """Mark the tokens that get -100 when each word has one label."""
    words = texts.accented_sentence().split()
    encoded = encode(tokenizer, words, is_split_into_words=True)
    row, chips = encoded.rows[0], row_chips(encoded)
    answer = tuple(place for place, chip in enumerate(chips) if chip.continues or row.special_tokens_mask[place])
    if not any(chip.continues for chip in chips):
        return None

    def hint(guess: Answer) -> str:
        place = first_difference(guess, answer)
        token = code(chips[place].text)
        if row.special_tokens_mask[place]:
            return f"{token} belongs to no word, so it has no label to take."
        if chips[place].continues:
            return f"{token} continues a word, and each word is labelled only once."
        return f"{token} starts a word, and every word needs its label somewhere."

    return Task(
        question=f"Each word of {code(tuple(words))} has an NER label. By the usual rule, which tokens get -100?",
        form="marks",
        chips=chips,
        states=("label", "-100"),
        answer=answer,
        hint=hint,
        explanation="A word's first token takes its label. Later pieces and special tokens get -100.",
    )


def _positions_of(row: Row, sequence_id: int) -> list[int]:
    return [place for place, owner in enumerate(row.sequence_ids or ()) if owner == sequence_id]
