"""Say which row and value made a call raise, where the library's own message does not.

These inputs are too broken to become rows, so no finding can describe them. Each function here names only something
that it can see in the arguments and that is sure to fail, and otherwise says nothing.
"""

import reprlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from numbers import Number
from typing import Any

from tokenloupe.core.columns import IGNORED_LABEL
from tokenloupe.core.errors import LimitError, TokenloupeError
from tokenloupe.core.inputs import Objective
from tokenloupe.core.limits import MAX_ROWS, MAX_TEXT_CHARACTERS
from tokenloupe.core.model_facts import ModelFacts
from tokenloupe.core.wording import count, listing, quoted
from tokenloupe.encoding import encode_input
from tokenloupe.encoding.chat.worker import templates_in_this_process
from tokenloupe.loading.model_config import live_model_facts
from tokenloupe.watching.batches import cache_of, task_of
from tokenloupe.watching.calls import Call, plain, shape_of
from tokenloupe.watching.pairing import Tokenizers
from tokenloupe.watching.texts import read_input, read_settings

_TEXT_ARGUMENTS = ("text", "batch_text_or_text_pairs", "text_pair", "text_target")
_PADDED_COLUMNS = ("input_ids", "attention_mask", "token_type_ids", "special_tokens_mask")
_SQUEEZE = (
    "With return_tensors, the tokenizer makes a batch of one from a single text. Call .squeeze(0) on each example's "
    "tensors, or leave return_tensors out there."
)
_SET_PAD_TOKEN = (
    "This tokenizer has no pad token, so it cannot pad. Set tokenizer.pad_token = tokenizer.eos_token, or add a new "
    "token and resize the model's embeddings."
)


def cause_of(call: Call, tokenizers: Tokenizers, error: BaseException) -> str | None:
    match call.kind:
        case "text" | "chat":
            found = _in_tokenizer_call(call, tokenizers)
        case "decode":
            found = _in_decoding(call)
        case "model" | "generate":
            found = _in_model_call(call, error)
        case _:
            found = _in_collating(call, tokenizers)
    return next(found, None)


def _shown(value: Any) -> str:
    return quoted(value) if isinstance(value, str) else reprlib.repr(plain(value))


def _a(value: Any) -> str:
    name = type(value).__name__
    return f"{'an' if name[0] in 'aeiouAEIOU' or name == 'ndarray' else 'a'} {name}"


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, list | tuple):
        for item in value:
            yield from _leaves(plain(item))
    else:
        yield value


def _first(rows: Sequence[Any], is_wrong: Callable[[Any], bool]) -> Iterator[tuple[int, Any]]:
    """Yield the number of each row that holds a wrong value, counted from 1, with the first such value."""
    for number, row in enumerate(rows, start=1):
        yield from ((number, one) for one in [one for one in _leaves(plain(row)) if is_wrong(one)][:1])


def _in_tokenizer_call(call: Call, tokenizers: Tokenizers) -> Iterator[str]:
    arguments = call.arguments
    if call.kind == "text" and arguments.keys().isdisjoint(_TEXT_ARGUMENTS):
        yield "The text is None. Drop or fill the missing values before tokenizing."
    for name in _TEXT_ARGUMENTS if call.kind == "text" else ():
        yield from _not_texts(name, arguments[name]) if name in arguments else ()
    if call.kind == "chat":
        if not (call.owner.chat_template or "chat_template" in arguments):
            yield "This tokenizer has no chat template. Load a chat model's, or set tokenizer.chat_template."
        yield from _not_messages(arguments.get("conversation"))
    try:
        settings = read_settings(call)
    except TokenloupeError:  # transformers names a wrong setting itself.
        return
    if settings.padding not in (False, "do_not_pad") and call.owner.pad_token is None:
        yield _SET_PAD_TOKEN
    try:
        tokenizer, given, _ = read_input(call, tokenizers.copy_of(call.owner), MAX_ROWS, MAX_TEXT_CHARACTERS)
        with templates_in_this_process():
            rows = encode_input(tokenizer, given, settings).rows
    except LimitError:  # Our limits are not the library's.
        return
    except TokenloupeError as refusal:
        yield str(refusal)
        return
    if "return_tensors" in arguments and (uneven := _uneven("input_ids", [row.input_ids for row in rows])):
        is_padded = settings.padding not in (False, "do_not_pad")
        yield f"{uneven} Pass {'truncation=True too' if is_padded else 'padding=True'}."


