"""From an input and settings to the rows that transformers would return, plus what it would drop."""

from dataclasses import replace

from tokenloupe.core.inputs import Input, PairInput, TextInput, Texts
from tokenloupe.core.settings import Settings
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.tokenizers_internals import stops_at_max_length
from tokenloupe.encoding.kinds import ENCODERS
from tokenloupe.encoding.result import Encoded

_LOST_WINDOWS = (
    "The installed tokenizers stops reading a text at max_length, so these windows can leave out the rest of it, as "
    "transformers' own do. Install tokenizers 0.23.3 or later."
)


def encode(tokenizer: LoadedTokenizer, text: Texts, text_pair: Texts | None = None, **values: object) -> Encoded:
    """Encode a text, a pair or a list of either. The settings have transformers' names, values and defaults."""
    given = TextInput(text) if text_pair is None else PairInput(text, text_pair)
    return encode_input(tokenizer, given, Settings.from_mapping(values))


def encode_input(
    tokenizer: LoadedTokenizer, given: Input, settings: Settings, previous: Encoded | None = None
) -> Encoded:
    """Encode any kind of input. With the result before an edit as `previous`, only what changed is done again."""
    encoded = ENCODERS[given.kind].encode(tokenizer, given, settings, previous)
    return replace(encoded, remarks=(*encoded.remarks, _LOST_WINDOWS)) if _loses_windows(encoded) else encoded


def _loses_windows(encoded: Encoded) -> bool:
    rule = encoded.plan.truncation if encoded.kind != "ids" else None
    if rule is None or not rule.windows or not stops_at_max_length():
        return False
    return any(len(segment.input_ids) > rule.max_length for segment in encoded.segments)
