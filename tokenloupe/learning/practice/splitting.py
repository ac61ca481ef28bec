"""Practice at WordPiece and BPE. A generator returns None if the text that it drew makes a poor exercise."""

import unicodedata
from collections import Counter
from dataclasses import replace
from itertools import accumulate, pairwise

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.pieces import read_piece
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import count
from tokenloupe.encoding import encode
from tokenloupe.explaining.splitting import trace_word
from tokenloupe.explaining.stages import pre_tokenize
from tokenloupe.learning.markdown import as_markdown as code
from tokenloupe.learning.practice.texts import Texts
from tokenloupe.learning.task import Answer, Task, count_question, first_difference, multiple_choice
from tokenloupe.rendering.chips import Chip, Line, piece_chips

_MAX_LETTERS = 24
_MAX_OPTIONS = 5
_LETTERS_OF_MANY_SIZES = ("aeonst7", "éñüßжλש", "猫水한ก€あ", "🦉🙂🎉🚀🍋")


def wordpiece(tokenizer: LoadedTokenizer, texts: Texts) -> Task | None:
    """Cut a word by longest match, given every entry that could be a part of it."""
    _require(tokenizer, "WordPiece")
    word = _as_the_model_gets_it(tokenizer, texts.word())
    encoded = encode(tokenizer, word, add_special_tokens=False, return_token_type_ids=False)
    pieces, prefix = tuple(encoded.rows[0].tokens), tokenizer.continuation_prefix
    if len(pieces) < 2 or len(word) > _MAX_LETTERS:
        return None
    lengths = [len(pieces[0]), *(len(piece) - len(prefix) for piece in pieces[1:])]
    cuts = tuple(accumulate(lengths[:-1]))

    def piece(start: int, end: int) -> str:
        return (prefix if start else "") + word[start:end]

    def entries_from(start: int) -> list[str]:
        candidates = (piece(start, end) for end in range(start + 2, len(word) + 1))
        return [one for one in candidates if tokenizer.token_to_id(one) is not None]

    def hint(guess: Answer) -> str:
        start = max(place for place in (0, *cuts) if place < first_difference(guess, cuts))
        tried = piece(start, min(place for place in (*guess, len(word)) if place > start))
        praise = "You started well, but " if start else ""
        if tokenizer.token_to_id(tried) is None:
            return f"{praise}{code(tried)} is not an entry. Shorten it from the right until it is one."
        return f"{praise}{code(tried)} is not the longest entry that fits there. WordPiece always takes the longest."

    later = sorted({entry for start in range(1, len(word)) for entry in entries_from(start)})
    return Task(
        question=f"Cut {code(word)} as WordPiece would. Below are all the entries of two or more letters that occur "
        "in it. Single letters are entries too.",
        form="cuts",
        chips=[Chip(letter) for letter in word],
        lines=[
            Line([Chip(entry) for entry in entries_from(0)], sublabel="to start a word"),
            Line([Chip(entry) for entry in later], sublabel="to continue one"),
        ],
        answer=cuts,
        hint=hint,
        explanation=f"Taking the longest entry from the left each time gives {code(pieces)}.",
        tokens=encoded,
    )


def bpe_merge(tokenizer: LoadedTokenizer, texts: Texts) -> Task | None:
    """Choose the next merge in a half-merged word, given the merges that it will need."""
    _require(tokenizer, "BPE")
    word = _as_the_model_gets_it(tokenizer, texts.word())
    steps = trace_word(tokenizer, word).steps if len(word) <= _MAX_LETTERS else ()
    merges = [
        (before.pieces, before.pieces[step.focus : step.focus + 2], step.rank)
        for before, step in pairwise(steps)
        if step.rank is not None and step.focus is not None
    ]
    if len(merges) < 4:
        return None
    merges = merges[texts.random.randrange(len(merges) - 3) :]
    pieces, winner, lowest = merges[0]
    ranks = {pair: rank for _, pair, rank in merges}

    def name(pair: tuple[str, ...]) -> str:
        return " + ".join(read_piece(tokenizer, piece).label for piece in pair)

    hints = {
        code(name(pair)): f"That pair has rank {ranks[pair]:,}. Another pair of neighbours has a lower one, and place "
        "in the word does not matter."
        if pair in ranks
        else "That pair is not among the merges listed, so it is never joined in this word."
        for pair in sorted(pairwise(pieces), key=lambda pair: pair not in ranks)[:_MAX_OPTIONS]
    }
    explanation = f"Of the pairs of neighbours, it has the lowest rank, {lowest:,}: BPE learned it first."
    question = f"BPE is part of the way through {code(word)}. Which pair does it join next?"
    listed = [Chip(name(pair), under=[f"rank {rank:,}"]) for pair, rank in sorted(ranks.items())]
    so_far = piece_chips([read_piece(tokenizer, piece).label for piece in pieces])
    return replace(
        multiple_choice(question, code(name(winner)), hints, explanation),
        lines=[Line(so_far, sublabel="so far"), Line(listed, sublabel="merges still to come")],
    )


