"""Practice at chat templates, and at the labels that train a model to write and to stop."""

from dataclasses import replace

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.inputs import ChatInput, CompletionInput
from tokenloupe.core.rows import IGNORED_LABEL
from tokenloupe.core.settings import Settings
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.encoding import encode_input
from tokenloupe.encoding.result import Encoded
from tokenloupe.learning.markdown import as_markdown as code
from tokenloupe.learning.practice.rows import pad_token, row_chips
from tokenloupe.learning.practice.texts import Texts
from tokenloupe.learning.task import Answer, Task, first_difference, multiple_choice
from tokenloupe.rendering.chips import Line, token_chips

_NEVER_STOPS = "The model will never learn to stop"
_LEARNS_PADDING = "Padding is trained on"
_LEARNS_PROMPT = "The prompt is trained on"
_NO_FAULT = "Nothing is wrong"
_HINTS = {
    _NEVER_STOPS: "The EOS after the completion has a label, so it will. Check the labels before and after.",
    _LEARNS_PADDING: "Everything after the first EOS has -100. Check that EOS itself, and the prompt.",
    _LEARNS_PROMPT: "Each token of the prompt has -100. Check the end of the row.",
    _NO_FAULT: "Something is. Only the completion and one EOS should have labels.",
}


def chat_tokens(tokenizer: LoadedTokenizer, texts: Texts) -> Task | None:
    """Tell the messages' own tokens from those that the template added."""
    system = texts.random.choice(["Be brief.", "Be kind.", "Answer simply."])
    contents = {"system": system, "user": texts.question().capitalize()}
    is_prompt = texts.random.random() < 0.5
    if not is_prompt:
        contents["assistant"] = texts.random.choice(["I did.", "Not yet.", "No idea.", "Ask her."])
    messages = [{"role": role, "content": content} for role, content in contents.items()]
    encoded = encode_input(tokenizer, ChatInput(messages, add_generation_prompt=is_prompt), Settings())
    row, chips = encoded.rows[0], row_chips(encoded)
    answer = tuple(place for place, role in enumerate(row.roles or ()) if role != "template")
    if not answer:
        return None

    def hint(guess: Answer) -> str:
        place = first_difference(guess, answer)
        token = code(chips[place].text)
        if place in answer:
            return f"You left out {token}, which is in one of the messages."
        if row.input_ids[place] in tokenizer.special_ids:
            return f"{token} is a special token, which the template puts around a turn."
        return f"No message says {token}. The template writes the roles' names and the line breaks."

    said = ", ".join(f"{role} {code(content)}" for role, content in contents.items())
    return Task(
        question=f"The messages are: {said}. Mark the tokens that come from them, and not from the template.",
        form="marks",
        chips=chips,
        states=("", "said"),
        answer=answer,
        hint=hint,
        explanation=f"The template wrote the other {len(row) - len(answer)} of the {len(row)} tokens.",
    )


def completion_labels(tokenizer: LoadedTokenizer, texts: Texts) -> Task | None:
    """Mark the positions of a padded example that get -100."""
    prompt, completion, encoded = _example(tokenizer, texts)
    row, chips = encoded.rows[0], row_chips(encoded)
    answer = tuple(place for place, label in enumerate(row.labels or ()) if label == IGNORED_LABEL)

    def hint(guess: Answer) -> str:
        place = first_difference(guess, answer)
        if not row.attention_mask[place]:
            return "You left a label on padding, which only fills the row up."
        if place in answer:
            return f"You left a label on {code(chips[place].text)}. The prompt is read, but not trained on."
        if row.input_ids[place] == tokenizer.special_id("eos"):
            return "You hid the EOS that ends the completion. How will the model learn to stop?"
        return f"You hid {code(chips[place].text)}, which the model is meant to learn to write."

    return Task(
        question=f"The prompt is {code(prompt)} and the completion is {code(completion)}, then EOS. The rest is "
        "padding. Which positions get -100?",
        form="marks",
        chips=[replace(chip, look="special") if chip.look == "padding" else chip for chip in chips],
        states=("label", "-100"),
        answer=answer,
        hint=hint,
        explanation="The prompt and the padding get -100. The completion and its one EOS keep their labels.",
    )


def label_fault(tokenizer: LoadedTokenizer, texts: Texts) -> Task | None:
    """Name what was done to an example's labels, if anything."""
    prompt, completion, encoded = _example(tokenizer, texts)
    row, fault = encoded.rows[0], texts.variant(list(_HINTS))
    labels, end = list(row.labels or ()), len(row) - row.padding
    explanation = "Only the completion and its EOS have labels."
    if fault == _NEVER_STOPS:
        labels[end - 1] = IGNORED_LABEL
        explanation = "The EOS that ends the completion has -100, as if it were padding."
    elif fault == _LEARNS_PADDING:
        labels[end:] = row.input_ids[end:]
        explanation = "The padding after the first EOS has labels."
    elif fault == _LEARNS_PROMPT:
        labels[:end] = row.input_ids[:end]
        explanation = "The prompt's tokens have labels, so the model also learns to write prompts."
    chips = token_chips(tokenizer, row.input_ids, row.word_ids)
    labelled = [replace(chip, under=[str(label)]) for chip, label in zip(chips, labels, strict=True)]
    question = (
        f"This row should teach only the answer {code(completion)} to {code(prompt)}. Each token has its label under "
        "it. What is wrong?"
    )
    return replace(multiple_choice(question, fault, _HINTS, explanation), lines=[Line(labelled)])


def _example(tokenizer: LoadedTokenizer, texts: Texts) -> tuple[str, str, Encoded]:
    """A prompt, a completion, and their row with EOS and a little padding."""
    if not (eos := tokenizer.special_token("eos")):
        raise TokenloupeError(f"This practice needs an EOS token, and {tokenizer.name} has none.", "Use a chat model.")
    prompt, completion = texts.question(), texts.short_sentence()
    example = CompletionInput(prompt, f" {completion}{eos}")
    plain = Settings(add_special_tokens=False)
    length = len(encode_input(tokenizer, example, plain).rows[0]) + texts.random.randint(1, 3)
    padded = replace(
        plain, padding="max_length", max_length=length, padding_side="right", pad_token=pad_token(tokenizer)
    )
    return prompt, completion, encode_input(tokenizer, example, padded)
