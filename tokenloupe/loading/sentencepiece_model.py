"""Turn a SentencePiece model into a tokenizers pipeline, and check it against the sentencepiece library."""

import json
from itertools import pairwise
from typing import Any

import tokenizers

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.optional import needed_for
from tokenloupe.core.transformers_internals import convert_sentencepiece, unnamed_tokens_key
from tokenloupe.core.wording import first_line, quoted
from tokenloupe.loading.draft import Draft
from tokenloupe.loading.parsing import parse_text
from tokenloupe.loading.pipeline_json import make_linear

_UNIGRAM, _WORD = 1, 3
_NORMAL, _CONTROL = 1, 3
_CHECKED_PIECES = 200


def sentencepiece_draft(name: str, content: bytes) -> Draft:
    proto, processor = parse_sentencepiece(name, content)
    backend = _converted(proto)
    make_linear(backend)
    _check_agreement(name, proto, processor, backend)
    draft = Draft(name, json.loads(backend.to_str()))
    numbers = {
        "unk": processor.unk_id(),
        "bos": processor.bos_id(),
        "eos": processor.eos_id(),
        "pad": processor.pad_id(),
    }
    draft.config |= {f"{role}_token": proto.pieces[number].piece for role, number in numbers.items() if number >= 0}
    controls = [piece.piece for piece in proto.pieces if piece.type == _CONTROL]
    draft.name_usual_tokens("pad_token", "mask_token", among=controls)
    draft.config[unnamed_tokens_key()] = [token for token in controls if token not in draft.config.values()]
    return draft


def parse_sentencepiece(name: str, content: bytes) -> tuple[Any, Any]:
    """The model as data, and as the sentencepiece library runs it."""
    with needed_for("Reading a SentencePiece file"):
        from google.protobuf.message import DecodeError
        from sentencepiece import SentencePieceProcessor, sentencepiece_model_pb2

    if content.startswith((b"version ", b"<")):
        parse_text(name, content)  # Recognises the usual failed downloads.
    try:
        proto = sentencepiece_model_pb2.ModelProto.FromString(content)  # type: ignore[attr-defined]
        if _ends_early(proto):
            raise DecodeError("its settings are missing")
        return proto, SentencePieceProcessor(model_proto=content)
    except (DecodeError, RuntimeError, OSError, ValueError) as error:
        raise TokenloupeError(
            f"{name} is not a whole SentencePiece model: it is cut off, or another kind of file ({first_line(error)}).",
            "Copy or download it again.",
        ) from error


def _ends_early(proto: Any) -> bool:
    """Tell whether the file was cut between two of its parts, where a cut still leaves a file that parses.

    The pieces come first, then the trainer's settings, and then the normalizer's. SentencePiece's trainer always
    writes all three. A model that was put together without it, such as BigBird's, may leave out the last. It is
    told apart by its pieces, which have no scores.
    """
    was_trained = any(piece.score for piece in proto.pieces)
    return not proto.HasField("trainer_spec") or (was_trained and not proto.HasField("normalizer_spec"))


def _converted(proto: Any) -> tokenizers.Tokenizer:
    scored = [(piece.piece, piece.score) for piece in proto.pieces]
    numbered = {piece: number for number, (piece, _) in enumerate(scored)}
    kind = proto.trainer_spec.model_type
    # A character model is BPE that has nothing to merge.
    backend = convert_sentencepiece(proto, scored if kind == _UNIGRAM else numbered)
    if kind == _WORD:
        backend.model = tokenizers.models.WordLevel(numbered, unk_token=proto.trainer_spec.unk_piece)
        backend.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    return backend


def _check_agreement(name: str, proto: Any, processor: Any, backend: tokenizers.Tokenizer) -> None:
    """Catch settings that the conversion cannot express, on the words of the model's own vocabulary."""
    words = [piece.piece.strip("▁") for piece in proto.pieces if piece.type == _NORMAL][:_CHECKED_PIECES]
    words = [word for word in words if word.isalpha()]
    for text in map(" ".join, pairwise(words)):
        # Splits with equal scores may come in either order.
        if sorted(backend.encode(text).ids) != sorted(processor.encode(text)):
            raise TokenloupeError(
                f"{name} uses SentencePiece settings that transformers cannot follow: the two libraries give "
                f"different IDs for {quoted(text)}.",
                "Load the model's saved folder or its tokenizer.json instead.",
            )
