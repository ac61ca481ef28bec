"""The Examples menu. The texts are model-written."""

from dataclasses import dataclass, field

from tokenloupe.core.settings import Settings


@dataclass(frozen=True)
class Example:
    text: str
    pair: str | None = None
    settings: Settings = field(default_factory=Settings)


_REPORT = "The lighthouse keeper wrote every evening about the weather, the passing ships and the stubborn gulls."

EXAMPLES = {
    "Subwords": Example("What is unhappiness? Tokenisation splits rare words apart."),
    "A sentence pair": Example("Where do otters sleep?", "Sea otters sleep afloat, wrapped in kelp."),
    "Truncation": Example(_REPORT, settings=Settings(truncation=True, max_length=12)),
    "Overlapping windows": Example(
        _REPORT, settings=Settings(truncation=True, max_length=12, stride=3, return_overflowing_tokens=True)
    ),
    "Padding": Example("Short and sweet.", settings=Settings(truncation=True, max_length=12, padding="max_length")),
    "Unknown words": Example("The garden is lovely🦉 tonight, and the snowman ☃ agrees."),
    "Accents": Example("A naïve café in São Paulo serves crème brûlée."),
    "Emoji": Example("Tea time ☕ with an owl 🦉 and a scientist 👩‍🔬"),
    "Code": Example('def greet(name):\n    if len(name) < 3:\n\treturn f"Hi {name}!"'),
    "Other scripts": Example("Привет, мир! 你好，世界！ नमस्ते दुनिया"),
    "Right to left": Example("مرحبا بالعالم", "שלום עולם"),
    "Invisible characters": Example("note\u200bbook co\u00adop 10\u00a0km"),
}
