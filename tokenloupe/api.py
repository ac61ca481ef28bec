"""`load`, and the objects that users hold."""

import os
from functools import cached_property
from typing import Any, Self

from tokenloupe import loading
from tokenloupe.core.inputs import TextInput
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.encoding import encode
from tokenloupe.encoding.result import Encoded
from tokenloupe.encoding.snippet import write_snippet
from tokenloupe.findings import Finding, find
from tokenloupe.rendering.export import to_dict


class Inspection(Encoded):
    """The rows that the model receives, with the findings on them."""

    @classmethod
    def of(cls, encoded: Encoded) -> Self:
        return cls(**{name: getattr(encoded, name) for name in encoded.__dataclass_fields__})

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        return find(self)

    @property
    def snippet(self) -> str:
        return write_snippet(self)

    def to_dict(self) -> dict[str, Any]:
        """The whole result as plain JSON values."""
        return to_dict(self, self.findings)


class Tokenizer(LoadedTokenizer):
    """A tokenizer that any number of threads can use at once."""

    @classmethod
    def of(cls, loaded: LoadedTokenizer) -> Self:
        return cls(**{name: getattr(loaded, name) for name in loaded.__dataclass_fields__})

    def inspect(self, text: TextInput, text_pair: TextInput | None = None, **settings: object) -> Inspection:
        """Encode a text, a pair or a list of either. Settings have transformers' names, values and defaults."""
        return Inspection.of(encode(self, text, text_pair, **settings))


def load(source: str | os.PathLike[str], **options: Any) -> Tokenizer:
    """Load a tokenizer from a Hub name, a saved folder or its zip, or a vocabulary file. See `loading.load`."""
    return Tokenizer.of(loading.load(source, **options))
