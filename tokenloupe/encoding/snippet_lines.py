"""The lines of a snippet that depend on the kind of input. They follow those that load `tokenizer`."""

from collections.abc import Mapping, Sequence

from tokenloupe.core.columns import IGNORED_LABEL, MODEL_INPUTS
from tokenloupe.core.inputs import ChatInput, CompletionInput, IdsInput, PairInput, TextInput, WordsInput
from tokenloupe.core.python_code import call_arguments, call_line, literal
from tokenloupe.core.rows import Row
from tokenloupe.encoding.answer_snippet import answer_lines
from tokenloupe.encoding.chat.messages import read_conversation, read_variables
from tokenloupe.encoding.completion import masks_common_prefix
from tokenloupe.encoding.default_prompt import prompt_under
from tokenloupe.encoding.result import Encoded

_CHAT_ARGUMENTS = ("padding", "truncation", "max_length")


def for_text(result: Encoded, given: TextInput) -> list[str]:
    return _call_lines(result, {"text": given.text})


def for_pair(result: Encoded, given: PairInput) -> list[str]:
    return [*_call_lines(result, {"text": given.text, "text_pair": given.text_pair}), *answer_lines(result, given)]


def for_words(result: Encoded, given: WordsInput) -> list[str]:
    lines = _call_lines(result, {"text": result.call_texts.text, "text_pair": result.call_texts.text_pair})
    return lines if result.rows[0].labels is None else [*lines, *_word_label_lines(result, given)]


def _call_lines(result: Encoded, texts: Mapping[str, object]) -> list[str]:
    arguments = [name for name, value in texts.items() if value is not None]
    lines = []
    if prompt_under(result.tokenizer, result.settings):
        lines.append("# The text starts with the default prompt, which sentence-transformers adds by itself.")
        texts = {**texts, "text": result.call_texts.text}
    lines += [f"{name} = {literal(texts[name])}" for name in arguments]
    if result.target:
        lines.append(f"text_target = {literal(result.target.call_texts.text)}")
        arguments.append("text_target=text_target")
    return [*lines, call_line("encoding = tokenizer", arguments, call_arguments(result.settings))]


def _word_label_lines(result: Encoded, given: WordsInput) -> list[str]:
    lines = [f"id2label = {dict(sorted(result.label_names.items()))!r}"]
    row = result.rows[0]
    if given.every_piece or result.call_texts.text_pair or not _starts_at_the_start(result):
        return [*lines, _literal_labels(result)]
    by_word = dict(reversed(list(zip(row.word_ids or (), row.labels or (), strict=True))))
    word_labels = [by_word.get(word, IGNORED_LABEL) for word in range(len(result.segments[0].source))]
    return [
        *lines,
        f"word_labels = {word_labels}",
        "word_ids = encoding.word_ids()",
        'encoding["labels"] = [',
        "    -100 if word is None or word == previous else word_labels[word]",
        "    for word, previous in zip(word_ids, [None, *word_ids])",
        "]",
    ]


def for_chat(result: Encoded, given: ChatInput) -> list[str]:
    assert result.chat is not None
    conversation, arguments = result.chat.conversation, call_arguments(result.settings)
    lines, positional = _list_lines("messages", conversation.messages), ["messages"]
    if conversation.tools is not None:
        lines += _list_lines("tools", conversation.tools)
        positional.append("tools=tools")
    if given.chat_template:
        lines.append(f"chat_template = {literal(given.chat_template)}")
        positional.append("chat_template=chat_template")
    del arguments["add_special_tokens"]
    keywords: dict[str, object] = {"add_generation_prompt": True} if given.add_generation_prompt else {}
    keywords |= {**conversation.variables, "return_dict": True}
    keywords |= {name: arguments.pop(name) for name in _CHAT_ARGUMENTS if name in arguments}
    has_labels = result.rows[0].labels is not None
    has_mask = has_labels and result.chat.has_generation_blocks and not result.tokenizer.lacks
    has_mask = has_mask and not result.chat.breaks and not result.settings.return_overflowing_tokens
    if has_mask:
        keywords["return_assistant_tokens_mask"] = True
    elif given.sanitize_control_tokens not in (None, result.tokenizer.sanitizes_control_tokens):
        keywords["sanitize_control_tokens"] = given.sanitize_control_tokens
    other = {"tokenizer_kwargs": arguments} if arguments else {}
    lines.append(call_line("encoding = tokenizer.apply_chat_template", positional, {**keywords, **other}))
    if has_mask:
        pairs = 'zip(encoding["input_ids"], encoding["assistant_masks"])'
        lines.append(f'encoding["labels"] = [\n    token if trained else -100\n    for token, trained in {pairs}\n]')
    elif has_labels:
        lines += ["# transformers cannot mark the replies here, so Tokenloupe derived them.", _literal_labels(result)]
    return lines


