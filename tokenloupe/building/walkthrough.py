"""One text on its way through a built tokenizer."""

from dataclasses import dataclass

from tokenloupe.building.built import Built
from tokenloupe.encoding import encode
from tokenloupe.encoding.result import Encoded


@dataclass(frozen=True)
class Walkthrough:
    tokens: list[str]
    """Before the look-up, so an unknown one is still its own text."""
    encoded: Encoded
    unknown: list[str]
    lost: list[str]
    """The tokens that truncation dropped."""
    ignored: list[str]
    """What no token covers, other than white space."""


def walk_through(built: Built, text: str, length: int | None = None) -> Walkthrough:
    fitted = {"max_length": length, "truncation": True, "padding": "max_length"} if length else {}
    encoded = encode(built.tokenizer, text, None, **fitted)
    segment = encoded.segments[0]
    spans = segment.offset_mapping or ()
    tokens, unknown = list(segment.tokens), []
    for place, (token_id, (start, end)) in enumerate(zip(segment.input_ids, spans, strict=True)):
        if token_id == built.tokenizer.unknown_id:
            tokens[place] = text[start:end].lower() if built.recipe.lowercase else text[start:end]
            unknown.append(tokens[place])
    gaps = zip([0, *(end for _, end in spans)], [*(start for start, _ in spans), len(text)], strict=True)
    ignored = [piece for start, end in gaps for piece in text[start:end].split()]
    lost = tokens[length:] if length else []
    return Walkthrough(tokens, encoded, list(dict.fromkeys(unknown)), lost, list(dict.fromkeys(ignored)))
