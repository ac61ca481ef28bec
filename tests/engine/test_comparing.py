"""Alignment, token diffs and the verdict on a replacement."""

from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import normalizers

from tests.engine.own_files import ids, write
from tests.support import BERT, BERT_CASED, GPT2, ROBERTA, T5, loaded, reference, texts
from tokenloupe import load
from tokenloupe.building.baselines import baseline
from tokenloupe.comparing import splits
from tokenloupe.comparing.alignment import align
from tokenloupe.comparing.replacement import check_replacement
from tokenloupe.comparing.splits import Loss, passages, split
from tokenloupe.comparing.token_diff import diff
from tokenloupe.loading.custom import from_backend
from tokenloupe.loading.editing import NewToken, edit


def aligned(text, tokenizers, passage=None):
    passage = passage or (0, len(text))
    return align(text, passage, [split(tokenizer, text, passage).passage for tokenizer in tokenizers])


def marked(text, *tokenizers):
    return [text[slice(*column.span)] for column in aligned(text, tokenizers) if column.differs]


def test_only_real_disagreements_are_marked():
    assert marked("He was a puppeteer.", loaded(BERT), loaded(GPT2)) == ["puppeteer"]
    assert marked("He was a  puppeteer 🦉\n", loaded(GPT2), loaded(ROBERTA)) == []
    assert marked("The cat sat.", loaded(BERT), loaded(GPT2), baseline("Words", ["The cat sat."])) == []
    assert marked("one\ntwo", loaded(BERT), loaded(GPT2)) == ["\n"]
    assert marked("A 🦉", loaded(BERT), baseline("Words", ["A 🦉"])) == ["🦉"]


@given(texts.filter(bool), st.sampled_from([8, 1500]))
def test_columns_hold_every_token_once_and_cover_the_text(text, length):
    names = (BERT, ROBERTA, T5)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(splits, "PASSAGE_CHARACTERS", length)
        pages = [aligned(text, map(loaded, names), passage) for passage in passages(text)]
    columns = [column for page in pages for column in page]
    for row, name in enumerate(names):
        drawn = [token.id for column in columns for token in column.cells[row]]
        assert drawn == reference(name)(text, add_special_tokens=False)["input_ids"]
    covered = {index for column in columns for index in range(*column.span)}
    assert covered >= {index for index, character in enumerate(text) if not character.isspace()}
    assert all(one.span[1] <= two.span[0] for page in pages for one, two in pairwise(page))


@pytest.mark.parametrize(
    ("checkpoint", "text", "unknowns", "trip"),
    [
        (GPT2, "Café  🦉\n", 0, Loss(True)),
        (BERT, "plain words", 0, Loss(True)),
        (BERT, "Café", 0, Loss(False, 2, ("accents", "letter case"))),
        (BERT, "a  b", 0, Loss(False, 1, ("white space",))),
        (BERT_CASED, "UNK🦉 a", 1, Loss(False, 5, ("missing", "white space"))),
        (BERT, "É", 0, Loss(False, 1, ("accents",))),
        (BERT, "한", 0, Loss(False, 1, ("missing",))),
        (T5, "a{b", 1, Loss(False, 1, ("missing",))),
    ],
)
def test_counts(checkpoint, text, unknowns, trip):
    result = split(loaded(checkpoint), text, (0, len(text)))
    assert (result.unknowns, result.loss) == (unknowns, trip)
    assert result.count + result.inserted == len(reference(checkpoint)(text)["input_ids"])
    assert result.per_word == result.count / len(text.split())


@given(*[st.lists(st.integers(0, 3))] * 2)
def test_a_diff_rebuilds_both_sides(first, second):
    blocks = diff(first, second)
    assert [number for block in blocks for number in block.first] == first
    assert [number for block in blocks for number in block.second] == second
    assert any(block.differs for block in blocks) == (first != second)


def test_a_diff_marks_only_what_changed():
    first, second = (ids(loaded(GPT2), text) for text in ("The cat sat on it", "The Cat sat on it "))
    assert [(len(block.first), len(block.second)) for block in diff(first, second) if block.differs] == [(1, 1), (0, 1)]
    assert len(diff([1, *[0] * 50_000, 1], [2, *[0] * 50_000, 2])) == 1


def test_verdicts(tmp_path):
    def words(entries="a b c", **options):
        return load(
            write(tmp_path, {"vocab.txt": "\n".join(f"[UNK] [CLS] [SEP] [PAD] hello {entries}".split())}), **options
        )

    def restaged(normalizer):
        backend = old.private_backend()
        backend.normalizer = normalizers.Sequence([normalizer, backend.normalizer])
        return from_backend(backend, "new", pad_token="[PAD]", model_input_names=old.pretrained.model_input_names)

    old = words()
    moved = check_replacement(old, words("b a d"))
    changes = [
        [(one.entry, one.old_id, one.new_id) for one in kind]
        for kind in (moved.changes.added, moved.changes.removed, moved.changes.renumbered)
    ]
    assert changes == [[("d", None, 7)], [("c", 7, None)], [("a", 5, 6), ("b", 6, 5)]]
    for new, answer, said in [
        (words(), "yes", "Every text gets the same IDs"),
        (words("b a c"), "no", "2 entries have another ID"),
        (words(do_lower_case=False), "no", "“Hello” gets other IDs. What changed: normalizer"),
        (words(add_two_sep_token_inter=True), "no", "template for a pair"),
        (words(need_token_type_id=False), "with care", "token type IDs"),
        (edit(old, [NewToken("zorp")]), "with care", "Resize the model's embeddings to 9 rows"),
        (edit(old, [NewToken("a")]), "no", "added-token rules"),
        (words("a b c hello", do_lower_case=False), "no", "another ID"),
        (words("a b c Hello", do_lower_case=False), "no", "normalizer"),
        (restaged(normalizers.Replace("rarely", "a")), "unproven", "others may not"),
    ]:
        result = check_replacement(old, new)
        assert (result.verdict.answer, said in result.verdict.reason) == (answer, True), result.verdict
        if witness := result.witness:
            assert ids(old, *witness.texts) == witness.old_ids != witness.new_ids == ids(new, *witness.texts)


def test_real_checkpoints():
    assert check_replacement(loaded(BERT), loaded("distilbert/distilbert-base-uncased")).witness is None
    result = check_replacement(loaded(GPT2), loaded(ROBERTA))
    assert (result.verdict.answer, len(result.changes.added), len(result.changes.removed)) == ("no", 8, 0)
