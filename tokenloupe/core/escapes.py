r"""Write and read text with escapes, for characters that a browser's box alters or hides.

>>> unescape(r"a\r\nb\u200b") == "a\r\nb\u200b"
True
"""

import re

import regex

_NAMED = {"n": "\n", "r": "\r", "t": "\t", "\\": "\\"}
# live_text.js has the same pattern, to map offsets back into the box.
_ESCAPE = re.compile(
    r"\\u(?P<high>[dD][89abAB][0-9a-fA-F]{2})\\u(?P<low>[dD][c-fC-F][0-9a-fA-F]{2})"
    r"|\\(?:(?P<named>[nrt\\])|(?P<code>x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4}))"
)
_HIDDEN = regex.compile(r"(?![ \n])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}]")


def escape(text: str) -> str:
    """Write backslashes and hidden characters as escapes. `unescape` undoes it exactly."""
    escaped: str = _HIDDEN.sub(lambda match: ascii(match[0])[1:-1], text.replace("\\", "\\\\"))
    return escaped


def unescape(text: str) -> str:
    """Turn escapes into the characters that they stand for. Any other backslash stays, since it may be half typed."""
    return _ESCAPE.sub(_character, text)


def needs_escapes(text: str) -> bool:
    """Tell whether a text has a carriage return, which a browser's text box would turn into a line feed."""
    return "\r" in text


def _character(match: re.Match[str]) -> str:
    if match["high"]:  # JSON writes an emoji as two escapes.
        return bytes.fromhex(match["high"] + match["low"]).decode("utf-16-be")
    return _NAMED[match["named"]] if match["named"] else chr(int(match["code"][1:], 16))
