"""A tokenizer on its way from raw files to a saved folder: the content of its two JSON files, open to change."""

import json
from collections.abc import Container
from dataclasses import dataclass, field
from functools import cached_property
from importlib.metadata import version
from typing import Any, Self

from tokenizers.processors import TemplateProcessing

from tokenloupe.core.backends import flatten_stage
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.tokenizers_internals import state
from tokenloupe.core.transformers_internals import plain_class_config, unnamed_tokens_key
from tokenloupe.core.wording import quoted
from tokenloupe.loading.files import MODEL_CONFIG, PIPELINE, TOKENIZER_CONFIG, Files
from tokenloupe.loading.options import LoadOptions
from tokenloupe.loading.pipeline_json import dump_exactly, joined

USUAL_TOKENS = {
    "unk_token": ("[UNK]", "<unk>"),
    "sep_token": ("[SEP]", "</s>"),
    "pad_token": ("[PAD]", "<pad>"),
    "cls_token": ("[CLS]", "<s>"),
    "mask_token": ("[MASK]", "<mask>"),
}
_KEPT_SETTINGS = (
    "model_max_length",
    "model_input_names",
    "padding_side",
    "truncation_side",
    "split_special_tokens",
    "clean_up_tokenization_spaces",
    "chat_template",
)
# transformers 4 would add token_type_ids.
_DEFAULT_CONFIG = {"model_input_names": ["input_ids", "attention_mask"]}
_LOWERCASE = {"type": "Lowercase"}
_ONE_SPACE = {"type": "Replace", "pattern": {"Regex": r"\A (?=[\s\S])"}, "content": ""}
"""Takes off a text's own first space, so that the prefix does not double it."""


