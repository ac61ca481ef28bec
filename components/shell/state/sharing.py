"""Write all of Explore's state as a link. links.py reads it."""

from components.shell.state import visit
from components.shell.state.explore import ExploreState
from components.shell.state.links import HIDDEN, OPTIONS
from components.shell.state.workspace import Workspace
from tokenloupe.rendering.links import input_parameters, write_link


def share_link(base: str) -> str:
    workspace, explore = Workspace.current(), ExploreState.current()
    values = {"checkpoint": workspace.checkpoint} | input_parameters(workspace.typed.read(), workspace.settings)
    for name, (owner, choices) in OPTIONS.items():
        if (value := getattr(owner.current(), name)) != choices[0]:
            values[name] = value
    values |= {
        "src_lang": workspace.src_lang,
        "tgt_lang": workspace.tgt_lang,
        "tab": None if explore.tab == "Table" else explore.tab.lower(),
        "split_at": "{}:{}".format(*explore.selection) if explore.selection and explore.tab == "Split" else None,
        "find": (visit.get_text("find") or None) if explore.finds else None,
        "hide": ",".join(name for name, lane in HIDDEN.items() if lane in workspace.hidden) or None,
    }
    return write_link(base, values)
