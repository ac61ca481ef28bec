r"""Prove that a regular expression runs in time proportional to the text.

The library's engine backtracks, cannot be interrupted and sometimes holds the GIL. Trying a pattern on sample texts
would prove nothing, since it can be slow on one text only. So we accept a pattern by its shape: once an open-ended
repeat has run, nothing may fail. Then the repeat never gives characters back, and each one is scanned once.
`\p{L}+'?` passes; `\p{L}+'` and `(a+)+$` do not.
"""

from dataclasses import dataclass
from math import inf

import regex

from tokenloupe.core.split_patterns import CASED_WORDS, CASED_WORDS_WITH_CONTRACTIONS
from tokenloupe.loading.pipeline_json import LINEAR_PATTERNS

_CHARACTER = (
    r"(?<set>\[(?!\^?\])(?:\\[^cCM]|(?&set)|[^\[\]\\])++\])|\\[pPx]\{[\w ^=-]+\}|\\x[0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4}"
    r"|\\[sSdDwWhHrntfvAzZbBG]|\\[^A-Za-z0-9]|[^\\\[\](){}|?*+]"
)
_PIECE = regex.compile(
    rf"(?<character>{_CHARACTER})|(?<look>\(\?<?[=!])|(?<open>\((?:\?(?:i?:|>))?)|(?<close>\))|(?<bar>\|)"
    r"|(?<repeat>[?*+][?+]?|\{[0-9]{1,4}(?:,[0-9]{0,4})?\}\??)",
    regex.DOTALL,
)
_LITERAL = regex.compile(r"[^.^$]|\\[^A-Za-z0-9]")
# Runs of alternatives that do backtrack, but only over text that they, or the next of them, then consume.
_PROVEN = [
    [r"\s*[\r\n]+", r"\s+(?!\S)"],
    [r"\s*[\r\n]", r"\s+(?!\S)"],
    [r"\s++\z", r"\s*[\r\n]", r"\s+(?!\S)"],
    [r"\s++\z", r"\s+(?!\S)"],
    [r"\s+(?!\S)"],
    CASED_WORDS,
    CASED_WORDS_WITH_CONTRACTIONS,
    # These start only where a run of characters does, so each run is scanned once.
    ["^▁+$"],
    ["<sentinel:[0-9]+>"],
    *(quick.split("|") for quick in LINEAR_PATTERNS.values()),
]
# Other spellings of those alternatives. Kimi's leave out the Chinese characters, which an earlier one takes.
_RESPELLINGS = {"\r": r"\r", "\n": r"\n", r"&&[^\p{Han}]]": "]"}
_PROVEN_COST = 20
_MAX_DEPTH = 20

Pieces = list[tuple[str, str]]


class _UnprovenError(Exception):
    pass


@dataclass(frozen=True)
class _Cost:
    """Bounds on one attempt to match, apart from the characters that an open-ended repeat consumes."""

    paths: float = 1
    steps: float = 0
    can_fail: bool = False
    scans: bool = False


def steps_per_character(pattern: str) -> float:
    """An upper bound on the work for each character of any text; infinite where none can be proved."""
    try:
        alternatives = _alternatives(_pieces(pattern.removeprefix("(?i)")))
        written = list(map(_usual_spelling, alternatives))
        total, index = 0.0, 0
        while index < len(alternatives):
            known = next((run for run in _PROVEN if written[index : index + len(run)] == run), None)
            total += _PROVEN_COST if known else _cost(alternatives[index])
            index += len(known) if known else 1
    except (_UnprovenError, OverflowError):
        return inf
    return total


def can_match_nothing(pattern: str) -> bool:
    """Errs towards yes. A replacement is then put in beside the text, not in place of it."""
    pieces = [*_pieces(pattern.removeprefix("(?i)")), ("bar", "|")]
    depth, consumes = 0, False
    for (kind, text), (next_kind, next_text) in zip(pieces, [*pieces[1:], ("", "")], strict=True):
        depth += _depth_change(kind)
        optional = next_kind == "repeat" and regex.match(r"[?*]|\{0|.*\?", next_text)
        consumes |= kind == "character" and depth == 0 and not optional and not regex.match(r"\\[AzZbBG]|[$^]", text)
        if kind == "bar" and depth == 0:
            if not consumes:
                return True
            consumes = False
    return False


