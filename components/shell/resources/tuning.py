"""Interpreter settings for a server whose visitors all share one GIL."""

import gc
import sys
from functools import cache

from tokenloupe.core.transformers_internals import import_transformers


@cache
def tune_interpreter() -> None:
    import_transformers()
    # Take the imported libraries out of the collector's sight, or each full collection stalls everyone's typing.
    gc.collect()
    gc.freeze()
    # One result holds thousands of tuples, which at the default of 700 would set off several collections.
    gc.set_threshold(5_000, 10, 10)
    # A keystroke needs the GIL dozens of times, and each time waits this long behind someone's long text.
    sys.setswitchinterval(0.0005)
