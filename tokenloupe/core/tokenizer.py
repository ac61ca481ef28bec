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
    """Where a tokenizer came from. Generated code uses this to load it again."""

    kind: Literal["hub", "folder", "custom"]
    source: str
    """The first argument of `from_pretrained`. For a custom tokenizer, the folder that its saved zip unpacks to."""
    options: Mapping[str, object] = field(default_factory=dict)
    """The other arguments of `from_pretrained`."""
    folder: Path | None = None
    """The checkpoint's files on this machine, if it has any."""
    commit: str | None = None
    doubt: str | None = None
    """If the Hub could not confirm that the commit is the latest, the sentences that say why."""
    lease: object = field(default=None, compare=False, repr=False)
    """Only a tokenizer that a visitor chose has this. Its checked files are not deleted while this object is alive."""
    is_converted: bool = False
    """Whether we wrote the folder ourselves, because AutoTokenizer cannot load the original files or options."""
    tiktoken_name: str | None = None
    """The name for `tiktoken.get_encoding`, if this is one of OpenAI's encodings and has not been changed."""
    template_file: str | None = None
    """The file that holds the chat template, if AutoTokenizer does not read it."""
    saved_as: str | None = None
    """The folder that a visitor's saved zip unpacks to. Code loads that if `source` exists only on the server."""
    needs_lowering: bool = False
    """Whether code must add a lower-casing step after AutoTokenizer has loaded it, as sentence-transformers does."""


