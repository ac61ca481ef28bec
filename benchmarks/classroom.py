"""A class typing at once, beside an echo app under the same load: python -m benchmarks.classroom"""

import argparse
import asyncio
import random
import time
from contextlib import suppress
from dataclasses import dataclass, field
from statistics import median, quantiles
from typing import Any
from urllib.parse import urlencode

import orjson
import psutil

import tokenloupe
from benchmarks.harness import ROOT, Server, streamlit_server
from benchmarks.neighbours import NEIGHBOURS, keep_busy
from benchmarks.texts import text_of
from benchmarks.visitor import Visitor
from tokenloupe.loading.catalog import DEFAULT_CHECKPOINT
from tokenloupe.loading.pretrained import import_transformers

_TOKENS = 500


@dataclass
class Pupil:
    text: str
    settings: dict[str, Any]
    waits: list[float] = field(default_factory=list)
    received: list[int] = field(default_factory=list)
    """A hash of the IDs after each edit, to check once the clock has stopped."""

    def text_at(self, edit: int) -> str:
        return f"{edit} {self.text} {edit}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=50)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--echo-seconds", type=int, default=60)
    parser.add_argument("--neighbour", choices=NEIGHBOURS, help="add a visitor who does this over and over")
    arguments = parser.parse_args()
    tokenizer = tokenloupe.load(DEFAULT_CHECKPOINT)
    texts = [text_of(tokenizer, _TOKENS, seed) for seed in range(arguments.clients)]
    slowest = {}
    for name, script, seconds in [
        ("echo", ROOT / "benchmarks" / "echo_app.py", arguments.echo_seconds),
        ("Explore", ROOT / "app.py", arguments.seconds),
    ]:
        pupils = [Pupil(text, _settings(number)) for number, text in enumerate(texts)]
        with streamlit_server(script) as server:
            memory = asyncio.run(_lesson(server, pupils, seconds, None if name == "echo" else arguments.neighbour))
        waits = [wait * 1000 for pupil in pupils for wait in pupil.waits]
        slowest[name] = quantiles(waits, n=20)[-1]
        figures = f"median {median(waits):.1f}, p95 {slowest[name]:.1f}, max {max(waits):.0f}"
        print(f"{name}: {len(waits):,} edits; ms: {figures}")
        print(f"{name}: MB resident at each tenth of the run: {memory}")
    print(f"p95 ratio {slowest['Explore'] / slowest['echo']:.2f} (target 4); wrong results: {_wrong_results(pupils)}")


def _settings(number: int) -> dict[str, Any]:
    return {
        "truncation": True,
        "max_length": 64 + 9 * number,
        "truncation_side": ("left", "right")[number % 2],
        "padding": ("max_length", False, False)[number % 3],
        "add_special_tokens": number % 5 > 0,
    }


async def _lesson(server: Server, pupils: list[Pupil], seconds: int, chore: str | None) -> list[int]:
    visitors = [await Visitor.arrive(server, urlencode(pupil.settings)) for pupil in pupils]
    neighbour = asyncio.create_task(keep_busy(server, chore)) if chore else None
    started, chance = time.monotonic(), random.Random(0)

    async def work(pupil: Pupil, visitor: Visitor) -> None:
        for edit in range(seconds):
            await asyncio.sleep(started + edit + chance.random() - time.monotonic())
            pupil.waits.append(await visitor.type(pupil.text_at(edit)))
            pupil.received.append(hash(tuple(_received_ids(visitor.carried))))

    async def watch_memory() -> list[int]:
        samples = []
        for _ in range(10):
            await asyncio.sleep(seconds / 10)
            samples.append(psutil.Process(server.pid).memory_info().rss // 2**20)
        return samples

    memory = asyncio.create_task(watch_memory())
    await asyncio.gather(*map(work, pupils, visitors))
    if neighbour:
        neighbour.cancel()
        with suppress(asyncio.CancelledError):
            await neighbour
    await memory
    await asyncio.gather(*(visitor.leave() for visitor in visitors))
    return memory.result()


def _received_ids(carried: bytes) -> list[int]:
    rows = orjson.loads(carried)["tokens"]["rows"] if carried else []
    return [one for row in rows for one, at in zip(row["ids"], row["positions"], strict=True) if at is not None]


def _wrong_results(pupils: list[Pupil]) -> int:
    pretrained = import_transformers().AutoTokenizer.from_pretrained(DEFAULT_CHECKPOINT, local_files_only=True)
    wrong = 0
    for pupil in pupils:
        settings = dict(pupil.settings)
        pretrained.truncation_side = settings.pop("truncation_side")
        right = pretrained([pupil.text_at(edit) for edit in range(len(pupil.received))], **settings)["input_ids"]
        wrong += sum(hash(tuple(ids)) != received for ids, received in zip(right, pupil.received, strict=True))
    return wrong


if __name__ == "__main__":
    main()
