"""The flags that choose a tokenizer, shared by the commands."""

import argparse
from dataclasses import fields
from pathlib import Path

from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.loading import load
from tokenloupe.loading.catalog import DEFAULT_CHECKPOINT
from tokenloupe.loading.options import PRESETS, ROLES, LoadOptions
from tokenloupe.loading.saving import save_folder

_SOURCES = "a Hub name, an OpenAI model such as gpt-4o, or the path of a folder, a zip or a vocabulary file"
_SWITCHES = {
    "--do-lower-case": "lower-case the text first",
    "--need-token-type-id": "return token type IDs",
    "--add-two-sep-token-inter": "put two separators between a pair",
    "--add-prefix-space": "for byte-level BPE and SentencePiece",
}


def add_checkpoint_options(parser: argparse.ArgumentParser, *, positional: bool = False) -> None:
    group = parser.add_argument_group("tokenizer")
    if positional:
        parser.add_argument("checkpoint", metavar="CHECKPOINT", help=_SOURCES)
    else:
        group.add_argument("-c", "--checkpoint", default=DEFAULT_CHECKPOINT, help=_SOURCES + " (default: %(default)s)")
    group.add_argument("--revision", help="a branch, tag or commit on the Hub")
    group.add_argument("--subfolder", help="where the tokenizer is in its repository or folder")
    group.add_argument("--src-lang", metavar="CODE", help="the text's language, for mBART, NLLB and M2M100")
    group.add_argument("--tgt-lang", metavar="CODE", help="the target's language")
    group.add_argument("--pattern", metavar="REGEX", help="how text is split, for an unrecognised tiktoken rank file")
    group.add_argument("--preset", choices=PRESETS, help="read the vocabulary as this PaddleNLP tokenizer does")
    for flag, description in _SWITCHES.items():
        group.add_argument(flag, action=argparse.BooleanOptionalAction, help=description)
    for role in ROLES:
        group.add_argument("--" + role.replace("_", "-"), metavar="TOKEN", help="an entry of the vocabulary")
    group.add_argument("--save-tokenizer", metavar="FOLDER", type=Path, help="also save it, for AutoTokenizer to load")


def load_checkpoint(arguments: argparse.Namespace) -> LoadedTokenizer:
    options = {option.name: getattr(arguments, option.name) for option in fields(LoadOptions)}
    tokenizer = load(arguments.checkpoint, revision=arguments.revision, subfolder=arguments.subfolder, **options)
    if arguments.save_tokenizer:
        save_folder(tokenizer, arguments.save_tokenizer)
    return tokenizer
