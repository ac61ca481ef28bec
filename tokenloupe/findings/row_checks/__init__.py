"""What is wrong with one bare row of IDs, labels and mask, whatever it was made from.

An audit calls this for every row of a data set, so it words no messages, and a sound row costs only a few list
operations. `on_rows/faults.py` turns the same faults into findings.
"""

from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.findings.row_checks.labels import label_faults
from tokenloupe.findings.row_checks.masks import doubled, mask_faults, typed_beside_inserted, unmasked_padding
from tokenloupe.findings.row_checks.row import BareRow, Fault, token_roles, without_padding
from tokenloupe.findings.row_checks.templates import with_completion_faults, with_template_faults

__all__ = ["BareRow", "Fault", "row_faults"]


def row_faults(tokenizer: LoadedTokenizer, row: BareRow) -> list[Fault]:
    """Every fault of one row."""
    tokens, ids, mask = tokenizer.derived(token_roles), row.input_ids, row.attention_mask
    text = without_padding(tokens, ids, mask)
    faults = [] if row.labels is None else label_faults(tokenizer, row, row.labels)
    if row.lost_labels and all(fault.code != "no-trained-token" for fault in faults):
        faults = [fault for fault in faults if fault.code != "eos-not-trained"] + [Fault("reply-truncated", "cut")]
    if row.inserted and (typed := typed_beside_inserted(tokens, ids, row.inserted, text)):
        faults.append(Fault("doubled-special-token", "typed", typed))
    elif row.examples:
        for number, example in enumerate(row.examples):
            faults += (fault._replace(example=number) for fault in doubled(tokens, ids, example, has_mask=True))
    elif row.is_given or row.chat or row.inserted:
        faults += doubled(tokens, ids, text, has_mask=mask is not None)
    if row.is_given and mask is not None:
        faults += mask_faults(tokenizer, ids, mask)
    elif row.is_given and not row.examples:
        faults += unmasked_padding(tokenizer, ids)
    if row.prompt_ids is not None:
        faults = with_completion_faults(row, row.prompt_ids, faults)
    return with_template_faults(row, row.chat, faults) if row.chat and not row.chat.is_estimate else faults
