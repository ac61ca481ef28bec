"""Findings: what happened to this input, where, and how to fix it.

Each code gives at most one finding, into which all its cases fold. The rules run on every keystroke, so each starts
with a cheap test that ordinary text fails.
"""

from dataclasses import replace

from tokenloupe.encoding.result import Encoded
from tokenloupe.findings import file_check
from tokenloupe.findings.checkpoint import on_inputs
from tokenloupe.findings.codes import CODES
from tokenloupe.findings.finding import Finding
from tokenloupe.findings.fixes import with_working_fixes
from tokenloupe.findings.on_kinds import chat, completion, id_comparison, ids
from tokenloupe.findings.on_rows import faults, lengths, masks, settings
from tokenloupe.findings.on_text import characters, lookalikes, special_tokens, unknown, unseen, words

__all__ = ["Finding", "find"]

_ROW_RULES = (
    lengths.over_model_limit,
    lengths.limits_disagree,
    masks.id_outside_embedding,
    settings.setting_ignored,
    on_inputs.config_not_cached,
)
_CALL_RULES = (
    lengths.truncated,
    lengths.max_length_not_applied,
    lengths.no_length_limit,
    masks.token_type_ids_not_returned,
    masks.right_padding_decoder,
    masks.pad_is_eos,
    settings.window_combinations,
)
_TEXT_RULES = (
    unknown.unknown_token,
    on_inputs.cased_vocabulary_lowered,
    unseen.invisible_characters,
    unseen.deleted_characters,
    unseen.accents_stripped,
    special_tokens.doubled_special_token,
    special_tokens.typed_special_token,
    lookalikes.foreign_special_token,
    lookalikes.unreachable_entry,
    words.vanished_word,
    words.missing_prefix_space,
    words.trailing_space,
    words.empty_pair,
    characters.not_nfc,
    characters.split_character,
    file_check.file_disagrees,
)
_KIND_RULES = {
    "chat": (chat.template_drops_input, chat.no_generation_block),
    "completion": (completion.boundary_merge,),
    "ids": (id_comparison.ids_differ, ids.partial_character, ids.ids_not_canonical),
}
_RANKS = {code: rank for rank, code in enumerate(CODES)}


def find(encoded: Encoded) -> tuple[Finding, ...]:
    """Errors first, then warnings, then notes."""
    tokenizer = encoded.tokenizer
    rules = (*_ROW_RULES, *_KIND_RULES.get(encoded.kind, ()), *(_CALL_RULES + _TEXT_RULES if encoded.segments else ()))
    found = {finding.code: finding for finding in faults.row_findings(tokenizer, encoded)}
    found |= {finding.code: finding for rule in rules if (finding := rule(tokenizer, encoded))}
    findings = [with_working_fixes(encoded, _graded(finding)) for finding in found.values()]
    return tuple(sorted(findings, key=lambda finding: (finding.severity == "note", _RANKS[finding.code])))


def _graded(finding: Finding) -> Finding:
    return finding if finding.severity == "note" else replace(finding, severity=CODES[finding.code].severity)
