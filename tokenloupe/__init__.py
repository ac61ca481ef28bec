"""See exactly what a language model receives for a text, why, and what was lost on the way.

    >>> tok = load("google-bert/bert-base-uncased")
    >>> tok.inspect("tokenisation").to_dict()["rows"][0]["tokens"]
    ['[CLS]', 'token', '##isation', '[SEP]']

The names in `__all__` are the public interface. Every submodule is private.
"""

from tokenloupe.errors import TokenloupeError
from tokenloupe.loading import load

__all__ = ["TokenloupeError", "load"]
__version__ = "0.1.0"