def bpe_training(_: LoadedTokenizer, texts: Texts) -> Task | None:
    """Choose the first merge that BPE learns from a few words with their counts."""
    words = {texts.stem(): texts.random.randint(1, 9) for _ in range(4)}
    pairs: Counter[str] = Counter()
    for word, times in words.items():
        for pair in pairwise(word):
            pairs[" + ".join(pair)] += times
    ranked = pairs.most_common(4)
    if len(ranked) < 4 or ranked[0][1] == ranked[1][1] or max(map(len, words)) > _MAX_LETTERS:
        return None
    (winner, most), *others = ranked
    hints = {
        code(pair): f"That pair occurs {count(times, 'time')}, and another is commoner. Count a pair in every word "
        "that has it, as often as that word occurs."
        for pair, times in others
    }
    question = (
        f"BPE is trained on {code(tuple(words))}, which occur as often as shown. Which merge does it learn first?"
    )
    return replace(
        multiple_choice(question, code(winner), hints, f"It is the commonest pair of neighbours, found {most} times."),
        lines=[Line(piece_chips(word), sublabel=count(times, "time")) for word, times in words.items()],
    )


def byte_count(_: LoadedTokenizer, texts: Texts) -> Task | None:
    """Count the UTF-8 bytes that byte-level BPE starts from."""
    scripts = texts.random.choices(_LETTERS_OF_MANY_SIZES, k=4)
    text = texts.word() if texts.own else "".join(map(texts.random.choice, scripts))
    sizes = [len(character.encode()) for character in text]
    if max(sizes) == 1 or len(text) > _MAX_LETTERS or sizes != list(map(_size_by_the_rule, text)):
        return None
    question = (
        f"From how many bytes does byte-level BPE start for {code(text)}? A plain letter or digit takes 1. An "
        "accented, Greek, Cyrillic or Hebrew letter takes 2, an East Asian or Thai character or € takes 3, and an "
        "emoji takes 4."
    )
    hints = {len(text): "That counts characters, and some of these take more than one byte."}
    return count_question(question, sum(sizes), hints, f"The characters take {' + '.join(map(str, sizes))} bytes.")


def _size_by_the_rule(character: str) -> int | None:
    """The bytes that `byte_count`'s question promises for a character, or None if it does not say."""
    script, is_wide = unicodedata.name(character, "").partition(" ")[0], unicodedata.east_asian_width(character) == "W"
    if character.isascii():
        return 1
    if character.isalpha() and script in ("LATIN", "GREEK", "CYRILLIC", "HEBREW"):
        return 2
    if character == "€" or script == "THAI" or (is_wide and character.isalpha()):
        return 3
    return 4 if is_wide else None


def _as_the_model_gets_it(tokenizer: LoadedTokenizer, word: str) -> str:
    return max((chunk.text for chunk in pre_tokenize(tokenizer, word, None)), key=len, default="")


def _require(tokenizer: LoadedTokenizer, algorithm: str) -> None:
    if not tokenizer.algorithm.endswith(algorithm):
        raise TokenloupeError(
            f"This practice needs a {algorithm} tokenizer, and {tokenizer.name} is {tokenizer.algorithm}.",
            "Give it another checkpoint.",
        )
