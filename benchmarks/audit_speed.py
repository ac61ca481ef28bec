"""CPU time and memory of `tokenloupe audit`, beside `tokenizer(rows)` in batches of 1,000. Unix only.

    python benchmarks/audit_speed.py english path/to/banking77/train.csv
    python benchmarks/audit_speed.py xquad path/to/xquad.parquet
    python benchmarks/audit_speed.py unrepeated
    python benchmarks/audit_speed.py scale path/to/banking77/train.csv

The command is measured whole, from starting Python to printing JSON. The baseline is measured for its calls alone,
with the tokenizer loaded and the rows in memory. A run fails if any count differs between the two.
"""

import argparse
import csv
import json
import os
import random
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

BERT = "google-bert/bert-base-uncased"
ENGLISH = [BERT, "FacebookAI/roberta-base", "google-t5/t5-small"]
MULTILINGUAL = ["google-bert/bert-base-multilingual-cased", "FacebookAI/xlm-roberta-base"]
QUERIES_PER_ROW = 3
BATCH = 1000


@dataclass(frozen=True)
class Run:
    report: dict[str, Any]
    cpu_seconds: float
    wall_seconds: float
    peak_megabytes: float


def write_english(queries_path: Path, rows: int, target: Path) -> None:
    """Distinct rows, each of three Banking77 queries, with the label of the first."""
    with queries_path.open(encoding="utf-8", newline="") as source:
        queries = list(csv.DictReader(source))
    chance = random.Random(0)
    seen: set[int] = set()
    with target.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(["text", "category"])
        while len(seen) < rows:
            chosen = chance.sample(queries, QUERIES_PER_ROW)
            text = " ".join(query["text"] for query in chosen)
            if hash(text) not in seen:
                seen.add(hash(text))
                writer.writerow([text, chosen[0]["category"]])


def run_command(path: Path, checkpoint: str, max_length: int, flags: Sequence[str]) -> Run:
    command = [sys.executable, "-m", "tokenloupe", "audit", str(path), "-c", checkpoint, "--json", *flags]
    start = time.perf_counter()
    with subprocess.Popen([*command, "--max-length", str(max_length)], stdout=subprocess.PIPE) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit("The audit failed.")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return Run(json.loads(output), usage.ru_utime + usage.ru_stime, time.perf_counter() - start, megabytes)


def run_baseline(columns: Sequence[list[str]], checkpoint: str, max_length: int) -> tuple[float, dict[str, int]]:
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(checkpoint)
    seconds, unknown_id = 0.0, tokenizer.unk_token_id
    counts = dict.fromkeys(["rows", "tokens", "truncated_rows", "dropped_tokens", "unknown_tokens"], 0)
    for first in range(0, len(columns[0]), BATCH):
        batch = [column[first : first + BATCH] for column in columns]
        start = time.process_time()
        rows = tokenizer(*batch, verbose=False)["input_ids"]
        seconds += time.process_time() - start
        for ids in rows:
            counts["rows"] += 1
            counts["tokens"] += len(ids)
            counts["truncated_rows"] += len(ids) > max_length
            counts["dropped_tokens"] += max(len(ids) - max_length, 0)
            counts["unknown_tokens"] += ids.count(unknown_id)
    return seconds, counts


def compare(path: Path, columns: Sequence[list[str]], checkpoints: list[str], length: int, flags: list[str]) -> None:
    print("| Checkpoint | Tokens | Baseline CPU s | Command CPU s | Ratio | Method |\n|---|--:|--:|--:|--:|---|")
    for checkpoint in checkpoints:
        seconds, counts = run_baseline(columns, checkpoint, length)
        run = run_command(path, checkpoint, length, flags)
        if (ours := {name: run.report[name] for name in counts}) != counts:
            raise SystemExit(f"Counts differ for {checkpoint}: {ours} against {counts}")
        figures = f"{counts['tokens']:,} | {seconds:.1f} | {run.cpu_seconds:.1f} | {run.cpu_seconds / seconds:.2f}"
        print(f"| {checkpoint} | {figures} | {run.report['method']} |", flush=True)


def english(data: Path, scratch: Path, rows: int | None, checkpoints: list[str] | None) -> None:
    write_english(data, rows or 300_000, scratch)
    with scratch.open(encoding="utf-8", newline="") as stream:
        texts = [row["text"] for row in csv.DictReader(stream)]
    compare(scratch, [texts], checkpoints or ENGLISH, 64, ["--group-by", "category"])


def xquad(data: Path, checkpoints: list[str] | None) -> None:
    import pyarrow.parquet as pq

    table = pq.read_table(data)
    flags = ["--text-column", "question", "--pair-column", "context", "--group-by", "language"]
    compare(
        data, [table[name].to_pylist() for name in ("question", "context")], checkpoints or MULTILINGUAL, 384, flags
    )


def unrepeated(scratch: Path, rows: int | None, checkpoints: list[str] | None) -> None:
    """The worst case: made-up words that hardly ever repeat, so that the shortcut has nothing to save."""
    chance = random.Random(0)
    syllables = [start + vowel + end for start in "bcdfghlmnprst" for vowel in "aeiou" for end in ("", "n", "r", "s")]
    texts = [" ".join("".join(chance.choices(syllables, k=3)) for _ in range(20)) for _ in range(rows or 300_000)]
    scratch.write_text("\n".join(["text", *texts]), encoding="utf-8")
    compare(scratch, [texts], checkpoints or [BERT], 64, [])


def scale(data: Path, scratch: Path, rows: int | None, checkpoint: str) -> None:
    print("| Rows | File MB | CPU s | Wall s | Peak MB |\n|--:|--:|--:|--:|--:|")
    for size in (round((rows or 3_000_000) / part) for part in (10, 3, 1)):
        # In a process of its own, because a child's peak memory starts from its parent's.
        subprocess.run([sys.executable, __file__, "write", str(data), "--rows", str(size), "--to", scratch], check=True)
        run = run_command(scratch, checkpoint, 64, ["--group-by", "category"])
        figures = f"{run.cpu_seconds:.1f} | {run.wall_seconds:.1f} | {run.peak_megabytes:.0f}"
        print(f"| {run.report['rows']:,} | {scratch.stat().st_size / 1e6:.0f} | {figures} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("benchmark", choices=("english", "xquad", "unrepeated", "scale", "write"))
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--rows", type=int, help="default: 300,000, or 3,000,000 for scale")
    parser.add_argument("-c", "--checkpoint", action="append", help="may be repeated")
    parser.add_argument("--to", type=Path, default=Path("rows.csv"), help="where `write` puts the English rows")
    arguments = parser.parse_args()
    if arguments.data is None and arguments.benchmark != "unrepeated":
        parser.error("give the path of the data set")
    with TemporaryDirectory() as folder:
        scratch = Path(folder, "rows.csv")
        match arguments.benchmark:
            case "english":
                english(arguments.data, scratch, arguments.rows, arguments.checkpoint)
            case "xquad":
                xquad(arguments.data, arguments.checkpoint)
            case "unrepeated":
                unrepeated(scratch, arguments.rows, arguments.checkpoint)
            case "scale":
                scale(arguments.data, scratch, arguments.rows, (arguments.checkpoint or [BERT])[0])
            case _:
                write_english(arguments.data, arguments.rows or 300_000, arguments.to)


if __name__ == "__main__":
    main()
