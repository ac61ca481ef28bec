"""The Examples menu. The texts are model-written."""

from dataclasses import dataclass, field

from tokenloupe.core.inputs import ChatInput, CompletionInput, IdsInput, Input, Kind, PairInput, TextInput, WordsInput
from tokenloupe.core.settings import Settings


@dataclass(frozen=True)
class Example:
    input: Input
    settings: Settings = field(default_factory=Settings)
    checkpoint: str | None = None
    """The one that it needs, if any."""


_BERT = "google-bert/bert-base-uncased"
_GPT2 = "openai-community/gpt2"
_SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
_REPORT = "The lighthouse keeper wrote every evening about the weather, the passing ships and the stubborn gulls."
_RIVER = [{"role": "user", "content": "Name a river."}, {"role": "assistant", "content": "The Nile runs north."}]
_TOOL = {"type": "function", "function": {"name": "look_up", "description": "Looks up a place", "parameters": {}}}
_FAULTY_BATCH = """\
{'input_ids': tensor([[50256, 50256, 48, 25, 15902, 30, 317, 25, 3363, 13, 50256, 50256],
        [50256, 48, 25, 6530, 257, 7850, 13, 317, 25, 383, 38063, 4539]]),
 'attention_mask': tensor([[1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0],
        [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1]]),
 'labels': tensor([[-100, -100, -100, -100, -100, -100, -100, -100, 3363, 13, -100, -100],
        [-100, -100, -100, -100, -100, -100, -100, -100, -100, 383, 38063, 4539]])}"""


def _cut(length: int, **others: object) -> Settings:
    return Settings.from_mapping({"truncation": True, "max_length": length, **others})


EXAMPLES = {
    "Subwords": Example(TextInput("What is unhappiness? Tokenisation splits rare words apart.")),
    "Truncation": Example(TextInput(_REPORT), _cut(12)),
    "Overlapping windows": Example(TextInput(_REPORT), _cut(12, stride=3, return_overflowing_tokens=True)),
    "Padding": Example(TextInput("Short and sweet."), _cut(12, padding="max_length")),
    "Unknown words": Example(TextInput("The garden is lovely🦉 tonight, and the snowman ☃ agrees.")),
    "Accents": Example(TextInput("A naïve café in São Paulo serves crème brûlée.")),
    "Emoji": Example(TextInput("Tea time ☕ with an owl 🦉 and a scientist 👩‍🔬")),
    "Code": Example(TextInput('def greet(name):\n    if len(name) < 3:\n\treturn f"Hi {name}!"')),
    "Other scripts": Example(TextInput("Привет, мир! 你好，世界！ नमस्ते दुनिया")),
    "Right to left": Example(TextInput("مرحبا بالعالم\nשלום עולם")),
    "Invisible characters": Example(TextInput("note\u200bbook co\u00adop 10\u00a0km")),
    "A target, for T5": Example(
        TextInput("translate English to German: Good morning", "Guten Morgen"), checkpoint="google-t5/t5-small"
    ),
    "A sentence pair": Example(PairInput("Where do otters sleep?", "Sea otters sleep afloat, wrapped in kelp.")),
    "A truncated pair": Example(PairInput("Who wrote about gulls?", _REPORT), _cut(14)),
    "An answer's span": Example(PairInput("Who wrote about gulls?", _REPORT, answer="lighthouse keeper")),
    "Named entities": Example(WordsInput("Otters visit Reykjavik in Iceland", "O O B-LOC O B-LOC")),
    "A data set's record": Example(WordsInput('{"tokens": ["Ada", "Lovelace", "wrote"], "ner_tags": [1, 2, 0]}')),
    "A training example": Example(ChatInput(_RIVER), checkpoint=_SMOLLM),
    "A prompt for inference": Example(ChatInput(_RIVER[:1], add_generation_prompt=True), checkpoint=_SMOLLM),
    "A reply that is cut": Example(ChatInput(_RIVER), _cut(36), _SMOLLM),
    "Tools that go unseen": Example(ChatInput(_RIVER, [_TOOL]), checkpoint=_SMOLLM),
    "A sound completion": Example(CompletionInput("Q: Name a river.\nA:", " The Nile.<|endoftext|>"), checkpoint=_GPT2),
    "A prompt that ends in a space": Example(
        CompletionInput("Q: Name a river.\nA: ", "The Nile.<|endoftext|>"), checkpoint=_GPT2
    ),
    "A batch with three faults": Example(IdsInput(_FAULTY_BATCH), checkpoint=_GPT2),
    "A log line": Example(IdsInput("INFO request ids=[101, 7592, 2045, 102] latency=12ms"), checkpoint=_BERT),
    "IDs that are not their text's": Example(
        IdsInput("[101, 1037, 12847, 2933, 102]", text="a naïve plan"), checkpoint=_BERT
    ),
    "Token strings": Example(IdsInput("['un', '##ha', '##pp', '##iness']"), checkpoint=_BERT),
}


def examples_for(kind: Kind, checkpoints: list[str]) -> list[str]:
    """The names of a kind's examples, less those whose checkpoint this server does not offer."""
    return [name for name, one in EXAMPLES.items() if one.input.kind == kind and one.checkpoint in (None, *checkpoints)]