@dataclass
class Draft:
    source: str
    """What messages call the vocabulary."""
    pipeline: dict[str, Any]
    config: dict[str, Any] = field(default_factory=dict)
    model: dict[str, Any] = field(default_factory=dict)
    """What is known of the model, in the words of config.json."""

    @classmethod
    def of(cls, tokenizer: LoadedTokenizer) -> Self:
        pretrained = tokenizer.pretrained
        config = {name: getattr(pretrained, name) for name in _KEPT_SETTINGS} | pretrained.special_tokens_map
        config[unnamed_tokens_key()] = list(map(str, getattr(pretrained, unnamed_tokens_key())))
        return cls(tokenizer.name, json.loads(tokenizer.private_backend().to_str()), config)

    @cached_property
    def ids(self) -> dict[str, int]:
        entries = self.pipeline["model"]["vocab"]
        own = entries if isinstance(entries, dict) else {piece: number for number, (piece, _) in enumerate(entries)}
        return own | {token["content"]: token["id"] for token in self.pipeline.get("added_tokens") or []}

    def steps(self, stage: str) -> list[Any]:
        return flatten_stage(self.pipeline.get(stage))

    def set_steps(self, stage: str, steps: list[Any]) -> None:
        self.pipeline[stage] = joined(stage, steps)

    def name_usual_tokens(self, *roles: str, among: Container[str] | None = None) -> None:
        """Give each role that is still open to the entry that conventionally has it, if there is one."""
        for role in roles:
            for token in USUAL_TOKENS[role]:
                if token in (self.ids if among is None else among):
                    self.config.setdefault(role, token)

    def apply(self, options: LoadOptions) -> None:
        for role, token in options.special_tokens().items():
            check_entry(role, token, self.ids, self.source)
        self._set_unknown(options.unk_token)
        if options.cls_token or options.sep_token or options.add_two_sep_token_inter is not None:
            self._set_template(options)
        self.config |= options.special_tokens()
        if options.do_lower_case is not None:
            self._set_lowercase(options.do_lower_case)
        if options.add_prefix_space is not None:
            self._set_prefix_space(options.add_prefix_space)
        if options.need_token_type_id is not None:
            type_ids = ["token_type_ids"] if options.need_token_type_id else []
            self.config["model_input_names"] = ["input_ids", *type_ids, "attention_mask"]

    def files(self) -> Files:
        config = _DEFAULT_CONFIG | self.config | plain_class_config(self.pipeline.get("pre_tokenizer"))
        pipeline = {"version": "1.0", "added_tokens": []} | self.pipeline
        files = {PIPELINE: dump_exactly(pipeline), TOKENIZER_CONFIG: json.dumps(config, indent=2).encode()}
        if self.model:
            # Nested, it still gives the model's facts, but cannot make AutoTokenizer choose the model's own class.
            # Without the version, transformers would warn that this is an old Mistral tokenizer.
            nested = {"text_config": self.model, "transformers_version": version("transformers")}
            files[MODEL_CONFIG] = json.dumps(nested).encode()
        return files

    def start_with(self, token: str) -> None:
        """Put a token before each text, as Llama's tokenizers do."""
        template = TemplateProcessing(
            "BOS $A", "BOS $A BOS:1 $B:1", [{"id": "BOS", "ids": [self.ids[token]], "tokens": [token]}]
        )
        self.set_steps("post_processor", [*self.steps("post_processor"), state(template)])

    def _set_unknown(self, token: str | None) -> None:
        model = self.pipeline["model"]
        if token and isinstance(model["vocab"], list):
            model["unk_id"] = self.ids[token]
        elif token and model.get("unk_token"):
            model["unk_token"] = token
        if model.get("unk_token") and "merges" not in model:
            check_entry("unk_token", model["unk_token"], model["vocab"], self.source)

    def _set_template(self, options: LoadOptions) -> None:
        """`CLS A SEP B SEP`, keeping whatever the options leave open from the present template."""
        steps = self.steps("post_processor")
        first, last, doubled = _template_ends(steps)
        first, last = options.cls_token or first, options.sep_token or last
        doubled = doubled if options.add_two_sep_token_inter is None else options.add_two_sep_token_inter
        for role, token in (("cls_token", first), ("sep_token", last)):
            if token:
                check_entry(role, token, self.ids, self.source)
        if doubled and not last:
            raise TokenloupeError(f"{self.source} has no separator to put in twice.", "Set sep_token as well.")
        if first and last and doubled and steps and steps[-1]["type"] == "RobertaProcessing":
            steps[-1] |= {"cls": [first, self.ids[first]], "sep": [last, self.ids[last]]}
            return

        def special(token: str | None, type_id: int) -> list[Any]:
            return [{"SpecialToken": {"id": token, "type_id": type_id}}] if token else []

        single = [*special(first, 0), {"Sequence": {"id": "A", "type_id": 0}}, *special(last, 0)]
        extra_separator = special(last, 0) if doubled else []
        second = [*extra_separator, {"Sequence": {"id": "B", "type_id": 1}}, *special(last, 1)]
        tokens = {one: {"id": one, "ids": [self.ids[one]], "tokens": [one]} for one in (first, last) if one}
        template = {"type": "TemplateProcessing", "single": single, "pair": single + second, "special_tokens": tokens}
        trimming = [
            {"type": "ByteLevel", "trim_offsets": True, "add_prefix_space": step["add_prefix_space"]}
            for step in steps
            if step.get("trim_offsets")
        ]
        self.set_steps("post_processor", [*trimming, template])

    def _set_lowercase(self, wanted: bool) -> None:
        steps = self.steps("normalizer")
        switches = [step for step in steps if step["type"] == "BertNormalizer"]
        for step in switches:
            step["lowercase"] = wanted
        if not wanted:
            steps = [step for step in steps if step != _LOWERCASE]
        elif not switches and _LOWERCASE not in steps:
            steps.insert(0, _LOWERCASE)
        self.set_steps("normalizer", steps)

    def _set_prefix_space(self, wanted: bool) -> None:
        splitters = self.steps("pre_tokenizer")
        kinds = [step["type"] for step in splitters]
        normalizers = [step for step in self.steps("normalizer") if step["type"] != "Prepend" and step != _ONE_SPACE]
        # After another split, ByteLevel's own switch would put a space before every word.
        if "Metaspace" not in kinds and kinds[:1] != ["ByteLevel"]:
            marks_spaces = "ByteLevel" in kinds or any(step.get("content") == "▁" for step in normalizers)
            prefix = [_ONE_SPACE, {"type": "Prepend", "prepend": " "}] if wanted and marks_spaces else []
            self.set_steps("normalizer", prefix + normalizers)
            return
        self.set_steps("normalizer", normalizers)
        for step in splitters + self.steps("post_processor"):
            if step["type"] == "Metaspace":
                step.pop("add_prefix_space", None)
                step["prepend_scheme"] = "always" if wanted else "never"
            elif "add_prefix_space" in step:
                step["add_prefix_space"] = wanted


def check_entry(role: str, token: str, entries: Container[str], source: str) -> None:
    """transformers would quietly add the token, with an ID that the model has never seen."""
    if token in entries:
        return
    usual = next((one for one in USUAL_TOKENS[role] if one in entries), None)
    advice = (
        f"It has {usual}: set {role} to that." if usual else f"Set {role} to one of its entries, or check the file."
    )
    raise TokenloupeError(f"The {role} {quoted(token)} is not in the vocabulary of {source}.", f"{advice}")


def _template_ends(steps: list[Any]) -> tuple[str | None, str | None, bool]:
    """The token before a text, the token after it, and whether two tokens part a pair."""
    for step in steps:
        if step["type"] in ("BertProcessing", "RobertaProcessing"):
            return step["cls"][0], step["sep"][0], step["type"] == "RobertaProcessing"
        if step["type"] == "TemplateProcessing":
            single, pair = ([one.get("SpecialToken", {}).get("id") for one in step[key]] for key in ("single", "pair"))
            if any(single[1:-1]):  # The text is None, so a token here is the second on its side.
                raise TokenloupeError(
                    "This tokenizer's template has more than one token on a side, so cls_token, sep_token and "
                    "add_two_sep_token_inter cannot describe it.",
                    "Leave them unset.",
                )
            return single[0], single[-1], bool(single[-1]) and pair.count(single[-1]) > 2
    return None, None, False
