"""Truncation: what it drops, what that does to a reply, and the limits on a row's length."""

from collections.abc import Iterator
from dataclasses import replace
from enum import Enum, auto
from itertools import islice

from tokenloupe.core.errors import Fix
from tokenloupe.core.limits import MAX_LENGTH
from tokenloupe.core.rows import IGNORED_LABEL, TARGET, Dropped, Row
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import count, listing, quoted
from tokenloupe.encoding.plan import set_max_length
from tokenloupe.encoding.result import Encoded
from tokenloupe.findings.fault import Case, Fault
from tokenloupe.findings.finding import AuditWording, Finding, Place, Rule
from tokenloupe.findings.places import cells_of, named, place, row_name, row_token_place, some, source_of, within

_COMMON_LIMIT = 512


class Cut(Enum):
    """What truncation did to the trained tokens."""

    PART_OF_REPLY = auto()
    WHOLE_REPLY = auto()
    LIKELY = auto()
    """A row that was made elsewhere runs into the edge of its batch with no EOS."""


def fault_of_cut(*, keeps_a_label: bool) -> Fault:
    """Return the fault of a row from which truncation dropped trained tokens. Audits use this for any max length."""
    return Fault("reply-truncated", Cut.PART_OF_REPLY) if keeps_a_label else Fault("no-trained-token", Cut.WHOLE_REPLY)


def reply_truncated(encoded: Encoded, cases: list[Case]) -> Finding:
    row, tokenizer = cases[0].row, encoded.tokenizer
    trained = [label for label in row.labels or () if label != IGNORED_LABEL]
    kept = quoted(tokenizer.decode(trained[-6:]).strip())
    if cases[0].fault.cause is Cut.LIKELY:
        return Finding(
            "reply-truncated",
            f"The reply{within(encoded, cases)} looks cut after {kept}.",
            f"It runs into the batch's edge, at {cases[0].fault.positions[0] + 1:,} tokens, with no EOS, though other "
            "replies have one. It never teaches the model to stop. Raise max_length, or leave such rows out.",
            cells=cells_of(encoded, cases, "labels"),
        )
    what, [dropped] = encoded.input.trained_part, row.dropped
    lost = [label for label in dropped.labels or () if label != IGNORED_LABEL]
    detail = (
        f"{len(lost):,} of the {len(lost) + len(trained):,} trained tokens {'is' if len(lost) == 1 else 'are'} lost"
    )
    closers = [label for label in lost if label in tokenizer.special_ids]
    if dropped.side == "left":
        headline, detail = f"The start of the {what} is cut.", f"{detail}, and so is what they answer."
    elif closers and tokenizer.special_ids.isdisjoint(trained[-2:]):
        headline = f"The {what} is cut after {kept}."
        detail += f", with the closing {tokenizer.id_to_token(closers[0])}, so it never teaches the model to stop."
    else:
        headline, detail = f"The trained text is cut after {kept}.", f"{detail}."
    advice, fixes = keeping_everything(encoded)
    return Finding("reply-truncated", headline, f"{detail} {advice}", lost_places(encoded), fixes)


def truncated(tokenizer: LoadedTokenizer, encoded: Encoded) -> Finding | None:
    cuts = list(_cuts(encoded))
    if not cuts:
        return None
    total = sum(len(dropped.input_ids) for _, dropped in cuts)
    names = listing([encoded.text_name(row.sample, dropped.sequence_id) for row, dropped in cuts], 3)
    places = lost_places(encoded)
    lost = f": {quoted(_opening(encoded, places[0]))}" if len(places) == 1 else ""
    advice, fixes = keeping_everything(encoded)
    return Finding(
        "truncated",
        f"{count(total, 'token was', 'tokens were')} dropped",
        f"from the {'end' if cuts[0][1].side == 'right' else 'start'} of {names}{lost}. {advice}",
        places,
        fixes,
    )


def lost_places(encoded: Encoded) -> tuple[Place, ...]:
    return some(at for row, dropped in _cuts(encoded) if (at := _dropped_place(encoded, row, dropped)))


def keeping_everything(encoded: Encoded) -> tuple[str, tuple[Fix, ...]]:
    """Return advice and a fix that undo the truncation."""
    needed = max(len(row) - row.padding + sum(len(one.input_ids) for one in row.dropped) for row, _ in _cuts(encoded))
    needed += -needed % (encoded.plan.padding.multiple if encoded.plan.padding else 1)
    if needed <= (encoded.tokenizer.facts.readable_length or MAX_LENGTH):
        return f"A max_length of {needed:,} keeps everything.", (set_max_length(needed),)
    if "windows" in encoded.tokenizer.lacks or encoded.rows[0].labels is not None or encoded.chat:
        return f"All {needed:,} would not fit the model. To keep everything, split the input first.", ()
    advice = f"All {needed:,} would not fit the model, but windows (return_overflowing_tokens) keep everything."
    return advice, (Fix("Keep windows", {"return_overflowing_tokens": True}),)


