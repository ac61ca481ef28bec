"""Write Python that reproduces a result with the tokenizer's own library."""

from tokenloupe.core.python_code import literal, loading_lines
from tokenloupe.core.settings import Settings
from tokenloupe.encoding.chat.estimate import NOT_COUNTED, REPLY_TOKENS
from tokenloupe.encoding.chat.messages import texts_of
from tokenloupe.encoding.kinds import ENCODERS
from tokenloupe.encoding.result import Encoded

_TIKTOKEN_SETTINGS = {
    "add_special_tokens",
    "split_special_tokens",
    "truncation",
    "truncation_side",
    "max_length",
    "stride",
    "return_overflowing_tokens",
}


def write_snippet(result: Encoded) -> str:
    """Code that leaves its result in `encoding`."""
    origin = result.tokenizer.origin
    if origin.tiktoken_name and (result.is_estimate or _suits_tiktoken(result)):
        return "\n".join([*_tiktoken_lines(result, origin.tiktoken_name), "print(encoding)", ""])
    body = ENCODERS[result.input.kind].snippet_lines(result, result.input)
    loading = loading_lines(origin, result.settings if result.kind != "ids" else Settings())
    return "\n".join(["from transformers import AutoTokenizer", "", *loading, "", *body, "print(encoding)", ""])


def _suits_tiktoken(result: Encoded) -> bool:
    """tiktoken encodes one text. For anything else, the same IDs come from a converted folder."""
    is_one_text = len(result.texts) == 1 and isinstance(result.call_texts.text, str) and not result.rows[0].roles
    return is_one_text and result.settings.changed().keys() <= _TIKTOKEN_SETTINGS


def _tiktoken_lines(result: Encoded, name: str) -> list[str]:
    row, is_plain = result.rows[0], result.settings.split_special_tokens
    call = "tokenizer.encode_ordinary(text)" if is_plain else 'tokenizer.encode(text, allowed_special="all")'
    opening = ["import tiktoken", "", f"tokenizer = tiktoken.get_encoding({literal(name)})", ""]
    if result.is_estimate:
        opening, call = [*opening, *_estimate_lines(result)], "ids"
    else:
        opening.append(f"text = {literal(result.call_texts.text)}")
    if result.settings.return_overflowing_tokens:
        return [*opening, *([] if result.is_estimate else [f"ids = {call}"]), *_window_lines(result)]
    cut = "" if not row.dropped else f"[:{len(row)}]" if row.dropped[0].side == "right" else f"[-{len(row)}:]"
    return [*opening, f'encoding = {{"input_ids": {call}{cut}}}']


def _estimate_lines(result: Encoded) -> list[str]:
    """Code that leaves a conversation's tokens in `ids`. Each message is cut down to what the rule counts."""
    assert result.chat is not None
    counted = (
        {name: message[name] for name in ("role", "name") if name in message} | {"content": "".join(texts_of(message))}
        for message in result.chat.conversation.messages
    )
    return [
        "messages = [",
        *(f"    {literal(message)}," for message in counted),
        "]",
        f"# This is an estimate by OpenAI's published rule. {NOT_COUNTED}",
        "# None stands for a framing token, whose ID and place are not published.",
        "ids = []",
        "for message in messages:",
        "    for value in message.values():",
        "        ids += [None, *tokenizer.encode_ordinary(value)]",
        "    ids.append(None)",
        f"ids += [None] * {REPLY_TOKENS}  # These start the reply.",
        'print("An estimated", len(ids), "tokens")',
    ]


def _window_lines(result: Encoded) -> list[str]:
    rule = result.plan.truncation
    if rule is None or len(result.rows) == 1:
        return ['encoding = {"input_ids": [ids]}']
    window = "ids[skip : skip + size]" if rule.side == "right" else "ids[: len(ids) - skip][-size:]"
    return [
        f"size, stride = {len(result.rows[0])}, {rule.stride}",
        f"windows = [{window} for skip in range(0, len(ids) - stride, size - stride)]",
        'encoding = {"input_ids": windows}',
    ]
