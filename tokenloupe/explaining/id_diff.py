"""Set given IDs beside those of the text that they should be."""

from tokenloupe.core.rows import Row
from tokenloupe.encoding.result import Encoded


def compared_ids(encoded: Encoded, number: int) -> tuple[list[int], list[int]]:
    """A row's IDs and its text's, without padding."""
    assert encoded.expected is not None
    given, expected = _attended(encoded.rows[number]), _attended(encoded.expected.rows[number])
    pad = encoded.tokenizer.special_id("pad")
    if not encoded.has_mask and pad not in encoded.tokenizer.end_ids:
        while given and given[-1] == pad and given != expected:
            given.pop()
    return given, expected


def _attended(row: Row) -> list[int]:
    return [token_id for token_id, attended in zip(row.input_ids, row.attention_mask, strict=True) if attended]
