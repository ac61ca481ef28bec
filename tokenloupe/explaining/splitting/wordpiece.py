"""WordPiece: take the longest entry that the rest of the word starts with, and repeat."""

from collections.abc import Iterator
from typing import Any

from tokenloupe.core.wording import character_name, quoted
from tokenloupe.explaining.splitting.steps import Step, check_length


def wordpiece_steps(model: Any, word: str) -> Iterator[Step]:
    unknown = (model.unk_token,)
    if len(word) > model.max_input_chars_per_word:
        note = (
            f"The word has {len(word):,} characters, and WordPiece does not try words longer than "
            f"{model.max_input_chars_per_word:,}."
        )
        yield Step("unknown", unknown, note, focus=0)
        return
    check_length(word, 200)
    found: tuple[str, ...] = ()
    while word:
        prefix = model.continuing_subword_prefix if found else ""
        for end in range(len(word), 0, -1):
            attempt = (*found, prefix + word[:end])
            if (token_id := model.token_to_id(attempt[-1])) is not None:
                yield Step("hit", attempt, f"{quoted(attempt[-1])} is entry {token_id}.", len(found), word[end:])
                found, word = attempt, word[end:]
                break
            yield Step("miss", attempt, f"{quoted(attempt[-1])} is not in the vocabulary.", len(found), word[end:])
        else:
            other_place = model.token_to_id(word[0] if found else model.continuing_subword_prefix + word[0])
            place = "" if other_place is None else " inside a word" if found else " at the start of a word"
            note = (
                f"The vocabulary has no piece for {character_name(word[0])}{place}, "
                "so WordPiece gives up on the whole word."
            )
            yield Step("unknown", unknown, note, focus=0)
            return
