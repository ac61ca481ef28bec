"""Every finding on an input: how serious it is, and a short title. The most urgent come first."""

from typing import NamedTuple

from tokenloupe.findings.finding import Severity


class Code(NamedTuple):
    severity: Severity
    """At most. A rule that finds its case harmless makes it a note."""
    title: str


CODES = {
    "over-model-limit": Code("error", "Longer than the model accepts"),
    "id-outside-embedding": Code("error", "An ID has no embedding"),
    "ids-differ": Code("error", "The IDs are not the text's"),
    "template-drops-input": Code("error", "The template leaves something out"),
    "no-trained-token": Code("error", "Nothing is trained"),
    "labels-misaligned": Code("error", "Labels do not line up with the IDs"),
    "doubled-special-token": Code("error", "A special token is doubled"),
    "boundary-merge": Code("error", "Prompt and completion merge"),
    "eos-not-trained": Code("error", "The EOS is not trained"),
    "reply-truncated": Code("error", "The reply is cut"),
    "loss-on-padding": Code("error", "Padding is trained"),
    "mask-disagrees": Code("error", "The attention mask is wrong"),
    "unknown-token": Code("warning", "Text became the unknown token"),
    "truncated": Code("warning", "Tokens were dropped"),
    "max-length-not-applied": Code("warning", "Longer than max_length"),
    "no-length-limit": Code("warning", "No length to cut or pad to"),
    "limits-disagree": Code("warning", "The length limits disagree"),
    "cased-vocabulary-lowered": Code("warning", "Capitals are lost"),
    "vanished-word": Code("warning", "A word yields no token"),
    "invisible-characters": Code("warning", "Invisible characters"),
    "deleted-characters": Code("warning", "Characters were deleted"),
    "foreign-special-token": Code("warning", "Another family's special token"),
    "unreachable-entry": Code("warning", "An entry cannot be reached"),
    "typed-special-token": Code("warning", "Text was read as a special token"),
    "token-type-ids-not-returned": Code("warning", "No token type IDs"),
    "right-padding-decoder": Code("warning", "A decoder is padded on the right"),
    "missing-prefix-space": Code("warning", "Words lost their spaces"),
    "trailing-space": Code("warning", "A final space became a token"),
    "empty-pair": Code("warning", "The second text is empty"),
    "not-nfc": Code("warning", "NFC gives other IDs"),
    "partial-character": Code("warning", "The IDs hold part of a character"),
    "ids-not-canonical": Code("warning", "The IDs' text encodes to other IDs"),
    "setting-ignored": Code("warning", "A setting has no effect"),
    "file-disagrees": Code("warning", "tokenizer.json gives other IDs"),
    "no-generation-block": Code("note", "The template marks no replies"),
    "config-not-cached": Code("note", "The model was not checked"),
    "pad-is-eos": Code("note", "Padded with the EOS"),
    "window-combinations": Code("note", "Windows in every combination"),
    "accents-stripped": Code("note", "Accents were stripped"),
    "split-character": Code("note", "A character spans several tokens"),
}
