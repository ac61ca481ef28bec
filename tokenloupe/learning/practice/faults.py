"""Practice at spotting the fault in a batch."""

from dataclasses import replace

from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.encoding import encode
from tokenloupe.learning.practice.rows import pad_token
from tokenloupe.learning.practice.texts import Texts
from tokenloupe.learning.task import Task, multiple_choice
from tokenloupe.rendering.chips import Line, token_chips

# Each fault, with the hint for one who picks it wrongly.
_READS_PADDING = "The mask lets the model read padding"
_HIDES_TEXT = "The mask hides a real token"
_DOUBLED = "A special token is doubled"
_MISSING = "A special token is missing"
_NO_FAULT = "Nothing is wrong"
_HINTS = {
    _READS_PADDING: "Every pad token has a 0 under it. Check the other tokens, and how each row starts and ends.",
    _HIDES_TEXT: "Every 0 stands under a pad token. Check the pad tokens, and how each row starts and ends.",
    _DOUBLED: "No row has a special token too many. Compare the rows' ends, and check the mask.",
    _MISSING: "No row lacks a special token. Compare the rows' starts, and check the mask.",
    _NO_FAULT: "Something is. Compare how the rows start and end, then check each 0 and 1.",
}


def batch_fault(tokenizer: LoadedTokenizer, texts: Texts) -> Task | None:
    """Name what was done to one row of a padded batch, if anything."""
    batch = [texts.question(), texts.short_sentence(), texts.question()]
    rows = encode(tokenizer, batch).rows
    ids = [list(row.input_ids) for row in rows]
    fault, victim = texts.variant(list(_HINTS)), texts.random.randrange(len(rows))
    special = [place for place, is_inserted in enumerate(rows[victim].special_tokens_mask) if is_inserted]
    pad_id = tokenizer.token_to_id(pad_token(tokenizer) or "")
    if len(set(batch)) < len(batch) or pad_id is None or pad_id in ids[victim] or len(ids[victim]) < 2:
        return None
    if fault in (_DOUBLED, _MISSING) and not special:
        return None
    if fault == _DOUBLED:
        ids[victim].insert(special[0], ids[victim][special[0]])
    elif fault == _MISSING:
        del ids[victim][special[-1]]

    width = max(map(len, ids))
    masks = [[1] * len(row) + [0] * (width - len(row)) for row in ids]
    if fault == _READS_PADDING:
        if all(masks[victim]):
            return None
        masks[victim] = [1] * width
    elif fault == _HIDES_TEXT:
        masks[victim][texts.random.randrange(1, len(ids[victim]))] = 0

    lines = []
    for number, (row, mask) in enumerate(zip(ids, masks, strict=True), 1):
        chips = token_chips(tokenizer, row + [pad_id] * (width - len(row)))
        masked = [replace(chip, under=[str(bit)]) for chip, bit in zip(chips, mask, strict=True)]
        lines.append(Line(masked, sublabel=f"row {number}"))
    explanation = f"Look at row {victim + 1}."
    if fault == _NO_FAULT:
        explanation = "Each row has its special tokens once, and only padding has a 0."
    question = "Each token of this batch has its attention mask under it. What is wrong?"
    return replace(multiple_choice(question, fault, _HINTS, explanation), lines=lines)