@dataclass(frozen=True, eq=False)
class LoadedTokenizer:
    """A transformers tokenizer that is only ever read, so that threads can share it. To call it, get a private copy."""

    name: str
    pretrained: PreTrainedTokenizerBase
    """transformers' own object. Only `core` and `loading` read it. Never call it: a call stores its settings in it."""
    origin: Origin
    facts: ModelFacts = field(default_factory=ModelFacts)

    def __getstate__(self) -> dict[str, Any]:
        """Pickle everything that the tokenizer needs, but none of its caches."""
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
        """Decode with the Rust decoder alone. `decode` can do more: Whisper's class also removes the timestamps."""
        return str(self.backend.decode(ids, skip_special_tokens=False)) if self.has_backend else self.decode(ids)

    def normalize(self, text: str) -> str:
        normalizer = self.normalizer
        return text if normalizer is None else str(normalizer.normalize_str(text))

    @property
    def normalizer(self) -> Any:
        """The Rust normalizer, if any. A tokenizer written in Python has none that can be run by itself."""
        return self.backend.normalizer if self.has_backend else None

    def private_backend(self, *, split_special_tokens: bool | None = None, model: Any = None) -> tokenizers.Tokenizer:
        """Make a Rust tokenizer for one caller. Its stages are shared, so you may replace one, but never modify it."""
        split = self.splits_special_tokens if split_special_tokens is None else split_special_tokens
        return self._backend_parts.assemble(split_special_tokens=split, model=model)

    @cached_property
    def _backend_parts(self) -> BackendParts:
        return BackendParts.of(self.backend)

    def private_pretrained(self) -> PreTrainedTokenizerBase:
        """Copy transformers' object for one caller, who may call it and set its sides and special tokens."""
        return internals.copy_with_backend(self.pretrained, self.private_backend() if self.has_backend else None)

    def with_backend(self, backend: tokenizers.Tokenizer) -> LoadedTokenizer:
        """Make a copy that uses another Rust tokenizer, and keeps the class and the special tokens."""
        return replace(self, pretrained=internals.copy_with_backend(self.pretrained, backend))

    def with_model(self, model: tokenizers.models.Model) -> LoadedTokenizer:
        """Make a copy that uses another vocabulary. The added tokens must get the same IDs in it as they have here."""
        parts = replace(self._backend_parts, model=model)
        other = self.with_backend(parts.assemble(split_special_tokens=self.splits_special_tokens))
        # Reading these again would cost more than tokenizing a sentence does.
        unchanged = ("has_backend", "_stage_configs", "is_byte_level", "added_tokens", "special_ids")
        vars(other).update({name: getattr(self, name) for name in unchanged}, _backend_parts=parts)
        return other

    def derived(self, build: Callable[[LoadedTokenizer], T]) -> T:
        """Return `build(self)`. It is computed on the first call, and cached for as long as the tokenizer lives.

        If the value is used to draw tokens, it must not hold a reference to the tokenizer. Only the garbage collector
        could free such a cycle. A lesson can make a tokenizer on every keystroke, and collecting so many pauses the
        server.
        """
        if build not in self._derived:
            self._derived[build] = build(self)
        value: T = self._derived[build]
        return value

    def remember(self, build: Callable[[LoadedTokenizer], T], value: T) -> None:
        """Store a value that was computed elsewhere, so that `derived(build)` returns it."""
        self._derived[build] = value

    @cached_property
    def _derived(self) -> dict[object, Any]:
        return {}

    @cached_property
    def has_backend(self) -> bool:
        """Whether a Rust tokenizer does the work. If not, the tokenizer is written in Python."""
        return isinstance(getattr(self.pretrained, "backend_tokenizer", None), tokenizers.Tokenizer)

    @property
    def backend(self) -> tokenizers.Tokenizer:
        """The shared Rust tokenizer that AutoTokenizer built, for reading only. It can differ from tokenizer.json."""
        if not self.has_backend:
            raise TokenloupeError(
                f"This needs a tokenizer with a Rust backend, and {self.name} is written in Python.",
                "Pick a checkpoint that has a tokenizer.json.",
            )
        return self.pretrained.backend_tokenizer

    @property
    def model(self) -> Any:
        """The backend's WordPiece, BPE or Unigram model. None for a tokenizer written in Python."""
        return self.backend.model if self.has_backend else None

    @property
    def has_unbounded_merging(self) -> bool:
        """Whether this is a visitor's BPE tokenizer written in Python. Those take quadratic time on a long word."""
        return bool(self.origin.lease) and not self.has_backend and "merges_file" in self.pretrained.vocab_files_names

    @property
    def lacks(self) -> tuple[str, ...]:
        """The things that this tokenizer cannot give. Only one that is written in Python lacks any."""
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
        """The special tokens by their role, as in `{"pad_token": "[PAD]"}`."""
        return dict(self.pretrained.special_tokens_map)

    def special_token(self, role: str) -> str | None:
        """Return the token that has a role, such as "pad" or "eos", or None if no token has it."""
        return cast(str | None, getattr(self.pretrained, f"{role}_token"))

    def special_id(self, role: str) -> int | None:
        return cast(int | None, getattr(self.pretrained, f"{role}_token_id"))

    def vocabulary(self) -> dict[str, int]:
        """Return every entry with its ID, added tokens included. It is too large to keep, so each call builds it."""
        return dict(self.pretrained.get_vocab())

    def stage_config(self, stage: Literal["normalizer", "pre_tokenizer", "post_processor", "decoder"]) -> list[Any]:
        """List the steps of a stage as tokenizer.json writes them, with each Sequence replaced by its steps."""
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
        """Whether loading it again with `add_prefix_space` has an effect. ModernBERT's class ignores that option."""
        return self.class_takes("add_prefix_space") and self.is_byte_level and self.origin.kind != "custom"

    @cached_property
    def refuses_words(self) -> bool:
        """Whether transformers raises an error for `is_split_into_words`."""
        return internals.refuses_words(self.private_pretrained())

    def class_takes(self, argument: str) -> bool:
        return argument in signature(type(self.pretrained).__init__).parameters

    @property
    def class_arguments(self) -> dict[str, Any]:
        """The arguments that transformers' class was built with, apart from the names of files."""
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
        """The number of entries in the vocabulary, added tokens included."""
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
        """The limit that applies to a row if the user sets no max length, which is the lowest one that is in force.

        Two are not in force: transformers ignores the limit in tokenizer.json, and sentence-transformers replaces
        transformers' limit with its own.
        """
        limits = [limit for limit in self.facts.limits if limit.used_by != "tokenizers"]
        if any(limit.used_by == EMBEDDER for limit in limits):
            limits = [limit for limit in limits if limit.used_by != "transformers"]
        elif self.max_length:  # A tokenizer that was passed as an object has no file that states its limit.
            limits.append(LengthLimit(self.max_length, "transformers", "the tokenizer's model_max_length"))
        return min(limits, key=lambda limit: limit.tokens, default=None)

    @cached_property
    def highest_id(self) -> int:
        """The highest ID in use. It is `size - 1` unless the IDs have gaps, as cl100k_base's do."""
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
        """The chat template's source, or a dict of sources if the checkpoint has several named templates."""
        return self.pretrained.chat_template or None

    def with_chat_template(self, source: str | None) -> LoadedTokenizer:
        """Make a copy that has another chat template, or none."""
        private = internals.copy_with_backend(self.pretrained, None)
        private.chat_template = source
        return replace(self, pretrained=private)

    def choose_chat_template(self, given: str | None, tools: Any) -> str:
        """Return the template source that `apply_chat_template` would use. `given` is a source or a template's name."""
        try:
            return str(self.pretrained.get_chat_template(given, tools))
        except ValueError as error:
            cause = first_line(error)
            raise TokenloupeError(f"No chat template could be chosen: {cause}.", "Name one “default”.") from error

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
        """Return the language code that "src_lang" or "tgt_lang" is set to."""
        return cast(str | None, getattr(self.pretrained, option))

    def for_targets(self) -> LoadedTokenizer:
        """Return the tokenizer for `text_target`. In translation, a target has its own language code or vocabulary."""
        private = self.private_pretrained()
        try:
            is_switched = internals.switch_to_targets(private)
        except (KeyError, TypeError, ValueError) as error:
            raise TokenloupeError(f"{self.name} needs the target's language.", "Load it with tgt_lang.") from error
        return replace(self, pretrained=private) if is_switched else self

    @property
    def fill_token(self) -> str | None:
        """CodeLlama's <FILL_ME>, if it has one. transformers splits a text there, and encodes the halves as a pair."""
        return self.pretrained.fill_token if internals.has_infilling(self.pretrained) else None

    def for_infilling(self, *, add_special_tokens: bool) -> LoadedTokenizer:
        """Make a copy that encodes the pair `" " + prefix, suffix` as CodeLlama's prompt for filling in the middle."""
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
        """A function that gives an ID's entry, or a text such as "<ID:7>" if there is no such entry.

        The unknown ID always gives the unknown token, where `Encoding.tokens` can give the original characters.
        """
        if self.has_backend:  # As with `derived`, the cache does not refer back to the tokenizer.
            return cache(partial(_entry, self.backend))
        convert = self.pretrained.convert_ids_to_tokens
        return cache(lambda number: convert(number) if self.has_id(number) else f"<ID:{number}>")

    def token_to_id(self, token: str) -> int | None:
        """Return the ID of an entry, or None if there is no such entry. transformers would return the unknown ID."""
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
