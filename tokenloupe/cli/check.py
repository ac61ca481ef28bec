"""Say what is wrong with a checkpoint, with no text given. Exits with 1 on an error, so that it can gate a release."""

import argparse
import json

from tokenloupe.cli.checkpoint_options import add_checkpoint_options, load_checkpoint
from tokenloupe.comparing.check import check
from tokenloupe.loading import load


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_checkpoint_options(parser, positional=True)
    parser.add_argument("--against", metavar="CHECKPOINT", help="the tokenizer that the model was trained with")
    parser.add_argument("--json", action="store_true", help="print the whole result as JSON")


def run(arguments: argparse.Namespace) -> int:
    result = check(load_checkpoint(arguments), None if arguments.against is None else load(arguments.against))
    print(json.dumps(result.to_dict()) if arguments.json else result)
    return 1 if result.has_errors else 0
