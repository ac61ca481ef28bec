"""Packed rows, which hold several examples one after another. The model must be able to tell where each one starts."""

from collections.abc import Iterator, Sequence

from tokenloupe.core.rows import IGNORED_LABEL, Row
from tokenloupe.core.wording import count, listing
from tokenloupe.encoding.result import Encoded
from tokenloupe.findings.fault import BareRow, Case, Fault
from tokenloupe.findings.finding import Finding, Rule
from tokenloupe.findings.places import cells_of, named, within

# What is left of a split document can be as short as its closing token and a line feed.
_MAX_LEFTOVER = 2


def whole_examples(row: BareRow) -> list[tuple[int | None, range]]:
    """Return the number and the positions of each example that is long enough to be judged by itself."""
    return [(number, example) for number, example in enumerate(row.examples) if len(example) > _MAX_LEFTOVER]


def boundary_faults(row: Row) -> Iterator[Fault]:
    """Check that all the fields that say where the examples start, such as `position_ids`, agree and fit the row."""
    stated = row.example_starts.values()
    if len(set(map(tuple, stated))) > 1 or any(starts and starts[-1] > len(row) for starts in stated):
        disputed = set.union(*map(set, stated)) - set.intersection(*map(set, stated))
        yield Fault("positions-disagree", positions=sorted(at for at in disputed if at < len(row)))


def positions_disagree(encoded: Encoded, cases: list[Case]) -> Finding:
    row = cases[0].row
    by_starts: dict[tuple[int, ...], list[str]] = {}
    for name, starts in row.example_starts.items():
        by_starts.setdefault(tuple(starts), []).append(name)
    said = "; ".join(
        f"by {listing(names)}, at {listing([f'{at:,}' for at in starts], 6)}" for starts, names in by_starts.items()
    )
    contradicted = "one another" if len(by_starts) > 1 else "its length"
    return Finding(
        "positions-disagree",
        f"The fields that mark the examples{within(encoded, cases)} contradict {contradicted}.",
        f"The row has {count(len(row), 'token')}, and examples start, {said}. One example may then attend to another. "
        "Make all of these fields from the same lengths, after any truncation.",
        cells=cells_of(encoded, cases, "position_ids"),
    )


def crossing_labels(row: BareRow, labels: Sequence[int]) -> Iterator[Fault]:
    """Find each example after the first whose first token is trained."""
    for number, example in enumerate(row.examples):
        if number and labels[example.start] != IGNORED_LABEL:
            yield Fault("label-crosses-examples", positions=[example.start], example=number)


def label_crosses_examples(encoded: Encoded, cases: list[Case]) -> Finding:
    return Finding(
        "label-crosses-examples",
        f"The first token of {named(encoded, cases)} is trained.",
        "The model shifts the labels, so it is asked to predict that token from the end of the example before. "
        "Set the label at the start of each example to -100.",
        cells=cells_of(encoded, cases, "labels"),
    )


RULES = {
    "positions-disagree": Rule("error", "The examples' boundaries disagree", explain=positions_disagree),
    "label-crosses-examples": Rule("warning", "A label crosses two examples", explain=label_crosses_examples),
}
