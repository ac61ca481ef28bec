"""A visitor's latest result, shared by Explore's two fragments and its download buttons."""

from dataclasses import dataclass, field

from cachetools import LRUCache

from components.shell import visit
from components.shell.state.explore import ExploreState
from components.shell.state.workspace import Workspace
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
_results: LRUCache[str, Encoded] = LRUCache(_MOST_KEPT_POSITIONS, lambda result: sum(map(line_length, result.rows)))


@dataclass
class Latest:
    selection: Selection | None = None
    _visitor: str = field(default_factory=lambda: visit.current().token)
    _call: _Call | None = None

    def inspect(self, tokenizer: LoadedTokenizer, state: Workspace) -> Encoded:
        if (call := (tokenizer, state.inputs(), state.settings)) != self._call:
            self._call = call
            _results.pop(self._visitor, None)
        return self.result()

    def result(self) -> Encoded:
        """This also works outside a run, where a download button calls it."""
        assert self._call is not None
        call = tokenizer, inputs, settings = self._call
        if result := _results.get(self._visitor):
            return result
        result = encode(tokenizer, *inputs, **settings.changed())
        if _MOST_KEPT_POSITIONS >= sum(map(line_length, result.rows)) >= _FEWEST_KEPT_POSITIONS and call is self._call:
            _results[self._visitor] = result
        return result


def latest() -> Latest:
    state = ExploreState.current()
    state.latest = state.latest or Latest()
    found: Latest = state.latest
    return found
