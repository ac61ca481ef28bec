"""Faults in a row's labels, by what they train."""

from collections.abc import Iterator, Sequence
from operator import eq

from tokenloupe.core.rows import IGNORED_LABEL
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.findings.row_checks.endings import ending_faults
from tokenloupe.findings.row_checks.row import BareRow, Fault, TokenRoles, run_length, token_roles, without_padding

# What is left of a split document can be as short as its closing token and a line feed.
_MAX_LEFTOVER = 2


def label_faults(tokenizer: LoadedTokenizer, row: BareRow, labels: Sequence[int]) -> list[Fault]:
    tokens, ids, mask = tokenizer.derived(token_roles), row.input_ids, row.attention_mask
    if row.objective == "seq2seq" and tokenizer.facts.is_causal:
        return [Fault("labels-misaligned", "target")]
    ignored = labels.count(IGNORED_LABEL)
    if ignored == len(labels) and not row.examples:
        return [Fault("no-trained-token", "all")]
    if row.objective == "seq2seq":  # The labels are a sequence of their own.
        ids, mask = labels, None
        text = without_padding(tokens, labels[: len(labels) - run_length(reversed(labels), IGNORED_LABEL)], None)
    else:
        text = without_padding(tokens, ids, mask)
    faults = list(_on_padding(tokens, ids, labels, mask, text))
    if row.objective == "token-classes":
        return [*faults, *_word_labels(tokenizer, ids, labels, text)] if row.is_given else faults
    if row.objective == "masked" or not tokens.writes_text:
        return faults
    if row.is_given and sum(map(eq, ids, labels)) + ignored < len(labels):
        misaligned = _misaligned(ids, labels)
        return [*faults, misaligned] if misaligned.cause != "different" or tokenizer.facts.is_causal else faults
    checks_stop = row.objective != "seq2seq" and not row.chat
    if not row.examples:
        return faults + ending_faults(tokens, ids, labels, mask, text, checks_stop)
    for number, example in enumerate(row.examples):
        own = []
        if number and labels[example.start] != IGNORED_LABEL:
            own.append(Fault("label-crosses-examples", positions=[example.start]))
        if len(example) > _MAX_LEFTOVER:
            is_untrained = labels[example.start : example.stop].count(IGNORED_LABEL) == len(example)
            own += [Fault("no-trained-token", "all")] if is_untrained else []
            own += ending_faults(tokens, ids, labels, mask, example, checks_stop)
        faults += [fault._replace(example=number) for fault in own]
    return faults


def _on_padding(
    tokens: TokenRoles, ids: Sequence[int], labels: Sequence[int], mask: Sequence[int] | None, text: range
) -> Iterator[Fault]:
    outside = len(labels) - len(text)
    if outside and labels[: text.start].count(IGNORED_LABEL) + labels[text.stop :].count(IGNORED_LABEL) < outside:
        padding = [*range(text.start), *range(text.stop, len(labels))]
        yield Fault("loss-on-padding", positions=[at for at in padding if labels[at] != IGNORED_LABEL])
    if mask is not None and not tokens.pad_is_eos and 0 in mask[text.start : text.stop]:
        holes = [at for at in text if not mask[at] and labels[at] != IGNORED_LABEL and ids[at] == tokens.pad]
        yield from [Fault("loss-on-padding", positions=holes)] if holes else []


def _word_labels(tokenizer: LoadedTokenizer, ids: Sequence[int], labels: Sequence[int], text: range) -> Iterator[Fault]:
    """Labels that were never carried over from words to pieces stop before the row does, or sit on special tokens."""
    tokens, labelled = tokenizer.derived(token_roles), [at for at in text if labels[at] != IGNORED_LABEL]
    on_special = [at for at in labelled if ids[at] in tokens.opening or ids[at] in tokens.ending]
    rest = text[len(labelled) :]
    if rest and labelled == list(text[: len(labelled)]):
        starts_word = (tokenizer.id_to_token(ids[at]).startswith(("Ġ", "▁")) for at in rest)
        if on_special or any(starts_word):
            yield Fault("word-labels-misaligned", "words", labelled)
    elif on_special:
        yield Fault("word-labels-misaligned", "special", on_special)


def _misaligned(ids: Sequence[int], labels: Sequence[int]) -> Fault:
    trained = [at for at, label in enumerate(labels) if label != IGNORED_LABEL]
    wrong = [at for at in trained if labels[at] != ids[at]]
    for shift, cause in ((1, "ahead"), (-1, "behind")):
        comparable = [at for at in trained if 0 <= at + shift < len(ids)]
        if comparable and all(labels[at] == ids[at + shift] for at in comparable):
            return Fault("labels-misaligned", cause, wrong)
    return Fault("labels-misaligned", "different", wrong)
