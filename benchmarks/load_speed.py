"""How long a tokenizer takes to load, and how long the load keeps other threads from the GIL.

    python -m benchmarks.load_speed [SOURCE ...]

Times are the loading thread's CPU time, the median of three loads after a first. The baseline is `AutoTokenizer` on
the same folder. It needs a system with a clock for each thread, such as Linux.
"""

import gc
import statistics
import sys
import threading
import time
from collections.abc import Callable
from functools import partial

from components.shell.resources.tokenizer_loading import load_in_background
from components.shell.resources.tuning import tune_interpreter
from tokenloupe.core.transformers_internals import import_transformers
from tokenloupe.encoding import encode
from tokenloupe.findings import find
from tokenloupe.loading.options import LoadOptions


def measure(work: Callable[[], object]) -> tuple[float, float]:
    """The seconds that `work` takes, and the most that it takes without letting another thread run."""
    now = partial(time.clock_gettime, time.pthread_getcpuclockid(threading.get_ident()))
    holds, done = [0.0], threading.Event()

    def watch() -> None:
        while not done.is_set():
            start = now()
            time.sleep(0.001)
            holds.append(now() - start)

    gc.collect()
    watcher, start = threading.Thread(target=watch), now()
    watcher.start()
    result = work()
    total = now() - start
    done.set()
    watcher.join()
    del result  # Freeing a model is slow too, and no part of the load.
    return total, max(holds)


def as_the_server_does(source: str) -> object:
    tokenizer = load_in_background(source, LoadOptions(), may_be_path=True)
    return tokenizer, find(encode(tokenizer, "A first keystroke"))


def main() -> None:
    tune_interpreter()
    print("| Tokenizer | Load, s | Longest hold, s | AutoTokenizer: load, s | Its longest hold, s |")
    print("|---|--:|--:|--:|--:|")
    for source in sys.argv[1:] or ["FacebookAI/xlm-roberta-base", "gpt-4o"]:
        folder = load_in_background(source, LoadOptions(), may_be_path=True).origin.folder
        figures: list[float] = []
        for work in (
            partial(as_the_server_does, source),
            partial(import_transformers().AutoTokenizer.from_pretrained, folder),
        ):
            figures += map(statistics.median, zip(*(measure(work) for _ in range(3)), strict=True))
        print(f"| {source} | {' | '.join(f'{figure:.2f}' for figure in figures)} |", flush=True)


if __name__ == "__main__":
    main()
