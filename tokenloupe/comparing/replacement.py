"""Can one tokenizer replace another in front of a model that was trained with the old one?"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from tokenloupe.comparing.changes import Changes, find_changes
from tokenloupe.comparing.witnesses import MAX_PROBED_ENTRIES, Witness, chat_witness, text_witnesses, with_causes
from tokenloupe.core.affixes import common_prefix
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import count, differing_parts, listing, quoted
from tokenloupe.findings.codes import graded
from tokenloupe.findings.finding import Finding

Answer = Literal["yes", "with care", "unproven", "no"]

_NO = "No, it cannot replace it."


@dataclass(frozen=True)
class Verdict:
    answer: Answer
    headline: str
    reason: str


@dataclass(frozen=True, eq=False)
class Replacement:
    changes: Changes
    witness: Witness | None
    """A text that gets other IDs."""
    chat_witness: Witness | None
    """A conversation that the chat template writes differently."""
    verdict: Verdict
    findings: tuple[Finding, ...]


def check_replacement(old: LoadedTokenizer, new: LoadedTokenizer) -> Replacement:
    changes = find_changes(old, new)
    groups = (changes.added, changes.renumbered, changes.removed)
    witnesses = text_witnesses(old, new, [one.entry for group in groups for one in group[:MAX_PROBED_ENTRIES]])
    if changes.removed or changes.renumbered:
        witness = next(witnesses, None)
    else:  # A difference that the new entries do not account for is the one to show.
        witness = min(witnesses, key=lambda found: _uses_new_entry(found, changes), default=None)
    witness, chat = witness and with_causes(witness, old, new), chat_witness(old, new, bool(changes.named("chat")))
    verdict = _verdict(old, changes, witness, chat)
    return Replacement(changes, witness, chat, verdict, tuple(map(graded, _findings(old, new, changes, witness, chat))))


def _uses_new_entry(witness: Witness, changes: Changes) -> bool:
    ids = set(witness.new_ids)
    return any(change.new_id in ids for change in changes.added)


def _verdict(old: LoadedTokenizer, changes: Changes, witness: Witness | None, chat: Witness | None) -> Verdict:
    stages, settings, template, roles = (changes.named(effect) for effect in ("ids", "settings", "chat", "roles"))
    if changes.removed or changes.renumbered:
        return Verdict("no", _NO, f"{_lost_ids(changes)}, so the model would read the wrong embeddings.")
    if stages and witness and not _uses_new_entry(witness, changes):
        changed = listing(stages + template)
        return Verdict(
            "no", _NO, f"Every entry keeps its ID, but {witness.example} gets other IDs. What changed: {changed}."
        )
    if chat:
        outcome = "gets other IDs" if chat.new_ids else "can no longer be written"
        changed = f"the chat template changed{_for_reader(chat)}"
        return Verdict("no", _NO, f"Every entry keeps its ID, but {changed}: {chat.example} {outcome}.")
    also = f" Also check: {listing(roles + settings)}." if roles or settings else ""
    if changes.added:
        return Verdict("with care", "Only with more training.", _training_needed(old, changes) + also)
    if unproven := stages + (template if old.chat_template else []):
        reason = "Every entry keeps its ID and our test inputs get the same IDs, but others may not."
        return Verdict(
            "unproven", "Not proven.", f"{reason} What changed: {listing(unproven)}. Try both on your own inputs.{also}"
        )
    if roles:
        others = f" Also check: {listing(template + settings)}." if template or settings else ""
        return Verdict("with care", "Only if you restore the special tokens' roles.", _changed_roles(changes) + others)
    if template:
        reason = "Every text gets the same IDs, but only the replacement has a chat template."
        return Verdict("with care", "Yes, for plain texts.", f"{reason} Check that the model was trained on it.{also}")
    if settings:
        reason = f"Every text gets the same IDs until it is cut or padded, but these differ: {listing(settings)}."
        return Verdict("with care", "Yes, if you match the settings.", reason)
    inputs = "text and conversation" if old.chat_template else "text"
    decoding = " Only decoded text may differ." if changes.parts else ""
    return Verdict("yes", "Yes, it can replace it.", f"Every {inputs} gets the same IDs.{decoding}")


def _for_reader(chat: Witness) -> str:
    return f" for {chat.reader}" if chat.reader else ""


def _changed_roles(changes: Changes) -> str:
    changed = [f"{one.name} was {one.old[0]} and is now {one.new[0]}" for one in changes.parts if one.effect == "roles"]
    return (
        f"Every text gets the same IDs, but {listing(changed)}. Trainers, collators and servers ask for these tokens "
        "by role, to end a text, to mask a word or to stop."
    )


def _lost_ids(changes: Changes) -> str:
    if changes.shift:
        direction = "higher" if changes.shift > 0 else "lower"
        return f"This is a constant shift: nearly every entry's ID is {abs(changes.shift):,} {direction}"
    causes = [(len(changes.renumbered), "another ID"), (len(changes.removed), "no ID any more")]
    return listing([f"{count(number, 'entry has', 'entries have')} {what}" for number, what in causes if number])


def _training_needed(old: LoadedTokenizer, changes: Changes) -> str:
    rows, needed = old.facts.embedding_rows or old.highest_id + 1, (changes.added[-1].new_id or 0) + 1
    step = f"Resize the model's embeddings to {needed:,} rows and fine-tune" if needed > rows else "Fine-tune first"
    unseen = count(len(changes.added), "new entry", "new entries")
    others = listing(changes.named("ids") + changes.named("chat"))
    changed = f" Other texts may be split differently too, as this changed: {others}." if others else ""
    return f"Every old entry keeps its ID, but the model has never seen the {unseen}. {step}.{changed}"


def _findings(
    old: LoadedTokenizer, new: LoadedTokenizer, changes: Changes, witness: Witness | None, chat: Witness | None
) -> Iterator[Finding]:
    fix = "Ship the tokenizer that the model was trained with, or train the model further with this one."
    moved = changes.renumbered or changes.removed
    if witness or moved:
        if witness:
            was, now = differing_parts(witness.old_ids, witness.new_ids)
            example = f"{witness.example} was {was} and is now {now}."
        else:
            example = f"The entry {quoted(moved[0].entry)} no longer has ID {moved[0].old_id}."
        others = changes.named("ids") + (["new entries"] if changes.added else [])
        cause = _lost_ids(changes) if moved else f"What changed: {listing(others)}"
        headline = f"A text gets other IDs than under {old.name}."
        yield Finding("ids-changed", headline, f"{example} {cause}. {fix}")
    if chat:
        was, now = differing_parts(chat.old_ids, chat.new_ids)
        around = slice(max(common_prefix(chat.old_ids, chat.new_ids) - 2, 0), None)
        old_text, new_text = quoted(old.decode(chat.old_ids[around]), 60), quoted(new.decode(chat.new_ids[around]), 60)
        outcome = f"now has {new_text}, {now}" if chat.new_ids else "can no longer be written"
        yield Finding(
            "template-changed",
            f"A conversation gets other IDs than under {old.name}{_for_reader(chat)}.",
            f"{chat.example.capitalize()} had {old_text}, {was}, and {outcome}. Restore the chat template that the "
            "model was trained with, or train the model on the new one.",
        )
