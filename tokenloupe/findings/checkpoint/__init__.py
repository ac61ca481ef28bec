"""Findings on a checkpoint, with no text given. Each has an example that shows it, and the fix."""

from typing import get_args

from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import listing
from tokenloupe.findings.checkpoint import added_tokens, casing, files, stopping
from tokenloupe.findings.finding import Finding, Severity

_RULES = (
    stopping.eos_disagrees,
    added_tokens.id_outside_embedding,
    casing.cased_vocabulary_lowered,
    casing.uncased_vocabulary_not_lowered,
    added_tokens.added_token_cuts_words,
    added_tokens.added_token_garbled,
    files.file_fixes_length,
    files.file_disagrees,
    files.limits_disagree,
    stopping.pad_is_eos,
    stopping.no_generation_block,
)


def find_in_checkpoint(tokenizer: LoadedTokenizer) -> tuple[Finding, ...]:
    """Errors first, then warnings, then notes. Use as `tokenizer.derived(find_in_checkpoint)`."""
    findings = [finding for rule in _RULES if (finding := rule(tokenizer))]
    return tuple(sorted(findings, key=lambda finding: get_args(Severity).index(finding.severity)))


def not_checked(tokenizer: LoadedTokenizer) -> tuple[str, ...]:
    """What the rules could not look at, so that having no finding is not read as a verdict on it."""
    facts, gaps = tokenizer.facts, []
    if facts.unread_files:
        gaps.append(
            f"Whatever {listing(facts.unread_files)} may say: the cache lacks that, and the Hub did not supply it."
        )
    if facts.embedding_rows is None:
        gaps.append("Whether every ID has an embedding: no config.json gives the size of the model's table.")
    if facts.generates is not False and not facts.stop_ids:
        gaps.append("Whether generation stops: no config.json or generation_config.json names an eos_token_id.")
    if isinstance(failure := tokenizer.derived(stopping.try_conversation), str):
        gaps.append(f"The chat template, which refused a question and its answer. {failure}")
    return tuple(gaps)