def _not_texts(name: str, value: Any) -> Iterator[str]:
    if isinstance(value, list | tuple):
        wrong = list(_first(value, lambda one: not isinstance(one, str)))
        for number, one in wrong[:1]:
            others = f" The same goes for {count(len(wrong) - 1, 'more row')}." if wrong[1:] else ""
            # A data set is tokenized in batches, so the row's number alone may not find it.
            before = f", after {_shown(value[number - 2])}," if number > 1 else ""
            yield f"Row {number:,} of {name}{before} holds {_not_text(one)}{others}"
    elif hasattr(value, "__iter__") and not isinstance(value, str | bytes | Mapping):
        yield f"{name} is {_a(value)}, and a tokenizer takes a string or a list of strings. Pass list({name})."
    elif not isinstance(value, str):
        yield f"{name} is {_not_text(value)}"


def _not_text(value: Any) -> str:
    if value is None or str(value) in ("nan", "<NA>", "NaT"):
        return f"{value}, which is a missing value and no string. Drop or fill the missing values first."
    if isinstance(value, Mapping):
        advice = "Give a conversation to apply_chat_template." if "role" in value else "Pass the field with the text."
    else:
        advice = "Decode it first." if isinstance(value, bytes) else "Check the column, or convert it with str()."
    return f"{_shown(value)}, which is {_a(value)} and no string. {advice}"


def _not_messages(given: Any) -> Iterator[str]:
    if not isinstance(given, list | tuple):
        yield f'The conversation is {_shown(given)}. Give a list of messages: [{{"role": "user", "content": …}}].'
    is_batch = bool(given) and isinstance(given[0], list | tuple)
    for row, messages in enumerate(given if is_batch else [given], start=1):
        for number, message in enumerate(messages, start=1):
            name = f"Message {number:,} of row {row:,}" if is_batch else f"Message {number:,}"
            if isinstance(message, str):
                yield f'{name} is {_shown(message)}. Give it a role: {{"role": "user", "content": …}}.'
            elif isinstance(message, Mapping) and "role" not in message:
                keys = listing([quoted(str(key)) for key in message]) or "no fields"
                yield f"{name} has {keys}, and a template reads “role” and “content”. Rename its fields."
            elif isinstance(message, Mapping) and "tool_calls" not in message:
                content = message.get("content")
                if not isinstance(content, str | list):
                    yield f"The content of {name.lower()} is {_not_text(content)}"


def _uneven(name: str, rows: Sequence[Any]) -> str | None:
    lengths = [shape_of(row)[-1:] for row in rows]
    other = next((at for at, length in enumerate(lengths) if length != lengths[0]), None)
    if other is None or not lengths[0] or not lengths[other]:
        return None
    return (
        f"{name} has {count(lengths[0][0], 'value')} in row 1 and {lengths[other][0]:,} in row {other + 1:,}, and the "
        "rows of a tensor must have one length."
    )


def _in_decoding(call: Call) -> Iterator[str]:
    given = plain(call.arguments.get("token_ids", call.arguments.get("sequences")))
    if not isinstance(given, list | tuple):
        return
    rows = given if len(shape_of(given)) > 1 else [given]
    for number, one in _first(rows, lambda one: not isinstance(one, int) or one < 0):
        advice = "Decode whole numbers. From logits, take the argmax first."
        if one == IGNORED_LABEL:
            advice = "It marks a label that is not trained. Replace it with tokenizer.pad_token_id before decoding."
        yield f"Row {number:,} holds {_shown(one)}, which is no ID. {advice}"


def _in_collating(call: Call, tokenizers: Tokenizers) -> Iterator[str]:
    features = call.args[0] if call.kind == "stack" else next(iter(call.arguments.values()), None)
    columns = _columns_of(features)
    if call.kind == "stack" and tokenizers.were_called and not columns:
        yield from _unpadded(call, _ids_in_tuples(features))
    if "input_ids" not in columns:
        if call.kind == "pad" and isinstance(features, Mapping | list):
            held = f"only {listing([quoted(str(name)) for name in columns])}" if columns else "no fields"
            yield (
                f"The rows have {held}, and no input_ids. Tokenize them first, and keep what `map` returns. Trainer "
                "drops the columns that the model does not take, unless remove_unused_columns=False."
            )
        return
    # PyTorch's own collator keeps strings as they are, and transformers' default one leaves them out.
    skips_strings = call.kind != "pad"
    for name, rows in columns.items():
        is_label = name in ("label", "labels") and call.function.__name__ != "collate"
        if skips_strings and not is_label and name != "input_ids":
            continue
        for number, one in _first(rows, lambda one: not isinstance(one, Number)):
            advice = "Remove this column before collating, as with map(remove_columns=…)."
            if is_label or name == "input_ids":
                advice = "Drop the rows that have none." if one is None else "Map each class to its number, from 0."
            yield f"{name} of row {number:,} holds {_shown(one)}, and a tensor holds only numbers. {advice}"
    if call.kind == "pad" and call.arguments.get("padding", True) and call.owner.pad_token is None:
        yield _SET_PAD_TOKEN
    if len(shape := shape_of(columns["input_ids"][0])) == 2 and shape[0] == 1:
        yield f"input_ids of row 1 has the shape {shape}, which is one dimension too many. {_SQUEEZE}"
    yield from _unpadded(call, columns) if call.kind != "collator" else ()


