"""From text and settings to the rows that transformers would return, plus what it would drop."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tokenloupe.encoding.inputs import TextInput, read_inputs
from tokenloupe.encoding.plan import make_plan
from tokenloupe.encoding.python_backend import encode_in_python
from tokenloupe.encoding.result import Encoded
from tokenloupe.encoding.rust_backend import encode_in_rust
from tokenloupe.encoding.settings import Settings

if TYPE_CHECKING:
    from tokenloupe.tokenizer import Tokenizer


def encode(tokenizer: Tokenizer, text: TextInput, text_pair: TextInput | None, settings: Settings) -> Encoded:
    inputs = read_inputs(text, text_pair, split_into_words=settings.is_split_into_words)
    plan = make_plan(tokenizer, settings, inputs)
    run = encode_in_rust if tokenizer.has_backend else encode_in_python
    rows, segments = run(tokenizer, inputs, settings, plan)
    return Encoded(inputs, settings, plan, tuple(rows), tuple(segments))
