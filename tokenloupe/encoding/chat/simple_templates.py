"""Tell from its source that a chat template is sure to finish, so that a short conversation needs no worker."""

from jinja2 import Environment, TemplateSyntaxError, nodes

_MAX_CHARACTERS = 2_000
# Nothing here calls, repeats or stores a value, so each node does one step for each message.
_SIMPLE_NODES = (
    *(nodes.Output, nodes.TemplateData, nodes.Const, nodes.Name, nodes.Getitem, nodes.Getattr),
    *(nodes.If, nodes.CondExpr, nodes.Compare, nodes.Operand, nodes.And, nodes.Or, nodes.Not),
    *(nodes.Add, nodes.Concat, nodes.For),
)


def is_simple(source: str) -> bool:
    """Tell whether a template is short, and only tests and joins strings, in at most one loop over the messages."""
    if len(source) > _MAX_CHARACTERS:
        return False
    try:
        found = list(Environment().parse(source).find_all(nodes.Node))
    except (TemplateSyntaxError, RecursionError, ValueError):  # The worker says what is wrong with it.
        return False
    loops = [node.iter for node in found if isinstance(node, nodes.For)]
    return loops in ([], [nodes.Name("messages", "load")]) and all(isinstance(node, _SIMPLE_NODES) for node in found)