def length_faults(tokenizer: LoadedTokenizer, row: Row) -> Iterator[Fault]:
    limit = tokenizer.facts.model_limit
    if limit and len(row) > limit:
        for number, example in enumerate(row.examples or [range(len(row))]):
            if len(example) > limit:
                yield Fault("over-model-limit", positions=[example[limit]], example=number if row.examples else None)


def given_over_model_limit(encoded: Encoded, cases: list[Case]) -> Finding:
    (_, row, fault), limit = cases[0], encoded.tokenizer.facts.model_limit
    length = len(row) if fault.example is None else len(row.examples[fault.example])
    also = f" The same goes for {named(encoded, cases[1:])}." if cases[1:] else ""
    return Finding(
        "over-model-limit",
        f"{named(encoded, cases[:1]).capitalize()} has {length:,} tokens, and the model accepts {limit:,}.",
        f"From position {limit:,} on, it will fail or go beyond what it was trained on.{also} Truncate to {limit:,}, "
        "special tokens included.",
        cells=cells_of(encoded, cases, "input_ids"),
    )


def over_model_limit(tokenizer: LoadedTokenizer, encoded: Encoded) -> Finding | None:
    limit = tokenizer.facts.model_limit
    if limit is None or (index := _first_longer(encoded, limit)) is None:
        return None
    return Finding(
        "over-model-limit",
        f"{row_name(encoded, index)} has {len(encoded.rows[index]):,} tokens, and the model accepts {limit:,}.",
        f"From position {limit:,} on, it will fail or go beyond what it was trained on. "
        f"Truncate to {limit:,}, special tokens included.",
        _beyond(encoded, encoded.rows[index], limit),
        (_truncate_to(encoded, limit),) if encoded.kind != "ids" else (),
    )


def max_length_not_applied(tokenizer: LoadedTokenizer, encoded: Encoded) -> Finding | None:
    settings, wanted = encoded.settings, encoded.settings.max_length
    if wanted is None or (index := _first_longer(encoded, wanted)) is None:
        return None
    row = encoded.rows[index]
    special = row.special_tokens_mask.count(1) - row.padding
    longest = max(len(one) - one.padding for one in encoded.rows)
    texts = len(encoded.call_texts.samples[row.sample])
    fix = _truncate_to(encoded, max(wanted, special + texts))
    if longest <= wanted:
        cause = f"Padding to a multiple of {settings.pad_to_multiple_of} rounds the length up. Use one or the other."
        fix = Fix("Do not pad to a multiple", {"pad_to_multiple_of": None})
    elif wanted < special + texts and (encoded.plan.truncation or wanted < special):
        cause = (
            f"Special tokens alone take {special}, which leaves no room to cut to, so the library does not cut. "
            f"Use a max_length of at least {special + texts}."
        )
    elif encoded.plan.truncation:
        cause = f"{encoded.plan.truncation.strategy} cannot cut enough from this input. Use longest_first."
        fix = Fix("Use longest_first", {"truncation": "longest_first"})
    elif encoded.chat:
        cause = "apply_chat_template does not truncate for max_length alone. Set truncation=True."
    elif settings.truncation is None:
        cause = "Once padding is set, max_length alone no longer truncates. Set truncation=True."
    else:
        cause = "Truncation is turned off. Set truncation=True."
    headline = f"{row_name(encoded, index)} has {len(row):,} tokens, though max_length is {wanted:,}."
    return Finding("max-length-not-applied", headline, cause, _beyond(encoded, row, wanted), (fix,))


def no_length_limit(tokenizer: LoadedTokenizer, encoded: Encoded) -> Finding | None:
    settings, plan = encoded.settings, encoded.plan
    if settings.truncation not in (None, False, "do_not_truncate") and plan.truncation is None:
        ignored = "Truncation"
    elif settings.padding == "max_length" and plan.padding is None:
        ignored = "Padding to max_length"
    else:
        return None
    return Finding(
        "no-length-limit",
        f"{ignored} did nothing.",
        "Neither this call nor the tokenizer's model_max_length gives a length. Set max_length.",
        fixes=(set_max_length(tokenizer.facts.readable_length or _COMMON_LIMIT),),
    )


