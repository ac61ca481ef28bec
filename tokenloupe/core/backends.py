"""Copy a Rust tokenizer, either cheaply for one call or exactly for another process.

The Rust tokenizer, or "backend", is the object from the tokenizers library that does transformers' real work.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import tokenizers

from tokenloupe.core.tokenizers_internals import state_json

STAGES = ("normalizer", "pre_tokenizer", "post_processor", "decoder")


@dataclass(frozen=True)
class BackendParts:
    """The parts of a Rust tokenizer, without its truncation and padding. Pickling them changes nothing."""

    model: Any
    stages: Mapping[str, Any]
    added_tokens: list[tokenizers.AddedToken]

    @classmethod
    def of(cls, backend: tokenizers.Tokenizer) -> Self:
        added = [token for _, token in sorted(backend.get_added_tokens_decoder().items())]
        return cls(backend.model, {stage: getattr(backend, stage) for stage in STAGES}, added)

    def assemble(self, *, split_special_tokens: bool, model: Any = None) -> tokenizers.Tokenizer:
        """Build a new Rust tokenizer that shares this model and these stages.

        That takes well under a millisecond. A deep copy can take seconds, and sharing one tokenizer behind a lock would
        make users wait for each other.
        """
        backend = tokenizers.Tokenizer(self.model if model is None else model)
        for stage, part in self.stages.items():
            setattr(backend, stage, part)
        backend.add_tokens(self.added_tokens)  # Added in ID order, they get their IDs again.
        backend.encode_special_tokens = split_special_tokens
        return backend

    def __getstate__(self) -> dict[str, Any]:
        # Some stages cannot be unpickled alone, so they are put into a tokenizer with an empty vocabulary.
        carrier = replace(self, added_tokens=[]).assemble(split_special_tokens=False, model=tokenizers.models.BPE())
        is_rebuilt = isinstance(self.model, tokenizers.models.Unigram | tokenizers.models.BPE)
        return vars(self) | {"stages": carrier, "model": state_json(self.model) if is_rebuilt else self.model}

    def __setstate__(self, state: dict[str, Any]) -> None:
        model = _build_model(json.loads(state["model"])) if isinstance(state["model"], bytes) else state["model"]
        vars(self).update(state, model=model, stages=self.of(state["stages"]).stages)


def _build_model(data: dict[str, Any]) -> Any:
    """Build a Unigram or BPE model from its JSON data.

    The library's own JSON reader gets the last digit of some Unigram scores wrong, and blocks other threads for twice
    as long.
    """
    settings = {name: value for name, value in data.items() if value is not None and name != "type"}
    if data["type"] == "Unigram":
        return tokenizers.models.Unigram(**settings | {"vocab": list(map(tuple, data["vocab"]))})
    return tokenizers.models.BPE(**settings | {"merges": list(map(tuple, data["merges"]))})


def flatten_stage(config: Mapping[str, Any] | None) -> list[Any]:
    """List the steps of a stage from tokenizer.json, replacing each Sequence with the steps inside it."""
    if config is None:
        return []
    if config["type"] != "Sequence":
        return [config]
    steps = next(value for value in config.values() if isinstance(value, list))
    return [step for nested in steps for step in flatten_stage(nested)]
