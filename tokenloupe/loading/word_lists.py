"""Read a vocab.txt in each of its three forms.

    BERT's        SKEP's ERNIE       SKEP's RoBERTa
    [PAD]         [PAD]<TAB>0        [CLS]
    [UNK]         [UNK]<TAB>1        13
    the           the<TAB>2          262

In the first, a token's ID is the number of its line, counted from 0. The second states each ID. The third goes with a
BPE vocabulary, whose entries it gives new IDs: above, the entry that encoder.json numbers 262 has the model's ID 2.
"""

import re

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.wording import listing, quoted
from tokenloupe.loading.files import Files, is_id_list
from tokenloupe.loading.parsing import kind_of, parse_lines

_TOKEN_AND_ID = re.compile(r"(.*)\t *([0-9]{1,18})")
_GPT2_ENTRIES = 50_257
# A vocabulary may keep some IDs free. Numbers that leave far more free than that are not IDs.
_MAX_FREE_IDS = 10_000


def parse_word_list(name: str, content: bytes) -> dict[str, int]:
    """Give each token's ID. As in transformers, a repeated token takes its last one."""
    lines = plain_lines(name, content)
    if {line for line in lines if line.isdecimal()} == set(map(str, range(_GPT2_ENTRIES))):
        raise TokenloupeError(
            f"{name} lists GPT-2's IDs instead of tokens, as SKEP's RoBERTa does.",
            "Give it together with its encoder.json and vocab.bpe, and use the preset skep-roberta.",
        )
    return {line: number for number, line in enumerate(lines)}


def states_ids(name: str, content: bytes) -> bool:
    """Tell whether most lines are a token, a tab and an ID. transformers would take each whole line for a token."""
    lines = [line for line in parse_lines(name, content) if line]
    return 2 * sum(1 for line in lines if _TOKEN_AND_ID.fullmatch(line)) > len(lines)


def plain_lines(name: str, content: bytes) -> list[str]:
    """Give the lines of the same vocabulary in BERT's form, which is the only one that transformers reads."""
    if not states_ids(name, content):
        return parse_lines(name, content)
    tokens = _tokens_by_id(name, parse_lines(name, content))
    highest = max(tokens)
    if highest >= len(tokens) + _MAX_FREE_IDS:
        raise TokenloupeError(
            f"{name} has {len(tokens):,} tokens but gives {quoted(tokens[highest])} the number {highest:,}, which is "
            "too high to be its ID.",
            "Correct that line, or remove the numbers if they are counts.",
        )
    # A repeated token takes its last ID, so repeating the last token leaves an ID free.
    return [tokens.get(number, tokens[highest]) for number in range(highest + 1)]


def _tokens_by_id(name: str, lines: list[str]) -> dict[int, str]:
    tokens: dict[int, str] = {}
    for place, line in enumerate(lines, start=1):
        if not line:
            continue
        if not (found := _TOKEN_AND_ID.fullmatch(line)):
            raise TokenloupeError(
                f"Line {place:,} of {name}, {quoted(line)}, is not a token, a tab and an ID, as the other lines are.",
                "Correct or remove it, or copy the file again if it is cut off.",
            )
        token, number = found[1], int(found[2])
        if tokens.setdefault(number, token) != token:
            raise TokenloupeError(
                f"Line {place:,} of {name} gives {quoted(token)} the ID {number}, which {quoted(tokens[number])} "
                "already has.",
                "Copy the file again if it is cut off, or remove the numbers if they are counts.",
            )
    return tokens


def find_id_list(files: Files) -> str | None:
    """Give the name of the file that renumbers a BPE vocabulary, if there is one."""
    names = [name for name, content in files.items() if kind_of(name, content) == "word list" and is_id_list(content)]
    if len(names) > 1:
        raise TokenloupeError(f"{listing(names)} are all lists of IDs.", "Give only one of them.")
    return names[0] if names else None


def renumber(vocabulary: dict[str, int], name: str, content: bytes) -> dict[str, int]:
    """Give a BPE vocabulary the model's IDs and special tokens, which this list of IDs holds."""
    entries = {str(number): entry for entry, number in vocabulary.items()}
    lines = plain_lines(name, content)
    listed = {line for line in lines if line.isdecimal()}
    if missing := entries.keys() - listed:
        raise TokenloupeError(
            f"{name} has no line for {len(missing):,} of the BPE vocabulary's {len(entries):,} IDs.",
            "It is cut off, or it belongs to another tokenizer. Copy it again, or leave it out.",
        )
    if unknown := listed - entries.keys():
        raise TokenloupeError(
            f"{name} lists the ID {quoted(min(unknown))}, which the BPE vocabulary does not have.",
            "The two belong to different tokenizers, so give the files of only one.",
        )
    return {entries.get(line, line): number for number, line in enumerate(lines)}
