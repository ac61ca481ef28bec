"""How long each command takes from start to end, beside the least that a script of one's own could do.

python -m benchmarks.commands [NAME ...] [--runs N]

audit_speed.py and watch_speed.py time `audit` and `run` on real work.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from datetime import date
from pathlib import Path
from statistics import median

import tokenloupe
from benchmarks.texts import text_of
from tokenloupe.cli.course_options import load_once
from tokenloupe.learning.course import read_course
from tokenloupe.learning.exercise import tasks_of
from tokenloupe.learning.hand_in import write_hand_in
from tokenloupe.learning.measurements import Measurements
from tokenloupe.learning.progress import Entry, Progress
from tokenloupe.loading.catalog import DEFAULT_CHECKPOINT

_LOAD = f"import sys, transformers; tok = transformers.AutoTokenizer.from_pretrained({DEFAULT_CHECKPOINT!r})"
_ENCODE = f"{_LOAD}; ids = tok(open(sys.argv[1]).read()).input_ids; print(ids, tok.convert_ids_to_tokens(ids))"


def _work(folder: Path) -> dict[str, tuple[list[str], list[str]]]:
    """For each command, its arguments, and those of Python for its baseline."""
    short, long, script, rows = (str(folder / name) for name in ("short.txt", "long.txt", "script.py", "rows.txt"))
    tokenizer = tokenloupe.load(DEFAULT_CHECKPOINT)
    for path, content in ((short, text_of(tokenizer, 25)), (long, text_of(tokenizer, 100_000)), (script, _ENCODE)):
        Path(path).write_text(content, encoding="utf-8")
    Path(rows).write_text("".join(f"Ticket {number} is late.\n" for number in range(100)), encoding="utf-8")
    return {
        "encode": (["encode", "-"], [script, short]),
        "encode-long": (["encode", "-", "--json"], [script, long]),
        "decode": (["decode", "101 7592 102"], ["-c", f"{_LOAD}; print(tok.decode([101, 7592, 102]))"]),
        "check": (["check", DEFAULT_CHECKPOINT], ["-c", _LOAD]),
        "audit": (["audit", rows], ["-c", f"{_LOAD}; tok(open(sys.argv[1]).readlines())", rows]),
        "run": (["run", script, short], [script, short]),
        "fetch": (["fetch", DEFAULT_CHECKPOINT], ["-c", _LOAD]),
        "answers": (["answers", "6", "--seed", "7"], ["-c", _LOAD]),
        "marks": (["marks", *_hand_ins(folder)], ["-c", _LOAD]),
    }


def _hand_ins(folder: Path) -> list[str]:
    """Write the files of a hundred students, who have each answered the whole course."""
    course, entries = read_course(), []
    for name, lesson in course.lessons.items():
        measurements = Measurements(lesson, load_once, course.numbers)
        entries += [
            Entry(lesson=name, seed=seed, task=task.fingerprint, guesses=(task.answer,), outcome="right")
            for seed in (None, 7)
            for task in tasks_of(measurements, name, seed)
            if task.form != "text"
        ]
    paths = [folder / f"{number}.txt" for number in range(100)]
    for path in paths:
        hand_in = write_hand_in(Progress(entries), course, f"Student {path.stem}", 7, date.today())
        path.write_text(hand_in, encoding="utf-8")
    return list(map(str, paths))


def _seconds(arguments: list[str], given: bytes = b"") -> float:
    # An installed package has its bytecode, so a checkout may write its own too.
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], input=given, env=environment, check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        work = _work(Path(folder))
        for name in arguments.names or work:
            command, baseline = work[name]
            given = Path(baseline[-1]).read_bytes() if "-" in command else b""
            both = (["-m", "tokenloupe", *command], baseline)
            # The first run fills the caches, and is left out.
            runs = [[_seconds(one, given) for one in both] for _ in range(arguments.runs + 1)][1:]
            ours, theirs = (median(times) for times in zip(*runs, strict=True))
            ratio = median(one / other for one, other in runs)
            print(f"{name}: {ours:.2f} s, the script {theirs:.2f} s, ratio {ratio:.2f}", flush=True)


if __name__ == "__main__":
    main()
