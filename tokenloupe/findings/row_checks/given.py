"""Faults that only a row made elsewhere can have, in the fields beside its labels and its mask."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from tokenloupe.core.rows import IGNORED_LABEL, Row
from tokenloupe.core.templates import Template, read_template
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.findings.row_checks.row import Fault, token_roles, without_padding


def given_faults(tokenizer: LoadedTokenizer, row: Row, ids: Sequence[int], target: Row | None) -> Iterator[Fault]:
    """`ids` are the row's, with the answers put back if it trains a masked language model."""
    text = without_padding(tokenizer.derived(token_roles), ids, row.attention_mask)
    yield from _too_long(tokenizer, row)
    yield from _outside_and_unknown(tokenizer, ids, text, "")
    if target:
        yield from _outside_and_unknown(tokenizer, target.input_ids, range(len(target)), "target")
    if len({tuple(starts) for starts in row.example_starts.values()}) > 1 or any(
        starts and starts[-1] > len(row) for starts in row.example_starts.values()
    ):
        stated = list(map(set, row.example_starts.values()))
        disputed = set.union(*stated) - set.intersection(*stated)
        yield Fault("positions-disagree", positions=sorted(at for at in disputed if at < len(row)))
    if row.token_type_ids is not None and len(row.examples) < 2:
        yield from _segments(tokenizer, ids, row.token_type_ids, text)
    if "start_positions" in row.row_values:
        yield from _answer(tokenizer, row, text)
    if "decoder_input_ids" in row.row_values:
        yield from _decoder_inputs(row.row_values["decoder_input_ids"], row.labels or ())


def _too_long(tokenizer: LoadedTokenizer, row: Row) -> Iterator[Fault]:
    limit = tokenizer.facts.model_limit
    if limit and len(row) > limit:
        for number, example in enumerate(row.examples or [range(len(row))]):
            if len(example) > limit:
                yield Fault("over-model-limit", positions=[example[limit]], example=number if row.examples else None)


def _outside_and_unknown(tokenizer: LoadedTokenizer, ids: Sequence[int], text: range, where: str) -> Iterator[Fault]:
    distinct, sound = set(ids), tokenizer.derived(_ids_found_sound)
    rows = tokenizer.facts.embedding_rows
    sound.update(one for one in distinct - sound if tokenizer.has_id(one) and (rows is None or one < rows))
    if outside := distinct - sound:
        has_rows = rows is not None and max(outside) < rows
        yield Fault("id-outside-embedding", where, [at for at, one in enumerate(ids) if one in outside], has_rows)
    unknown = tokenizer.unknown_id
    if unknown in distinct and unknown != tokenizer.special_id("pad"):
        positions = [at for at in text if ids[at] == unknown]
        yield from [Fault("unknown-token", where, positions)] if positions else []


def _ids_found_sound(tokenizer: LoadedTokenizer) -> set[int]:
    """It saves an audit from looking each ID up again."""
    return set()


def _segments(tokenizer: LoadedTokenizer, ids: Sequence[int], types: Sequence[int], text: range) -> Iterator[Fault]:
    """A row is compared only if its special tokens are exactly those of the template for one text or for two."""
    for template in tokenizer.derived(_templates):
        added = [one for one in template.ids if one is not None]
        places = [at for at in text if ids[at] in added]
        if not added or [ids[at] for at in places] != added:
            continue
        expected: list[int] = []
        following = iter([*places, text.stop])
        upcoming = next(following)
        for token_id, type_id in zip(template.ids, template.type_ids or [0] * len(template.ids), strict=True):
            expected += [type_id] * (upcoming - text.start - len(expected) if token_id is None else 1)
            upcoming = upcoming if token_id is None else next(following)
        if len(expected) == len(text) and expected != list(types[text.start : text.stop]):
            wrong = [at for at, wanted in zip(text, expected, strict=True) if types[at] != wanted]
            yield Fault("segment-ids-disagree", str(expected[wrong[0] - text.start]), wrong)
        return


def _templates(tokenizer: LoadedTokenizer) -> list[Template]:
    """There are none to go by if the tokenizer returns no segment IDs and the model may still take some."""
    is_known = tokenizer.returns_type_ids or tokenizer.facts.segment_types == 1
    return [read_template(tokenizer, pair=pair) for pair in (False, True) if is_known]


def _answer(tokenizer: LoadedTokenizer, row: Row, text: range) -> Iterator[Fault]:
    start, end = row.row_values["start_positions"], row.row_values["end_positions"]
    inside = [at for at in (start, end) if 0 <= at < len(row)]
    if start == end and (start == 0 or (inside and row.input_ids[start] == tokenizer.special_id("cls"))):
        return  # There is no answer.
    if start not in text or end not in text:
        yield Fault("answer-misplaced", "outside", inside)
    elif end < start:
        yield Fault("answer-misplaced", "reversed", inside)
    elif start in _question(tokenizer, row, text):
        yield Fault("answer-misplaced", "question", inside)


def _question(tokenizer: LoadedTokenizer, row: Row, text: range) -> range:
    """The first text of a pair, unless it looks like the context, which some scripts put first."""
    separators = [at for at in text if row.input_ids[at] == tokenizer.special_id("sep")]
    parts = [range(start + 1, stop) for start, stop in pairwise([text.start - 1, *separators]) if stop > start + 1]
    if len(parts) != 2:
        return range(0)
    first_asks, second_asks = (row.tokens[part[-1]].endswith(("?", "？", "؟")) for part in parts)
    is_first = first_asks if first_asks != second_asks else len(parts[0]) < len(parts[1])
    return range(text.start, parts[1].start) if is_first else range(0)


def _decoder_inputs(inputs: Sequence[int], labels: Sequence[int]) -> Iterator[Fault]:
    """At each position, the decoder should be given the label of the position before."""
    needed = [at for at in range(1, len(labels)) if IGNORED_LABEL not in (labels[at - 1], labels[at])]
    if len(inputs) != len(labels) or any(inputs[at] != labels[at - 1] for at in needed):
        yield Fault("labels-misaligned", "decoder")
