"""Look for an input on which two tokenizers give different IDs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.inputs import ChatInput
from tokenloupe.core.settings import Settings
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import quoted
from tokenloupe.encoding import encode, encode_input
from tokenloupe.explaining.difference import Difference, Side
from tokenloupe.findings.probes import CONVERSATIONS, TEXTS

MAX_PROBED_ENTRIES = 100


@dataclass(frozen=True)
class Witness:
    example: str
    """The input, in words for a message."""
    old_ids: Sequence[int]
    new_ids: Sequence[int]
    """Empty if the new tokenizer refuses the input."""
    texts: tuple[str, ...] = ()
    causes: tuple[str, ...] = ()
    """Why the IDs differ. Only `with_causes` fills this in."""
    reader: str = ""
    """Who loads the files, if not all readers see the difference: for example "a processor, which prefers …"."""


def text_witnesses(old: LoadedTokenizer, new: LoadedTokenizer, entries: Iterable[str]) -> Iterator[Witness]:
    """Try the probes, then texts with each side's added tokens and with these entries."""
    added = [token.content for one in (old, new) for token in islice(one.added_tokens.values(), MAX_PROBED_ENTRIES)]
    words = dict.fromkeys([*added, *(entry.lstrip("#Ġ▁") for entry in entries)])
    singles = [*TEXTS, *(text for word in words for text in (f"a {word} b", f"a{word}b"))]
    for texts in [*((text,) for text in singles), ("a", "b")]:
        try:
            old_ids, new_ids = (encode(one, *texts).rows[0].input_ids for one in (old, new))
        except TokenloupeError:  # One of them cannot encode this text at all.
            continue
        if old_ids != new_ids:
            yield Witness(" paired with ".join(map(quoted, texts)), old_ids, new_ids, texts)


def chat_witness(old: LoadedTokenizer, new: LoadedTokenizer, changes_template: bool) -> Witness | None:
    """A conversation that any reader of the new files writes differently or not at all, with the causes."""
    trials = [("", old, new)] if changes_template else []
    if changes_template and (other := new.facts.processor_template or old.facts.processor_template):
        trials.append((f"a processor, which prefers {other.file}", _as_processor(old), _as_processor(new)))
    if new.origin.template_file and not old.origin.template_file:
        reader = f"AutoTokenizer, which does not read {new.origin.template_file}"
        trials.append((reader, old, new.with_chat_template(None)))
    for reader, before, after in trials:
        if witness := _differing_conversation(before, after):
            return replace(with_causes(witness, before, after), reader=reader)
    return None


def _as_processor(tokenizer: LoadedTokenizer) -> LoadedTokenizer:
    other = tokenizer.facts.processor_template
    return tokenizer.with_chat_template(other.source) if other else tokenizer


def _differing_conversation(old: LoadedTokenizer, new: LoadedTokenizer) -> Witness | None:
    for example, conversation in CONVERSATIONS.items():
        old_text, old_ids = _rendered(old, conversation)
        if old_ids:
            new_text, new_ids = _rendered(new, conversation)
            if old_text != new_text and old_ids != new_ids:
                return Witness(example, old_ids, new_ids)
    return None


def with_causes(witness: Witness, old: LoadedTokenizer, new: LoadedTokenizer) -> Witness:
    if not witness.new_ids:
        return witness
    if witness.texts:
        before, after = (encode(one, *witness.texts) for one in (old, new))
    else:
        before, after = (encode_input(one, CONVERSATIONS[witness.example], Settings()) for one in (old, new))
    difference = Difference(Side("the current one", before), Side("the replacement", after))
    return replace(witness, causes=difference.causes)


def _rendered(tokenizer: LoadedTokenizer, conversation: ChatInput) -> tuple[str, Sequence[int]]:
    try:
        encoded = encode_input(tokenizer, conversation, Settings())
    except TokenloupeError:
        return "", []
    if encoded.is_estimate:  # Its IDs are not all known, so they can prove nothing.
        return "", []
    return encoded.segments[0].text, encoded.rows[0].input_ids
