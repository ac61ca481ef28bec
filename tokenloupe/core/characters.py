"""Facts about Unicode that both the findings and their fixes need."""

import re
import unicodedata

import regex
import tokenizers

INVISIBLE = regex.compile(r"[[\p{Cc}\p{Z}\p{Default_Ignorable_Code_Point}\u2800\ufff9-\ufffb]--[ \t\n\r]]", regex.V1)
# Joiners, selectors and tags are how an emoji is spelt, and Persian and the Indic scripts spell with joiners too.
_SPELLING = regex.compile(
    r"\p{Extended_Pictographic}(?:[\ufe0e\ufe0f\p{Emoji_Modifier}]|\u200d\p{Extended_Pictographic})+"
    r"|\U0001f3f4[\U000e0020-\U000e007e]{4,6}\U000e007f|[0-9#*]\ufe0f\u20e3"
    r"|(?<=[\u0621-\u06ff\u0900-\u0dff])[\u200c\u200d]"
)
_SPELLS = re.compile("[\u200c\u200d\ufe0e\ufe0f\U000e0020-\U000e007f]")
_LONG_TEXT = 1_000


def spelling_positions(text: str) -> set[int]:
    """Where an invisible character can be seen after all, in the shape of an emoji or a letter."""
    return {at for match in _SPELLING.finditer(text) for at in range(*match.span())}


def can_spell(character: str) -> bool:
    return bool(_SPELLS.fullmatch(character))


def replace_outside_spelling(text: str, old: str, new: str) -> str:
    """`text.replace(old, new)`, but an emoji keeps its joiners."""
    spared = spelling_positions(text) if can_spell(old) else ()
    return re.sub(re.escape(old), lambda match: old if match.start() in spared else new, text)


def to_nfc(text: str) -> str:
    # Python sorts a run of marks in quadratic time, holding the GIL: minutes for a million.
    if len(text) > _LONG_TEXT:
        return str(tokenizers.normalizers.NFC().normalize_str(text))
    return unicodedata.normalize("NFC", text)
