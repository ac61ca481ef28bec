"""Put each kind of fault in a row into words, for all the rows that have it."""

from tokenloupe.core.errors import Fix
from tokenloupe.core.rows import IGNORED_LABEL
from tokenloupe.core.wording import count, quoted
from tokenloupe.encoding.result import Encoded
from tokenloupe.findings.finding import Finding
from tokenloupe.findings.on_rows.cases import Case, cells_of, named, verb, within
from tokenloupe.findings.on_rows.lengths import keeping_everything, lost_labels, lost_places


def no_trained_token(encoded: Encoded, cases: list[Case]) -> Finding:
    headline = f"{named(encoded, cases).capitalize()} {verb(cases, 'teaches', 'teach')} nothing: every label is -100."
    if lost := lost_labels(cases[0].row):
        advice, fixes = keeping_everything(encoded)
        what = encoded.input.trained_part or "first label"
        detail = f"The cut falls before the {what}, so {count(lost, 'trained token is', 'trained tokens are')} lost."
        return Finding("no-trained-token", headline, f"{detail} {advice}", lost_places(encoded), fixes)
    if cases[0].fault.cause == "chance":
        detail = "Masking is random, so that can happen to a small batch. If it happens often, raise mlm_probability."
    elif cases[0].fault.cause == "split":
        detail = (
            "That is sound if long examples are split, and the reply is in another piece. If not, raise max_length."
        )
    elif len(encoded.rows) > 1 and not encoded.call_texts.is_batch:
        detail = "A window without a trained token adds nothing to the loss. Leave such windows out."
    elif encoded.kind == "completion":
        detail = "The completion adds no token to the prompt's. Write one."
    elif encoded.chat:
        detail = "No token of a reply is marked. Check that a reply has content, and that the template writes it."
    else:
        detail = (
            "A batch of such rows has a loss of 0 or NaN. Usually truncation removed the reply, or the response "
            "marker was not found among the IDs."
        )
    return Finding("no-trained-token", headline, detail)


def reply_truncated(encoded: Encoded, cases: list[Case]) -> Finding:
    row, tokenizer = cases[0].row, encoded.tokenizer
    trained = [label for label in row.labels or () if label != IGNORED_LABEL]
    kept = quoted(tokenizer.decode(trained[-6:]).strip())
    if cases[0].fault.cause == "likely":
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


def pair_identical(encoded: Encoded, cases: list[Case]) -> Finding:
    headline = (
        f"The chosen and the rejected row have the same IDs{'' if len(encoded.rows) == 2 else within(encoded, cases)}."
    )
    effect = "The loss cannot prefer one, so such a pair teaches nothing."
    if len({tuple(segment.input_ids) for segment in encoded.segments}) > 1:
        advice, fixes = keeping_everything(encoded)
        return Finding("pair-identical", headline, f"{effect} Truncation cut what differs. {advice}", fixes=fixes)
    advice = (
        "Give two different completions." if encoded.kind != "ids" else "Raise max_length, or leave such pairs out."
    )
    return Finding("pair-identical", headline, f"{effect} {advice}")


def loss_on_padding(encoded: Encoded, cases: list[Case]) -> Finding:
    total = count(sum(len(case.fault.positions) for case in cases), "padding position has", "padding positions have")
    advice = "Set the label to -100 wherever attention_mask is 0."
    if encoded.target:
        advice = "Replace the pad ID in the labels with -100, or leave the padding to DataCollatorForSeq2Seq."
    return Finding(
        "loss-on-padding",
        f"{total} a label{within(encoded, cases)}.",
        f"The model is trained to write padding, and the loss looks lower than it is. {advice}",
        fixes=(Fix("Do not pad", {"padding": False}),) if encoded.plan.padding else (),
        cells=cells_of(encoded, cases, "labels"),
    )


def labels_misaligned(encoded: Encoded, cases: list[Case]) -> Finding:
    _, row, fault = cases[0]
    where, advice = within(encoded, cases), "A causal model takes a copy of input_ids as labels, and shifts it itself."
    if fault.cause == "target":
        detail = f"text_target is for encoder-decoder models. {advice} Use a prompt and a completion."
        return Finding("labels-misaligned", "The target does not line up with this model's input.", detail)
    if fault.cause == "decoder":
        return Finding(
            "labels-misaligned",
            f"decoder_input_ids{where} are not the labels moved one position to the right.",
            "The decoder must be given the token before the one that it predicts, or it learns to copy. Leave "
            "decoder_input_ids out, and the model makes them from the labels.",
        )
    if fault.cause == "different":
        position = fault.positions[0]
        label = encoded.tokenizer.id_to_token((row.labels or ())[position])
        headline = f"The labels{where} differ from the IDs."
        detail = f"At position {position:,} the token is {quoted(row.tokens[position])} and the label {quoted(label)}."
    else:
        learns = "the token after next" if fault.cause == "ahead" else "to repeat its input"
        headline = f"The labels{where} are one position {fault.cause}."
        detail = f"The model shifts them again, so it learns {learns}."
    return Finding("labels-misaligned", headline, f"{detail} {advice}", cells=cells_of(encoded, cases, "labels"))


def mask_disagrees(encoded: Encoded, cases: list[Case]) -> Finding:
    sentences = []
    for cause, value in (("shown", 1), ("hidden", 0)):
        if own := [case for case in cases if case.fault.cause == cause]:
            total, token = sum(len(case.fault.positions) for case in own), own[0].row.tokens[own[0].fault.positions[0]]
            what = (
                count(total, f"{token} position")
                if value
                else f"{count(total, 'token')} of text, from {quoted(token)},"
            )
            sentences.append(f"{what} {'has' if total == 1 else 'have'} mask {value}{within(encoded, own)}.")
    effect = "attends to padding" if any(case.fault.cause == "shown" for case in cases) else "cannot see them"
    advice = "Use the attention_mask that the tokenizer returns, and do not build one from the IDs or from ones."
    detail = " ".join([*sentences[1:], f"So the model {effect}.", advice])
    return Finding("mask-disagrees", sentences[0], detail, cells=cells_of(encoded, cases, "attention_mask"))
