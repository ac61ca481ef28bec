"""A visitor's latest result, shared by Explore's two fragments and its download buttons."""

from dataclasses import dataclass, field

import streamlit as st

from components.shell.bounded_cache import BoundedCache
from components.shell.browser import session_token
from components.shell.workspace import Workspace
from components.widgets.token_view import Selection
from tokenloupe.core.inputs import Texts
from tokenloupe.core.settings import Settings
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.encoding import encode
from tokenloupe.encoding.result import Encoded
from tokenloupe.rendering.strip import line_length

_Call = tuple[LoadedTokenizer, tuple[Texts, Texts | None], Settings]

# Scrolling a long text must not tokenize it again, but a room full of long texts must not fill the memory either.
_MOST_KEPT_POSITIONS = 600_000
_FEWEST_KEPT_POSITIONS = 1_000
_results: BoundedCache[Encoded] = BoundedCache(_MOST_KEPT_POSITIONS)


@dataclass
class Latest:
    selection: Selection | None = None
    _visitor: str = field(default_factory=session_token)
    _call: _Call | None = None

    def inspect(self, tokenizer: LoadedTokenizer, state: Workspace) -> Encoded:
        if (call := (tokenizer, state.inputs(), state.settings)) != self._call:
            self._call = call
            _results.discard(self._visitor)
        return self.result()

    def result(self) -> Encoded:
        """This also works outside a run, where a download button calls it."""
        assert self._call is not None
        call = tokenizer, inputs, settings = self._call
        if result := _results.get(self._visitor):
            return result
        result = encode(tokenizer, *inputs, **settings.changed())
        if (positions := sum(map(line_length, result.rows))) >= _FEWEST_KEPT_POSITIONS and call is self._call:
            _results.put(self._visitor, result, positions)
        return result


def latest() -> Latest:
    if "explore_latest" not in st.session_state:
        st.session_state["explore_latest"] = Latest()
    found: Latest = st.session_state["explore_latest"]
    return found
