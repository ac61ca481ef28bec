"""Text that can stand in a live panel, where Streamlit's own cannot."""

from functools import lru_cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from components.shell.live.browser import declare

_mount = declare(__file__)
slot = _mount.slot
_parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])

Node = str | list[Any]
"""Either text, or an element as [tag, attributes, *children]."""


def markdown(source: str, *, key: str) -> None:
    """Users' text must not go in here, unless `as_markdown` has made code of it."""
    _mount(key=key, data={"nodes": nodes_of(source), "look": "plain"})


def text(literal: str, *, key: str, lead: str = "") -> None:
    """`lead` comes first, in bold."""
    opening = [["strong", {}, lead], " "] if lead else []
    _mount(key=key, data={"nodes": [*opening, literal], "look": "literal"})


def caption(literal: str, *, key: str) -> None:
    _mount(key=key, data={"nodes": [literal], "look": "caption"})


@lru_cache(maxsize=1_024)
def nodes_of(source: str) -> list[Node]:
    """Markdown as a tree that nodes.js can draw without reading any HTML."""
    return _children(SyntaxTreeNode(_parser.parse(source)))


def _children(parent: SyntaxTreeNode) -> list[Node]:
    return [node for child in parent.children for node in _nodes(child)]


def _nodes(node: SyntaxTreeNode) -> list[Node]:
    match node.type:
        case "text":
            return [node.content]
        case "softbreak":
            return [" "]
        case "code_inline":
            return [["code", {}, node.content]]
        case "fence" | "code_block":
            return [["pre", {}, node.content]]
        case "image":
            return [["img", {"src": node.attrs["src"], "alt": node.content}]]
        case "link":
            return [["a", {"href": node.attrs["href"], "target": "_blank", "rel": "noreferrer"}, *_children(node)]]
    return _children(node) if node.type == "inline" or node.hidden else [[node.tag, {}, *_children(node)]]
