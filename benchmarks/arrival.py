"""A class opening a lesson's link within ten seconds, beside the echo app: python -m benchmarks.arrival"""

import argparse
import asyncio
import random
import time
from statistics import median, quantiles

from benchmarks.harness import ROOT, Server, streamlit_server
from benchmarks.lesson import LESSONS, Assignment
from benchmarks.visitor import EchoVisitor, LearnVisitor

_SECONDS = 10
_PATIENCE_SECONDS = 120


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=200)
    parser.add_argument("--lesson", choices=LESSONS, default="special-tokens")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    assignment = Assignment.of(arguments.lesson)
    runs = [[_measure(one, arguments.clients) for one in (assignment, None)] for _ in range(arguments.runs)]
    ours, echo = (median(figures) for figures in zip(*runs, strict=True))
    print(f"p95, the median of the runs: {arguments.lesson} {ours:,.0f} ms, echo {echo:,.0f} ms")


def _measure(assignment: Assignment | None, clients: int) -> float:
    """One class on a new server, which runs the echo app if there is no assignment. Returns the p95."""
    with streamlit_server(ROOT / "app.py" if assignment else ROOT / "benchmarks" / "echo_app.py") as server:
        outcomes = asyncio.run(_open_together(server, assignment, clients))
    waits = [outcome * 1000 for outcome in outcomes if isinstance(outcome, float)]
    errors = [repr(outcome) for outcome in outcomes if isinstance(outcome, BaseException)]
    p95 = quantiles(waits, n=20)[-1]
    figures = f"median {median(waits):,.0f}, p95 {p95:,.0f}, max {max(waits):,.0f}"
    name = "lesson" if assignment else "echo"
    print(f"{name}: {len(waits)} served, {len(errors)} errors; ms: {figures}", *set(errors), flush=True)
    return p95


async def _open_together(server: Server, assignment: Assignment | None, clients: int) -> list[float | BaseException]:
    visitors: list[EchoVisitor | LearnVisitor] = []

    async def arrive(delay: float) -> float:
        """Seconds from connecting until the tokens and the exercises have arrived."""
        await asyncio.sleep(delay)
        started = time.perf_counter()
        async with asyncio.timeout(_PATIENCE_SECONDS):
            if assignment is None:
                visitors.append(await EchoVisitor.arrive(server))
            else:
                visitors.append(student := await LearnVisitor.arrive(server, assignment.query))
                exercises = [data for data in student.slots.values() if "feedback" in data]
                has_tokens = assignment.view is None or student.drawn_ids(assignment.view)
                if not has_tokens or 2 * len(exercises) != len(assignment.answers):
                    raise RuntimeError("The lesson came without its tokens or an exercise.")
        return time.perf_counter() - started

    await arrive(0)  # The teacher has opened it, so its checkpoints are loaded.
    chance = random.Random(0)
    delays = [chance.uniform(0, _SECONDS) for _ in range(clients)]
    outcomes = await asyncio.gather(*map(arrive, delays), return_exceptions=True)
    await asyncio.gather(*(visitor.leave() for visitor in visitors))
    return outcomes


if __name__ == "__main__":
    main()
