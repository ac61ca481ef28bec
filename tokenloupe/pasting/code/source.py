"""Parse Python as people paste it: with prompts, odd indentation, printed output and prose left in.

>>> ast.unparse(parse_paste(">>> x = 1\\nIt's printed\\n>>> y = 2"))
'x = 1\\ny = 2'
"""

import ast
import re
import warnings
from collections.abc import Iterator

import regex

from tokenloupe.core.errors import LimitError, TokenloupeError
from tokenloupe.core.wording import first_line, quoted

MAX_CHARACTERS = 100_000
MAX_LINES = 5_000
_MAX_BRACES = 5_000
"""Python 3.11 parses an f-string in a time that grows with the square of its fields."""
UNREADABLE = "__unreadable__"
"""In place of an assignment that is not valid Python, the tree calls this name with the line."""
LEFT_OUT = "__left_out__"
"""In place of any other such line that seems to use a tokenizer, the tree calls this name with the line."""

_PROMPT = re.compile(r"(?m)^[ \t]*+(?:>>>|\.\.\.(?= |$)|In ?\[[0-9 ]*+\]:|\.{3,}+:) ?")
_NO_BREAK_INDENT = regex.compile(r"(?m)(?<=^[ \t\xa0]{0,80})\xa0")  # Web pages indent with these.
_STRING = "|".join(
    [rf"{quote * 3}(?:[^\\]|\\.)*?{quote * 3}|{quote}(?:[^{quote}\\\n]|\\.)*+{quote}" for quote in ("'", '"')]
)
_PART = re.compile(rf"(?s)(?P<string>{_STRING})|(?P<comment>#[^\n]*+)|\\.|[][(){{}}\n]")
_ASSIGNMENT = re.compile(r"[A-Za-z_][\w.]*+(?=\s*+\+?=(?!=))")
_TOKENIZER_CALL = re.compile(
    r"(?i)(?:\btok|tokeni[sz]er|\.encode|\.tokenize|from_pretrained|chat_template)\w{0,20}+\((?!name_or_path=|s?\))"
)
_TOKENIZER_CHANGE = re.compile(r"(?:\btok|tokeni[sz]er)\.(?:add_\w{0,20}+\([^)]|\w{1,20}+ ?=)")
_INLINE_CODE = re.compile(r"`([^`\n]++)`")
_QUOTE_MARK = re.compile(r"(?m)^(?:> )++")
_FRAME = re.compile(r'[^\n"]{0,20}File "[^\n]*+\n(?:(?:\[\w++\]:)?[ \t]++(?!File ")[^\n]*+\n?)?')
_NOTEBOOK_FRAME = re.compile(r"[-> ]*+\d|File |[/~<]")
_STARTS_LIKE_CODE = re.compile(r"[A-Za-z_][\w.]*+(?:\(|\[|\s*+[=,])|return\b")
# A block's first line is valid Python only with some other lines before or after it.
_BEFORE = {"elif": "if 1: pass\n", "else": "if 1: pass\n", "except": "try: pass\n", "finally": "try: pass\n"}
_MAX_LINES_OF_A_STATEMENT = 1_000
_MAX_RESCANNED_CHARACTERS = 300_000


def parse_paste(pasted: str) -> ast.Module:
    source = pasted.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    for unit, size, limit in (
        ("characters", len(source), MAX_CHARACTERS),
        ("lines", source.count("\n") + 1, MAX_LINES),
        ("opening braces", source.count("{"), _MAX_BRACES),
    ):
        if size > limit:
            raise LimitError(f"The code has {size:,} {unit}, and the limit is {limit:,}.", "Paste a part of it.")
    if isinstance(tree := _parse(source), SyntaxError):
        statements = list(_statements(_PROMPT.sub("", _NO_BREAK_INDENT.sub(" ", source))))
        if not any(_TOKENIZER_CALL.search(text) for _, text in statements if not text.startswith(LEFT_OUT)):
            # The only calls may be inside sentences, between backticks.
            spans = [span.strip() for span in _INLINE_CODE.findall(source)[:100] if not _fault_in(span.strip())]
            if any(map(_TOKENIZER_CALL.search, spans)):
                statements = [one for one in statements if LEFT_OUT not in one[1]] + [(0, span) for span in spans]
        tree = _parse("\n".join(_indented_again(statements)))
    if isinstance(tree, SyntaxError):
        raise _not_python(tree.text or source, tree)
    return tree


