"""Gather a tokenizer's files from a folder, a zip or loose files. Nothing is written here."""

import io
import re
import stat
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.limits import MAX_TOKENIZER_BYTES
from tokenloupe.core.wording import first_line, listing, quoted, visible

Files = dict[str, bytes]
"""Content by name. Every name is safe to join to a folder."""

PIPELINE = "tokenizer.json"
TOKENIZER_CONFIG = "tokenizer_config.json"
MODEL_CONFIG = "config.json"
SENTENCE_CONFIG = "sentence_bert_config.json"
GENERATION_CONFIG = "generation_config.json"
MODEL_CONFIGS = (MODEL_CONFIG, SENTENCE_CONFIG, GENERATION_CONFIG)
PROCESSOR_TEMPLATE = "chat_template.json"
PROCESSOR_CONFIG = "processor_config.json"
EMBEDDER_MODULES = "modules.json"
EMBEDDER_CONFIG = "config_sentence_transformers.json"
# Other libraries' files: a processor's chat template, the mark of an embedding model, and that model's prompts.
SIDE_FILES = (PROCESSOR_TEMPLATE, PROCESSOR_CONFIG, EMBEDDER_MODULES, EMBEDDER_CONFIG)
CONFIGS = (TOKENIZER_CONFIG, *MODEL_CONFIGS, "special_tokens_map.json", "added_tokens.json")
ACCEPTED = (
    "a tokenizer.json, a vocab.txt, a vocab.json with merges.txt, an encoder.json with vocab.bpe, "
    "a SentencePiece .model or .spm, a tiktoken rank file or a tekken.json"
)

_STEM = r"[\w .()-]{0,50}"
WANTED = re.compile(
    rf"((sentence_bert_|generation_|processor_)?config|emoji|normalizer|byte_maps|chat_template|modules)\.json"
    rf"|{_STEM}\.(model(\.v\w{{1,8}})?|spm|bpe|codes|jinja|tiktoken|tokenizer)"
    r"|config_sentence_transformers\.json"
    rf"|{_STEM}(token|vocab|encoder|tekken){_STEM}\.json|{_STEM}(vocab|merges|dict){_STEM}\.txt"
    rf"|additional_chat_templates/{_STEM}\.jinja",
    re.ASCII,
)
_SUFFIX = re.compile(r"\.(json|txt|bpe|model(\.v\w{1,8})?|spm|jinja|codes|tiktoken)$", re.IGNORECASE)
# The first entries of a rank file are single bytes.
_RANKS_START = re.compile(rb"(\xef\xbb\xbf)?([A-Za-z0-9+/]{2}== [0-9]+\s+){2}")
_USUAL_STEMS = ("tokenizer", "vocab", "merges", "encoder", "spiece")
_BPE_PAIRS = (("vocab.json", "merges.txt"), ("encoder.json", "vocab.bpe"))
_ID_LIST = "vocab.txt"
_ID_LIST_SAMPLE_BYTES = 100_000


def read_folder(folder: Path) -> Files:
    files = {}
    for path in sorted([*folder.glob("*"), *folder.glob("additional_chat_templates/*")]):
        name = path.relative_to(folder).as_posix()
        # A huge file with a name like classifier.model is somebody's weights, and no reason to refuse the folder.
        if (
            WANTED.fullmatch(name)
            and path.is_file()
            and (path.stat().st_size <= MAX_TOKENIZER_BYTES or path.stem in _USUAL_STEMS)
        ):
            files[name] = _read(path)
    return files


def read_file(path: Path) -> Files:
    """Read one file, with the other files of its BPE tokenizer if they lie beside it."""
    if path.suffix.lower() == ".gguf":  # Before its size is held against it.
        raise gguf_refusal(quoted(path.name, 100))
    files = {path.name: _read(path)}
    for pair in _BPE_PAIRS:
        for own in filter(path.name.endswith, (*pair, _ID_LIST)):
            beside = [path.with_name(path.name.removesuffix(own) + other) for other in (*pair, _ID_LIST)]
            # An ordinary vocab.txt is a tokenizer of its own, which only shares the folder.
            partners = [one for one in beside if one.is_file() and (one != beside[-1] or is_id_list(_read(one)))]
            if path in partners:
                files |= {one.name: _read(one) for one in partners if one != path}
    return from_loose(files)


def from_loose(given: Mapping[str, bytes]) -> Files:
    """Files that were picked one by one, and so may have any name."""
    for name, content in given.items():
        if content.startswith(b"GGUF") and content[4:8].endswith(b"\0"):
            raise gguf_refusal(quoted(name, 100))
    check_size(listing([quoted(name, 100) for name in given]), sum(map(len, given.values())))
    files: Files = {}
    for name, content in given.items():
        if not content:
            raise TokenloupeError(f"{quoted(name, 100)} is empty.", "Copy or download it again.")
        if not name.lower().endswith(".zip"):
            files[_plain_name(name, content)] = content
        elif len(given) == 1:
            return _unzip(name, content)
        else:
            raise TokenloupeError(f"{quoted(name, 100)} came with other files.", "Give one zip, or loose files.")
    return files


