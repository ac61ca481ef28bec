"""Sound batches from real collators and trainers get no alarm, and faults that are planted in them are found."""

import pytest

from tests.trainers.families import ours
from tests.trainers.faults import FAULTS
from tests.trainers.measure import RECIPES, outcomes
from tests.trainers.recipe import alarms, batches_of, printed

# How many batches of seed 0 could be sound with the fault, and so get a note or nothing. In all others it is found.
NOT_FOUND = {
    "every end is masked": {"note": 1},  # GLM's template has no token that ends a reply.
    "one end is masked": {"note": 2},  # That is GLM again, and a block of text that may go on in another row.
    "the mask is made from the pad id": {"note": 5},  # The text may have had no EOS.
    "a row trains nothing": {"note": 44},  # It can be a block of a long prompt.
    "the mask shows padding": {"missed": 5},  # Where the pad token can also end a text, one or two may be the text's.
    "the mask is on the wrong side": {"missed": 1},  # The same.
    "nothing is masked": {"missed": 9},  # A few answers can stay visible by chance.
    "positions count from the context": {"missed": 1},  # Some scripts put the context first.
}


@pytest.mark.parametrize("recipe", RECIPES, ids=str)
def test_a_sound_batch_gets_no_alarm_and_reads_the_same_as_printed(recipe):
    tokenizer, batches = ours(recipe.family), batches_of(recipe, 0)
    assert batches
    for batch in batches:
        given, pasted = tokenizer.inspect_ids(batch), tokenizer.inspect_ids(printed(batch))
        assert alarms(given) == alarms(pasted) == {}
        assert given.objective == pasted.objective == recipe.objective
        assert [row.input_ids for row in given.rows] == batch["input_ids"].flatten(end_dim=-2).tolist()
        for name in ("input_ids", "labels", "examples"):
            assert [getattr(row, name) for row in given.rows] == [getattr(row, name) for row in pasted.rows]


@pytest.mark.parametrize("name", FAULTS)
def test_a_planted_fault_is_found(name):
    counts = outcomes(name, 0)
    assert counts.total() >= 5
    assert {outcome: times for outcome, times in counts.items() if outcome != "found"} == NOT_FOUND.get(name, {})
