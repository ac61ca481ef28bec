"""The tabs under the tokens. Only the open one is computed."""

from typing import cast

from components.explore import kinds
from components.explore.decode_tab import decode_tab
from components.explore.effects_tab import show_effects
from components.explore.latest import latest
from components.explore.pipeline_tab import show_pipeline
from components.explore.presenting_bar import shows_split
from components.explore.result_panel import result_panel
from components.explore.split_tab import show_split
from components.explore.table_tab import table_tab
from components.shell import frame
from components.shell.state import workspace
from components.shell.state.explore import ExploreState, Tab
from components.widgets.model_view import allow_download
from components.widgets.snippet import snippet_download, snippet_view
from components.widgets.tab_strip import tab_strip
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.encoding.result import Encoded


@frame.fragment
def tabs(tokenizer: LoadedTokenizer) -> None:
    state, explore = workspace.current(), ExploreState.current()
    names = kinds.current().tabs
    if explore.tab not in names:
        explore.tab = "Table"
    if state.present and not shows_split():
        return
    with tab_strip(names, explore.tab, key="explore_tabs", label="Details", on_open=_open):
        match explore.tab:
            case "Table":
                table_tab(tokenizer)
            case "Pipeline":
                result_panel(tokenizer, show_pipeline, key="pipeline")
            case "Split":
                result_panel(tokenizer, show_split, key="split")
            case "Decode":
                decode_tab(tokenizer)
            case "Effects":
                result_panel(tokenizer, show_effects, key="effects")
            case "Code":
                result_panel(tokenizer, _show_code, key="code")
                snippet_download(lambda: latest(tokenizer).result)


def _open(name: str) -> None:
    ExploreState.current().tab = cast(Tab, name)
    if name == "Effects":
        allow_download()


def _show_code(result: Encoded) -> None:
    snippet_view(result, "This gives the result above without Tokenloupe.", key="code")
