"""The options of `load` that change how a tokenizer's files are read."""

from dataclasses import dataclass
from typing import Any

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.inputs import check_text

PRESETS = ("skep", "skep-roberta", "bigbird")
ROLES = ("unk_token", "sep_token", "pad_token", "cls_token", "mask_token")
_TEXTS = {"pattern": "a regular expression", "src_lang": "a language code", "tgt_lang": "a language code"}


@dataclass(frozen=True, kw_only=True)
class LoadOptions:
    """None leaves the choice to the files or the preset."""

    preset: str | None = None
    do_lower_case: bool | None = None
    unk_token: str | None = None
    sep_token: str | None = None
    pad_token: str | None = None
    cls_token: str | None = None
    mask_token: str | None = None
    need_token_type_id: bool | None = None
    add_two_sep_token_inter: bool | None = None
    add_prefix_space: bool | None = None
    pattern: str | None = None
    src_lang: str | None = None
    tgt_lang: str | None = None

    def __post_init__(self) -> None:
        for name, value in self.given().items():
            if name == "preset":
                valid, expected = value in PRESETS, "one of " + ", ".join(PRESETS)
            elif name in ROLES:
                valid, expected = isinstance(value, str) and value != "", "a token from the vocabulary"
            elif name in _TEXTS:
                valid, expected = isinstance(value, str) and value != "", _TEXTS[name]
            else:
                valid, expected = isinstance(value, bool), "True or False"
            if not valid:
                raise TokenloupeError(f"{name} cannot be {ascii(value)[:60]}.", f"Use {expected}.")
            if isinstance(value, str):
                check_text(value, name)

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def special_tokens(self) -> dict[str, str]:
        return {name: value for name, value in self.given().items() if name in ROLES}
