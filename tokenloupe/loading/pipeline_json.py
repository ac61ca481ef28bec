"""Convert between the tokenizers library's objects and the data in a tokenizer.json."""

import json
from typing import Any

import tokenizers

from tokenloupe.core.backends import flatten_stage
from tokenloupe.core.tokenizers_internals import state

STAGE_LISTS = {
    "normalizer": "normalizers",
    "pre_tokenizer": "pretokenizers",
    "post_processor": "processors",
    "decoder": "decoders",
}
# Real tokenizers have these patterns, which take quadratic time on a long run of spaces or digits. Each comes with one
# that matches the same text, but is tried only at the start of a run. The first three are transformers' own.
LINEAR_PATTERNS = {
    r" +\z": r"(?<! ) +\z",
    r"\A +| +\z": r"\A +|(?<! ) +\z",
    " +▁": "(?<! ) +▁",
    r"\s+$": r"(?<!\s)\s+$",  # DeepSeek-V2.
    # Cohere groups digits from the right. \G is the end of the last match, after which only whole groups are left.
    r"\d{1,3}(?=(?:\d{3})*\b)": r"(?<!\d)\d{1,3}(?=(?:\d{3})*\b)|\G(?<=\d)\d{3}",
}


def joined(stage: str, steps: list[Any]) -> Any:
    """The opposite of `flatten_stage`."""
    if len(steps) > 1:
        return {"type": "Sequence", STAGE_LISTS[stage]: steps}
    return steps[0] if steps else None


def make_linear(backend: tokenizers.Tokenizer) -> None:
    """Swap known slow patterns for quick equivalents, in a backend that nobody else uses yet."""
    for stage in ("normalizer", "pre_tokenizer"):
        steps = [] if getattr(backend, stage) is None else flatten_stage(state(getattr(backend, stage)))
        slow = [step["pattern"] for step in steps if step.get("pattern", {}).get("Regex") in LINEAR_PATTERNS]
        for pattern in slow:
            pattern["Regex"] = LINEAR_PATTERNS[pattern["Regex"]]
        if slow:
            carrier = {stage: joined(stage, steps), "model": state(tokenizers.models.BPE())}
            setattr(backend, stage, getattr(tokenizers.Tokenizer.from_str(json.dumps(carrier)), stage))


def dump_exactly(pipeline: dict[str, Any]) -> bytes:
    """JSON from which the library reads back the same Unigram scores.

    Its parser is off by one bit for many numbers in their shortest spelling. That reorders tied splits: T5 then cuts
    "-------" in other places.
    """
    model = pipeline["model"]
    if not isinstance(model["vocab"], list):
        return json.dumps(pipeline).encode()
    entries = ",".join(f"[{json.dumps(piece)},{_spelled(score)}]" for piece, score in model["vocab"])
    others = {stage: value for stage, value in pipeline.items() if stage != "model"}
    settings = {name: value for name, value in model.items() if name != "vocab"}
    frame = json.dumps(others | {"model": settings | {"vocab": []}})
    return (frame.removesuffix("]}}") + entries + "]}}").encode()


def _spelled(score: float) -> str:
    """The library divides the digits, as a float, by a power of ten."""
    for decimals in (16, 17, 18, 15, 14, 13):
        text = f"{score:.{decimals}e}"
        digits, exponent = text.replace(".", "").split("e")
        if float(digits) / float(f"1e{decimals - int(exponent)}") == score == float(text):
            return text
    return repr(score)
