"""Why given IDs are not those of their text: try what other runtimes do differently, until one gives these IDs."""

import unicodedata
from collections.abc import Iterator, Sequence

from tokenloupe.core.affixes import common_prefix
from tokenloupe.core.errors import Fix
from tokenloupe.core.limits import MAX_TEXT_CHARACTERS
from tokenloupe.core.rows import Segment
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import character_name, count, listing, quoted
from tokenloupe.encoding.result import Encoded
from tokenloupe.encoding.texts import plain_ids
from tokenloupe.explaining.id_diff import compared_ids
from tokenloupe.findings.finding import Cell, Finding
from tokenloupe.findings.places import rows_named

_MAX_TRIED_CHARACTERS = 50_000
_MAX_DELETIONS_TRIED = 30


def ids_differ(tokenizer: LoadedTokenizer, encoded: Encoded) -> Finding | None:
    if not encoded.expected:
        return None
    compared = [compared_ids(encoded, number) for number in range(len(encoded.rows))]
    differing = [number for number, (given, expected) in enumerate(compared) if given != expected]
    if not differing:
        return None
    number, row = differing[0], encoded.rows[differing[0]]
    (given, expected), segment = compared[number], encoded.expected.segment(number, 0)
    shared = common_prefix(given, expected)
    attended = [position for position, value in enumerate(row.attention_mask) if value]
    position = attended[shared] if shared < len(attended) else len(row) - row.padding
    of_row = f" of row {number + 1:,}" if differing[1:] else ""
    is_bare = encoded.settings.add_special_tokens and all(
        ids == encoded.expected.segment(index, 0).input_ids for index, (ids, _) in enumerate(compared)
    )
    can_fix = is_bare and not encoded.expected.plan.truncation
    return Finding(
        "ids-differ",
        f"The IDs of {rows_named(encoded, differing)} are not the text's.",
        f"At position {position:,}{of_row} they have {_token(tokenizer, given, shared)}, and the text gives "
        f"{_token(tokenizer, expected, shared)}. {_cause(tokenizer, segment, given, expected)}",
        fixes=(Fix("Compare without special tokens", {"add_special_tokens": False}),) if can_fix else (),
        cells=(Cell(number, position),) if position < len(row) else (),
    )


def _token(tokenizer: LoadedTokenizer, ids: Sequence[int], index: int) -> str:
    return f"{quoted(tokenizer.id_to_token(ids[index]))} ({ids[index]})" if index < len(ids) else "nothing more"


def _cause(tokenizer: LoadedTokenizer, segment: Segment, given: list[int], expected: list[int]) -> str:
    plain = list(segment.input_ids)
    if given == plain != expected[: len(plain)] or (given == plain and len(expected) > len(plain)):
        return "They match with add_special_tokens=False: the other side adds no special tokens."
    for ours, theirs in ((given, plain), (given, expected), (_split_edges(tokenizer, given)[1], plain)):
        shifts = {one - other for one, other in zip(ours, theirs, strict=False)}
        if len(ours) == len(theirs) > 1 and len(shifts) == 1 and 0 not in shifts:
            return _shift(tokenizer, shifts.pop())
    before, core, after = _split_edges(tokenizer, given)
    usual_before, usual_core, usual_after = _split_edges(tokenizer, expected)
    edges = ""
    if (before, after) != (usual_before, usual_after):
        layouts = (
            " ".join([*map(tokenizer.id_to_token, start), "…", *map(tokenizer.id_to_token, end)])
            for start, end in ((before, after), (usual_before, usual_after))
        )
        edges = " The special tokens differ: {} there, and {} here.".format(*layouts)
    return (edges if core == usual_core else _core_cause(tokenizer, segment, core, usual_core) + edges).strip()


def _shift(tokenizer: LoadedTokenizer, shift: int) -> str:
    cause = f"Every ID is {abs(shift):,} {'lower' if shift < 0 else 'higher'}: "
    if shift < 0 and tokenizer.token_to_id("▁") is not None:
        return cause + "these look like SentencePiece's own IDs, and the model needs transformers', which are shifted."
    return cause + "the other side numbers the same vocabulary from another start."


