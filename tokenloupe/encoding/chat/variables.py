"""Find and check the variables that a chat template reads, such as enable_thinking."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from difflib import get_close_matches
from functools import lru_cache

from jinja2 import TemplateError, meta, nodes

from tokenloupe.core.errors import Fix, TokenloupeError
from tokenloupe.core.settings import DEFAULTS
from tokenloupe.core.transformers_internals import compile_template
from tokenloupe.core.wording import first_line, listing, quoted, visible
from tokenloupe.encoding.chat.messages import ARGUMENTS_OF_EVERY_TEMPLATE, Conversation
from tokenloupe.encoding.chat.template import TemplateFailedError
from tokenloupe.encoding.chat.worker import run_template_work

_SET_BY_THE_CALL = ("messages", "tools", "add_generation_prompt")


def template_variables(source: str) -> tuple[str, ...]:
    """List the variables that a user can set for a template: all that it reads, apart from special tokens."""
    return tuple(name for name in _read_in_worker(source) if not name.endswith("_token"))


def with_known_variables(source: str, conversation: Conversation, keywords: Collection[str]) -> Conversation:
    """Remove the variables that the template does not read, with a remark. If one is among `keywords`, refuse it."""
    if not conversation.variables:
        return conversation
    known = (*_read_in_worker(source), *ARGUMENTS_OF_EVERY_TEMPLATE)
    unread = [name for name in conversation.variables if name not in known]
    if refused := [name for name in unread if name in keywords]:
        offered = template_variables(source)
        reads = f"It reads {listing(offered, 8)}." if offered else "It reads no variables."
        others = {name: value for name, value in conversation.variables.items() if name != refused[0]}
        close = get_close_matches(refused[0], [*DEFAULTS, *known], n=1)
        raise TokenloupeError(
            f"There is no setting named {visible(refused[0])}, and the chat template does not read it.",
            (f"Did you mean {close[0]}?" if close else f"{reads} Leave this one out."),
            fixes=[Fix(f"Leave out {visible(refused[0])}", {"variables": others or None})],
        )
    remarks = [f"The template does not read {listing([quoted(name) for name in unread])}."] if unread else []
    variables = {name: value for name, value in conversation.variables.items() if name in known}
    return replace(conversation, variables=variables, remarks=(*conversation.remarks, *remarks))


@lru_cache(maxsize=32)
def _read_in_worker(source: str) -> tuple[str, ...]:
    return run_template_work(_variables_read, source) if source else ()


def _variables_read(source: str) -> tuple[str, ...]:
    try:
        tree = compile_template(source).environment.parse(source)
    except TemplateError as error:
        raise TemplateFailedError(f"The chat template is not valid Jinja: {first_line(error)}.", "Repair it.") from None
    # Jinja also calls a name undeclared if it is set inside an `if`. We count it only if it is read before it is set.
    first_uses = dict(reversed(list(_uses(tree))))
    undeclared = meta.find_undeclared_variables(tree) - set(_SET_BY_THE_CALL)
    own_macros = {macro.name for macro in tree.find_all(nodes.Macro)}
    return tuple(sorted(name for name in undeclared - own_macros if first_uses.get(name) == "load"))


def _uses(node: nodes.Node) -> Iterator[tuple[str, str]]:
    """Yield each use of a name in the order of running, with "load" if it is read or "store" if it is set."""
    if isinstance(node, nodes.Name):
        yield node.name, node.ctx
    for child in (node.node, node.target) if isinstance(node, nodes.Assign) else node.iter_child_nodes():
        yield from _uses(child)
