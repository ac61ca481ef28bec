"""The spaces around words, words that were split beforehand, and texts that are empty."""

from tokenloupe.core.errors import Edit, Fix
from tokenloupe.core.pieces import piece_of
from tokenloupe.core.rows import Segment
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import count, listing, quoted
from tokenloupe.encoding.result import Encoded
from tokenloupe.encoding.texts import plain_ids
from tokenloupe.findings.finding import Finding, Place, Rule
from tokenloupe.findings.places import place, some, source_of, where


def trailing_space(tokenizer: LoadedTokenizer, encoded: Encoded) -> Finding | None:
    if encoded.settings.is_split_into_words or encoded.input.trained_part:
        return None
    found = [segment for segment in encoded.texts if _ends_in_space_token(tokenizer, segment)]
    if not found:
        return None
    is_continued = tokenizer.facts.is_causal is not False and tokenizer.special_id("cls") is None
    effect = "has rarely seen one alone and continues badly from it" if is_continued else "gets one more token for it"
    return Finding(
        "trailing-space",
        f"The space at the end of {encoded.text_name(found[0].sample, found[0].sequence_id)} became a token.",
        f"This tokenizer joins a space to the word after it, so the model {effect}. Remove the space.",
        some(place(segment, len(segment.text) - 1, len(segment.text)) for segment in found),
        (Fix("Remove the space", {}, (Edit("trim"),)),),
        severity="warning" if is_continued else "note",
    )


def missing_prefix_space(tokenizer: LoadedTokenizer, encoded: Encoded) -> Finding | None:
    if not encoded.settings.is_split_into_words or not tokenizer.derived(_needs_spaces):
        return None
    places = some(
        _word_place(segment, index)
        for segment in encoded.texts
        for index, word in enumerate(segment.source)
        if index and word and not word[0].isspace()
    )
    if not places:
        return None
    can_reload = tokenizer.takes_prefix_space
    advice = "Load the tokenizer with add_prefix_space=True." if can_reload else "Start each word with a space."
    return Finding(
        "missing-prefix-space",
        "The pre-split words lost their leading spaces.",
        f"So {quoted(source_of(encoded, places[0]))}, {where(encoded, places[:1])}, is split as if it were glued to "
        f"the word before. {advice}",
        places,
        (Fix("Add prefix space", {"add_prefix_space": True}),) if can_reload else (),
    )


def vanished_word(tokenizer: LoadedTokenizer, encoded: Encoded) -> Finding | None:
    if not encoded.settings.is_split_into_words:
        return None
    found = [(segment, index) for segment in encoded.texts for index in _tokenless_words(tokenizer, segment)]
    if not found:
        return None
    first = found[0][0]
    named = listing([f"word {index:,} ({quoted(segment.source[index])})" for segment, index in found[:50]], 3)
    return Finding(
        "vanished-word",
        f"{count(len(found), 'word yields', 'words yield')} no token.",
        f"Nothing is left of {named} in {encoded.text_name(first.sample, first.sequence_id)}, so "
        "word_ids skips it and labels matched by counting will shift. Remove the word together with its label.",
        some(_word_place(segment, index) for segment, index in found),
    )


def empty_pair(tokenizer: LoadedTokenizer, encoded: Encoded) -> Finding | None:
    call_texts = encoded.call_texts
    if call_texts.is_batch:
        empty = [index for index, sample in enumerate(call_texts.samples) if len(sample) == 2 and not sample[1]]
    else:
        empty = [0] if call_texts.text_pair is not None and not call_texts.text_pair else []
    if not empty:
        return None
    return Finding(
        "empty-pair",
        f"Nothing is in {call_texts.name(empty[0], 1)}.",
        "A single call takes an empty text_pair for no pair, but a batch takes it for a pair and adds the second "
        "text's special tokens, so the two can give different IDs. Pass None when there is no second text.",
        some(Place(index, 1, 0, 0) for index in empty),
    )


def _ends_in_space_token(tokenizer: LoadedTokenizer, segment: Segment) -> bool:
    if not segment.text.endswith(" ") or not segment.input_ids:
        return False
    last = segment.input_ids[-1]
    is_space = not piece_of(tokenizer, last).label.strip("␣▁")
    # Where every space is a token, as in ByT5, a final one is nothing unusual.
    return is_space and tokenizer.derived(_ids_with_three_spaces).count(last) < 3


def _ids_with_three_spaces(tokenizer: LoadedTokenizer) -> list[int]:
    return plain_ids(tokenizer, "in the to and")


def _needs_spaces(tokenizer: LoadedTokenizer) -> bool:
    return plain_ids(tokenizer, ("in", "the")) != plain_ids(tokenizer, "in the")


def _tokenless_words(tokenizer: LoadedTokenizer, segment: Segment) -> list[int]:
    if segment.word_ids is None:
        tokenless = {word for word in set(segment.source) if not plain_ids(tokenizer, (word,))}
        return [index for index, word in enumerate(segment.source) if word in tokenless]
    return sorted(set(range(len(segment.source))).difference(segment.word_ids))


def _word_place(segment: Segment, index: int) -> Place:
    return place(segment, segment.word_starts[index], segment.word_starts[index + 1] - 1)


RULES = {
    "trailing-space": Rule("warning", "A final space became a token", on_text=trailing_space),
    "missing-prefix-space": Rule("warning", "Words lost their spaces", on_text=missing_prefix_space),
    "vanished-word": Rule("warning", "A word yields no token", on_text=vanished_word),
    "empty-pair": Rule("warning", "The second text is empty", on_text=empty_pair),
}