def _core_cause(tokenizer: LoadedTokenizer, segment: Segment, ids: list[int], usual: list[int]) -> str:
    if len(segment.text) <= _MAX_TRIED_CHARACTERS:
        for cause, tried in _trials(tokenizer, segment, ids):
            if _split_edges(tokenizer, tried)[1] == ids:
                return f"The other side {cause}."
    for kept, side in ((usual[: len(ids)], "end"), (usual[len(usual) - len(ids) :], "start")):
        if ids == kept:
            return (
                f"The other side truncated: {count(len(usual) - len(ids), 'token')} of the text's {side} are missing."
            )
    ours, theirs = tokenizer.decode(ids), tokenizer.decode(usual)
    if ids[len(ids) - len(usual) + 1 :] == usual[1:] and ours.lstrip() == theirs.lstrip():
        return "Only the first word differs: the two sides disagree on a prefix space."
    if ours == theirs:
        return "Both decode to the same text, so the other side splits it by other rules."
    start = max(common_prefix(ours, theirs) - 10, 0)
    return (
        f"No trial found the cause. There the IDs read {quoted(ours[start:])}, and the text {quoted(theirs[start:])}."
    )


def _trials(tokenizer: LoadedTokenizer, segment: Segment, ids: list[int]) -> Iterator[tuple[str, list[int]]]:
    text = segment.text
    yield "reads special tokens in the text as plain characters", plain_ids(tokenizer, text, split_special=True)
    for cause, variant in (*_variants(text), *_deletions(segment, ids)):
        if variant != text and len(variant) <= MAX_TEXT_CHARACTERS:
            yield cause, plain_ids(tokenizer, variant)
    if tokenizer.stage_config("normalizer"):
        backend = tokenizer.private_backend()
        backend.normalizer = None
        cause = "skips the normalizer, which here evens out such things as letter case and accents"
        yield cause, backend.encode(text, add_special_tokens=False).ids


def _variants(text: str) -> Iterator[tuple[str, str]]:
    decomposed = unicodedata.normalize("NFD", text)
    unaccented = unicodedata.normalize("NFC", "".join(one for one in decomposed if not unicodedata.combining(one)))
    outside_ascii = [character_name(one) for one in dict.fromkeys(text) if not one.isascii()]
    yield "adds a prefix space (add_prefix_space)", " " + text
    yield "strips the white space at the text's ends", text.strip()
    yield "has a line feed at the end", text + "\n"
    yield "has Windows line ends", text.replace("\n", "\r\n")
    yield "collapses white space", " ".join(text.split())
    yield "changes the text to lower case", text.lower()
    yield "strips accents", unaccented
    yield "changes the text to lower case and strips accents", unaccented.lower()
    for form in ("NFC", "NFD", "NFKC"):
        yield f"applies {form} normalization", unicodedata.normalize(form, text)
    yield f"deleted a character outside ASCII: {listing(outside_ascii, 3)}", text.encode("ascii", "ignore").decode()
    yield "read the text's UTF-8 bytes as Windows-1252", text.encode().decode("cp1252", "replace")


def _deletions(segment: Segment, ids: list[int]) -> Iterator[tuple[str, str]]:
    """The text without one of the characters near the first difference: at that place, or everywhere."""
    text, shared = segment.text, common_prefix(ids, list(segment.input_ids))
    start = segment.spans[min(max(shared - 1, 0), len(segment.spans) - 1)][0] if segment.spans else 0
    for index in range(start, min(start + _MAX_DELETIONS_TRIED, len(text))):
        name = character_name(text[index])
        yield f"deleted a character: {name}, at {index:,}", text[:index] + text[index + 1 :]
        if not (text[index].isascii() and text[index].isalnum()):
            yield f"deleted a character wherever it stands: {name}", text.replace(text[index], "")


def _split_edges(tokenizer: LoadedTokenizer, ids: list[int]) -> tuple[list[int], list[int], list[int]]:
    """The special tokens at the start, what is between, and those at the end."""
    text = [at for at, one in enumerate(ids) if one not in tokenizer.special_ids or one == tokenizer.unknown_id]
    start, stop = (text[0], text[-1] + 1) if text else (len(ids), len(ids))
    return ids[:start], ids[start:stop], ids[stop:]
