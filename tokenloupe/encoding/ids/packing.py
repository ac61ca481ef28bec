"""Find the examples in a packed row, which is a row that holds several examples one after another.

Trainers mark the borders in different fields, such as position_ids or cu_seq_lens_q. We read every one that is there.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.rows import IGNORED_LABEL, Row
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import count
from tokenloupe.encoding.ids.batch import Rows


def with_examples(tokenizer: LoadedTokenizer, rows: list[Row], fields: dict[str, Rows], has_mask: bool) -> list[Row]:
    """Record where each row's examples are. `fields` holds the `PACKING_FIELDS` that the batch has.

    >>> from tokenloupe import load
    >>> row = Row(0, [11, 22, 33, 44, 55], list("abcde"), [1] * 5, None, [0] * 5)
    >>> [packed] = with_examples(load("openai-community/gpt2"), [row], {"seq_lengths": [[3, 2]]}, has_mask=True)
    >>> packed.examples
    (range(0, 3), range(3, 5))
    """
    starts = {name: _starts_by_row(name, values, rows) for name, values in fields.items()}
    if "position_ids" in rows[0].other_columns:
        starts["position_ids"] = [_restarts(row.other_columns["position_ids"]) for row in rows]
    # Some trainers number the examples in the mask, as in 1, 1, 2, 2.
    if has_mask and any(max(row.attention_mask, default=0) > 1 for row in rows):
        starts["attention_mask"] = [_changes(row.attention_mask) for row in rows]
    if not starts:
        return rows
    padding = {tokenizer.special_id("pad"), tokenizer.special_id("eos")}
    by_row = ({name: values[number] for name, values in starts.items()} for number in range(len(rows)))
    return [_marked(row, own, padding, has_mask) for row, own in zip(rows, by_row, strict=True)]


def _marked(row: Row, starts: dict[str, list[int]], padding: set[int | None], has_mask: bool) -> Row:
    def without_padding(start: int, stop: int) -> range:
        attended = bytes(map(bool, row.attention_mask[start:stop]))
        is_trained = any(label != IGNORED_LABEL for label in (row.column("labels") or ())[start:stop])
        if not any(attended) or (padding.issuperset(row.input_ids[start:stop]) and not is_trained):
            return range(0)
        return range(start + attended.find(1), start + attended.rfind(1) + 1)

    def examples(own: list[int]) -> list[range]:
        return list(filter(None, (without_padding(*ends) for ends in pairwise([*sorted({0, *own}), len(row)]))))

    by_field = {name: examples(own) for name, own in starts.items()}
    stated = {
        name: [*(example.start for example in by_field[name]), *(start for start in own if start > len(row))]
        for name, own in starts.items()
    }
    finest: list[range] = max(by_field.values(), key=len)
    row = replace(row, examples=tuple(finest), example_starts=stated)
    if has_mask:
        return row
    mask = [0] * len(row)
    for example in row.examples:
        mask[example.start : example.stop] = [1] * len(example)
    return replace(row, attention_mask=mask)


def _starts_by_row(name: str, values: Rows, rows: list[Row]) -> list[list[int]]:
    if name.startswith("cu_seq_lens") and len(values) == 1:  # One list counts through all the rows.
        edges = list(accumulate(map(len, rows), initial=0))
        starts = [[at - start for at in values[0] if start <= at < stop] for start, stop in pairwise(edges)]
        starts[-1] += [at - edges[-2] for at in values[0] if at > edges[-1]]
        return starts
    if len(values) != len(rows) or (name == "seq_idx" and list(map(len, values)) != list(map(len, rows))):
        raise TokenloupeError(
            f"{name} does not fit the {count(len(rows), 'row')} of input_ids.", "Give all of the batch."
        )
    if name == "seq_idx":
        return list(map(_changes, values))
    return [[max(at, 0) for at in (accumulate(own) if name == "seq_lengths" else own)] for own in values]


def _restarts(positions: Sequence[int]) -> list[int]:
    """Find where position IDs start counting again.

    >>> _restarts([0, 1, 2, 0, 1, 0])
    [3, 5]
    """
    return [at for at, (before, own) in enumerate(pairwise(positions), start=1) if own <= before]


def _changes(numbers: Sequence[int]) -> list[int]:
    """Find where a list of example numbers moves on to the next example."""
    return [at for at, (before, own) in enumerate(pairwise(numbers), start=1) if own != before]
