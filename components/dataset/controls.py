"""What the sidebar calls its controls, so that a message can name the one that stands for a flag of the command."""

from components.shell.state.dataset import ColumnRole
from tokenloupe.core.messages import Message, Option

COMPARE_WITH = "Compare with"
CHOOSE_COLUMNS = "Choose columns"
READING_OPTIONS = "Reading options"

COLUMN_LABELS: dict[ColumnRole, str] = {
    "text": "Text column",
    "pair": "Second text column",
    "completion": "Completion column",
    "label": "Label column",
    "slice": "Slice column",
    "split": "Split column",
}
READING_LABELS = {
    "format": "Format",
    "encoding": "Encoding",
    "delimiter": "Delimiter",
    "header-line": "Header line",
    "quotes": "Quotation marks",
    "no-quotes": "Quotation marks",
    "sheet": "Sheet",
}
_PLACES = {
    "compare": COMPARE_WITH,
    **{f"{role}-column": f"{CHOOSE_COLUMNS} → {label}" for role, label in COLUMN_LABELS.items()},
    **{name: f"{READING_OPTIONS} → {label}" for name, label in READING_LABELS.items()},
}


def naming_controls(message: Message) -> Message:
    """End a message by saying where the controls for its options are."""
    places = dict.fromkeys(_PLACES[option.name] for option in message.options if option.name in _PLACES)
    if not places:
        return message
    return Message(message.headline, message.detail, f" In the sidebar, see {' and '.join(places)}.")


def is_for_reading(option: Option) -> bool:
    return option.name in READING_LABELS
