"""Read each kind of vocabulary file strictly, so that a wrong or cut-off one is named and never half loaded."""

import json
import re
from typing import Any, Literal

import tokenizers

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.messages import Message
from tokenloupe.core.panics import explain_failure
from tokenloupe.core.text_files import Guess, decode_text, guess_in
from tokenloupe.core.wording import count, first_line, listing, quoted
from tokenloupe.loading.files import CONFIGS, SIDE_FILES, Files, is_rank_file

FileFormat = Literal["pipeline", "word list", "BPE vocabulary", "merges", "SentencePiece", "ranks", "tekken"]

MAX_ID = 2**24

_USUAL_NAMES = (
    "tokenizer.json",
    "vocab.txt",
    "vocab.json",
    "merges.txt",
    "encoder.json",
    "vocab.bpe",
    "tokenizer.model",
    "tekken.json",
)
_AGAIN = "Copy or download it again."
# Whole vocabularies have a few entries that no merge makes, such as padding words.
_MAX_UNMADE_ENTRIES = 10


def find(files: Files, kind: FileFormat) -> str | None:
    """The name of the file of this kind, if there is one."""
    names = [name for name, content in files.items() if kind_of(name, content) == kind]
    names = [name for name in _USUAL_NAMES if name in names][:1] or names
    if len(names) > 1:
        raise TokenloupeError(f"{listing(names)} are the same kind of file.", "Give only one of them.")
    return names[0] if names else None


def kind_of(name: str, content: bytes) -> FileFormat | None:
    if is_rank_file(name, content):
        return "ranks"
    if re.search(r"\.(model(\.v\w+)?|spm)$", name):
        return "SentencePiece"
    if name.endswith((".txt", ".bpe")):
        is_merges = name.endswith(".bpe") or "merges" in name or b"#version:" in content[:12]
        return "merges" if is_merges else "word list"
    if not name.endswith(".json") or name in (*CONFIGS, *SIDE_FILES) or re.search("config|_map|added_tokens", name):
        return None
    if "tekken" in name or b'"default_num_special_tokens"' in content[:2_000]:
        return "tekken"
    if "vocab" in name or "encoder" in name:
        return "BPE vocabulary"
    return "pipeline" if "tokenizer" in name or re.search(rb'"model"\s*:\s*\{', content) else "BPE vocabulary"


def parse_text(name: str, content: bytes) -> str:
    if content.startswith(b"version https://git-lfs"):
        raise TokenloupeError(f"{name} is a Git LFS pointer, not the file itself.", "Run `git lfs pull`.")
    if re.match(rb"\s*<(!doctype html|html)", content[:200], re.IGNORECASE):
        raise TokenloupeError(f"{name} is a web page.", "Download the raw file instead.")
    text = decode_text(content, name)
    if not text.strip():
        raise TokenloupeError(f"{name} is empty.", f"{_AGAIN}")
    return text


def encoding_guesses(files: Files) -> dict[str, Guess]:
    """The text files that are not Unicode, by name. A wrong guess would change the vocabulary."""
    return {name: guess for name, content in files.items() if is_text_file(name) and (guess := guess_in(content))}


def is_text_file(name: str) -> bool:
    return name.lower().endswith((".json", ".txt", ".bpe"))


def parse_json(name: str, content: bytes) -> dict[str, Any]:
    try:
        value = json.loads(parse_text(name, content))
    except (ValueError, RecursionError) as error:
        raise TokenloupeError(
            f"{name} is not valid JSON; it may be cut off ({first_line(error)}).", f"{_AGAIN}"
        ) from error
    if not isinstance(value, dict):
        raise TokenloupeError(f"{name} does not hold a JSON object.", "Check that it is the right file.")
    return value


def read_config(files: Files, name: str) -> dict[str, Any]:
    return parse_json(name, files[name]) if name in files else {}


def parse_pipeline(name: str, content: bytes) -> tokenizers.Tokenizer:
    if not isinstance(parse_json(name, content).get("model"), dict):
        raise TokenloupeError(f"{name} has no model section, so it is not a tokenizer.json.", "Check the file.")
    check_ids(name, content)
    text = parse_text(name, content)
    with explain_failure(
        lambda cause: Message(f"{name} cannot be read by the tokenizers library ({cause}).", "Save it again.")
    ):
        return tokenizers.Tokenizer.from_str(text)


def check_ids(name: str, content: bytes) -> None:
    """Refuse a huge ID in a JSON vocabulary: the library would make a table that long, and abort the process."""
    if not re.search(rb":\s*[0-9]{8}", content):
        return
    data = parse_json(name, content)
    entries = data["model"].get("vocab") if isinstance(data.get("model"), dict) else data
    for entry, number in entries.items() if isinstance(entries, dict) else ():
        if isinstance(number, int) and number >= MAX_ID:
            raise TokenloupeError(
                f"{name} gives {quoted(entry)} the ID {number:,}, and IDs must be below {MAX_ID:,}.",
                "Correct the file.",
            )


def parse_bpe(files: Files) -> tuple[dict[str, int], list[list[str]]]:
    vocabulary_name, merges_name = find(files, "BPE vocabulary"), find(files, "merges")
    if vocabulary_name is None:
        partner = "encoder.json" if str(merges_name).endswith(".bpe") else "vocab.json"
        raise TokenloupeError(f"{merges_name} needs its partner file, {partner}.", "Give the two together.")
    vocabulary = parse_json(vocabulary_name, files[vocabulary_name])
    if not vocabulary or not all(type(number) is int and 0 <= number < MAX_ID for number in vocabulary.values()):
        raise TokenloupeError(f"{vocabulary_name} is not a table of tokens and their IDs.", "Check the file.")
    if merges_name is None:
        partner = "vocab.bpe" if "encoder" in vocabulary_name else "merges.txt"
        raise TokenloupeError(f"{vocabulary_name} needs its partner file, {partner}.", "Give the two together.")

    merges = []
    for number, line in enumerate(parse_lines(merges_name, files[merges_name]), start=1):
        if not line or line.startswith("#version"):
            continue
        merges.append(parts := line.split(" "))
        if len(parts) != 2 or not all(piece in vocabulary for piece in [*parts, "".join(parts)]):
            raise TokenloupeError(
                f"Line {number:,} of {merges_name}, {quoted(line)}, does not join two entries of {vocabulary_name} "
                "into a third.",
                "One file is cut off, or the two belong to different tokenizers.",
            )
    made = {left + right for left, right in merges} | {entry for entry in vocabulary if len(entry) == 1}
    unmade = [entry for entry in vocabulary if entry not in made and _is_a_join(entry, made)]
    if len(unmade) > _MAX_UNMADE_ENTRIES:
        raise TokenloupeError(
            f"{merges_name} looks cut off: none of its {count(len(merges), 'merge')} makes {quoted(unmade[0])} or "
            f"{len(unmade) - 1:,} other entries of {vocabulary_name}.",
            f"{_AGAIN}",
        )
    return vocabulary, merges


def _is_a_join(entry: str, made: set[str]) -> bool:
    return any(entry[:cut] in made and entry[cut:] in made for cut in range(1, min(len(entry), 256)))


def parse_lines(name: str, content: bytes) -> list[str]:
    # `splitlines` would also cut at U+2028, which is an entry of BERT's Chinese vocabulary.
    return [line.rstrip(" \t\r") for line in parse_text(name, content).removesuffix("\n").split("\n")]
