"""The Tokenizer page's facts and vocabulary."""

import pytest
from tokenizers import pre_tokenizers

from tests.engine.own_files import write
from tests.support import BERT, GPT2, MODERNBERT, ROBERTA, T5, loaded, reference
from tokenloupe import load
from tokenloupe.describing.contract import read_contract
from tokenloupe.describing.parts import fingerprint
from tokenloupe.describing.vocabulary import read_vocabulary
from tokenloupe.loading.custom import from_backend
from tokenloupe.loading.editing import NewToken, edit


@pytest.mark.parametrize(
    ("checkpoint", "single", "pair", "sizes"),
    [
        (BERT, "[CLS] A [SEP]", "[CLS] A [SEP] B [SEP]", (30522, 30522, 30522)),
        (ROBERTA, "<s> A </s>", "<s> A </s> </s> B </s>", (50265, 50265, 50265)),
        (GPT2, "A", "A B", (50257, 50257, 50257)),
        (MODERNBERT, "[CLS] A [SEP]", "[CLS] A [SEP] B [SEP]", (50280, 50368, 50368)),
        (T5, "A </s>", "A </s> B </s>", (32100, 32100, 32128)),
    ],
)
def test_contract(checkpoint, single, pair, sizes):
    contract, library = read_contract(loaded(checkpoint)), reference(checkpoint)
    assert (str(contract.single), str(contract.pair)) == (single, pair)
    assert [contract.single.added, contract.pair.added] == [library.num_special_tokens_to_add(p) for p in (False, True)]
    assert (contract.vocab_size, contract.size, contract.embedding_rows) == sizes
    named = {role: (one.token, one.id) for one in contract.special_tokens for role in one.roles}
    assert named == {
        role: (token, library.convert_tokens_to_ids(token)) for role, token in library.special_tokens_map.items()
    }


def test_contract_and_vocabulary_of_a_python_tokenizer(python_tokenizer_folder):
    tokenizer = loaded(python_tokenizer_folder)
    assert str(read_contract(tokenizer).pair) == "A </s> B </s>"
    assert read_vocabulary(tokenizer).tally("kind")["Part of a character"] == 128


def test_the_fingerprint_follows_the_ids_and_not_the_name(tmp_path):
    def bpe(vocabulary=("a", "b", "c", "ab", "bc"), merges="a b\nb c", folder="one", **options):
        files = {"vocab.json": {entry: number for number, entry in enumerate(vocabulary)}, "merges.txt": merges}
        return load(write(tmp_path / folder, files), **options)

    plain = bpe()
    by_spaces = plain.private_backend()
    by_spaces.pre_tokenizer = pre_tokenizers.Whitespace()
    variants = [
        plain,
        bpe(merges="b c\na b"),
        bpe(vocabulary=("b", "a", "c", "ab", "bc")),
        bpe(do_lower_case=True),
        bpe(add_prefix_space=True),
        bpe(sep_token="c"),
        bpe(sep_token="c", add_two_sep_token_inter=True),
        bpe(need_token_type_id=True),
        edit(plain, [NewToken("abc")]),
        edit(plain, [NewToken("abc", lstrip=True)]),
        edit(plain, pad_token="a"),
        from_backend(by_spaces, "x"),
        from_backend(plain.backend, "x", model_max_length=4),
        from_backend(plain.backend, "x", truncation_side="left"),
        from_backend(plain.backend, "x", split_special_tokens=True),
    ]
    assert len(set(map(fingerprint, variants))) == len(variants)
    assert fingerprint(bpe(folder="two")) == fingerprint(from_backend(plain.backend, "other")) == fingerprint(plain)


def search(checkpoint, *arguments):
    found = loaded(checkpoint).derived(read_vocabulary).search(*arguments)
    return found.rows(0, len(found))


@pytest.mark.parametrize(
    ("checkpoint", "entry", "kind", "script"),
    [
        (BERT, "##ing", "Continuation", "Latin"),
        (BERT, "[unused3]", "Unused", "None"),
        (BERT, "[CLS]", "Special", "None"),
        (BERT, "中", "Word start", "Han"),
        (BERT, "#", "Word start", "Punctuation and symbols"),
        (GPT2, "Ġ2017", "Word start", "Digits"),
        (GPT2, "Ð°", "Continuation", "Cyrillic"),
        (GPT2, "ðŁ", "Part of a character", "Part of a character"),
        (MODERNBERT, "    ", "Added", "White space"),
        (T5, "▁the", "Word start", "Latin"),
    ],
)
def test_kinds_and_scripts(checkpoint, entry, kind, script):
    [row] = [row for row in search(checkpoint, entry, (kind,), (script,)) if row["entry"] == entry]
    assert row["id"] == reference(checkpoint).convert_tokens_to_ids(entry)


def test_search():
    entries = reference(BERT).get_vocab()
    assert {row["entry"] for row in search(BERT, "PUPP")} == {entry for entry in entries if "pupp" in entry}
    assert [row["entry"] for row in search(BERT, "2002")] == ["he", "2002"]
    assert [row["id"] for row in search(BERT, "100-103")] == [100, 101, 102, 103]
    assert [row["entry"] for row in search(GPT2, "the")][:2] == ["Ġthe", "the"]
    assert search(BERT, ".*(") == search(BERT, "9" * 30) == search(BERT, "\ud800x") == []
    assert len(search(BERT, "")) == sum(loaded(BERT).derived(read_vocabulary).tally("script").values()) == len(entries)
