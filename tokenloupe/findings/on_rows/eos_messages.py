"""The messages for a reply that does not teach the model to stop, one for each cause."""

from tokenloupe.core.errors import Edit, Fix
from tokenloupe.core.wording import listing
from tokenloupe.encoding.result import Encoded
from tokenloupe.findings.checkpoint.stopping import closing_header
from tokenloupe.findings.finding import Finding
from tokenloupe.findings.on_rows.cases import Case, cells_of, named, verb, within

Message = tuple[str, str, tuple[Fix, ...]]
"""A headline, its detail, and the fixes."""

_NEVER_STOPS = "the model never learns to stop"


def eos_not_trained(encoded: Encoded, cases: list[Case]) -> Finding:
    explainers = {
        "hidden": _hidden,
        "masked": _masked,
        "no-stop": _no_stop,
        "absent": _absent,
        "header": _header,
        "split": _split,
    }
    cause = next(cause for cause in explainers if any(case.fault.cause == cause for case in cases))
    headline, detail, fixes = explainers[cause](encoded, [case for case in cases if case.fault.cause == cause])
    if others := [case for case in cases if case.fault.cause == "absent" != cause]:
        detail += f" {named(encoded, others).capitalize()} {verb(others, 'has', 'have')} no EOS at all."
    return Finding("eos-not-trained", headline, detail, fixes=fixes, cells=cells_of(encoded, cases, "labels"))


def _hidden(encoded: Encoded, cases: list[Case]) -> Message:
    _, row, fault = cases[0]
    token, is_certain = row.tokens[fault.positions[0]], fault.positions[0] in row.extents[fault.example or 0]
    detail = (
        f"{token} is both the EOS and the padding, so a mask made as input_ids != pad_token_id hides the real one too, "
        f"and {_NEVER_STOPS}. Use the tokenizer's own attention_mask, or another pad token."
    )
    if not is_certain:
        detail += " If this mask is the tokenizer's, the text has no EOS: append one."
    return f"The mask {'hides' if is_certain else 'seems to hide'} the EOS{within(encoded, cases)}.", detail, ()


def _masked(encoded: Encoded, cases: list[Case]) -> Message:
    _, row, fault = cases[0]
    position = fault.positions[-1]
    if encoded.chat:
        cause = "The template's generation block ends before it. Move {% endgeneration %} after it."
    elif encoded.tokenizer.special_id("pad") in (None, row.input_ids[position]):
        cause = (
            "When the pad token is the EOS, a collator that masks padding by ID masks this one too. "
            "Mask by attention_mask, or use another pad token."
        )
    else:
        cause = "Let the labels cover the reply through its closing token."
    also = f" The same goes for {named(encoded, cases[1:])}." if cases[1:] else ""
    headline = f"The EOS at position {position:,}{within(encoded, cases[:1])} is not trained."
    return headline, f"The label of {row.tokens[position]} is -100, so {_NEVER_STOPS}.{also} {cause}", ()


def _no_stop(encoded: Encoded, cases: list[Case]) -> Message:
    tokenizer, (_, row, fault) = encoded.tokenizer, cases[0]
    stops = [tokenizer.id_to_token(one) for one in sorted(tokenizer.facts.stop_ids or tokenizer.end_ids)]
    token = row.tokens[fault.positions[0]]
    return (
        f"The trained tokens{within(encoded, cases)} end in {token}, and generation does not stop on that.",
        f"It stops on {listing(stops)}, so the model will write on past its answer. End each reply with {stops[0]}, "
        f"or add {row.input_ids[fault.positions[0]]} to eos_token_id in generation_config.json.",
        (),
    )


def _split(encoded: Encoded, cases: list[Case]) -> Message:
    return (
        f"The text{within(encoded, cases)} stops before its end.",
        "That is sound if documents are cut into blocks, or the text goes on in another row. If it was truncated, "
        "it does not teach the model to stop: audit the data set at this max length to see how often that happens.",
        (),
    )


def _header(encoded: Encoded, _: list[Case]) -> Message:
    header = encoded.chat.closing_header if encoded.chat else closing_header(encoded.tokenizer)
    return (
        f"This template has no token that ends a reply: the next turn's header, {header}, does that.",
        "The last reply has no turn after it, so it does not teach the model to stop. To train that, end the "
        f"template with {header} inside a generation block, and let generation stop on it.",
        (),
    )


def _absent(encoded: Encoded, cases: list[Case]) -> Message:
    headline, eos = (
        f"The trained tokens{within(encoded, cases)} do not end in an EOS.",
        encoded.tokenizer.special_token("eos"),
    )
    if encoded.chat and encoded.chat.closing_header:
        return _header(encoded, cases)
    if encoded.kind == "completion" and not encoded.chat:
        detail = (
            f"TRL's trainers append one. If yours does not, {_NEVER_STOPS}: this tokenizer adds none by itself, so end "
            f"the completion with {eos or 'one'}."
        )
        return headline, detail, _ways_to_append(encoded, eos) if eos else ()
    if cases[0].fault.is_note:
        return headline, "That is sound for plain text. If the model should learn where a text ends, append one.", ()
    fixes: tuple[Fix, ...] = ()
    if encoded.chat:
        cause = "The template closes the last reply with no special token of this vocabulary."
    elif encoded.kind == "ids":
        cause = "Append one before tokenizing, and check that truncation does not remove it."
    else:
        cause = "Let the tokenizer add its special tokens."
        fixes = (
            () if encoded.settings.add_special_tokens else (Fix("Add special tokens", {"add_special_tokens": True}),)
        )
    return headline, f"So {_NEVER_STOPS}. {cause}", fixes


def _ways_to_append(encoded: Encoded, eos: str) -> tuple[Fix, ...]:
    changes: dict[str, object] = {}
    if encoded.settings.split_special_tokens or encoded.tokenizer.splits_special_tokens:
        changes["split_special_tokens"] = False
    append = Fix("Append EOS", changes, (Edit("append", new=eos, box=encoded.regions[1].box),))
    return append, Fix("Label as TRL does", {**changes, "trainer": "trl"})