def _columns_of(features: Any) -> dict[str, list[Any]]:
    if isinstance(features, Mapping):
        return {name: list(rows) for name, rows in features.items() if len(shape_of(rows)) > 0 and len(rows) > 0}
    if not isinstance(features, list | tuple) or not features or not all(isinstance(one, Mapping) for one in features):
        return {}
    return {name: [row.get(name) for row in features] for name in features[0]}


def _ids_in_tuples(features: Any) -> dict[str, list[Any]]:
    """Return the first item of each example, where examples are tuples and that item looks like a row of IDs."""
    rows = [one[0] if isinstance(one, tuple) and one else one for one in features]
    are_ids = all("int64" in str(getattr(row, "dtype", "")) and len(row.shape) == 1 for row in rows)
    return {"The examples' first tensor": rows} if are_ids else {}


def _unpadded(call: Call, columns: dict[str, list[Any]]) -> Iterator[str]:
    padding, limit = call.arguments.get("padding", True), call.arguments.get("max_length")
    is_padded = call.kind == "pad" and padding not in (False, "do_not_pad")
    for name, rows in columns.items():
        if is_padded and name in _PADDED_COLUMNS:
            longer = (at for at, row in enumerate(rows) if padding == "max_length" and limit and len(row) > limit)
            for at in longer:
                yield (
                    f"{name} of row {at + 1:,} has {len(rows[at]):,} values, and max_length is {limit:,}. Padding "
                    "never cuts a row, so tokenize with truncation=True."
                )
        elif uneven := _uneven(name, rows):
            if name == "labels" or (not is_padded and len(shape_of(columns.get("labels"))) > 1):
                advice = "Use DataCollatorForSeq2Seq, or DataCollatorForTokenClassification, which pad labels too."
            elif is_padded:
                advice = "Remove this column before collating, or pad it yourself."
            else:
                advice = "Give the examples as dicts to DataCollatorWithPadding(tokenizer)."
            yield f"{uneven} This collator pads {'only what a tokenizer makes' if is_padded else 'nothing'}. {advice}"


def _in_model_call(call: Call, error: BaseException) -> Iterator[str]:
    if not call.is_of_a_model or (given := call.arguments.get("input_ids")) is None:
        return
    if isinstance(given, Mapping):
        called = "model.generate" if call.kind == "generate" else "model"
        yield f"input_ids is a whole {type(given).__name__}. Unpack it: {called}(**batch)."
    if isinstance(given, str) or (isinstance(given, list | tuple) and any(isinstance(one, str) for one in given)):
        yield f"input_ids is {_shown(given)}, and a model takes IDs. Call the tokenizer, and then model(**batch)."
    for name in ("input_ids", "attention_mask", "token_type_ids", "labels"):
        if name in call.arguments and not hasattr(value := call.arguments[name], "is_cuda"):
            yield _not_a_tensor(name, value)
    facts = live_model_facts(call.owner)
    task, shape = task_of(call.owner, facts), shape_of(given)
    if call.kind == "generate" and "input_ids" not in call.kwargs and call.owner.main_input_name != "input_ids":
        return
    yield from _misshapen(call, shape, 3 if task == "multiple-choice" else 2)
    if facts.segment_types and "token_type_ids" in call.arguments:
        for number, one in _first(call.listed("token_type_ids"), lambda one: not 0 <= one < facts.segment_types):
            yield (
                f"token_type_ids of row {number:,} holds {one}, and this model has "
                f"{count(facts.segment_types, 'segment')}. Leave them out, and check that the tokenizer is its own."
            )
    if call.kind == "generate":
        yield from _outgrown(call, shape[-1], facts, error)
    elif "labels" in call.arguments:
        yield from _wrong_labels(call, task, shape)
    if task == "sequence-classes" and facts.is_causal and shape[0] > 1 and call.owner.config.pad_token_id is None:
        yield (
            "This classifier reads each row's last token before the padding, and model.config.pad_token_id is None. "
            "Set it to tokenizer.pad_token_id: the tokenizer's own pad token does not reach the model."
        )


