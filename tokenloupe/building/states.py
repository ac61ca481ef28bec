"""One text on its way through a built tokenizer."""

from dataclasses import dataclass

from tokenloupe.building.built import Built
from tokenloupe.encoding import encode
from tokenloupe.encoding.result import Encoded


@dataclass(frozen=True)
class States:
    tokens: tuple[str, ...]
    """Before the look-up, so an unknown one is still its own text."""
    inspection: Encoded
    unknown: tuple[str, ...]
    lost: tuple[str, ...]
    """The tokens that truncation dropped."""
    ignored: tuple[str, ...]
    """What no token covers, other than white space."""


def walk_through(built: Built, text: str, length: int | None = None) -> States:
    fitted = {"max_length": length, "truncation": True, "padding": "max_length"} if length else {}
    inspection = encode(built.tokenizer, text, None, **fitted)
    segment = inspection.segments[0]
    spans = segment.offset_mapping or ()
    tokens, unknown = list(segment.tokens), []
    for place, (token_id, (start, end)) in enumerate(zip(segment.input_ids, spans, strict=True)):
        if token_id == built.tokenizer.unknown_id:
            tokens[place] = text[start:end].lower() if built.recipe.lowercase else text[start:end]
            unknown.append(tokens[place])
    gaps = zip([0, *(end for _, end in spans)], [*(start for start, _ in spans), len(text)], strict=True)
    ignored = [piece for start, end in gaps for piece in text[start:end].split()]
    lost = tokens[length:] if length else []
    return States(tuple(tokens), inspection, tuple(dict.fromkeys(unknown)), tuple(lost), tuple(dict.fromkeys(ignored)))
