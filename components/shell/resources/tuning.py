"""Interpreter settings for a server whose visitors all share one GIL."""

import gc
import sys
from functools import cache

from tokenloupe.core.transformers_internals import import_transformers


@cache
def tune_interpreter() -> None:
    import_transformers()
    # Have the garbage collector skip the imported libraries, or each full collection would stall everyone's typing.
    gc.collect()
    gc.freeze()
    # One result holds thousands of tuples, which at the default threshold of 700 would set off several collections.
    gc.set_threshold(5_000, 10, 10)
    # A keystroke needs the GIL dozens of times. Each time, a thread with a long text can keep it waiting this long.
    sys.setswitchinterval(0.0005)
