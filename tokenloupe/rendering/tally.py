"""Where a result's positions went: the line and the bar above the tokens."""

from collections import Counter
from typing import NamedTuple

from tokenloupe.core.rows import IGNORED_LABEL, Role
from tokenloupe.core.wording import count
from tokenloupe.encoding.result import Encoded

NEUTRAL = 6
ROLE_COLOURS: dict[Role, int] = {
    "template": NEUTRAL,
    "system": 1,
    "user": 0,
    "assistant": 2,
    "tool": 3,
    "prompt": 0,
    "completion": 2,
    "answer": 2,
}
"""Indices into the palette, whose first six are hues."""
_ROLE_WORDS = {"template": "from the template", "assistant": "reply"}


class Share(NamedTuple):
    tokens: int
    label: str
    look: str
    """Either "special", "padding", "dropped", or an index into the palette."""


def summary(result: Encoded) -> str:
    """For example "36 tokens, 2 trained" or "40 tokens in 3 windows"."""
    line = count(sum(map(len, result.rows)), "token")
    if result.is_estimate:
        line = f"An estimated {line}"
    if len(result.rows) > 1:
        line += f" in {count(len(result.rows), 'row' if result.call_texts.is_batch else 'window')}"
    if has_label_lane(result):
        trained = sum(len(row) - (row.labels or ()).count(IGNORED_LABEL) for row in result.rows)
        line += f", {trained:,} {'labelled' if result.label_names else 'trained'}"
    return line


def has_label_lane(result: Encoded) -> bool:
    """A sequence-to-sequence target has a length of its own, and is drawn as a result of its own."""
    return "labels" in result.column_names


def shares(result: Encoded) -> list[Share]:
    rows = result.rows
    total, padding = sum(map(len, rows)), sum(row.padding for row in rows)
    if result.input.trained_part:
        roles = Counter[Role | None]()
        for row in rows:
            roles.update(row.roles or ())
        words = _ROLE_WORDS | ({"template": "framing, roles and names"} if result.is_estimate else {})
        texts = [Share(roles[role], words.get(role, role), str(colour)) for role, colour in ROLE_COLOURS.items()]
    else:
        inserted = sum(row.special_tokens_mask.count(1) for row in rows)
        second = sum(row.sequence_ids.count(1) for row in rows if row.sequence_ids and len(result.segments) > 1)
        first = "from the text" if result.kind != "ids" else "ordinary"
        texts = [Share(total - inserted - second, first, "0"), Share(second, "from the second text", "1")]
    special = Share(total - padding - sum(share.tokens for share in texts), "special", "special")
    dropped = Share(sum(len(part.input_ids) for row in rows for part in row.dropped), "dropped", "dropped")
    return [share for share in (special, *texts, Share(padding, "padding", "padding"), dropped) if share.tokens]
