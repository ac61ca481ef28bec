"""Download or update checkpoints' tokenizer files, so that the app then needs no network."""

import argparse

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.loading import load_named
from tokenloupe.loading.catalog import CHECKPOINTS
from tokenloupe.loading.options import LoadOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "checkpoints", nargs="*", metavar="CHECKPOINT", help="Hub or OpenAI names (default: all in the picker)"
    )


def run(arguments: argparse.Namespace) -> None:
    failures = []
    for name in arguments.checkpoints or CHECKPOINTS:
        try:
            tokenizer = load_named(name, LoadOptions())
        except TokenloupeError as error:
            failures.append(str(error))
        else:
            commit = f", commit {tokenizer.origin.commit[:7]}" if tokenizer.origin.commit else ""
            print(f"{tokenizer.name} is ready: {tokenizer.algorithm}, {tokenizer.size:,} entries{commit}", flush=True)
    if failures:
        raise TokenloupeError("\n".join(failures))
