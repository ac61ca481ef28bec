"""See exactly what a language model receives for a text, why, and what was lost on the way.

    >>> tok = load("google-bert/bert-base-uncased")
    >>> tok.inspect("tokenisation").to_dict()["rows"][0]["tokens"]
    ['[CLS]', 'token', '##isation', '[SEP]']

The names in `__all__` are the public interface. Every submodule is private.
"""

from tokenloupe.api import load
from tokenloupe.core.errors import TokenloupeError

__all__ = ["TokenloupeError", "load"]
__version__ = "0.1.0"
