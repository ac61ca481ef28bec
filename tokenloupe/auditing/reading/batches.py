"""Read a trainer's batches. Each goes through Explore whole, because what it trains shows only in all of its rows."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from tokenloupe.auditing.counting.checked_rows import CheckedRow, checked_rows
from tokenloupe.auditing.reading.chunks import Chunk
from tokenloupe.auditing.reading.columns import Columns
from tokenloupe.auditing.reading.problems import Problems
from tokenloupe.auditing.statistics.findings import Verdict
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.inputs import IdsInput
from tokenloupe.core.settings import Settings
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.data.arrays import strings
from tokenloupe.data.data_file import Position
from tokenloupe.data.in_memory import HeldBatches
from tokenloupe.encoding import encode_input
from tokenloupe.encoding.result import Encoded
from tokenloupe.findings import find

_CHUNK_TOKENS = 50_000


def batch_columns(chosen: Columns, table: HeldBatches) -> Columns:
    if replace(chosen, trainer=None) not in (Columns(), Columns("input_ids")):
        raise TokenloupeError(
            "Batches are read as the model gets them, so no column can be chosen.", "Leave those out."
        )
    return Columns(table.columns[0], row_format="ids")


def read_batches(tokenizer: LoadedTokenizer, table: HeldBatches, position: Position) -> Iterator[Chunk]:
    """A row's line is the number of its batch. A batch that cannot be read ends the audit, as it would the training."""
    numbers: list[int] = []
    rows: list[CheckedRow] = []
    explained: set[Verdict] = set()
    tokens = 0
    for number, batch in enumerate(table.data.read(), 1):
        try:
            encoded = encode_input(tokenizer, IdsInput(batch, objective=table.data.objective), Settings())
        except TokenloupeError as error:
            raise TokenloupeError(f"Batch {number:,} cannot be read.", str(error)) from error
        own = list(map(_without_padding, checked_rows(encoded), (row.attention_mask for row in encoded.rows)))
        if new := {Verdict(*one) for row in own for one in row.severities.items()} - explained:
            explained |= new
            own[0] = own[0]._replace(messages=_messages(encoded, new, number))
        rows += own
        numbers += [number] * len(own)
        tokens += sum(map(len, encoded.rows))
        position.rows_share = number / table.data.length if table.data.length else 0.0
        if tokens >= _CHUNK_TOKENS:
            yield _chunk(numbers, rows)
            numbers, rows, tokens = [], [], 0
    if rows:
        yield _chunk(numbers, rows)


def _without_padding(row: CheckedRow, mask: Sequence[int]) -> CheckedRow:
    """How much a row is padded depends on the others in its batch, so that is no part of its length."""
    if not row.padding:
        return row
    labels = row.labels if row.labels is None or row.objective == "seq2seq" else list(compress(row.labels, mask))
    return row._replace(ids=list(compress(row.ids, mask)), labels=labels)


def _messages(encoded: Encoded, wanted: set[Verdict], number: int) -> dict[Verdict, str]:
    found = {Verdict(finding.code, finding.severity): finding.message for finding in find(encoded)}
    return {verdict: f"In batch {number:,}: {found[verdict]}" for verdict in wanted & found.keys()}


def _chunk(numbers: list[int], rows: list[CheckedRow]) -> Chunk:
    texts = strings([json.dumps(list(row.ids)) for row in rows])
    return Chunk(np.array(numbers, np.int64), [texts], [], [rows], Problems())
