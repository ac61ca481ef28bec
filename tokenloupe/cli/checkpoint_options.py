"""The flags that choose a tokenizer, shared by the commands."""

import argparse

from tokenloupe.loading import load
from tokenloupe.loading.catalog import DEFAULT_CHECKPOINT
from tokenloupe.tokenizer import Tokenizer


def add_checkpoint_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("tokenizer")
    group.add_argument(
        "-c", "--checkpoint", default=DEFAULT_CHECKPOINT, help="a Hub name or a path (default: %(default)s)"
    )
    group.add_argument("--revision", help="a branch, tag or commit on the Hub")
    group.add_argument("--add-prefix-space", action=argparse.BooleanOptionalAction, help="for byte-level BPE")


def load_checkpoint(arguments: argparse.Namespace) -> Tokenizer:
    return load(arguments.checkpoint, revision=arguments.revision, add_prefix_space=arguments.add_prefix_space)
