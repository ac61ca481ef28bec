"""Do a checkpoint's files agree with each other, and with what transformers makes of them?"""

from contextlib import suppress
from dataclasses import replace

from tokenloupe.core.affixes import common_prefix
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.inputs import ChatInput
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import listing, quoted
from tokenloupe.encoding import encode
from tokenloupe.encoding.chat.encoder import render_chat
from tokenloupe.findings import file_check
from tokenloupe.findings.checkpoint.probes import CONVERSATIONS, TEXTS
from tokenloupe.findings.file_variant import read_file_variant
from tokenloupe.findings.finding import Finding

_CHARACTERS_BEFORE = 15


def file_fixes_length(tokenizer: LoadedTokenizer) -> Finding | None:
    cut, padded = tokenizer.facts.file_truncation, tokenizer.facts.file_padding
    effects = [f"cuts every text to {cut:,} tokens"] if cut else []
    if padded:
        effects.append("pads a batch to its longest row" if padded == "longest" else f"pads every text to {padded:,}")
    if not effects:
        return None
    example = f"a text of {cut + 1:,} tokens loses its last" if cut else f"{quoted('Hello')} can come back with padding"
    return Finding(
        "file-fixes-length",
        f"tokenizer.json {listing(effects)}.",
        f"Runtimes that read the file obey that and transformers does not, so only there {example}. Set truncation and "
        "padding to null in the file, or call no_truncation() and no_padding() after loading it.",
    )


def file_disagrees(tokenizer: LoadedTokenizer) -> Finding | None:
    if tokenizer.derived(read_file_variant) is None:
        return None
    added = [f"a {token.content} b" for token in list(tokenizer.added_tokens.values())[:100]]
    for texts in [*((text,) for text in (*TEXTS, *added)), ("a", "b")]:
        with suppress(TokenloupeError):
            if finding := file_check.file_disagrees(tokenizer, encode(tokenizer, *texts)):
                example = " with ".join(map(quoted, texts))
                return replace(finding, detail=f"For {example}, {finding.detail}", places=())
    return None


def templates_disagree(tokenizer: LoadedTokenizer) -> Finding | None:
    others = tokenizer.facts.other_templates
    if not others:
        return None
    headline = "This checkpoint has several chat templates."
    fix = "Keep the one that the model was trained with in chat_template.jinja, and delete the others."
    for other in others:
        reading = tokenizer.with_chat_template(other.source)
        for example, conversation in CONVERSATIONS.items():
            ours, theirs = _written(tokenizer, conversation), _written(reading, conversation)
            if ours != theirs:
                start = max(common_prefix(ours, theirs) - _CHARACTERS_BEFORE, 0)
                ours, theirs = (quoted(text[start:], 60) if text else "nothing" for text in (ours, theirs))
                detail = f"For {example}, the tokenizer writes {ours}, and {other.reader} writes {theirs}"
                return Finding("templates-disagree", headline, f"{detail}, by the template in {other.file}. {fix}")
    files = listing([other.file for other in others])
    detail = f"What {files} holds is not the tokenizer's template, though our test conversations come out the same."
    return Finding("templates-disagree", headline, f"{detail} {fix}", severity="note")


def _written(tokenizer: LoadedTokenizer, conversation: ChatInput) -> str:
    """Give an empty text if the template refuses the conversation."""
    with suppress(TokenloupeError):
        return render_chat(tokenizer, conversation).text
    return ""


def limits_disagree(tokenizer: LoadedTokenizer) -> Finding | None:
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
