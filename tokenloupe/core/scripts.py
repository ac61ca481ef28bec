"""The writing systems that the vocabulary view and comparisons tell apart."""

import regex

_SCRIPTS = (
    "Latin Cyrillic Greek Han Hiragana Katakana Hangul Arabic Hebrew Devanagari Bengali Gurmukhi Gujarati Oriya Tamil "
    "Telugu Kannada Malayalam Sinhala Thai Lao Tibetan Myanmar Khmer Georgian Armenian Ethiopic Mongolian Syriac Thaana"
)
_SCRIPT = regex.compile("|".join(rf"(?<{name}>\p{{Script={name}}})" for name in _SCRIPTS.split()))


def script_of(letter: str) -> str | None:
    """Name a letter's writing system, or return None if it is not listed here.

    >>> script_of("я")
    'Cyrillic'
    """
    match = _SCRIPT.match(letter)
    return match.lastgroup if match else None
