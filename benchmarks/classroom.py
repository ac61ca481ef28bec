"""A class typing at once, beside an echo app under the same load: python -m benchmarks.classroom

In a lesson, the baseline is the same class on Explore. With a neighbour, it is the same class without one.
"""

import argparse
import asyncio
import gc
import random
import time
from contextlib import suppress
from dataclasses import dataclass, field
from statistics import median, quantiles
from typing import Any
from urllib.parse import urlencode

import psutil

import tokenloupe
from benchmarks.harness import ROOT, Server, streamlit_server
from benchmarks.lesson import LESSONS, Assignment
from benchmarks.neighbours import NEIGHBOURS, keep_busy
from benchmarks.texts import text_of
from benchmarks.visitor import EchoVisitor, ExploreVisitor, LearnVisitor
from tokenloupe.core.transformers_internals import import_transformers
from tokenloupe.loading.catalog import DEFAULT_CHECKPOINT

_SECONDS_PER_ANSWER = 30


@dataclass
class Pupil:
    text: str
    settings: dict[str, Any]
    waits: list[float] = field(default_factory=list)
    received: list[int] = field(default_factory=list)
    """A hash of the IDs after each edit, to check once the clock has stopped."""
    exhibits: list[int] = field(default_factory=list)
    """In a lesson that shows something other than BERT's IDs, a hash of its exhibits after each edit."""
    differences: int = 0
    """How many of those differ from what a lone visitor is shown."""
    verdicts: list[bool] = field(default_factory=list)
    """For each answer to an exercise, whether it got the feedback that it should."""

    def text_at(self, edit: int) -> str:
        return f"{edit} {self.text}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=50)
    parser.add_argument("--tokens", type=int, default=500, help="in each client's text")
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--baseline-seconds", type=int, help="default: the same")
    parser.add_argument("--runs", type=int, default=3)
    work = parser.add_mutually_exclusive_group()
    work.add_argument("--lesson", nargs="+", choices=LESSONS, help="type and answer in this lesson")
    work.add_argument("--neighbour", nargs="+", choices=NEIGHBOURS, help="add a visitor who does this")
    arguments = parser.parse_args()
    tokenizer = tokenloupe.load(DEFAULT_CHECKPOINT)
    texts = [text_of(tokenizer, arguments.tokens, seed) for seed in range(arguments.clients)]
    gc.disable()  # A collection stops every client in this process for 30 ms, which would count as the server's wait.
    ratios: dict[str, list[float]] = {name: [] for name in arguments.lesson or arguments.neighbour or ["Explore"]}
    for _ in range(arguments.runs):
        seconds = arguments.baseline_seconds or arguments.seconds
        baseline = _measure("echo" if "Explore" in ratios else "Explore", texts, seconds)
        for name, found in ratios.items():
            found.append(_measure(name, texts, arguments.seconds) / baseline)
    for name, found in ratios.items():
        print(f"{name}: p95 ratio {median(found):.2f} (runs {', '.join(f'{one:.2f}' for one in found)})")


def _measure(name: str, texts: list[str], seconds: int) -> float:
    """One class on a new server: on the echo app, on Explore, in a lesson, or with a neighbour. Returns the p95."""
    gc.collect()
    assignment = Assignment.of(name) if name in LESSONS else None
    pupils = [Pupil(text, assignment.settings if assignment else _settings(at)) for at, text in enumerate(texts)]
    with streamlit_server(ROOT / "benchmarks" / "echo_app.py" if name == "echo" else ROOT / "app.py") as server:
        megabytes = asyncio.run(_teach(server, name, pupils, seconds, assignment))
    waits = [wait * 1000 for pupil in pupils for wait in pupil.waits]
    p95 = quantiles(waits, n=20)[-1]
    wrong = "" if name == "echo" else f"; {_wrong_results(pupils)} wrong"
    figures = f"median {median(waits):.1f}, p95 {p95:.1f}, max {max(waits):.0f}"
    answers = sum(len(pupil.verdicts) for pupil in pupils)
    done = f"{len(waits) - answers:,} edits" + (f" and {answers:,} answers" if answers else "")
    print(f"{name}: {done}; ms: {figures}; {min(megabytes)} to {max(megabytes)} MB{wrong}", flush=True)
    return p95


