"""Findings on a checkpoint, with no text given. Each has an example that shows it, and the fix."""

from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import listing
from tokenloupe.findings.checkpoint import stopping


def unconfirmed(tokenizer: LoadedTokenizer) -> tuple[str, ...]:
    """Return the gap in a check of a checkpoint that came from the cache without the Hub's word, if this one did."""
    return (f"Whether there is a newer version. {doubt}",) if (doubt := tokenizer.origin.doubt) else ()


def not_checked(tokenizer: LoadedTokenizer) -> tuple[str, ...]:
    """What the rules could not look at, so that having no finding is not read as a verdict on it."""
    facts, gaps = tokenizer.facts, list(unconfirmed(tokenizer))
    if facts.unread_files:
        gaps.append(
            f"Whatever {listing(facts.unread_files)} may say: the cache lacks that, and the Hub did not supply it."
        )
    if facts.embedding_rows is None:
        gaps.append("Whether every ID has an embedding: no config.json gives the size of the model's table.")
    if facts.generates is not False and not facts.stop_ids and not facts.never_stops:
        gaps.append("Whether generation stops: no config.json or generation_config.json names an eos_token_id.")
    if isinstance(failure := tokenizer.derived(stopping.try_conversation), str):
        gaps.append(f"The chat template, which refused a question and its answer. {failure}")
    return tuple(gaps)
