"""A data set's template variables. `apply_chat_template` passes over those that a template does not read."""

from dataclasses import replace

from tokenloupe.core.inputs import ChatInput, CompletionInput, Input
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.encoding.chat.messages import ARGUMENTS_OF_EVERY_TEMPLATE
from tokenloupe.encoding.chat.template import template_for
from tokenloupe.encoding.chat.variables import template_variables


def readable_variables(tokenizer: LoadedTokenizer) -> frozenset[str]:
    """Use as `tokenizer.derived(readable_variables)`. A checkpoint can have another template for rows with tools."""
    templates = [template_for(tokenizer), template_for(tokenizer, tools=[])] if tokenizer.chat_template else []
    read = (name for template in templates for name in template_variables(template.source))
    return frozenset([*read, *ARGUMENTS_OF_EVERY_TEMPLATE, "tools"])


def without_unread_variables(tokenizer: LoadedTokenizer, given: Input) -> tuple[Input, frozenset[str]]:
    """Explore would refuse them. Also gives their names."""
    if not isinstance(given, ChatInput | CompletionInput) or not given.variables:
        return given, frozenset()
    unread = frozenset(given.variables) - tokenizer.derived(readable_variables)
    kept = {name: value for name, value in given.variables.items() if name not in unread}
    return replace(given, variables=kept or None), unread
