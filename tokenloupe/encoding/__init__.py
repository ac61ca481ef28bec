"""From text and settings to the rows that transformers would return, plus what it would drop."""

from tokenloupe.core.inputs import TextInput, read_inputs
from tokenloupe.core.settings import Settings
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.encoding.plan import make_plan
from tokenloupe.encoding.python_backend import encode_in_python
from tokenloupe.encoding.result import Encoded
from tokenloupe.encoding.rust_backend import encode_in_rust


def encode(
    tokenizer: LoadedTokenizer, text: TextInput, text_pair: TextInput | None = None, **values: object
) -> Encoded:
    """Encode a text, a pair or a list of either. The settings have transformers' names, values and defaults."""
    settings = Settings.from_mapping(values)
    inputs = read_inputs(text, text_pair, split_into_words=settings.is_split_into_words)
    plan = make_plan(tokenizer, settings, inputs)
    run = encode_in_rust if tokenizer.has_backend else encode_in_python
    rows, segments = run(tokenizer, inputs, settings, plan)
    return Encoded(tokenizer, inputs, settings, plan, tuple(rows), tuple(segments))
