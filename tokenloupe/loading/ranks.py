"""Turn tiktoken's form of byte-level BPE (ranked byte strings, a split pattern, special tokens) into a pipeline."""

import base64
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from tokenizers import Regex, Tokenizer, decoders, pre_tokenizers

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.messages import Message
from tokenloupe.core.optional import needed_for
from tokenloupe.core.panics import explain_failure
from tokenloupe.core.pieces import spell_bytes
from tokenloupe.core.tokenizers_internals import state
from tokenloupe.core.wording import quoted
from tokenloupe.loading.draft import Draft
from tokenloupe.loading.parsing import MAX_ID
from tokenloupe.loading.pipeline_json import joined

Ranks = Mapping[bytes, int]

_PATTERN_PIECE = re.compile(r"\\[pP]\{[^}]*\}|\\.|\[\^?(?:\\.|\[[^\]]*\]|[^\]])*\]|\{[0-9,]+\}\+|.", re.DOTALL)
_WORD = r"\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\x{200C}\x{200D}"
_OTHER_SPELLINGS = {"^": r"\A", "$": r"\z", r"\w": f"[{_WORD}]", r"\W": f"[^{_WORD}]"}
_PROBE = "It's 1234567 o'CLOCK,\r\n\n  naïveCafé!?\t欢迎 🦉 a_b/c e\u0301\u200b\x00 ½€ \nend  "


@dataclass(frozen=True)
class Family:
    """What a model's own library adds to the ranks."""

    pattern: str
    special_tokens: Mapping[str, int] = field(default_factory=dict)
    roles: Mapping[str, str] = field(default_factory=dict)
    """Such as `eos_token`. A `bos_token` is put before each text."""
    stop_tokens: tuple[str, ...] = ()
    """Those on which the model stops, if it is known to be one that generates."""
    composes: bool = False
    """Whether the text is put into NFC first."""


def parse_ranks(name: str, text: str) -> dict[bytes, int]:
    """One entry a line: its bytes in base64, and its rank. tiktoken's reader would keep a copy of the file."""
    ranks = {}
    for number, line in enumerate(text.splitlines(), start=1):
        try:
            if fields := line.split():
                entry, rank = fields
                ranks[base64.b64decode(entry)] = int(rank)
        except ValueError:
            raise TokenloupeError(
                f"Line {number:,} of {name}, {quoted(line)}, is not an entry in base64 and its rank.",
                "The file may be cut off: copy or download it again.",
            ) from None
    return ranks


def ranks_draft(name: str, ranks: Ranks, family: Family, *, verify: bool = False) -> Draft:
    """`verify` compares the result with tiktoken, since the two libraries read some patterns differently."""
    _check_ranks(name, ranks)
    # Two of o200k_harmony's special tokens share an ID, which can have one entry only.
    specials = {number: token for token, number in reversed(list(family.special_tokens.items()))}
    if clashes := specials.keys() & set(ranks.values()):
        raise TokenloupeError(f"{name} gives ID {min(clashes)} to an entry and to a special token.", "Check the files.")
    # The library keeps an added token's ID only if the model has the entry too.
    vocabulary = {spell_bytes(entry): rank for entry, rank in ranks.items()} | {
        token: n for n, token in specials.items()
    }
    pairs = (_last_merge(entry, ranks) for entry in sorted(ranks, key=ranks.__getitem__))
    merges = [[spell_bytes(pair[0]), spell_bytes(pair[1])] for pair in pairs if pair]
    flags = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False, "special": True}
    as_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    pipeline = {
        "added_tokens": [{"id": number, "content": token, **flags} for number, token in sorted(specials.items())],
        "normalizer": {"type": "NFC"} if family.composes else None,
        "pre_tokenizer": joined("pre_tokenizer", [_splitter(name, family.pattern), state(as_bytes)]),
        "post_processor": {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False},
        "decoder": state(decoders.ByteLevel()),
        "model": {"type": "BPE", "ignore_merges": True, "vocab": vocabulary, "merges": merges},
    }
    # Listed here too, they spare transformers a second reading of the whole pipeline.
    listed = {number: {"content": token, **flags} for number, token in sorted(specials.items())}
    draft = Draft(name, pipeline, {**family.roles, "added_tokens_decoder": listed})
    if bos := family.roles.get("bos_token"):
        draft.start_with(bos)
    if family.stop_tokens:
        draft.model = {"is_decoder": True, "eos_token_id": [vocabulary[token] for token in family.stop_tokens]}
    if verify:
        _verify(name, ranks, family.pattern, pipeline)
    return draft


