"""Faults in a row's attention mask, and special tokens that stand twice."""

from collections.abc import Iterator, Sequence

from tokenloupe.core.arrays import positions_of
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.findings.row_checks.row import Fault, TokenRoles, run_length, token_roles


def mask_faults(tokenizer: LoadedTokenizer, ids: Sequence[int], mask: Sequence[int]) -> list[Fault]:
    """Padding that the mask shows to the model, and text that it hides."""
    tokens, faults = tokenizer.derived(token_roles), []
    start, stop = run_length(mask, 0), len(mask) - run_length(reversed(mask), 0)
    if tokens.pad is not None and start < stop and tokens.pad in (ids[start], ids[stop - 1]):
        # Where the pad token is the EOS, one belongs to the text, and two are a doubled EOS.
        own, least = (1, 3) if tokens.pad_is_eos else (0, 1)
        leading, trailing = run_length(ids[start:stop], tokens.pad), run_length(reversed(ids[start:stop]), tokens.pad)
        if tokenizer.facts.is_encoder_decoder and leading == 1:  # T5's decoder starts from the pad token.
            leading = 0
        shown = {*range(start, start + leading - own)} if leading >= least else set()
        shown |= {*range(stop - trailing + own, stop)} if trailing >= least else set()
        faults += [Fault("mask-disagrees", "shown", sorted(shown))] if shown else []
    if 0 in mask and (hidden := _hidden(tokens, ids, mask, range(start, stop))):
        faults.append(Fault("mask-disagrees", "hidden", hidden))
    return faults


def _hidden(tokens: TokenRoles, ids: Sequence[int], mask: Sequence[int], shown: range) -> list[int]:
    outside = [*ids[: shown.start], *ids[shown.stop :]]
    edge = ids[0] if shown.start else ids[-1]
    # Any entry can serve as padding, so a run of one ID is taken for it.
    pad = edge if outside and (edge in tokens.usual_padding or outside.count(edge) == len(outside) > 1) else tokens.pad
    if outside.count(pad) == len(outside) == mask.count(0):  # type: ignore[arg-type]
        return []
    masked = [at for at, attended in enumerate(mask) if not attended]
    # A lone EOS among the text was masked because it has the pad token's ID.
    lone = {at for at in masked if tokens.pad_is_eos and at in shown and mask[at - 1] and mask[at + 1]}
    return [at for at in masked if ids[at] != pad or at in lone]


def unmasked_padding(tokenizer: LoadedTokenizer, ids: Sequence[int]) -> list[Fault]:
    """Padding in a row that came with no mask. It is what a mask of all ones would show to the model."""
    shown = mask_faults(tokenizer, ids, [1] * len(ids))
    return [Fault("padding-without-mask", positions=fault.positions, is_note=True) for fault in shown]


def typed_beside_inserted(tokens: TokenRoles, ids: Sequence[int], inserted: Sequence[int], text: range) -> list[int]:
    """The positions of each typed BOS, EOS, CLS or SEP that stands beside the same inserted one."""
    # ByT5 adds no second EOS, but its mask has a place for one.
    added = (at for at in positions_of(inserted, 1) if at in text and ids[at] in tokens.opening | tokens.ending)
    return [
        beside
        for at in added
        for beside in (at - 1, at + 1)
        if 0 <= beside < len(ids) and not inserted[beside] and ids[beside] == ids[at]
    ]


def doubled(tokens: TokenRoles, ids: Sequence[int], text: range, has_mask: bool) -> Iterator[Fault]:
    if len(text) < 3:
        return
    for edge, usual, cause in ((text[:3], tokens.opening, "start"), (text[:-4:-1], tokens.ending, "end")):
        first, second, third = (ids[at] for at in edge)
        may_be_padding = first == tokens.pad and (not has_mask or third == first)
        if first == second and first in usual and not may_be_padding:
            yield Fault("doubled-special-token", cause, sorted(edge[:2]))
