"""What a checkpoint's configuration files say about the model behind the tokenizer. None means unknown."""

from dataclasses import dataclass

EMBEDDER = "sentence-transformers"
PROCESSOR = "a processor"


@dataclass(frozen=True)
class LengthLimit:
    tokens: int
    used_by: str
    source: str

    def __str__(self) -> str:
        return f"The limit for {self.used_by} is {self.tokens:,} tokens ({self.source})."


@dataclass(frozen=True)
class OtherTemplate:
    """A chat template that the tokenizer does not use, and another reader of the same files does."""

    reader: str
    file: str
    source: str


@dataclass(frozen=True)
class ModelFacts:
    limits: tuple[LengthLimit, ...] = ()
    model_limit: int | None = None
    """The longest row that the model accepts: the size of its position table, or else the tokenizer's limit."""
    limits_conflict: bool = False
    """Whether two libraries cut a text at different lengths, or transformers cuts later than a position table ends."""
    embedding_rows: int | None = None
    segment_types: int = 0
    is_encoder_decoder: bool = False
    is_causal: bool | None = None
    """Whether each position of the input sees only those before it."""
    generates: bool | None = None
    """Whether the model writes text. GPT-2 with a classification head is causal and does not; T5 is the opposite."""
    stop_ids: frozenset[int] = frozenset()
    """The IDs on which `generate` stops."""
    stop_source: str = "config.json"
    """The file from which `generate` takes them."""
    file_truncation: int | None = None
    """The length to which tokenizer.json itself cuts."""
    file_padding: int | str | None = None
    """The length to which tokenizer.json itself pads, or "longest"."""
    unread_files: tuple[str, ...] = ()
    """Files that the checkpoint may have, but that are not in the cache and could not be fetched."""
    missed_files: tuple[str, ...] = ()
    """Those of them that it most likely has."""
    is_openai_chat: bool = False
    """Whether it is one of OpenAI's chat models, whose conversations can be estimated without a template."""
    other_templates: tuple[OtherTemplate, ...] = ()
    default_prompt: str = ""
    """What sentence-transformers puts before each text."""
    embedder_lowers: bool = False
    """Whether sentence-transformers lower-cases a text that the checkpoint's own tokenizer does not."""

    @property
    def never_stops(self) -> bool:
        """Whether generation_config.json names no EOS. `generate` then does not fall back on config.json."""
        return not self.stop_ids and self.stop_source != "config.json"

    @property
    def processor_template(self) -> OtherTemplate | None:
        """None if a processor has no other template than the tokenizer's."""
        return next((one for one in self.other_templates if one.reader == PROCESSOR), None)

    @property
    def readable_length(self) -> int | None:
        """The longest row that is read whole: by the model and, for an embedding model, by sentence-transformers."""
        lengths = [self.model_limit, *(limit.tokens for limit in self.limits if limit.used_by == EMBEDDER)]
        return min(filter(None, lengths), default=None)

    @property
    def is_decoder_only(self) -> bool:
        """Whether the model continues its input."""
        return bool(self.is_causal and self.generates)


def usable_limit(value: object) -> int | None:
    """A size from a configuration, or None for "no limit", which transformers stores as about 1e30 or as -1."""
    return int(value) if isinstance(value, int | float) and 0 < value < 1e20 else None