def _verify(name: str, ranks: Ranks, pattern: str, pipeline: dict[str, Any]) -> None:
    with needed_for("Reading a rank file"):
        import tiktoken

    # Only the entries that the probe can use, which is a hundred times quicker.
    probe = _PROBE.encode()
    usable = {entry: rank for entry, rank in ranks.items() if len(entry) == 1 or entry in probe}
    with explain_failure(
        lambda cause: Message(f"tiktoken cannot use the pattern for {name} ({cause}).", "Correct it.")
    ):
        theirs = tiktoken.Encoding(name, pat_str=pattern, mergeable_ranks=usable, special_tokens={})
        expected = theirs.encode_ordinary(_PROBE)
    vocabulary = {spell_bytes(entry): rank for entry, rank in usable.items()}
    merges = [pair for pair in pipeline["model"]["merges"] if "".join(pair) in vocabulary]
    small = {"model": pipeline["model"] | {"vocab": vocabulary, "merges": merges}}
    ours = Tokenizer.from_str(json.dumps(small | {"pre_tokenizer": pipeline["pre_tokenizer"]}))
    if ours.encode(_PROBE).ids != expected:
        raise TokenloupeError(
            f"The pattern for {name} means one thing to tiktoken and another to the tokenizers library, so the IDs "
            "would be wrong.",
            "Write it without flags or other syntax that only tiktoken has.",
        )


def _check_ranks(name: str, ranks: Ranks) -> None:
    if missing := [byte for byte in range(256) if bytes([byte]) not in ranks]:
        raise TokenloupeError(
            f"{name} has no entry for the byte {missing[0]:#04x}, so it cannot spell every text.", "It may be cut off."
        )
    if len(set(ranks.values())) < len(ranks) or not 0 <= min(ranks.values()) <= max(ranks.values()) < MAX_ID:
        raise TokenloupeError(f"{name} has a rank that is repeated, negative or huge.", "Check the file.")


def _last_merge(entry: bytes, ranks: Ranks) -> tuple[bytes, bytes] | None:
    """The two parts from which tiktoken makes an entry: b"the" from b"th" and b"e", say.

    tiktoken joins any neighbours that spell an entry, lowest rank first. An entry's bytes are joined in the same order
    wherever they stand, so this one merge does for all its splits, and the file loads in half the time.
    """
    parts = [entry[index : index + 1] for index in range(len(entry))]
    joins = [ranks.get(entry[index : index + 2], MAX_ID) for index in range(len(entry) - 1)]
    while len(parts) > 2 and (lowest := min(joins)) < MAX_ID:
        index = joins.index(lowest)
        parts[index] += parts.pop(index + 1)
        del joins[index]
        if index > 0:
            joins[index - 1] = ranks.get(parts[index - 1] + parts[index], MAX_ID)
        if index < len(joins):
            joins[index] = ranks.get(parts[index] + parts[index + 1], MAX_ID)
    return (parts[0], parts[1]) if len(parts) == 2 else None


def _splitter(name: str, pattern: str) -> dict[str, Any]:
    """The step that splits as tiktoken does with this pattern."""
    spelled = _for_oniguruma(pattern)
    with explain_failure(
        lambda cause: Message(f"The pattern for {name} is not a regular expression ({cause}).", "Correct it.")
    ):
        rewritten = Regex(spelled)
    # tiktoken drops what its pattern does not match. The usual patterns match everything, and get the usual step.
    dropping = pre_tokenizers.Split(rewritten, "removed", invert=True)
    drops_nothing = "".join(word for word, _ in dropping.pre_tokenize_str(_PROBE)) == _PROBE
    is_usual = drops_nothing and pattern.endswith((r"|\s", r"|\s+"))
    return state(pre_tokenizers.Split(rewritten, "isolated") if is_usual else dropping)


def _for_oniguruma(pattern: str) -> str:
    """The same pattern for the tokenizers library, which reads a few things in its own way."""

    def rewrite(piece: str) -> str:
        if piece.startswith("["):
            return re.sub(r"\\.", lambda escape: _OTHER_SPELLINGS.get(escape[0], escape[0]), piece)
        # It would take {1,3}+ for a repeat of a repeat, not for a possessive one.
        return piece[:-1] if re.fullmatch(r"\{.*\}\+", piece) else _OTHER_SPELLINGS.get(piece, piece)

    return "".join(map(rewrite, _PATTERN_PIECE.findall(pattern)))
