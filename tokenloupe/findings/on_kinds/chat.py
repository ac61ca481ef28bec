"""What a chat template does not do."""

from tokenloupe.core.errors import Fix
from tokenloupe.core.wording import listing, quoted
from tokenloupe.encoding.chat.rendering import Omission, Rendering
from tokenloupe.encoding.result import Encoded
from tokenloupe.findings.finding import Finding
from tokenloupe.findings.on_rows.cases import Case

_ADVICE = {
    "tools": "It never reads tools: describe them in the system message, or use a template for tool calling.",
    "documents": "It never reads documents: put them in a message, or use a template for retrieval.",
    "tool call": "It does not write tool_calls: put the call in the content, or use a template for tool calling.",
    "message": "Use a role that it writes. Some take content only as a string, and others only as a list of parts.",
    "part": "It writes only text. Use a model that takes such parts.",
    "reasoning": "Templates commonly keep the reasoning of the last reply only, or none.",
}


def template_drops_input(encoded: Encoded, _: list[Case]) -> Finding:
    chat = encoded.chat
    assert chat is not None
    shown = [one for one in chat.dropped if one.what != "reasoning"] or list(chat.dropped)
    return Finding(
        "template-drops-input",
        f"The model does not see {listing([_name(chat, one) for one in shown], 4)}.",
        f"The template leaves that out without an error. {' '.join(dict.fromkeys(_ADVICE[one.what] for one in shown))}",
    )


def no_generation_block(encoded: Encoded, _: list[Case]) -> Finding:
    return Finding(
        "no-generation-block",
        "This template marks no replies, so transformers' own assistant mask is all zeros.",
        "The labels shown here are derived: each reply, from the end of the generation prompt through its closing "
        "token. To train on replies only, put {% generation %} and {% endgeneration %} around them in the template.",
    )


def no_reply(encoded: Encoded, _: list[Case]) -> Finding:
    assert encoded.chat is not None
    if misnamed := [quoted(role) for role in encoded.chat.conversation.misnamed_replies]:
        return Finding(
            "no-reply",
            f"A message with the role {listing(misnamed)} is not trained.",
            "Only the role “assistant” counts as a reply. Write it exactly so, in lower case.",
        )
    return Finding(
        "no-reply",
        "No message is a reply, and the model is not asked for one.",
        "To train, add a message with the role “assistant”. To generate, add the generation prompt.",
        fixes=()
        if encoded.kind == "completion"
        else (Fix("Add the generation prompt", {"add_generation_prompt": True}),),
    )


def _name(chat: Rendering, omission: Omission) -> str:
    if omission.message is None:
        return f"the {omission.what}"
    message, role = f"message {omission.message + 1:,}", chat.conversation.messages[omission.message]["role"]
    if omission.what == "message":
        return f"{message} (role {quoted(role)})"
    return f"the {'part that is not text' if omission.what == 'part' else omission.what} in {message}"