def _not_a_tensor(name: str, value: Any) -> str:
    if isinstance(value, list) and value and hasattr(value[0], "shape"):
        advice = 'A DataLoader makes that of rows that are lists. Call dataset.with_format("torch") first.'
        return f"{name} is a list of {count(len(value), 'tensor')}, and the model takes one. {advice}"
    return f'{name} is {_a(value)}, and the model takes a PyTorch tensor. Tokenize with return_tensors="pt".'


def _misshapen(call: Call, shape: tuple[int, ...], dimensions: int) -> Iterator[str]:
    kind = str(call.arguments["input_ids"].dtype)
    if 0 in shape:
        yield f"input_ids has the shape {shape}, so there is no token. Leave out empty texts."
    if "int" not in kind:
        yield f"input_ids holds {kind}, and IDs are whole numbers. Make it with torch.tensor(ids, dtype=torch.long)."
    if len(shape) != dimensions:
        has_extra = len(shape) > dimensions and 1 in shape
        advice = _SQUEEZE if has_extra else "For a single row, call .unsqueeze(0)." if len(shape) < dimensions else ""
        wanted = "(rows, tokens)" if dimensions == 2 else "(questions, choices, tokens)"
        yield f"input_ids has the shape {shape}, and the model takes {wanted}. {advice}".rstrip()
    for name in ("attention_mask", "token_type_ids"):
        own = shape_of(call.arguments.get(name))
        if 0 < len(own) < 4 and own != shape and cache_of(call) is None:
            advice = _SQUEEZE if len(own) > len(shape) and 1 in own else "Cut, pad and join the two alike."
            yield f"{name} has the shape {own}, and input_ids has {shape}. {advice}"
    for number, one in _first(call.listed("input_ids"), lambda one: one < 0):
        yield f"input_ids of row {number:,} holds {one}, which is no ID. Only labels may be -100, so mask a .clone()."


def _wrong_labels(call: Call, task: Objective | None, shape: tuple[int, ...]) -> Iterator[str]:
    labels, config = call.arguments["labels"], call.owner.config
    own, is_float = shape_of(labels), "float" in str(labels.dtype)
    if task in ("causal", "masked", "token-classes") and own != shape:
        advice = "Give one for each token, cut and padded as the IDs are, with -100 where nothing is trained."
        if own == shape[:1]:
            advice = "For one class in each row, load the model with AutoModelForSequenceClassification."
        yield f"labels has the shape {own}, and this model needs one for each token of input_ids, {shape}. {advice}"
    if task not in ("sequence-classes", "token-classes") or (classes := config.num_labels) == 1:
        return
    is_one_each = task == "token-classes" or own in (shape[:1], (shape[0], 1))
    if is_float and is_one_each:
        yield (
            f"labels holds {labels.dtype}, such as {_shown(next(_leaves(call.listed('labels'))))}, and a class is a "
            "whole number. Convert them, or load the model with num_labels=1 for a regression."
        )
    if not is_one_each and (not is_float or own[-1:] != (classes,)):
        yield (
            f"labels has the shape {own} and holds {labels.dtype}. This model takes one class for each row, or "
            f"{classes} floats for each if a row can have several classes."
        )
    wrong = _first(call.listed("labels"), lambda one: one != IGNORED_LABEL and not 0 <= one < classes)
    for number, one in wrong if is_one_each else ():
        yield (
            f"labels of row {number:,} holds {one}, and this model's {classes} classes are 0 to {classes - 1}. Number "
            "the classes from 0, and load the model with num_labels set to how many there are."
        )


def _outgrown(call: Call, length: int, facts: ModelFacts, error: BaseException) -> Iterator[str]:
    """Explain a failed lookup of a position, in a prompt that fitted the model until it was continued."""
    more, limit = call.arguments.get("max_new_tokens", 0), facts.model_limit
    if isinstance(error, IndexError) and facts.is_causal and limit and length <= limit < length + more:
        yield (
            f"The prompt's {count(length, 'token')} and max_new_tokens={more} make {length + more:,}, and the model "
            f"accepts {limit:,}. Shorten one of the two."
        )
