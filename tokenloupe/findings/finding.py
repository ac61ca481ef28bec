"""What a rule reports."""

from dataclasses import asdict, dataclass
from typing import Any

from tokenloupe.core.errors import Fix

MOST_PLACES = 50


@dataclass(frozen=True)
class Place:
    """Code points `start` to `end` of one input text. Pre-split words count as joined by single spaces."""

    sample: int
    sequence_id: int
    start: int
    end: int


@dataclass(frozen=True)
class Badge:
    """A character that cannot be seen, by name, and what became of it."""

    name: str
    note: str = ""


@dataclass(frozen=True)
class Finding:
    code: str
    headline: str
    """What happened."""
    detail: str
    """Where, why, and what to do about it."""
    places: tuple[Place, ...] = ()
    """At most MOST_PLACES of them."""
    fixes: tuple[Fix, ...] = ()
    badges: tuple[Badge, ...] = ()

    @property
    def message(self) -> str:
        badges = "; ".join(f"{badge.name} ({badge.note})" if badge.note else badge.name for badge in self.badges)
        return f"{self.headline} {self.detail}" + (f" Characters: {badges}." if badges else "")

    def to_dict(self) -> dict[str, Any]:
        return {
            "code": self.code,
            "message": self.message,
            "places": [asdict(place) for place in self.places],
            "fixes": [{"label": fix.label, "changes": dict(fix.changes)} for fix in self.fixes],
        }
