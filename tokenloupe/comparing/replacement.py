"""Can one tokenizer replace another in front of a model that was trained with the old one?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import count, listing, quoted
from tokenloupe.describing.parts import Effect, read_parts
from tokenloupe.encoding import encode

Answer = Literal["yes", "with care", "unproven", "no"]

# Each shows one way in which pipelines commonly differ.
_PROBES = (
    "Hello",
    "hello world",
    "A CAPITAL",
    "café",
    "cafe\u0301",
    " leading",
    "trailing ",
    "two  spaces",
    "line\nbreak\ttab",
    "don't (really)...",
    "in 2026, 3.14",
    "  12345",
    "€5 or 10°",
    "ﬁne ½ Ａ",
    "欢迎光临",
    "안녕 Привет ΟΔΟΣ",
    "🦉",
    "zero\u200bwidth\u00a0space",
    "antidisestablishmentarianism",
    "x" * 150,
)
_MOST_PROBED_ENTRIES = 100


@dataclass(frozen=True, slots=True)
class EntryChange:
    entry: str
    old_id: int | None
    new_id: int | None


@dataclass(frozen=True)
class PartChange:
    name: str
    old: tuple[str, ...]
    new: tuple[str, ...]
    effect: Effect


@dataclass(frozen=True)
class Witness:
    """An input on which the two give different IDs."""

    texts: tuple[str, ...]
    old_ids: Sequence[int]
    new_ids: Sequence[int]


@dataclass(frozen=True)
class Verdict:
    answer: Answer
    headline: str
    reason: str


@dataclass(frozen=True)
class Replacement:
    added: tuple[EntryChange, ...]
    removed: tuple[EntryChange, ...]
    renumbered: tuple[EntryChange, ...]
    parts: tuple[PartChange, ...]
    witness: Witness | None
    verdict: Verdict


def check_replacement(old: LoadedTokenizer, new: LoadedTokenizer) -> Replacement:
    before, after = (dict(sorted(one.vocabulary().items(), key=lambda item: item[1])) for one in (old, new))
    added = tuple(EntryChange(entry, None, number) for entry, number in after.items() if entry not in before)
    moved = [
        EntryChange(entry, number, after.get(entry)) for entry, number in before.items() if after.get(entry) != number
    ]
    removed = tuple(change for change in moved if change.new_id is None)
    renumbered = tuple(change for change in moved if change.new_id is not None)
    parts = _changed_parts(old, new)
    new_ids = {change.new_id for change in added}
    witnesses = _witnesses(old, new, [*added[:_MOST_PROBED_ENTRIES], *moved[:_MOST_PROBED_ENTRIES]])
    if moved:
        return Replacement(added, removed, renumbered, parts, next(witnesses, None), _broken(removed, renumbered))
    # A difference that the new entries do not account for is the one to show.
    witness = min(witnesses, key=lambda found: not new_ids.isdisjoint(found.new_ids), default=None)
    verdict = _verdict_on_kept_entries(old, added, parts, witness)
    return Replacement(added, removed, renumbered, parts, witness, verdict)


def _changed_parts(old: LoadedTokenizer, new: LoadedTokenizer) -> tuple[PartChange, ...]:
    before, after = old.derived(read_parts), new.derived(read_parts)
    changes = []
    for name in before | after:
        was, now = before.get(name), after.get(name)
        if name in ("Vocabulary", "Added tokens") or (was and now and was.digest == now.digest):
            continue
        lines = (was.lines if was else ("none",)), (now.lines if now else ("none",))
        if lines[0] == lines[1]:
            lines = lines[0], (*lines[1], "(not the same ones)")
        changes.append(PartChange(name, *lines, (before | after)[name].effect))
    return (*changes, *_changed_matching(old, new))


def _changed_matching(old: LoadedTokenizer, new: LoadedTokenizer) -> list[PartChange]:
    """Entries of the old vocabulary that are now found in a text by other rules."""

    def rules(tokenizer: LoadedTokenizer) -> dict[str, str]:
        states = [token.__getstate__() for token in tokenizer.added_tokens.values()]
        flags = {one["content"]: [name for name, on in one.items() if on is True] for one in states}
        return {content: ", ".join(names) or "added" for content, names in flags.items()}

    before, after = rules(old), rules(new)
    kept = [token for token in before | after if None not in (old.token_to_id(token), new.token_to_id(token))]
    changed = [token for token in kept if before.get(token) != after.get(token)]

    def lines(side: dict[str, str]) -> tuple[str, ...]:
        shown = [f"{token}: {side.get(token, 'an ordinary entry')}" for token in changed[:8]]
        return (*shown, f"and {len(changed) - 8:,} more") if len(changed) > 8 else tuple(shown)

    return [PartChange("Added-token rules", lines(before), lines(after), "ids")] if changed else []


def _witnesses(old: LoadedTokenizer, new: LoadedTokenizer, changes: Sequence[EntryChange]) -> Iterator[Witness]:
    own = [token.content for one in (old, new) for token in list(one.added_tokens.values())[:_MOST_PROBED_ENTRIES]]
    words = dict.fromkeys([*own, *(change.entry.lstrip("#Ġ▁") for change in changes)])
    singles = [*_PROBES, *(text for word in words for text in (f"a {word} b", f"a{word}b"))]
    for texts in [*((text,) for text in singles), ("a", "b")]:
        try:
            old_ids, new_ids = (encode(one, *texts).rows[0].input_ids for one in (old, new))
        except TokenloupeError:  # One of them cannot encode this text at all.
            continue
        if old_ids != new_ids:
            yield Witness(texts, old_ids, new_ids)


def _broken(removed: Sequence[EntryChange], renumbered: Sequence[EntryChange]) -> Verdict:
    causes = [(len(renumbered), "another ID"), (len(removed), "no ID any more")]
    reason = listing([f"{count(number, 'entry has', 'entries have')} {what}" for number, what in causes if number])
    return Verdict("no", "No, it cannot replace it.", f"{reason}, so the model would read the wrong embeddings.")


def _verdict_on_kept_entries(
    old: LoadedTokenizer, added: Sequence[EntryChange], parts: Sequence[PartChange], witness: Witness | None
) -> Verdict:
    stages = listing([part.name.lower() for part in parts if part.effect == "ids"])
    settings = listing([part.name[0].lower() + part.name[1:] for part in parts if part.effect == "settings"])
    new_ids = {change.new_id for change in added}
    if stages and witness and new_ids.isdisjoint(witness.new_ids):
        example = " with ".join(map(quoted, witness.texts))
        reason = f"Every entry keeps its ID, but {example} gets other IDs. What changed: {stages}."
        return Verdict("no", "No, it cannot replace it.", reason)
    also = f" Also check: {settings}." if settings else ""
    if added:
        rows = old.facts.embedding_rows or old.size
        needed = max(number or 0 for number in new_ids) + 1
        step = f"Resize the model's embeddings to {needed:,} rows and fine-tune" if needed > rows else "Fine-tune first"
        unseen = count(len(added), "new entry", "new entries")
        reason = f"Every old entry keeps its ID, but the model has never seen the {unseen}."
        changed = f" Other texts may be split differently too, as this changed: {stages}." if stages else ""
        return Verdict("with care", "Only with more training.", f"{reason} {step}.{changed}{also}")
    if stages:
        reason = (
            f"Every entry keeps its ID and our test texts get the same IDs, but others may not. What changed: {stages}."
        )
        return Verdict("unproven", "Not proven.", f"{reason} Try both on your own texts.{also}")
    if settings:
        reason = f"Every text gets the same IDs until it is cut or padded, but these differ: {settings}."
        return Verdict("with care", "Yes, if you match the settings.", reason)
    decoding = " Only decoded text may differ." if parts else ""
    return Verdict("yes", "Yes, it can replace it.", f"Every text gets the same IDs.{decoding}")