def is_rank_file(name: str, content: bytes) -> bool:
    return name.endswith(".tiktoken") or bool(_RANKS_START.match(content))


def is_id_list(content: bytes) -> bool:
    """Tell whether most of a file's lines have a number where a token would be, as in SKEP's RoBERTa."""
    # Without its null bytes, UTF-16 spells digits as ASCII does.
    lines = content[:_ID_LIST_SAMPLE_BYTES].replace(b"\0", b"").splitlines()
    return 2 * sum(line.partition(b"\t")[0].strip().isdigit() for line in lines) > len(lines)


def gguf_refusal(label: str) -> TokenloupeError:
    return TokenloupeError(
        f"{label} is in GGUF format, whose tokenizer only llama.cpp runs exactly.",
        "Load the source checkpoint that it was made from, and paste the runtime's IDs into Explore or `tokenloupe "
        "decode` to compare them.",
    )


def write_files(files: Files, folder: Path) -> Path:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def check_size(what: str, size: int, state: str = "is") -> None:
    if size > MAX_TOKENIZER_BYTES:
        raise TokenloupeError(
            f"{what} {state} {size / 2**20:,.1f} MB, which is too large: the limit for a tokenizer is "
            f"{MAX_TOKENIZER_BYTES // 2**20} MB.",
            "Leave out the model's weights; only the tokenizer's files are needed.",
        )


def _read(path: Path) -> bytes:
    try:
        check_size(quoted(path.name, 100), path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise TokenloupeError(
            f"{quoted(path.name, 100)} cannot be read ({error.strerror}).", "Check the file."
        ) from error


def _plain_name(name: str, content: bytes) -> str:
    plain = re.sub(r"[^\w .()-]", "_", re.split(r"[/\\]", name)[-1], flags=re.ASCII)[-80:]
    if suffix := _SUFFIX.search(plain):
        return plain[: suffix.start()] + suffix[0].lower()
    if is_rank_file(name, content):  # tiktoken's cache names its files with a hash alone.
        return f"{plain}.tiktoken"
    raise TokenloupeError(
        f"{quoted(name, 100)} is not a tokenizer file.", f"Give {ACCEPTED}; or a saved folder or its zip."
    )


def _unzip(name: str, content: bytes) -> Files:
    label = quoted(name, 100)
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = archive.infolist()
            check_size(label, sum(member.file_size for member in members), "unpacks to")
            files = {}
            for own_name, member in _tokenizer_members(label, members).items():
                with archive.open(member) as stream:
                    # A stated size can lie, and a plain `read()` would inflate a gigabyte before noticing.
                    files[own_name] = stream.read(member.file_size + 1)
            return files
    except TokenloupeError:
        raise
    except Exception as error:  # zipfile has a different error for each kind of damage.
        raise TokenloupeError(
            f"{label} is not a zip that can be read; it may be cut off ({first_line(error)}).", "Zip the folder again."
        ) from error


def _tokenizer_members(label: str, members: Iterable[zipfile.ZipInfo]) -> dict[str, zipfile.ZipInfo]:
    """The wanted members of the archive's shallowest folder that has any."""
    folders: dict[PurePosixPath, dict[str, zipfile.ZipInfo]] = {}
    for member in members:
        path = PurePosixPath(member.filename.replace("\\", "/"))
        if path.is_absolute() or ".." in path.parts or stat.S_ISLNK(member.external_attr >> 16):
            raise TokenloupeError(
                f"{label} holds {quoted(member.filename, 100)}, which points outside the archive.",
                "Zip the tokenizer's folder again, with real files in place of links.",
            )
        folder = path.parent.parent if path.parent.name == "additional_chat_templates" else path.parent
        name = path.relative_to(folder).as_posix()
        if member.is_dir() or name.startswith("._") or not WANTED.fullmatch(name):  # macOS adds a ._ twin to each file.
            continue
        # The other methods cannot be inflated a piece at a time.
        if member.flag_bits & 1 or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise TokenloupeError(f"{label} has a password or an unusual compression.", "Make an ordinary zip.")
        folders.setdefault(folder, {})[name] = member
    holding = [folder for folder, found in folders.items() if found.keys() - {*MODEL_CONFIGS, *SIDE_FILES}]
    if not holding:
        raise TokenloupeError(f"{label} has no tokenizer files.", f"It needs {ACCEPTED}.")
    depth = min(len(folder.parts) for folder in holding)
    shallowest = [folder for folder in holding if len(folder.parts) == depth]
    if len(shallowest) > 1:
        names = listing([visible(str(folder)[:60]) for folder in shallowest])
        raise TokenloupeError(f"{label} holds several tokenizers, in {names}.", "Zip one of these folders.")
    return folders[shallowest[0]]
