"""Facts about Unicode that both the findings and their fixes need."""

import re
import unicodedata

import regex
import tokenizers

INVISIBLE = regex.compile(r"[[\p{Cc}\p{Z}\p{Default_Ignorable_Code_Point}\u2800\ufff9-\ufffb]--[ \t\n\r]]", regex.V1)
# Some invisible characters belong to the spelling. Emoji are built with joiners, selectors and tags, and Persian and
# the Indic scripts use joiners too.
_SPELLING = regex.compile(
    r"\p{Extended_Pictographic}(?:[\ufe0e\ufe0f\p{Emoji_Modifier}]|\u200d\p{Extended_Pictographic})+"
    r"|\U0001f3f4[\U000e0020-\U000e007e]{4,6}\U000e007f|[0-9#*]\ufe0f\u20e3"
    r"|(?<=[\u0621-\u06ff\u0900-\u0dff])[\u200c\u200d]"
)
_SPELLS = re.compile("[\u200c\u200d\ufe0e\ufe0f\U000e0020-\U000e007f]")
_LONG_TEXT = 1_000


def spelling_positions(text: str) -> set[int]:
    """Find the positions at which an invisible character is needed, because it shapes an emoji or a letter."""
    return {at for match in _SPELLING.finditer(text) for at in range(*match.span())}


def can_spell(character: str) -> bool:
    """Tell whether this is one of the invisible characters that can shape an emoji or a letter."""
    return bool(_SPELLS.fullmatch(character))


def replace_outside_spelling(text: str, old: str, new: str) -> str:
    """Replace `old` with `new`, except where `old` shapes an emoji or a letter."""
    spared = spelling_positions(text) if can_spell(old) else ()
    return re.sub(re.escape(old), lambda match: old if match.start() in spared else new, text)


def to_nfc(text: str) -> str:
    # Python takes minutes to sort a million combining marks in a row, and blocks other threads meanwhile.
    if len(text) > _LONG_TEXT:
        return str(tokenizers.normalizers.NFC().normalize_str(text))
    return unicodedata.normalize("NFC", text)
