"""What a checkpoint's configuration files say about the model behind the tokenizer."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# These count positions from the pad ID + 1, so that many rows of their position table are never used.
_OFFSET_POSITION_MODELS = frozenset(
    {"roberta", "xlm-roberta", "xlm-roberta-xl", "camembert", "mpnet", "longformer", "data2vec-text", "ibert", "luke"}
)
_DECODER_SUFFIXES = ("ForCausalLM", "LMHeadModel")
_DECODER_MODELS = ("gpt", "llama", "mistral", "mixtral", "qwen", "gemma", "phi", "falcon", "bloom", "opt", "olmo")


@dataclass(frozen=True)
class LengthLimit:
    tokens: int
    used_by: str
    source: str


@dataclass(frozen=True)
class ModelFacts:
    limits: tuple[LengthLimit, ...] = ()
    model_limit: int | None = None
    """The longest row that the model accepts: the size of its position table, or else the tokenizer's limit."""
    embedding_rows: int | None = None
    segment_types: int = 0
    is_decoder_only: bool = False


def usable_limit(value: object) -> int | None:
    """transformers stores "no limit" as about 1e30."""
    return int(value) if isinstance(value, int | float) and 0 < value < 1e20 else None


def read_model_facts(folder: Path | None, tokenizer_limit: int | None) -> ModelFacts:
    config = read_json(folder, "config.json")
    if isinstance(config.get("text_config"), dict):
        config = config | config["text_config"]
    sentence_limit = read_json(folder, "sentence_bert_config.json").get("max_seq_length")
    file_truncation = read_json(folder, "tokenizer.json").get("truncation")
    file_limit = file_truncation.get("max_length") if isinstance(file_truncation, dict) else None
    positions, positions_source = _positions(config)
    candidates = [
        (tokenizer_limit, "transformers", "model_max_length in tokenizer_config.json"),
        (positions, "the model", positions_source),
        (usable_limit(sentence_limit), "sentence-transformers", "max_seq_length in sentence_bert_config.json"),
        (usable_limit(file_limit), "tokenizers", "truncation in tokenizer.json"),
    ]
    return ModelFacts(
        limits=tuple(LengthLimit(tokens, used_by, source) for tokens, used_by, source in candidates if tokens),
        model_limit=positions or tokenizer_limit,
        embedding_rows=usable_limit(config.get("vocab_size")),
        segment_types=usable_limit(config.get("type_vocab_size")) or 0,
        is_decoder_only=_is_decoder_only(config),
    )


def read_json(folder: Path | None, name: str) -> dict[str, Any]:
    """An optional file's content. These files only inform, so a missing or broken one counts as empty."""
    try:
        content = json.loads((folder / name).read_bytes()) if folder else {}
    except (OSError, ValueError):
        return {}
    return content if isinstance(content, dict) else {}


def _positions(config: dict[str, Any]) -> tuple[int | None, str]:
    key = "max_position_embeddings" if "max_position_embeddings" in config else "n_positions"
    positions = usable_limit(config.get(key))
    if positions and str(config.get("model_type")) in _OFFSET_POSITION_MODELS:
        reserved = (usable_limit(config.get("pad_token_id")) or 1) + 1
        return positions - reserved, f"{key} in config.json, less {reserved} reserved positions"
    return positions, f"{key} in config.json"


def _is_decoder_only(config: dict[str, Any]) -> bool:
    if config.get("is_encoder_decoder"):
        return False
    if isinstance(architectures := config.get("architectures"), list) and architectures:
        # A decoder with a classification head reads the last real token, so right padding does it no harm.
        return any(str(name).endswith(_DECODER_SUFFIXES) for name in architectures)
    return str(config.get("model_type")).startswith(_DECODER_MODELS)
