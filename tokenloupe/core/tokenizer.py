"""A loaded tokenizer that any number of threads can use at once."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar, cast

import tokenizers

from tokenloupe.core import transformers_internals as internals
from tokenloupe.core.backends import STAGES, BackendParts, flatten_stage
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.model_facts import EMBEDDER, LengthLimit, ModelFacts, usable_limit
from tokenloupe.core.settings import Side
from tokenloupe.core.tokenizers_internals import state
from tokenloupe.core.wording import first_line

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

T = TypeVar("T")

_TURN_ENDS = ("<|im_end|>", "<|eot_id|>", "<|eom_id|>", "<|eot|>", "<|eom|>", "<end_of_turn>", "<|end|>", "<|return|>")


@dataclass(frozen=True)
class Origin:
    """Where a tokenizer came from, and so how a snippet loads it again."""

    kind: Literal["hub", "folder", "custom"]
    source: str
    """What `AutoTokenizer.from_pretrained` takes. For a custom tokenizer, the folder that its saved zip unpacks to."""
    options: Mapping[str, object] = field(default_factory=dict)
    """The other arguments of `from_pretrained`."""
    folder: Path | None = None
    """The checkpoint's files on this machine, if it has any."""
    commit: str | None = None
    doubt: str | None = None
    """Sentences that say why the commit may not be the latest, if the Hub did not confirm it."""
    lease: object = field(default=None, compare=False, repr=False)
    """For a visitor's tokenizer, what keeps its screened files from being deleted."""
    is_converted: bool = False
    """Whether we wrote the folder, from files or options that AutoTokenizer cannot follow."""
    tiktoken_name: str | None = None
    """What `tiktoken.get_encoding` takes, for one of OpenAI's encodings as it is."""
    template_file: str | None = None
    """The file that holds the chat template, if AutoTokenizer does not read it."""
    saved_as: str | None = None
    """For a converted folder that only the server has, the folder that a visitor's saved zip unpacks to."""
    needs_lowering: bool = False
    """Whether a step that lower-cases must be added to what AutoTokenizer loads, as sentence-transformers does."""


