"""Does the chat template write its generation prompt only when asked, and do replies start with it?"""

from tokenloupe.core.affixes import common_prefix
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.inputs import ChatInput
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import quoted
from tokenloupe.encoding.chat.encoder import render_chat
from tokenloupe.encoding.chat.template import any_of
from tokenloupe.findings.checkpoint.probes import ANSWER, EXCHANGE, QUESTION
from tokenloupe.findings.finding import Finding

CODE = "generation-prompt-disagrees"


def generation_prompt_disagrees(tokenizer: LoadedTokenizer) -> Finding | None:
    if not tokenizer.chat_template:
        return None
    try:
        prompted = render_chat(tokenizer, ChatInput([QUESTION], add_generation_prompt=True)).text
        answered = render_chat(tokenizer, EXCHANGE).text
    except TokenloupeError:
        return None
    _, asked, after_question = prompted.rpartition(QUESTION["content"])
    _, replied, after_reply = answered.rpartition(ANSWER["content"])
    if not asked or not replied:
        return None
    header = _after_closing_token(tokenizer, after_question)
    if header.strip() and after_reply.rstrip().endswith(header.strip()):
        return Finding(
            CODE,
            "The chat template writes the generation prompt when it is not asked to.",
            f"Even a finished conversation ends in {quoted(header, 60)}, so every training example ends with an open "
            "turn. In the template, put that inside {% if add_generation_prompt %}.",
        )
    before_reply = answered[: -len(replied + after_reply)].rpartition(asked)[2]
    if before_reply.startswith(after_question.rstrip(" ")):
        return None
    start = after_question.rfind("<", 0, common_prefix(after_question, before_reply) + 1)
    start = max(start, 0)
    return Finding(
        CODE,
        "A reply does not start with the generation prompt.",
        f"At inference the prompt ends in {quoted(after_question[start:], 60)}, but in a finished conversation "
        f"{quoted(before_reply[start:], 60) if before_reply[start:] else 'nothing'} stands there. Reasoning models "
        "often do this. A trainer that masks by the prompt's length then starts the labels at the wrong token.",
        severity="note",
    )


def _after_closing_token(tokenizer: LoadedTokenizer, text: str) -> str:
    """What follows the token that closes a question. Mistral's [/INST] has nothing after it, and so no header."""
    added = any_of(tuple(token.content for token in tokenizer.added_tokens.values() if token.content.strip()))
    closer = added.match(text.lstrip())
    return text.lstrip()[closer.end() :].lstrip() if closer else text.lstrip()
