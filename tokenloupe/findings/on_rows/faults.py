"""Run `row_checks` on a result's rows, and weigh its faults against what else is known, such as what was cut."""

from collections.abc import Sequence

from tokenloupe.core.rows import IGNORED_LABEL, Row
from tokenloupe.encoding.completion import special_ids_around, uncut_ids
from tokenloupe.encoding.result import Encoded
from tokenloupe.findings.on_rows.cases import Case
from tokenloupe.findings.on_rows.lengths import lost_labels
from tokenloupe.findings.on_rows.weighing import identical_pairs, weigh
from tokenloupe.findings.row_checks import BareRow, row_faults
from tokenloupe.findings.row_checks.given import given_faults


def cases_of(encoded: Encoded) -> list[Case]:
    if encoded.is_preference_pair:
        own = [case._replace(number=number) for number, side in enumerate(encoded.sides) for case in cases_of(side)]
        return [*own, *identical_pairs(encoded)]
    if encoded.kind == "ids":
        return weigh(encoded, [case for number in range(len(encoded.rows)) for case in _given_cases(encoded, number)])
    tokenizer = encoded.tokenizer
    has_typed = any(not tokenizer.special_ids.isdisjoint(one.inventory.ids) for one in encoded.segments)
    cases = [
        Case(number, row, fault)
        for number, row in enumerate(encoded.rows)
        for fault in row_faults(tokenizer, _bare(encoded, row, has_typed))
    ]
    if len(encoded.rows) > 1 and not encoded.call_texts.is_batch:  # Of several windows, only one holds the reply's end.
        unfinished = sum(case.fault.code in ("eos-not-trained", "no-trained-token") for case in cases)
        return [case for case in cases if case.fault.code != "eos-not-trained" or unfinished >= len(encoded.rows)]
    return cases


def _given_cases(encoded: Encoded, number: int) -> list[Case]:
    row = encoded.rows[number]
    ids = row.input_ids
    if encoded.objective == "masked" and row.labels:  # Masking can put any token anywhere, even a special one.
        ids = [one if label == IGNORED_LABEL else label for one, label in zip(ids, row.labels, strict=True)]
    mask = row.attention_mask if encoded.has_mask else None
    bare = BareRow(ids, row.labels, mask, encoded.objective, is_given=True, examples=row.examples)
    target = encoded.target.rows[number] if encoded.target else None
    faults = [*row_faults(encoded.tokenizer, bare), *given_faults(encoded.tokenizer, row, ids, target)]
    return [Case(number, row, fault) for fault in faults]


def _bare(encoded: Encoded, row: Row, has_typed: bool) -> BareRow:
    return BareRow(
        row.input_ids,
        row.labels,
        row.attention_mask,
        encoded.objective,
        inserted=row.special_tokens_mask if has_typed else None,
        prompt_ids=_prompt_ids(encoded),
        uncut_ids=uncut_ids(encoded) if encoded.kind == "completion" else None,
        chat=encoded.chat,
        lost_labels=lost_labels(row) if encoded.input.trained_part else 0,
    )


def _prompt_ids(encoded: Encoded) -> Sequence[int] | None:
    if encoded.prompt is None:
        return None
    ids = encoded.prompt.rows[0].input_ids
    if getattr(encoded.input, "trainer", None) and encoded.settings.add_special_tokens:
        # TRL masks a common prefix, so the tokens that the tokenizer appends to the prompt do no harm.
        return ids[: len(ids) - len(encoded.tokenizer.derived(special_ids_around)[1])]
    return ids
