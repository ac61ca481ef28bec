"""Find the lists of numbers in a paste, each with the name that it was printed under.

>>> read_fields("INFO ids=[101, 102] mask=tensor([1, 1])").rows
[('ids', [101, 102]), ('mask', [1, 1])]
"""

import re
from dataclasses import dataclass, field

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.inputs import check_text
from tokenloupe.core.wording import quoted

_NUMBER = r"[-+]?[0-9]{1,30}+(?:\.[0-9]*+)?(?:[eE]\+?[0-9]{1,2}+)?"
_NUMBERS = rf"{_NUMBER}(?:[ \t,;]++{_NUMBER})*+"
# Printing puts numbers and names around the values that are neither: shapes, devices, indexes and colours.
_NOISE = re.compile(
    r"torch\.Size\(\[[^][]*+\]\)|\b(?:shape|size)\s*+[=:]\s*+[(\[][\d\s,]*+[)\]]|<?tf\.Tensor:?|\bnumpy="
    r"""|\b(?:dtype|device|requires_grad)=[\w.:'"]++|(?<=\w)\[\d*+\]|\[\d++\](?=:)|\x1b\[[\d;]*+m|```\w*+|\ufeff"""
)
_SUBSCRIPT = re.compile(r"""(?<=\w)\[["'](\w++)["']\]""")
_SCALAR = re.compile(rf"\b(?:np\.\w++|numpy\.\w++|tensor)\(\s*+({_NUMBER})[\s,]*+\)")
_TUPLE = re.compile(rf"\((\s*+{_NUMBER}\s*+,(?:\s*+{_NUMBER}\s*+,?)*+\s*+)\)")
# A field's name as prose ("Token type IDs:") or with nothing after it, as `print(name, value)` leaves it.
_CAPTION = re.compile(
    r"(?i)\b((?:decoder )?(?:input|token type|segment|label|position|word) ids|(?:attention|special tokens) mask"
    r"|labels|[a-z_]{1,40}_(?:ids|mask))(?:[ \t]*+[:=]|(?=\s++(?:[\w.]++\()?\[|[ \t]++-?\d++[ ,]++-?\d))"
)
# A process or row number, as in "[1234] INFO [101, 102]": one number with no name, before a longer list.
_LOG_PREFIX = re.compile(r"(?<![:=] )(?<![^\s\]])\[\d++\](?=[ \t]*+(?:[A-Za-z][^\n[]*+)?\[++\s*+-?\d++[ ,])")
_BARE_FIELD = re.compile(rf"(?i)((?:ids|mask|labels|tokens)[ \t]*+[:=][ \t]*+)({_NUMBER}[ \t,]++{_NUMBERS})")
_BARE_LINE = re.compile(rf"(?m)^[ \t]*+({_NUMBER}[ \t,]++{_NUMBERS})[ \t,\r]*+$")
_LLAMA_CPP_LINE = re.compile(r"(?m)^[ \t]*+(\d++) -> '")
_LIST = re.compile(r"\[([^][]*+)\]")
_NAME = re.compile(r"""\b([A-Za-z_]\w*+)["']?[ \t]*+[:=]""")
_KEY = re.compile(r"""[{,]\s*+["'](\w++)["']\s*+:""")
_RECORD = re.compile(r"(?m)^\{")
_UNCLOSED = re.compile(rf"\[\s*+{_NUMBER}(?:[\s,]|\Z)")
_WORD = re.compile(r"""[^\s,;()"']++""")
_TRUTH = {"True": "1", "true": "1", "False": "0", "false": "0"}


@dataclass
class Fields:
    rows: list[tuple[str, list[int]]] = field(default_factory=list)
    """Each list in turn, with its name or ""."""
    broken: list[tuple[str, str, bool]] = field(default_factory=list)
    """Brackets that hold something else: the name, what is wrong, and whether IDs were meant, unlike in `[INFO]`."""
    keys: list[str] = field(default_factory=list)
    """Every key of a record, whatever its value."""
    records: int = 0
    prefixes: list[str] = field(default_factory=list)
    """Single numbers in brackets that were taken for part of a log line."""


def read_fields(pasted: str) -> Fields:
    check_text(pasted, "the pasted text")
    if logged := _LLAMA_CPP_LINE.findall(pasted):
        pasted = " ".join(logged)
    text = _SUBSCRIPT.sub(r" \1", pasted.replace("\u2212", "-"))
    text = _SCALAR.sub(r"\1", _NOISE.sub(" ", text))
    text = _CAPTION.sub(lambda caption: f"{caption[1].lower().replace(' ', '_')}: ", text)
    prefixes, text = _LOG_PREFIX.findall(text), _LOG_PREFIX.sub(" ", text)
    text = _BARE_FIELD.sub(r"\1[\2]", _TUPLE.sub(r"[\1]", text))
    if "[" not in text:
        text = _bracket_lines(text)
    fields = Fields(keys=_KEY.findall(text), records=len(_RECORD.findall(text)), prefixes=prefixes)
    current, reached = "", 0
    for found in [*_LIST.finditer(text), None]:
        gap = text[reached : found.start() if found else None]
        if unclosed := _UNCLOSED.search(gap):
            line = text.count("\n", 0, reached + unclosed.start()) + 1
            raise TokenloupeError(
                f"The list that opens on line {line:,} of the pasted text is never closed. Paste all of it."
            )
        for numbers in _BARE_LINE.findall(gap):
            _add(fields, "", numbers)
        if found:
            current = next(reversed(_NAME.findall(gap)), current)
            _add(fields, current, found[1])
            reached = found.end()
        if "..." in gap and not gap.strip("., \r\n"):
            _add(fields, current, "...")
    return fields


def _bracket_lines(text: str) -> str:
    """Without brackets, lines of several numbers are rows, and anything else is one row."""
    caption = re.match(r"\s*+[A-Za-z_][\w ]{0,40}+[:=]", text)
    start = caption.end() if caption else 0
    lines = [line for line in text[start:].splitlines() if line.strip()]
    if all(_BARE_LINE.fullmatch(line) and not line.rstrip().endswith(",") for line in lines):
        return text[:start] + "".join(f"[{line}]" for line in lines)
    return f"{text[:start]}[{text[start:].replace(']', ' ')}]"


def _add(fields: Fields, name: str, body: str) -> None:
    words = _WORD.findall(body)
    try:
        fields.rows.append((name, list(map(_whole_number, words))))
    except ValueError as error:
        is_mostly_numbers = "..." in words or 2 * sum(word.lstrip("-").isdigit() for word in words) >= len(words)
        fields.broken.append((name, str(error), is_mostly_numbers and not re.search("[:/]|[0-9]-", body)))


def _whole_number(word: str) -> int:
    if word.isascii() and word.isdigit() and len(word) < 30:
        return int(word)
    word = _TRUTH.get(word, word)
    if word in ("...", "…"):
        raise ValueError("The “...” means that IDs were left out in printing. Print ids.tolist() to get them all.")
    if not re.fullmatch(_NUMBER, word) or not float(word).is_integer():
        raise ValueError(
            f"{quoted(word)} is not an ID. Paste whole numbers: a list, a tensor, an array, or numbers between spaces."
        )
    return int(word) if word.lstrip("+-").isdigit() else int(float(word))