def for_completion(result: Encoded, given: CompletionInput) -> list[str]:
    assert result.prompt is not None
    if result.is_preference_pair or masks_common_prefix(given):
        return _trainer_lines(result, given)
    lines = [
        f"prompt = {literal(given.prompt)}",
        f"completion = {literal(given.completion)}",
        call_line("encoding = tokenizer", ["prompt + completion"], call_arguments(result.settings)),
    ]
    if not _starts_at_the_start(result) or result.rows[0].padding or result.rows[0].dropped:
        return [*lines, _literal_labels(result)]
    return [
        *lines,
        call_line("prompt_ids = tokenizer", ["prompt"], call_arguments(result.prompt.settings)) + '["input_ids"]',
        'encoding["labels"] = [',
        "    -100 if position < len(prompt_ids) else token",
        '    for position, token in enumerate(encoding["input_ids"])',
        "]",
    ]


def _trainer_lines(result: Encoded, given: CompletionInput) -> list[str]:
    """The rows as a trainer makes them. `encoding` holds one list for each row."""
    completions = [given.completion, given.rejected][: len(result.sides) or 1]
    arguments = call_arguments(result.settings)
    if result.chat:
        del arguments["add_special_tokens"]
        variables = {**result.chat.conversation.variables, "tools": result.chat.conversation.tools}
        variables["chat_template"] = read_variables(given.variables).get("chat_template")
        lines = [
            *_list_lines("prompt", read_conversation(given.prompt).messages),
            *_list_lines("completions", [read_conversation(one).messages for one in completions]),
            f"options = {dict(filter(lambda item: item[1] is not None, variables.items()), tokenize=False)!r}",
            "texts = [tokenizer.apply_chat_template(prompt + one, **options) for one in completions]",
            "prompt = tokenizer.apply_chat_template(prompt, add_generation_prompt=True, **options)",
        ]
        arguments["add_special_tokens"] = False
    else:
        ended = "one.removesuffix(tokenizer.eos_token) + tokenizer.eos_token" if given.trainer else "one"
        lines = [f"prompt = {literal(given.prompt)}", *_list_lines("completions", completions)]
        lines.append(f"texts = [prompt + {ended} for one in completions]")
    lines.append(call_line("encoding = tokenizer", ["texts"], arguments))
    if not _starts_at_the_start(result) or any(row.padding or row.dropped for row in result.rows):
        return [*lines, f'encoding["labels"] = {[list(row.labels or ()) for row in result.rows]}']
    assert result.prompt is not None
    lines.append(call_line("prompt_ids = tokenizer", ["prompt"], call_arguments(result.prompt.settings)) + ".input_ids")
    lines.append("masked = len(prompt_ids)")
    if masks_common_prefix(given):
        lines += ["while any(ids[:masked] != prompt_ids[:masked] for ids in encoding.input_ids):", "    masked -= 1"]
    return [*lines, 'encoding["labels"] = [[-100] * len(ids[:masked]) + ids[masked:] for ids in encoding.input_ids]']


def for_ids(result: Encoded, given: IdsInput) -> list[str]:
    names = [name for name in MODEL_INPUTS if name != "attention_mask" or result.has_mask]
    columns = {name: [row.column(name) for row in result.rows] for name in names}
    return [
        "encoding = {",
        *(f"    {literal(name)}: {rows}," for name, rows in columns.items() if rows[0] is not None),
        "}",
        'for ids in encoding["input_ids"]:',
        "    print(tokenizer.convert_ids_to_tokens(ids), repr(tokenizer.decode(ids)))",
    ]


def _starts_at_the_start(result: Encoded) -> bool:
    """Whether there is one row, and it has the text's first token."""
    has_lost_head = any(dropped.side == "left" for dropped in result.rows[0].dropped)
    return not result.settings.return_overflowing_tokens and not has_lost_head


def _literal_labels(result: Encoded) -> str:
    def labels(row: Row) -> list[int]:
        return list(row.labels or ())

    is_nested = result.settings.return_overflowing_tokens and not result.tokenizer.lacks
    return f'encoding["labels"] = {list(map(labels, result.rows)) if is_nested else labels(result.rows[0])}'


def _list_lines(name: str, items: Sequence[object]) -> list[str]:
    return [f"{name} = [", *(f"    {literal(item)}," for item in items), "]"]
