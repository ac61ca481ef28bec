"""A visitor's choices: one typed object for each page, and the workspace that all pages share.

The browser tab keeps a copy of each, and hands it back after a reload or a restart of the server.

    class BatchState(State):
        has_pairs: bool = False

    st.toggle("Pairs", **BatchState.current().bind("has_pairs"))
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any, Self, cast

from pydantic import BaseModel, ConfigDict, Field, PlainSerializer, PlainValidator

from components.shell.state import visit
from components.shell.state.synced import synced
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.settings import Settings

FORMAT_VERSION = 1
"""A class's name and its fields' names are the stored format."""

SavedSettings = Annotated[
    Settings,
    PlainValidator(lambda value: value if isinstance(value, Settings) else Settings.from_mapping(dict(value))),
    PlainSerializer(Settings.changed),
]


def unsaved(default_factory: Callable[[], Any] = lambda: None) -> Any:
    """A field that stays on the server and ends with the visit, such as a tokenizer or a running job."""
    return Field(default_factory=default_factory, exclude=True)


class State(BaseModel):
    model_config = ConfigDict(arbitrary_types_allowed=True)

    @classmethod
    def current(cls) -> Self:
        own, name = visit.current(), cls.__name__
        if name not in own.states:
            own.states.setdefault(name, cls.as_kept())
        return cast(Self, own.states[name])

    def bind(self, field: str) -> dict[str, Any]:
        """Keyword arguments for a widget that shows a field and changes it."""
        kind = type(self)
        return synced(field, getattr(self, field), lambda value: setattr(kind.current(), field, value), kind.__name__)

    @classmethod
    def as_kept(cls) -> Self:
        """Read what the browser kept, field by field, so that one bad value does not cost the rest."""
        state, saved = cls(), visit.current().saved_states.get(cls.__name__, {})
        for name, field in cls.model_fields.items():
            if name in saved and not field.exclude:
                with suppress(ValueError, TypeError, TokenloupeError):
                    setattr(state, name, getattr(cls.model_validate({name: saved[name]}), name))
        return state


def to_saved(own: visit.Visit) -> dict[str, Any]:
    """For the browser to keep: what differs from the defaults."""
    dumps = {name: state.model_dump(mode="json", exclude_defaults=True) for name, state in own.states.copy().items()}
    return own.saved_states | dumps