def _parse(source: str) -> ast.Module | SyntaxError:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except SyntaxError as error:
        return error
    except (RecursionError, MemoryError, ValueError) as error:
        raise TokenloupeError(f"The code cannot be read: {first_line(error)}.", "Paste a simpler part of it.") from None


def _statements(source: str) -> Iterator[tuple[int, str]]:
    """Yield each statement that is Python, with its indentation. Other lines are output or prose, and are left out."""
    start = rescanned = 0
    while start < len(source) and rescanned < _MAX_RESCANNED_CHARACTERS:
        if frame := _FRAME.match(source, start):  # A traceback quotes lines of code, most of them a library's.
            start = frame.end()
            continue
        written, end = _logical_line(source, start)
        if error := _fault_in(text := written.strip()):
            rescanned += end - start
            unmarked = _QUOTE_MARK.sub("", text).strip("` ")
            if unmarked != text and not _fault_in(unmarked):
                text = unmarked
            else:  # A bracket in prose may never close, so read on from the next line.
                text, end = _stand_in(text.partition("\n")[0], error), source.find("\n", start) + 1 or len(source)
            rescanned -= end - start
        if text:
            yield len(written[: len(written) - len(written.lstrip())].expandtabs(4)), text
        start = end
    if start < len(source):
        raise TokenloupeError("Too much of this paste is not Python.", "Paste the code by itself.")


def _stand_in(line: str, error: SyntaxError) -> str:
    """Return what takes the place of a line that is not Python, so that nothing that matters is lost without a word."""
    if _STARTS_LIKE_CODE.match(line) and _TOKENIZER_CALL.search(line):
        raise _not_python(line, error)  # We would otherwise show an earlier call in its place.
    if name := _ASSIGNMENT.match(line):
        return f"{name[0]} = {UNREADABLE}({line[:80]!r})"
    uses_tokenizer = _TOKENIZER_CALL.search(line) or _TOKENIZER_CHANGE.search(line)
    return f"{LEFT_OUT}({line[:80]!r})" if uses_tokenizer and not _NOTEBOOK_FRAME.match(line) else ""


def _logical_line(source: str, start: int) -> tuple[str, int]:
    """Read on to a line end that is outside all brackets and strings. Return the text without comments, and its end."""
    depth = lines = 0
    kept, reached = [], start
    for part in _PART.finditer(source, start):
        depth += (part[0] in ("(", "[", "{")) - (part[0] in (")", "]", "}"))
        lines += part[0] == "\n"
        if part["comment"]:
            kept.append(source[reached : part.start()])
            reached = part.end()
        elif part[0] == "\n" and (depth <= 0 or lines > _MAX_LINES_OF_A_STATEMENT):
            return "".join(kept) + source[reached : part.start()], part.end()
    return "".join(kept) + source[reached:], len(source)


def _fault_in(statement: str) -> SyntaxError | None:
    keyword = re.match(r"\w*", statement)
    word = keyword[0] if keyword else ""
    whole = _BEFORE.get(word, "") + statement + (" pass" if statement.endswith(":") else "")
    parsed = _parse(whole + ("\nfinally: pass" if word == "try" else ""))
    return parsed if isinstance(parsed, SyntaxError) else None


def _indented_again(statements: list[tuple[int, str]]) -> Iterator[str]:
    """Indent a statement only as far as the blocks that it is in require."""
    blocks: list[int] = []
    for indentation, text in statements:
        while blocks and indentation <= blocks[-1]:
            blocks.pop()
        yield " " * len(blocks) + text
        if text.endswith(":"):
            blocks.append(indentation)
            yield " " * len(blocks) + "pass"


def _not_python(line: str, error: SyntaxError) -> TokenloupeError:
    is_curly = re.search("invalid character '[“”‘’]", error.msg)
    return TokenloupeError(
        f"{quoted(line.strip(), 60)} is not valid Python: {error.msg.rstrip('?.')}.",
        "Replace the curly quotes with straight ones." if is_curly else "Correct that line, or leave it out.",
    )
