"""WordPiece: take the longest entry that the rest of the word starts with, and repeat.

"unhappy" tries "unhappy", "unhapp", … down to "un", and then goes on with "##happy".
"""

from collections.abc import Iterator
from typing import Any

from tokenloupe.core.wording import character_name, quoted
from tokenloupe.explaining.splitting.steps import Step, check_length

_MAX_CHARACTERS = 200


def wordpiece_steps(model: Any, word: str) -> Iterator[Step]:
    """Yield every piece that is tried, in order. One piece that cannot be found makes the whole word unknown.

    >>> from tokenizers.models import WordPiece
    >>> model = WordPiece({"[UNK]": 0, "un": 1, "##do": 2}, unk_token="[UNK]")
    >>> [(step.outcome, step.pieces[-1]) for step in wordpiece_steps(model, "undo")]
    [('miss', 'undo'), ('miss', 'und'), ('hit', 'un'), ('hit', '##do')]
    """
    if len(word) > model.max_input_chars_per_word:
        limit = model.max_input_chars_per_word
        note = f"The word has {len(word):,} characters, and WordPiece does not try words longer than {limit:,}."
        yield Step("unknown", (model.unk_token,), note, focus=0)
        return
    check_length(word, _MAX_CHARACTERS)

    pieces: list[str] = []
    start = 0
    while start < len(word):
        prefix = model.continuing_subword_prefix if pieces else ""
        for end in range(len(word), start, -1):
            piece, rest = prefix + word[start:end], word[end:]
            token_id = model.token_to_id(piece)
            if token_id is not None:
                yield Step("hit", (*pieces, piece), f"{quoted(piece)} is entry {token_id}.", len(pieces), rest)
                break
            yield Step("miss", (*pieces, piece), f"{quoted(piece)} is not in the vocabulary.", len(pieces), rest)
        else:
            note = _why_unknown(model, word[start], is_inside_word=start > 0)
            yield Step("unknown", (model.unk_token,), note, focus=0)
            return
        pieces.append(piece)
        start = end


def _why_unknown(model: Any, character: str, is_inside_word: bool) -> str:
    """A vocabulary can have "x" without "##x", or the reverse."""
    if is_inside_word:
        other_form, place = character, " inside a word"
    else:
        other_form, place = model.continuing_subword_prefix + character, " at the start of a word"
    if model.token_to_id(other_form) is None:
        place = ""
    return (
        f"The vocabulary has no piece for {character_name(character)}{place}, so WordPiece gives up on the whole word."
    )