def limits_disagree(tokenizer: LoadedTokenizer, encoded: Encoded) -> Finding | None:
    limits = tokenizer.facts.limits
    lengths = {limit.tokens for limit in limits}
    if len(lengths) < 2 or (encoded.plan.truncation and encoded.settings.max_length in lengths):  # One was chosen.
        return None
    row = max(encoded.rows, key=lambda row: max(map(len, row.extents)))
    length = max(map(len, row.extents))
    passed = sorted({limit.tokens for limit in limits if limit.tokens < length}, reverse=True)
    if not passed:
        return None
    sources = "; ".join(f"{limit.tokens:,} for {limit.used_by} ({limit.source})" for limit in limits)
    return Finding(
        "limits-disagree",
        f"This checkpoint has several length limits, and {length:,} tokens is over {len(passed)} of them.",
        f"The limit is {sources}. So where the text is cut depends on the library: set max_length yourself.",
        _beyond(encoded, row, passed[-1]),
        tuple(_truncate_to(encoded, limit) for limit in passed if encoded.kind != "ids"),
    )


def limits_disagree_in_checkpoint(tokenizer: LoadedTokenizer) -> Finding | None:
    limits = tokenizer.facts.limits
    lengths = sorted({limit.tokens for limit in limits})
    if not tokenizer.facts.limits_conflict:
        return None
    sources = "; ".join(f"{limit.tokens:,} for {limit.used_by} ({limit.source})" for limit in limits)
    return Finding(
        "limits-disagree",
        "This checkpoint has several length limits.",
        f"The limit is {sources}. So a text of {lengths[0] + 1:,} tokens fits in one place and not in another. "
        "Make them equal, or always set max_length yourself.",
    )


def window_combinations(tokenizer: LoadedTokenizer, encoded: Encoded) -> Finding | None:
    rule = encoded.plan.truncation
    if not rule or not rule.windows or rule.strategy != "longest_first":
        return None
    for row in encoded.rows:
        if len(encoded.call_texts.samples[row.sample]) == 2 and all(
            (row.sequence_ids or []).count(number) < len(encoded.segment(row.sample, number).input_ids)
            for number in (0, 1)
        ):
            return Finding(
                "window-combinations",
                "Both texts were cut, so there is a window for every combination of their parts.",
                "No window holds all of the first text. For a question and its context, use only_second.",
                fixes=(Fix("Cut only the second text", {"truncation": "only_second"}),),
            )
    return None


def _cuts(encoded: Encoded) -> Iterator[tuple[Row, Dropped]]:
    yield from ((row, dropped) for row in encoded.rows for dropped in row.dropped)
    for row in encoded.target.rows if encoded.target else ():
        yield from ((row, replace(dropped, sequence_id=TARGET)) for dropped in row.dropped)


def _opening(encoded: Encoded, at: Place) -> str:
    """Return enough of a place's text to quote."""
    return source_of(encoded, replace(at, end=min(at.end, at.start + 200))).strip()


def _first_longer(encoded: Encoded, limit: int) -> int | None:
    return next((index for index, row in enumerate(encoded.rows) if len(row) > limit), None)


def _truncate_to(encoded: Encoded, length: int) -> Fix:
    changes: dict[str, object] = {"max_length": length}
    if encoded.plan.truncation is None:
        changes["truncation"] = True
    if length % (encoded.settings.pad_to_multiple_of or 1):
        changes["pad_to_multiple_of"] = None
    return Fix(f"Truncate to {length:,}", changes)


def _dropped_place(encoded: Encoded, row: Row, dropped: Dropped) -> Place | None:
    segment, lost = encoded.segment(row.sample, dropped.sequence_id), len(dropped.input_ids)
    if not segment.spans:
        return None
    first, last = (-lost, -1) if dropped.side == "right" else (0, lost - 1)
    return place(segment, segment.spans[first][0], segment.spans[last][1])


def _beyond(encoded: Encoded, row: Row, limit: int) -> tuple[Place, ...]:
    """Return the place of the first token of text past a limit."""
    if encoded.kind == "ids" or row.offset_mapping is None:
        return ()
    places = (row_token_place(encoded, row, position) for position in range(limit, len(row)))
    return tuple(islice(filter(None, places), 1))


RULES = {
    "truncated": Rule("warning", "Tokens were dropped", on_text=truncated),
    "reply-truncated": Rule(
        "error",
        "The reply is cut",
        explain=reply_truncated,
        in_audit=AuditWording(
            "lose trained tokens", "loses trained tokens", "This max length cuts a reply short, or off."
        ),
    ),
    "over-model-limit": Rule(
        "error", "Longer than the model accepts", on_text=over_model_limit, explain=given_over_model_limit
    ),
    "max-length-not-applied": Rule("warning", "Longer than max_length", on_text=max_length_not_applied),
    "no-length-limit": Rule("warning", "No length to cut or pad to", on_text=no_length_limit),
    "limits-disagree": Rule(
        "warning", "The length limits disagree", on_any=limits_disagree, on_checkpoint=limits_disagree_in_checkpoint
    ),
    "window-combinations": Rule("note", "Windows in every combination", on_text=window_combinations),
}