def _settings(number: int) -> dict[str, Any]:
    return {
        "truncation": True,
        "max_length": 64 + 9 * (number % 50),
        "truncation_side": ("left", "right")[number % 2],
        "padding": ("max_length", False, False)[number % 3],
        "add_special_tokens": number % 5 > 0,
    }


async def _teach(
    server: Server, name: str, pupils: list[Pupil], seconds: int, assignment: Assignment | None
) -> list[int]:
    """Returns samples of the memory that the server and its workers hold."""
    kind = EchoVisitor if name == "echo" else LearnVisitor if assignment else ExploreVisitor
    visitors = [
        await kind.arrive(server, assignment.query if assignment else urlencode(pupil.settings)) for pupil in pupils
    ]
    is_ready, view = asyncio.Event(), assignment.view if assignment else "tokens"
    neighbour = asyncio.create_task(keep_busy(server, name, is_ready)) if name in NEIGHBOURS else None
    if neighbour:
        await asyncio.wait_for(is_ready.wait(), 120)
    started, chance = time.monotonic(), random.Random(0)

    async def work(pupil: Pupil, visitor: EchoVisitor | ExploreVisitor) -> None:
        turn = chance.randrange(_SECONDS_PER_ANSWER)
        for edit in range(seconds):
            await asyncio.sleep(started + edit + chance.random() - time.monotonic())
            pupil.waits.append(await visitor.type(pupil.text_at(edit)))
            if view and isinstance(visitor, ExploreVisitor):
                pupil.received.append(hash(tuple(visitor.drawn_ids(view))))
            elif isinstance(visitor, LearnVisitor):
                pupil.exhibits.append(visitor.exhibits())
            if assignment and isinstance(visitor, LearnVisitor) and edit % _SECONDS_PER_ANSWER == turn:
                # One who has finished checks the last answer again.
                fingerprint, given, due = assignment.answers[min(len(pupil.verdicts), len(assignment.answers) - 1)]
                wait, tone = await visitor.answer(fingerprint, given)
                pupil.waits.append(wait)
                pupil.verdicts.append(tone == due)

    async def watch_memory() -> list[int]:
        samples, process = [], psutil.Process(server.pid)
        for _ in range(10):
            await asyncio.sleep(seconds / 10)
            with suppress(psutil.NoSuchProcess):
                samples.append(sum(one.memory_info().rss for one in [process, *process.children()]) // 2**20)
        return samples

    memory = asyncio.create_task(watch_memory())
    await asyncio.gather(*map(work, pupils, visitors))
    if neighbour:
        neighbour.cancel()
        with suppress(asyncio.CancelledError):
            await neighbour
    await memory
    await asyncio.gather(*(visitor.leave() for visitor in visitors))
    if assignment and not view:
        await _replay_alone(await LearnVisitor.arrive(server, assignment.query), pupils)
    return memory.result()


async def _replay_alone(visitor: LearnVisitor, pupils: list[Pupil]) -> None:
    for pupil in pupils:
        for edit, shown in enumerate(pupil.exhibits):
            await visitor.type(pupil.text_at(edit))
            pupil.differences += visitor.exhibits() != shown
    await visitor.leave()


def _wrong_results(pupils: list[Pupil]) -> int:
    pretrained = import_transformers().AutoTokenizer.from_pretrained(DEFAULT_CHECKPOINT, local_files_only=True)
    wrong = sum(pupil.verdicts.count(False) + pupil.differences for pupil in pupils)
    for pupil in (one for one in pupils if one.received):
        settings = dict(pupil.settings)
        pretrained.truncation_side = settings.pop("truncation_side", "right")
        right = pretrained([pupil.text_at(edit) for edit in range(len(pupil.received))], **settings)["input_ids"]
        wrong += sum(hash(tuple(ids)) != received for ids, received in zip(right, pupil.received, strict=True))
    return wrong


if __name__ == "__main__":
    main()
