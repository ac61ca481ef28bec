"""Truncation, and the limits on a row's length."""

from itertools import islice

from tokenloupe.core.errors import Fix
from tokenloupe.core.limits import MAX_LENGTH
from tokenloupe.core.rows import Dropped, Row
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import count, listing, quoted
from tokenloupe.encoding.plan import set_max_length
from tokenloupe.encoding.result import Encoded
from tokenloupe.findings.finding import Finding, Place
from tokenloupe.findings.places import place, row_name, row_token_place, some, source_of

_COMMON_LIMIT = 512


def truncated(tokenizer: LoadedTokenizer, encoded: Encoded) -> Finding | None:
    cuts = [(row, dropped) for row in encoded.rows for dropped in row.dropped]
    if not cuts:
        return None
    total = sum(len(dropped.input_ids) for _, dropped in cuts)
    names = listing([encoded.inputs.name(row.sample, dropped.sequence_id) for row, dropped in cuts], 3)
    places = some(at for row, dropped in cuts if (at := _dropped_place(encoded, row, dropped)))
    lost = f": {quoted(source_of(encoded, places[0]).strip())}" if len(places) == 1 else ""
    needed = max(len(row) - row.padding + sum(len(one.input_ids) for one in row.dropped) for row in encoded.rows)
    needed += -needed % (encoded.plan.padding.multiple if encoded.plan.padding else 1)
    if needed <= (tokenizer.facts.model_limit or MAX_LENGTH):
        advice, fixes = f"A max_length of {needed:,} keeps everything.", [set_max_length(needed)]
    else:
        advice = f"All {needed:,} would not fit the model, but windows (return_overflowing_tokens) keep everything."
        fixes = [Fix("Keep windows", {"return_overflowing_tokens": True})]
        if not tokenizer.has_backend:
            advice, fixes = f"All {needed:,} would not fit the model. To keep everything, split the text first.", []
    return Finding(
        "truncated",
        f"{count(total, 'token was', 'tokens were')} dropped",
        f"from the {'end' if cuts[0][1].side == 'right' else 'start'} of {names}{lost}. {advice}",
        places,
        tuple(fixes),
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
        (_truncate_to(encoded, limit),),
    )


def max_length_not_applied(tokenizer: LoadedTokenizer, encoded: Encoded) -> Finding | None:
    settings, wanted = encoded.settings, encoded.settings.max_length
    if wanted is None or (index := _first_longer(encoded, wanted)) is None:
        return None
    row = encoded.rows[index]
    special = row.special_tokens_mask.count(1) - row.padding
    longest = max(len(one) - one.padding for one in encoded.rows)
    texts = len(encoded.inputs.samples[row.sample])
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
        fixes=(set_max_length(tokenizer.facts.model_limit or _COMMON_LIMIT),),
    )


def limits_disagree(tokenizer: LoadedTokenizer, encoded: Encoded) -> Finding | None:
    limits = tokenizer.facts.limits
    if len({limit.tokens for limit in limits}) < 2:
        return None
    row = max(encoded.rows, key=lambda row: len(row) - row.padding)
    length = len(row) - row.padding
    passed = sorted({limit.tokens for limit in limits if limit.tokens < length}, reverse=True)
    if not passed:
        return None
    sources = "; ".join(f"{limit.tokens:,} for {limit.used_by} ({limit.source})" for limit in limits)
    return Finding(
        "limits-disagree",
        f"This checkpoint has several length limits, and {length:,} tokens is over {len(passed)} of them.",
        f"The limit is {sources}. So where the text is cut depends on the library: set max_length yourself.",
        _beyond(encoded, row, passed[-1]),
        tuple(_truncate_to(encoded, limit) for limit in passed),
    )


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
    """The first token of text past a limit."""
    places = (row_token_place(encoded, row, position) for position in range(limit, len(row)))
    return tuple(islice(filter(None, places), 1))
