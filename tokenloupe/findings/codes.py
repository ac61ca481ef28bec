"""Every finding, declared once: its code, severity, title and rule. The most urgent come first."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.encoding.result import Encoded
from tokenloupe.findings import file_check
from tokenloupe.findings.checkpoint import (
    added_tokens,
    casing,
    files,
    generation_prompt,
    on_inputs,
    stopping,
    with_probes,
)
from tokenloupe.findings.finding import Finding, Severity
from tokenloupe.findings.on_kinds import chat, completion, id_comparison, ids, template_text
from tokenloupe.findings.on_rows import batch_messages, doubling, eos_messages, fault_messages, lengths, masks, settings
from tokenloupe.findings.on_rows.cases import Case
from tokenloupe.findings.on_text import (
    characters,
    hand_built_chats,
    lookalikes,
    skipped_replies,
    special_tokens,
    spelled_tokens,
    unknown,
    unseen,
    words,
)

Rule = Callable[[LoadedTokenizer, Encoded], Finding | None]


@dataclass(frozen=True)
class Code:
    severity: Severity
    """A rule that finds its case harmless, or cannot tell, lowers this to a note."""
    title: str
    on_any: Rule | None = None
    """The rule, if it applies to every result."""
    on_text: Rule | None = None
    """The rule, if it needs a text that was tokenized here."""
    on_ids: Rule | None = None
    """The rule, if it needs IDs that were made elsewhere."""
    explain: Callable[[Encoded, list[Case]], Finding] | None = None
    """For a fault that `row_checks` finds in a bare row, as audits need, what puts its cases into words."""
    on_checkpoint: Callable[[LoadedTokenizer], Finding | None] | None = None
    """The rule that `check` runs, with no input."""


CODES = {
    # These two compare a checkpoint with another, so their rules are in comparing/replacement.py.
    "ids-changed": Code("error", "A text gets other IDs than before"),
    "template-changed": Code("error", "A conversation gets other IDs than before"),
    "eos-disagrees": Code("error", "Generation does not stop", on_checkpoint=stopping.eos_disagrees),
    "over-model-limit": Code(
        "error",
        "Longer than the model accepts",
        on_text=lengths.over_model_limit,
        explain=batch_messages.over_model_limit,
    ),
    "id-outside-embedding": Code(
        "error",
        "An ID has no embedding",
        on_text=masks.id_outside_embedding,
        explain=batch_messages.id_outside_embedding,
        on_checkpoint=added_tokens.id_outside_embedding,
    ),
    "ids-differ": Code("error", "The IDs are not the text's", on_any=id_comparison.ids_differ),
    "template-drops-input": Code("error", "The template leaves something out", explain=chat.template_drops_input),
    "no-trained-token": Code("error", "Nothing is trained", explain=fault_messages.no_trained_token),
    "no-reply": Code("error", "No message counts as a reply", explain=chat.no_reply),
    "malformed-row": Code("error", "A row could not be checked"),  # Only an audit's gate gives it.
    "pair-identical": Code("error", "Chosen and rejected are the same", explain=fault_messages.pair_identical),
    "labels-misaligned": Code("error", "Labels do not line up with the IDs", explain=fault_messages.labels_misaligned),
    "doubled-special-token": Code("error", "A special token is doubled", explain=doubling.doubled_special_token),
    "boundary-merge": Code("error", "Prompt and completion merge", explain=completion.boundary_merge),
    "eos-not-trained": Code("error", "The EOS is not trained", explain=eos_messages.eos_not_trained),
    "reply-truncated": Code("error", "The reply is cut", explain=fault_messages.reply_truncated),
    "loss-on-padding": Code("error", "Padding is trained", explain=fault_messages.loss_on_padding),
    "mask-disagrees": Code("error", "The attention mask is wrong", explain=fault_messages.mask_disagrees),
    "positions-disagree": Code("error", "The examples' boundaries disagree", explain=batch_messages.positions_disagree),
    "masking-wrong": Code("error", "The masking is wrong", explain=batch_messages.masking_wrong),
    "answer-misplaced": Code("error", "The answer is misplaced", explain=batch_messages.answer_misplaced),
    "unknown-token": Code(
        "warning", "Text became the unknown token", on_text=unknown.unknown_token, explain=batch_messages.unknown_token
    ),
    "label-crosses-examples": Code(
        "warning", "A label crosses two examples", explain=batch_messages.label_crosses_examples
    ),
    "word-labels-misaligned": Code(
        "warning", "Word labels do not fit the pieces", explain=batch_messages.word_labels_misaligned
    ),
    "segment-ids-disagree": Code("warning", "The segment IDs are wrong", explain=batch_messages.segment_ids_disagree),
    "truncated": Code("warning", "Tokens were dropped", on_text=lengths.truncated),
    "max-length-not-applied": Code("warning", "Longer than max_length", on_text=lengths.max_length_not_applied),
    "no-length-limit": Code("warning", "No length to cut or pad to", on_text=lengths.no_length_limit),
    "limits-disagree": Code(
        "warning", "The length limits disagree", on_any=lengths.limits_disagree, on_checkpoint=files.limits_disagree
    ),
    "cased-vocabulary-lowered": Code(
        "warning",
        "Capitals are lost",
        on_text=on_inputs.cased_vocabulary_lowered,
        on_checkpoint=casing.cased_vocabulary_lowered,
    ),
    "uncased-vocabulary-not-lowered": Code(
        "warning", "Capitals become unknown", on_checkpoint=casing.uncased_vocabulary_not_lowered
    ),
    "added-token-cuts-words": Code(
        "warning", "An added token cuts words", on_checkpoint=added_tokens.added_token_cuts_words
    ),
    "added-token-garbled": Code(
        "warning", "An added token decodes wrongly", on_checkpoint=added_tokens.added_token_garbled
    ),
    "templates-disagree": Code("warning", "The chat templates disagree", on_checkpoint=files.templates_disagree),
    "file-fixes-length": Code("warning", "tokenizer.json cuts or pads", on_checkpoint=files.file_fixes_length),
    "special-token-as-text": Code(
        "warning",
        "A special token is spelled in pieces",
        on_any=spelled_tokens.special_token_as_text,
        on_checkpoint=with_probes.special_token_as_text,
    ),
    "differs-from-template": Code("warning", "Not the template's form", on_any=hand_built_chats.differs_from_template),
    "decode-skips-reply": Code(
        "warning", "Decoding removes part of a reply", on_text=skipped_replies.decode_skips_reply
    ),
    "generation-prompt-disagrees": Code(
        "warning", "The generation prompt disagrees", on_checkpoint=generation_prompt.generation_prompt_disagrees
    ),
    "vanished-word": Code("warning", "A word yields no token", on_text=words.vanished_word),
    "invisible-characters": Code("warning", "Invisible characters", on_text=unseen.invisible_characters),
    "deleted-characters": Code("warning", "Characters were deleted", on_text=unseen.deleted_characters),
    "foreign-special-token": Code(
        "warning", "Another family's special token", on_text=lookalikes.foreign_special_token
    ),
    "unreachable-entry": Code("warning", "An entry cannot be reached", on_text=lookalikes.unreachable_entry),
    "typed-special-token": Code(
        "warning", "Text was read as a special token", on_text=special_tokens.typed_special_token
    ),
    "token-type-ids-not-returned": Code("warning", "No token type IDs", on_text=masks.token_type_ids_not_returned),
    "right-padding-decoder": Code("warning", "A decoder is padded on the right", on_text=masks.right_padding_decoder),
    "missing-prefix-space": Code("warning", "Words lost their spaces", on_text=words.missing_prefix_space),
    "trailing-space": Code("warning", "A final space became a token", on_text=words.trailing_space),
    "empty-pair": Code("warning", "The second text is empty", on_text=words.empty_pair),
    "not-nfc": Code("warning", "NFC gives other IDs", on_text=characters.not_nfc),
    "partial-character": Code("warning", "The IDs hold part of a character", on_ids=ids.partial_character),
    "ids-not-canonical": Code("warning", "The IDs' text encodes to other IDs", on_ids=ids.ids_not_canonical),
    "setting-ignored": Code("warning", "A setting has no effect", on_any=settings.setting_ignored),
    "file-disagrees": Code(
        "warning",
        "tokenizer.json gives other IDs",
        on_text=file_check.file_disagrees,
        on_checkpoint=files.file_disagrees,
    ),
    "no-generation-block": Code(
        "note",
        "The template marks no replies",
        explain=chat.no_generation_block,
        on_checkpoint=stopping.no_generation_block,
    ),
    "template-adds-text": Code("note", "The template adds text", on_text=template_text.template_adds_text),
    "template-rewrites-history": Code(
        "note",
        "The template rewrites earlier turns",
        on_text=template_text.template_rewrites_history,
        on_checkpoint=with_probes.template_rewrites_history,
    ),
    "config-not-cached": Code("note", "The model was not checked", on_any=on_inputs.config_not_cached),
    "padding-without-mask": Code("note", "Padding came with no mask", explain=batch_messages.padding_without_mask),
    "pad-is-eos": Code("note", "Padded with the EOS", on_text=masks.pad_is_eos, on_checkpoint=stopping.pad_is_eos),
    "window-combinations": Code("note", "Windows in every combination", on_text=settings.window_combinations),
    "accents-stripped": Code("note", "Accents were stripped", on_text=unseen.accents_stripped),
    "split-character": Code("note", "A character spans several tokens", on_text=characters.split_character),
}


def graded(finding: Finding) -> Finding:
    """The finding with the severity that its code declares, unless its rule made it a note."""
    return finding if finding.severity == "note" else replace(finding, severity=CODES[finding.code].severity)
