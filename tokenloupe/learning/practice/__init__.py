"""Exercises generated from a tokenizer and a seed. One seed gives everyone the same set."""

from collections.abc import Callable
from random import Random

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.learning.lesson import Practice, PracticeKind
from tokenloupe.learning.practice import faults, generation, rows, splitting, vocabulary
from tokenloupe.learning.practice.texts import Texts
from tokenloupe.learning.task import Task

GENERATORS: dict[PracticeKind, Callable[[LoadedTokenizer, Texts], Task | None]] = {
    "look_up": vocabulary.look_up,
    "token_count": vocabulary.token_count,
    "word_count": vocabulary.word_count,
    "round_trip": vocabulary.round_trip,
    "offsets": vocabulary.offsets,
    "family": vocabulary.family,
    "unseen_words": vocabulary.unseen_words,
    "wordpiece": splitting.wordpiece,
    "bpe_merge": splitting.bpe_merge,
    "bpe_training": splitting.bpe_training,
    "byte_count": splitting.byte_count,
    "attention_mask": rows.attention_mask,
    "segment_mask": rows.segment_mask,
    "truncation": rows.truncation,
    "padding_count": rows.padding_count,
    "word_labels": rows.word_labels,
    "batch_fault": faults.batch_fault,
    "chat_tokens": generation.chat_tokens,
    "completion_labels": generation.completion_labels,
    "label_fault": generation.label_fault,
}
_MAX_DRAWS = 200
_ADVICE_ON_TEXTS = (
    "A text is passed over if what the question says is not true of it. "
    "Give it more or plainer texts, a lower count or another checkpoint."
)


def generate(practice: Practice, tokenizer: LoadedTokenizer, seed: str) -> list[Task]:
    """Draw until there are `practice.count` different tasks."""
    # Every question takes it for granted that special tokens come from the tokenizer, and not from the text.
    specials = list(map(tokenizer.id_to_token, tokenizer.special_ids))
    own = [text for text in practice.texts if not any(special in text for special in specials)]
    texts = Texts(Random(f"{seed}/{practice.kind}"), own)
    tasks: dict[str, Task] = {}
    for _ in range(_MAX_DRAWS if own or not practice.texts else 0):
        if task := GENERATORS[practice.kind](tokenizer, texts):
            tasks[task.fingerprint] = task
        if len(tasks) == practice.count:
            return list(tasks.values())
    advice = _ADVICE_ON_TEXTS if practice.texts else "Use another checkpoint."
    raise TokenloupeError(f"Too few {practice.kind} exercises could be made with {tokenizer.name}.", f"{advice}")