@dataclass(frozen=True, eq=False)
class LoadedTokenizer:
    name: str
    pretrained: PreTrainedTokenizerBase
    """transformers' own object, for `core` and `loading` to read. A call would write its settings into it."""
    origin: Origin
    facts: ModelFacts = field(default_factory=ModelFacts)

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds all that the tokenizer needs, and none of its caches."""
        fields = {name: getattr(self, name) for name in self.__dataclass_fields__}
        if self.has_backend:
            fields["pretrained"] = internals.copy_with_backend(self.pretrained, self._backend_parts)
        return fields

    def __setstate__(self, fields: dict[str, Any]) -> None:
        vars(self).update(fields)
        if isinstance(parts := getattr(self.pretrained, "backend_tokenizer", None), BackendParts):
            internals.set_backend(self.pretrained, parts.assemble(split_special_tokens=self.splits_special_tokens))

    def decode(self, ids: Sequence[int], *, skip_special_tokens: bool = False) -> str:
        known = ids if self.has_backend else filter(self.has_id, ids)  # The Rust decoder skips the others itself.
        return str(self.pretrained.decode(list(known), skip_special_tokens=skip_special_tokens))

    def run_decoder(self, ids: Sequence[int]) -> str:
        """The decoder's text, without what a class does to it: Whisper's leaves its timestamps out."""
        return str(self.backend.decode(ids, skip_special_tokens=False)) if self.has_backend else self.decode(ids)

    def normalize(self, text: str) -> str:
        normalizer = self.normalizer
        return text if normalizer is None else str(normalizer.normalize_str(text))

    @property
    def normalizer(self) -> Any:
        """None for a tokenizer written in Python, whose normalizing cannot be run alone."""
        return self.backend.normalizer if self.has_backend else None

    def private_backend(self, *, split_special_tokens: bool | None = None, model: Any = None) -> tokenizers.Tokenizer:
        """A Rust tokenizer for one caller. Its stages are shared: replace them, but never change one in place."""
        split = self.splits_special_tokens if split_special_tokens is None else split_special_tokens
        return self._backend_parts.assemble(split_special_tokens=split, model=model)

    @cached_property
    def _backend_parts(self) -> BackendParts:
        return BackendParts.of(self.backend)

    def private_pretrained(self) -> PreTrainedTokenizerBase:
        """transformers' object for one caller, who may call it and set its sides and special tokens."""
        return internals.copy_with_backend(self.pretrained, self.private_backend() if self.has_backend else None)

    def with_backend(self, backend: tokenizers.Tokenizer) -> LoadedTokenizer:
        """The same class and special tokens, around another Rust tokenizer."""
        return replace(self, pretrained=internals.copy_with_backend(self.pretrained, backend))

    def with_model(self, model: tokenizers.models.Model) -> LoadedTokenizer:
        """Another vocabulary in the same pipeline. It must give the added tokens the IDs that they have here."""
        parts = replace(self._backend_parts, model=model)
        other = self.with_backend(parts.assemble(split_special_tokens=self.splits_special_tokens))
        # Reading these again would cost more than tokenizing a sentence does.
        unchanged = ("has_backend", "_stage_configs", "is_byte_level", "added_tokens", "special_ids")
        vars(other).update({name: getattr(self, name) for name in unchanged}, _backend_parts=parts)
        return other

    def derived(self, build: Callable[[LoadedTokenizer], T]) -> T:
        """`build(self)`, computed once and released with the tokenizer.

        A value that is used to draw tokens must not refer back to the tokenizer, or only the garbage collector can
        free the two. A lesson can make a tokenizer on every key, and collecting so many pauses the server.
        """
        if build not in self._derived:
            self._derived[build] = build(self)
        value: T = self._derived[build]
        return value

    def remember(self, build: Callable[[LoadedTokenizer], T], value: T) -> None:
        """Supply the value of `derived(build)`, computed elsewhere."""
        self._derived[build] = value

    @cached_property
    def _derived(self) -> dict[object, Any]:
        return {}

    @cached_property
    def has_backend(self) -> bool:
        return isinstance(getattr(self.pretrained, "backend_tokenizer", None), tokenizers.Tokenizer)

    @property
    def backend(self) -> tokenizers.Tokenizer:
        """The shared Rust tokenizer that AutoTokenizer built, for reading only. It can differ from tokenizer.json."""
        if not self.has_backend:
            raise TokenloupeError(
                f"This needs a tokenizer with a Rust backend, and {self.name} is written in Python. "
                "Pick a checkpoint that has a tokenizer.json."
            )
        return self.pretrained.backend_tokenizer

    @property
    def model(self) -> Any:
        """The backend's WordPiece, BPE or Unigram model. None for a tokenizer written in Python."""
        return self.backend.model if self.has_backend else None

    @property
    def has_unbounded_merging(self) -> bool:
        """Whether this is a visitor's BPE that is written in Python, whose time grows with a word's length squared."""
        return bool(self.origin.lease) and not self.has_backend and "merges_file" in self.pretrained.vocab_files_names

    @property
    def lacks(self) -> tuple[str, ...]:
        """What results from this tokenizer cannot have."""
        return () if self.has_backend else ("offsets", "word IDs", "sequence IDs", "windows")

    @property
    def versioned_name(self) -> str:
        """The name for a report, with the commit if the tokenizer came from the Hub."""
        return f"{self.name} at commit {self.origin.commit[:7]}" if self.origin.commit else self.name

    @property
    def class_name(self) -> str:
        return type(self.pretrained).__name__

    @property
    def truncation_side(self) -> Side:
        return cast(Side, self.pretrained.truncation_side)

    @property
    def padding_side(self) -> Side:
        return cast(Side, self.pretrained.padding_side)

    @property
    def returns_type_ids(self) -> bool:
        """Whether a plain call returns token_type_ids."""
        return "token_type_ids" in self.pretrained.model_input_names

    @property
    def splits_special_tokens(self) -> bool:
        return bool(self.pretrained.split_special_tokens)

    @property
    def lowers_text(self) -> bool:
        return "a" in self.normalize("A") if self.has_backend else getattr(self.pretrained, "do_lower_case", False)

    @cached_property
    def continuation_prefix(self) -> str:
        """What marks a piece that continues a word, such as ##. Empty if nothing does."""
        return (getattr(self.model, "continuing_subword_prefix", None) or "") if self.has_backend else "##"

    @property
    def pad_type_id(self) -> int:
        return int(self.pretrained.pad_token_type_id)

    @property
    def special_tokens_map(self) -> dict[str, str]:
        """For example `{"pad_token": "[PAD]"}`."""
        return dict(self.pretrained.special_tokens_map)

    def special_token(self, role: str) -> str | None:
        """The token with a role, such as "pad" or "eos"."""
        return cast(str | None, getattr(self.pretrained, f"{role}_token"))

    def special_id(self, role: str) -> int | None:
        return cast(int | None, getattr(self.pretrained, f"{role}_token_id"))

    def vocabulary(self) -> dict[str, int]:
        """Every entry and its ID, added tokens included. It is built on each call, being too large to keep."""
        return dict(self.pretrained.get_vocab())

    def stage_config(self, stage: Literal["normalizer", "pre_tokenizer", "post_processor", "decoder"]) -> list[Any]:
        """The steps of a stage as tokenizer.json writes them, with sequences flattened."""
        return self._stage_configs[stage]

    @cached_property
    def _stage_configs(self) -> dict[str, list[Any]]:
        parts = {stage: getattr(self.backend, stage) if self.has_backend else None for stage in STAGES}
        return {stage: [] if part is None else flatten_stage(state(part)) for stage, part in parts.items()}

    @cached_property
    def is_byte_level(self) -> bool:
        steps = self.stage_config("pre_tokenizer") + self.stage_config("normalizer")
        return any(step["type"] == "ByteLevel" for step in steps)

    @cached_property
    def takes_prefix_space(self) -> bool:
        """Whether loading it again with `add_prefix_space` has an effect. ModernBERT's class, for one, ignores it."""
        return self.class_takes("add_prefix_space") and self.is_byte_level and self.origin.kind != "custom"

    @cached_property
    def refuses_words(self) -> bool:
        """Whether transformers raises an error for `is_split_into_words`."""
        return internals.refuses_words(self.private_pretrained())

    def class_takes(self, argument: str) -> bool:
        return argument in signature(type(self.pretrained).__init__).parameters

    @property
    def class_arguments(self) -> dict[str, Any]:
        """What its class was built with, apart from its files."""
        files = self.pretrained.vocab_files_names
        return {name: value for name, value in self.pretrained.init_kwargs.items() if name not in files}

    @cached_property
    def algorithm(self) -> str:
        if not self.has_backend:
            return "Python tokenizer"
        model = type(self.backend.model).__name__
        return "Byte-level BPE" if model == "BPE" and self.is_byte_level else model

    @cached_property
    def size(self) -> int:
        """Entries in the vocabulary, added tokens included."""
        return len(self.pretrained)

    @property
    def vocab_size(self) -> int:
        """transformers' `vocab_size`, which leaves out tokens added later."""
        return int(self.pretrained.vocab_size)

    @cached_property
    def max_length(self) -> int | None:
        return usable_limit(self.pretrained.model_max_length)

    @cached_property
    def applying_limit(self) -> LengthLimit | None:
        """Where a row is cut if nobody chooses a max length: at the lowest of the limits that bind it.

        transformers clears the limit in tokenizer.json, and sentence-transformers replaces that of transformers.
        """
        limits = [limit for limit in self.facts.limits if limit.used_by != "tokenizers"]
        if any(limit.used_by == EMBEDDER for limit in limits):
            limits = [limit for limit in limits if limit.used_by != "transformers"]
        elif self.max_length:  # A tokenizer from memory has no files to state it.
            limits.append(LengthLimit(self.max_length, "transformers", "the tokenizer's model_max_length"))
        return min(limits, key=lambda limit: limit.tokens, default=None)

    @cached_property
    def highest_id(self) -> int:
        """It is `size - 1` unless the IDs have gaps, as cl100k_base's do."""
        last = max([self.size - 1, *self.added_tokens])
        has_gaps = self.has_backend and not all(map(self.has_id, range(last + 1)))
        return max(self.vocabulary().values()) if has_gaps else last

    def has_id(self, number: int) -> bool:
        if not self.has_backend:
            return 0 <= number < self.vocab_size or number in self.added_tokens
        return _has_id(self.backend, number)

    @cached_property
    def end_ids(self) -> frozenset[int]:
        """The IDs that can end a text or a turn of a conversation."""
        turn_ends = (number for number, token in self.added_tokens.items() if token.content in _TURN_ENDS)
        ends = [self.special_id("eos"), *self.facts.stop_ids, *turn_ends]
        return frozenset(number for number in ends if number is not None)

    @property
    def chat_template(self) -> str | dict[str, str] | None:
        """The template's source, or several by name."""
        return self.pretrained.chat_template or None

    def with_chat_template(self, source: str | None) -> LoadedTokenizer:
        """The same tokenizer with another template, or with none."""
        private = internals.copy_with_backend(self.pretrained, None)
        private.chat_template = source
        return replace(self, pretrained=private)

    def choose_chat_template(self, given: str | None, tools: Any) -> str:
        """The source that `apply_chat_template` would render, given a template or a template's name, and the tools."""
        try:
            return str(self.pretrained.get_chat_template(given, tools))
        except ValueError as error:
            cause = first_line(error)
            raise TokenloupeError(f"No chat template could be chosen: {cause}. Name one “default”.") from error

    @property
    def sanitizes_control_tokens(self) -> bool:
        return internals.sanitizes_by_default(self.pretrained)

    @property
    def chat_control_tokens(self) -> Sequence[str] | None:
        return internals.listed_control_tokens(self.pretrained)

    @cached_property
    def languages(self) -> tuple[str, ...]:
        """The codes that `src_lang` and `tgt_lang` can be, for a tokenizer that marks a text with its language."""
        if not isinstance(getattr(type(self.pretrained), "src_lang", None), property):
            return ()
        if numbered := internals.numbered_languages(self.pretrained):
            return tuple(code for code, number in numbered.items() if number != self.special_id("unk"))
        added = (token.content.strip("_") for token in self.added_tokens.values())
        return tuple(code for code in added if re.fullmatch("[a-z]{2,3}(_[A-Z][A-Za-z]{1,3})?", code))

    def language(self, option: str) -> str | None:
        """The code that "src_lang" or "tgt_lang" has now."""
        return cast(str | None, getattr(self.pretrained, option))

    def for_targets(self) -> LoadedTokenizer:
        """Translation tokenizers give a target its own language code, or its own vocabulary."""
        private = self.private_pretrained()
        try:
            is_switched = internals.switch_to_targets(private)
        except (KeyError, TypeError, ValueError) as error:
            raise TokenloupeError(f"{self.name} needs the target's language. Load it with tgt_lang.") from error
        return replace(self, pretrained=private) if is_switched else self

    @property
    def fill_token(self) -> str | None:
        """CodeLlama's <FILL_ME>. transformers cuts a single text there, and encodes the halves as `for_infilling`."""
        return self.pretrained.fill_token if internals.has_infilling(self.pretrained) else None

    def for_infilling(self, *, add_special_tokens: bool) -> LoadedTokenizer:
        """The tokenizer on which the pair `" " + prefix, suffix`, with special tokens, is an infilling prompt."""
        private = self.private_pretrained()
        internals.switch_to_infilling(private, add_special_tokens=add_special_tokens)
        return replace(self, pretrained=private, origin=replace(self.origin, folder=None))

    @cached_property
    def added_tokens(self) -> dict[int, tokenizers.AddedToken]:
        return dict(sorted(self.pretrained.added_tokens_decoder.items()))

    @cached_property
    def special_ids(self) -> frozenset[int]:
        flagged = (token_id for token_id, token in self.added_tokens.items() if token.special)
        return frozenset([*self.pretrained.all_special_ids, *flagged]) - {None}

    @cached_property
    def unknown_id(self) -> int | None:
        """The ID given to text that the vocabulary cannot spell. None if that cannot happen.

        GPT-2 names its end-of-text token as `unk_token`, but its model never produces it.
        """
        if hasattr(self.model, "unk_token"):
            token = self.model.unk_token
            return self.token_to_id(token) if token else None
        if self.has_backend and self.pretrained.unk_token is None:
            return state(self.backend.model).get("unk_id")
        return self.pretrained.unk_token_id  # type: ignore[no-any-return]

    @cached_property
    def id_to_token(self) -> Callable[[int], str]:
        """An ID's entry, or "<ID:7>" if it has none. Unlike `Encoding.tokens`, an unknown is the unknown token."""
        if self.has_backend:  # As with `derived`, the cache does not refer back to the tokenizer.
            return cache(partial(_entry, self.backend))
        convert = self.pretrained.convert_ids_to_tokens
        return cache(lambda number: convert(number) if self.has_id(number) else f"<ID:{number}>")

    def token_to_id(self, token: str) -> int | None:
        """The ID of a vocabulary entry, or None where transformers would answer with the unknown ID."""
        found: int | None = self.backend.token_to_id(token) if self.has_backend else self._vocabulary.get(token)
        return found

    @cached_property
    def _vocabulary(self) -> dict[str, int]:
        return self.vocabulary()


def _has_id(backend: tokenizers.Tokenizer, number: int) -> bool:
    return 0 <= number < 2**32 and backend.id_to_token(number) is not None


def _entry(backend: tokenizers.Tokenizer, number: int) -> str:
    entry: str | None = backend.id_to_token(number) if 0 <= number < 2**32 else None
    return f"<ID:{number}>" if entry is None else entry
