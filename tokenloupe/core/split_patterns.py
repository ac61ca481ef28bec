"""The regular expressions with which today's language models split a text into words."""

_CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_LEAD, _UPPER, _LOWER = r"[^\r\n\p{L}\p{N}]?", r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_SPACES = r"\s*[\r\n]+|\s+(?!\S)|\s+"

# These start a new word at a capital, so "camelCase" is two.
CASED_WORDS = [f"{_LEAD}{_UPPER}*{_LOWER}+", f"{_LEAD}{_UPPER}+{_LOWER}*"]
CASED_WORDS_WITH_CONTRACTIONS = [f"{word}{_CONTRACTION}?" for word in CASED_WORDS]

LLAMA_3 = rf"{_CONTRACTION}|{_LEAD}\p{{L}}+|\p{{N}}{{1,3}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*|{_SPACES}"
QWEN = LLAMA_3.replace("{1,3}", "")
O200K = "|".join([*CASED_WORDS_WITH_CONTRACTIONS, r"\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*", _SPACES])
"""The pattern of GPT-4o's o200k_base, which Llama 4 uses too."""
TEKKEN = "|".join([*CASED_WORDS, r"\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*", _SPACES])
CL100K = (
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}| ?[^\s\p{L}\p{N}]++[\r\n]*+"
    r"|\s++\z|\s*[\r\n]|\s+(?!\S)|\s"
)
R50K = r"'(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++\z|\s+(?!\S)|\s"
"""The pattern of GPT-2's r50k_base, which p50k_base uses too."""