def _usual_spelling(alternative: Pieces) -> str:
    written = "".join(text for _, text in alternative)
    for other, usual in _RESPELLINGS.items():
        written = written.replace(other, usual)
    return written


def _cost(alternative: Pieces) -> float:
    # Plain text is compared in one go. SentencePiece's user-defined pieces make long lists of it.
    if all(kind == "character" and _LITERAL.fullmatch(text) for kind, text in alternative):
        return 2 + len(alternative) / 8
    return _sequence(alternative, 0).steps


def _pieces(pattern: str) -> Pieces:
    pieces, position = [], 0
    while position < len(pattern):
        if not (match := _PIECE.match(pattern, position)):
            raise _UnprovenError
        kind = next(kind for kind in ("character", "look", "open", "close", "bar", "repeat") if match[kind])
        pieces.append((kind, match[0]))
        position = match.end()
    return pieces


def _depth_change(kind: str) -> int:
    return {"open": 1, "look": 1, "close": -1}.get(kind, 0)


def _alternatives(pieces: Pieces) -> list[Pieces]:
    alternatives: list[Pieces] = [[]]
    depth = 0
    for kind, text in pieces:
        depth += _depth_change(kind)
        if kind == "bar" and depth == 0:
            alternatives.append([])
        else:
            alternatives[-1].append((kind, text))
    return alternatives


def _sequence(pieces: Pieces, depth: int) -> _Cost:
    whole = _Cost()
    for item in _items(pieces, depth):
        if whole.scans and item.can_fail:
            raise _UnprovenError
        steps = whole.steps + whole.paths * item.steps
        whole = _Cost(whole.paths * item.paths, steps, whole.can_fail or item.can_fail, whole.scans or item.scans)
    return whole


def _items(pieces: Pieces, depth: int) -> list[_Cost]:
    items: list[_Cost] = []
    remaining = iter(pieces)
    for kind, text in remaining:
        if kind == "character":
            items.append(_Cost(steps=1, can_fail=True))
        elif kind == "repeat" and items:
            items[-1] = _repeated(items[-1], text)
        elif kind in ("open", "look") and depth < _MAX_DEPTH:
            inner, unclosed = [], 1
            for piece in remaining:
                if (unclosed := unclosed + _depth_change(piece[0])) == 0:
                    break
                inner.append(piece)
            items.append(_group([_sequence(one, depth + 1) for one in _alternatives(inner)], looks=kind == "look"))
        else:
            raise _UnprovenError
    return items


def _group(branches: list[_Cost], *, looks: bool) -> _Cost:
    steps, scans = 1 + sum(branch.steps for branch in branches), any(branch.scans for branch in branches)
    if looks and scans:
        raise _UnprovenError
    if looks:
        return _Cost(steps=steps, can_fail=True)
    return _Cost(sum(branch.paths for branch in branches), steps, all(branch.can_fail for branch in branches), scans)


def _repeated(item: _Cost, repeat: str) -> _Cost:
    bounds = {"?": "0,1", "*": "0,", "+": "1,"}.get(repeat[0]) or repeat.strip("{}?")
    first, comma, second = bounds.partition(",")
    least, most = int(first), int(second) if second else None if comma else int(first)
    # A round that scans can fail only before it does, so only a second round that is required could make it give back.
    if (item.scans and least > 1) or (most is not None and most < least):
        raise _UnprovenError
    rounds = least + 1 if most is None else most
    paths = [float(item.paths) ** done for done in range(rounds + 1)]
    steps = item.steps * sum(paths[:-1])
    return _Cost(sum(paths[least:]), steps, item.can_fail and least > 0, item.scans or most is None)
