"""Prepare given IDs for a comparison with the IDs of their text, by taking the padding off both."""

from tokenloupe.core.rows import Row
from tokenloupe.encoding.result import Encoded


def compared_ids(encoded: Encoded, number: int) -> tuple[list[int], list[int]]:
    """Return a row's IDs and those of its text, without padding.

    >>> from tokenloupe import load
    >>> compared_ids(load("google-bert/bert-base-uncased").inspect_ids([7592, 0, 0], text="hello"), 0)
    ([7592], [101, 7592, 102])
    """
    assert encoded.expected is not None
    given, expected = _unmasked(encoded.rows[number]), _unmasked(encoded.expected.rows[number])
    return given if given == expected else attended_ids(encoded, number), expected


def attended_ids(encoded: Encoded, number: int) -> list[int]:
    """A row's IDs without padding. Where no mask was given, final pad tokens count as padding."""
    ids, pad = _unmasked(encoded.rows[number]), encoded.tokenizer.special_id("pad")
    if not encoded.has_mask and pad not in encoded.tokenizer.end_ids:
        while ids and ids[-1] == pad:
            ids.pop()
    return ids


def _unmasked(row: Row) -> list[int]:
    return [token_id for token_id, attended in zip(row.input_ids, row.attention_mask, strict=True) if attended]
