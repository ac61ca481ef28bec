"""Whether a tokenizer reads a text's first word as it reads the others."""

from tokenloupe.core.tokenizer import LoadedTokenizer

_SPACE_MARKS = ("Ġ", "▁", " ")


def obeys_prefix_space(tokenizer: LoadedTokenizer, wanted: bool | None) -> bool:
    """Many classes take `add_prefix_space` and ignore it. One that keeps no spaces, as WordPiece, obeys either way."""
    if wanted is None:
        return True
    if not tokenizer.has_backend:
        spelled = "".join(tokenizer.private_pretrained().tokenize("a a"))
    else:
        spelled, splitter = tokenizer.normalize("a a"), tokenizer.backend.pre_tokenizer
        spelled = "".join(word for word, _ in splitter.pre_tokenize_str(spelled)) if splitter else spelled
    return not any(mark in spelled for mark in _SPACE_MARKS) or spelled.startswith(_SPACE_MARKS) == wanted
