"""What a rank file lacks, for the files that we know by their hash; and Mistral's tekken.json, which has it all."""

import base64
import hashlib
from dataclasses import replace
from typing import Any

from tokenloupe.core import split_patterns
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.messages import Message
from tokenloupe.core.panics import explain_failure
from tokenloupe.loading.draft import Draft
from tokenloupe.loading.parsing import parse_json, parse_text
from tokenloupe.loading.ranks import Family, parse_ranks, ranks_draft

_LLAMA_ROLES = {"bos_token": "<|begin_of_text|>", "eos_token": "<|end_of_text|>"}
_MAX_TEKKEN_SPECIAL_TOKENS = 10_000
# Older tekken files leave these to Mistral's library.
_TEKKEN_SPECIAL_TOKENS = (
    "<unk> <s> </s> [INST] [/INST] [AVAILABLE_TOOLS] [/AVAILABLE_TOOLS] [TOOL_RESULTS] [/TOOL_RESULTS] [TOOL_CALLS] "
    "[IMG] <pad> [IMG_BREAK] [IMG_END] [PREFIX] [MIDDLE] [SUFFIX] [SYSTEM_PROMPT] [/SYSTEM_PROMPT] [TOOL_CONTENT]"
)


def _numbered(first_id: int, *runs: str) -> dict[str, int]:
    """Special tokens from their bare names, which spaces part."""
    return {f"<|{name}|>": number for number, name in enumerate(" ".join(runs).split(), start=first_id)}


def _reserved(start: int, stop: int, purpose: str = "") -> str:
    return " ".join(f"{purpose}reserved_special_token_{number}" for number in range(start, stop))


_LLAMA_3 = Family(
    split_patterns.LLAMA_3,
    _numbered(
        128_000,
        f"begin_of_text end_of_text {_reserved(0, 2)} finetune_right_pad_id step_id",
        f"start_header_id end_header_id eom_id eot_id python_tag image {_reserved(2, 246)}",
    ),
    _LLAMA_ROLES | {"pad_token": "<|finetune_right_pad_id|>"},
    ("<|end_of_text|>", "<|eom_id|>", "<|eot_id|>"),
)
_LLAMA_4 = Family(
    split_patterns.O200K,
    _numbered(
        200_000,
        "begin_of_text end_of_text fim_prefix fim_middle fim_suffix header_start header_end eom eot step",
        f"{_reserved(0, 6, 'text_post_train_')} python_start python_end finetune_right_pad",
        f"{_reserved(8, 69, 'text_post_train_')} image_start image_end {_reserved(0, 2, 'vision_')}",
        f"tile_x_separator tile_y_separator {_reserved(2, 6, 'vision_')} image {_reserved(6, 7, 'vision_')} patch",
        f"{_reserved(7, 1048, 'vision_')} {_reserved(0, 8, 'reasoning_')}",
        f"reasoning_thinking_start reasoning_thinking_end {_reserved(0, 904)}",
    ),
    _LLAMA_ROLES | {"pad_token": "<|finetune_right_pad|>"},
    ("<|end_of_text|>", "<|eom|>", "<|eot|>"),
)
_QWEN = Family(
    split_patterns.QWEN,
    _numbered(151_643, "endoftext im_start im_end", *(f"extra_{number}" for number in range(205))),
    {"eos_token": "<|endoftext|>"},
    ("<|endoftext|>", "<|im_end|>"),
    composes=True,
)
_BY_HASH = {
    "82e9d31979e92ab929cd544440f129d9ecd797b69e327f80f17e1c50d5551b55": _LLAMA_3,
    "d0bdbaf59b0762c8c807617e2d8ea51420eb1b1de266df2495be755c8e0ed6ed": _LLAMA_4,
    "b2b1b8dfb5cc5f024bafc373121c6aba3f66f9a5a0269e243470a1de16a33186": _QWEN,
}


def rank_file_draft(name: str, content: bytes, pattern: str | None, config: dict[str, Any]) -> Draft:
    """`config` is the tokenizer_config.json beside the file, which may list an unknown family's special tokens."""
    text = parse_text(name, content)
    ranks = parse_ranks(name, text)
    as_published = "".join(f"{line.strip()}\n" for line in text.splitlines() if line.strip())
    if family := _BY_HASH.get(hashlib.sha256(as_published.encode()).hexdigest()):
        return ranks_draft(name, ranks, replace(family, pattern=pattern or family.pattern))
    if pattern is None:
        raise TokenloupeError(
            f"{name} is a tiktoken rank file with {len(ranks):,} entries, and not the whole of Llama 3's, Llama 4's "
            "or Qwen's.",
            "Such a file does not say how text is split, so give its model's regular expression as pattern. For one "
            "of OpenAI's, give its name instead, such as o200k_base.",
        )
    with explain_failure(
        lambda cause: Message(f"The added tokens beside {name} cannot be read ({cause}).", "Check them.")
    ):
        listed = {str(one["content"]): int(number) for number, one in config.get("added_tokens_decoder", {}).items()}
    return ranks_draft(name, ranks, Family(pattern, listed), verify=True)


def tekken_draft(name: str, content: bytes) -> Draft:
    """The special tokens come first, and the ranks past the model's size go unused."""
    data = parse_json(name, content)
    with explain_failure(
        lambda cause: Message(f"{name} is not a whole tekken.json ({cause}).", "Copy or download it again.")
    ):
        config = data["config"]
        reserved = config["default_num_special_tokens"]
        used = data["vocab"][: config["default_vocab_size"] - reserved]
        if reserved > _MAX_TEKKEN_SPECIAL_TOKENS or reserved + len(used) != config["default_vocab_size"]:
            raise ValueError("its sizes do not fit its entries")
        ranks = {base64.b64decode(entry["token_bytes"]): reserved + rank for rank, entry in enumerate(used)}
        stated = {token["rank"]: token["token_str"] for token in data.get("special_tokens") or ()}
        named = stated or dict(enumerate(_TEKKEN_SPECIAL_TOKENS.split()))
        specials = {str(named.get(number, f"<SPECIAL_{number}>")): number for number in range(reserved)}
        pattern = str(config["pattern"])
    usual = {"bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>", "pad_token": "<pad>"}
    roles = {role: token for role, token in usual.items() if token in specials}
    return ranks_draft(name, ranks, Family(pattern, specials, roles, ("</s>",) if "</s>" in specials else ()))
