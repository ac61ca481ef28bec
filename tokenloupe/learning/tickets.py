"""The support-ticket sample, as the lessons use it. Call these through `tokenizer.derived`, to work them out once."""

import csv
from dataclasses import dataclass

from tokenloupe.auditing import SAMPLE, Audit, Columns, audit
from tokenloupe.core.tokenizer import LoadedTokenizer


@dataclass(frozen=True)
class Duplicate:
    """A test ticket that the model cannot tell from a training ticket."""

    test: str
    training: str


def audit_tickets(tokenizer: LoadedTokenizer) -> Audit:
    return audit(tokenizer, SAMPLE, Columns("text", groups=("label",), split="split"))


def read_tickets() -> list[dict[str, str]]:
    with SAMPLE.path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def find_duplicates(tokenizer: LoadedTokenizer) -> list[Duplicate]:
    tickets = list(zip(read_tickets(), tokenizer.derived(audit_tickets).rows.same_ids.tolist(), strict=True))
    training: dict[int, list[str]] = {}
    for ticket, first_alike in tickets:
        if ticket["split"] == "train":
            training.setdefault(first_alike, []).append(ticket["text"])
    return [
        Duplicate(ticket["text"], ticket["text"] if ticket["text"] in alike else alike[0])
        for ticket, first_alike in tickets
        if ticket["split"] == "test" and (alike := training.get(first_alike))
    ]


def ticket_batches(tokenizer: LoadedTokenizer, size: int, *, by_length: bool) -> list[list[str]]:
    """The texts of each batch that a DataLoader would make: the training split's, then the test split's."""
    tickets = list(zip(read_tickets(), tokenizer.derived(audit_tickets).rows.lengths.tolist(), strict=True))
    if by_length:
        tickets.sort(key=lambda entry: entry[1])
    splits = [[ticket["text"] for ticket, _ in tickets if ticket["split"] == split] for split in ("train", "test")]
    return [texts[start : start + size] for texts in splits for start in range(0, len(texts), size)]
