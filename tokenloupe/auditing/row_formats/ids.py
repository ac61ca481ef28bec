"""Rows that are already tokenized."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from math import ceil
from typing import Any

import numpy as np

from tokenloupe.auditing.counting.checked_rows import CheckedRow, checked_rows
from tokenloupe.auditing.counting.counter import (
    Counts,
    RowCounter,
)
from tokenloupe.auditing.reading.columns import IDS_ROLES, Columns
from tokenloupe.auditing.reading.sample import Sample
from tokenloupe.auditing.row_formats.row_format import Fields, RowFormat, read_list
from tokenloupe.auditing.training_code.recipe import CodeRequest, NoCodeError, Recipe
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.inputs import (
    IdsInput,
    Input,
)
from tokenloupe.core.limits import MAX_POSITIONS
from tokenloupe.core.python_code import literal
from tokenloupe.core.rows import IGNORED_LABEL
from tokenloupe.core.settings import Settings
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import listing, quoted
from tokenloupe.data import column_names as usual
from tokenloupe.data.arrays import Strings
from tokenloupe.data.table import column_key
from tokenloupe.encoding import encode_input

_BATCH_ROWS = 64
_LOSS_MASKS = {"completion_mask", "assistant_masks"}
_MAX_ID = 2**32 - 1


class IdsCounter(RowCounter[IdsInput | CheckedRow]):
    """Rows are checked some at a time. What they train, and whether they are blocks of one text, shows only then."""

    def prepare(self, given: IdsInput) -> IdsInput:
        """Explore refuses what is wrong, and is asked only about a row that may be."""
        record = _record(given)
        ids, *others = record.values()
        is_plain = not any(len(one) != len(ids) for one in others) and 0 < len(ids) <= MAX_POSITIONS // _BATCH_ROWS
        labels = set(record.get("labels", ())) - {IGNORED_LABEL}
        numbers = [labels, *(values for name, values in record.items() if name != "labels")]
        if not is_plain or any(one and not 0 <= min(one) <= max(one) <= _MAX_ID for one in numbers):
            encode_input(self.tokenizer, given, Settings())
        return given

    def count(self, texts: Sequence[Strings], prepared: Sequence[Any], checked_rows: int) -> Counts:
        if isinstance(prepared[0], CheckedRow):  # They came in a trainer's batches.
            return self.checked_counts(prepared)
        parts = np.array_split(np.arange(len(prepared)), ceil(len(prepared) / _BATCH_ROWS))
        return self.checked_counts([row for part in parts for row in self._check(prepared[part[0] : part[-1] + 1])])

    def _check(self, rows: Sequence[IdsInput]) -> list[CheckedRow]:
        records = list(map(_record, rows))
        # Rows that share a prompt would be taken for a preference batch.
        batch = IdsInput(records, objective="causal" if records[0].keys() & _LOSS_MASKS else None)
        with suppress(TokenloupeError):  # Some rows may lack a column that others have.
            if all(record.keys() == records[0].keys() for record in records):
                return checked_rows(encode_input(self.tokenizer, batch, Settings()))
        return [checked_rows(encode_input(self.tokenizer, given, Settings()))[0] for given in rows]


def _record(given: IdsInput) -> dict[str, list[int]]:
    if isinstance(given.ids, dict):
        return given.ids
    lists = {"input_ids": given.ids, "labels": given.labels, "attention_mask": given.attention_mask}
    return {name: values for name, values in lists.items() if values is not None}


class IdsFormat(RowFormat):
    name = "ids"
    contents = "token IDs"
    counter = IdsCounter
    usual_names = usual.IDS_NAMES
    is_tokenized = True
    adds_special_tokens = False

    def recognises(self, column: str, first_item: object) -> bool:
        # A column named input_ids is meant as IDs even if its values turn out not to be whole numbers.
        return isinstance(first_item, int) or column_key(column) == "input_ids"

    def with_companions(self, columns: Columns, sample: Sample) -> Columns:
        found: dict[str, Any] = {role: sample.named([role], "ids") for role in IDS_ROLES}
        found["labels"] = sample.named(["labels", "label"], "ids")
        return replace(columns, **found)

    def why_not_compared(self, tokenizer: LoadedTokenizer) -> str | None:
        return "These rows are already tokenized, so no other tokenizer can be compared."

    def row_input(self, fields: Fields, columns: Columns) -> Input:
        lists = {role: values for role in IDS_ROLES if (values := read_list(fields.get(role), role, int)) is not None}
        ids = read_list(fields["text"], "the IDs", int)
        if lists.keys() <= {"labels", "attention_mask"}:
            return IdsInput(ids, lists.get("labels"), lists.get("attention_mask"))
        return IdsInput({"input_ids": ids, **lists})

    def recipe(self, request: CodeRequest) -> Recipe:
        fields, last = request.fields, request.return_truncated
        if others := [quoted(role) for role in IDS_ROLES[2:] if role in fields]:
            raise NoCodeError(
                f"No code was written, because transformers' collators do not follow {listing(others)}.",
                "Give the rows to TRL's SFTTrainer, and check what it makes of them with "
                "tok.audit(trainer.get_train_dataloader()).",
            )
        mask = f"{fields['attention_mask']} or " if "attention_mask" in fields else ""
        lines = [f"ids = {fields['text']}", f'item = {{"input_ids": ids, "attention_mask": {mask}[1] * len(ids)}}']
        if "labels" not in fields:
            return Recipe([*lines, last])
        if request.tokenizer.facts.is_encoder_decoder:
            lines.append(f'{last} | {{"labels": {fields["labels"]} or [-100]}}')
            return Recipe(lines, "DataCollatorForSeq2Seq", model="AutoModelForSeq2SeqLM")
        lines += [f'item["labels"] = {fields["labels"]} or [-100] * len(ids)', last]
        if request.objective == "token-classes":
            column = literal(request.columns.labels)
            classes = f"max(2, *(max(own or [0]) + 1 for one in frames.values() for own in one[{column}]))"
            return Recipe(
                lines, "DataCollatorForSeq2Seq", "", (), "AutoModelForTokenClassification", {"num_labels": classes}
            )
        if request.objective not in ("causal", "masked"):
            raise NoCodeError(
                "No code was written, because these labels are not one for each token.",
                "Give the rows to your trainer, and check what it makes of them with "
                "tok.audit(trainer.get_train_dataloader()).",
            )
        model = "AutoModelForMaskedLM" if request.objective == "masked" else "AutoModelForCausalLM"
        return Recipe(lines, "DataCollatorForSeq2Seq", model=model)
