import csv
import json
import re
import shutil

import pytest
import tokenizers
from hypothesis import given, settings

import tokenloupe
from tests.engine.test_equals_transformers import calls
from tests.support import ALBERT, BERT, BERT_CASED, GPT2, MODERNBERT, ROBERTA, SMOLLM, T5, accepted, loaded, shared_data
from tokenloupe import TokenloupeError
from tokenloupe.loading.pretrained import import_transformers

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
FAMILIES = [BERT, ROBERTA, GPT2, MODERNBERT, SMOLLM, T5, ALBERT]
WORDS = {"is_split_into_words": True}
EOS_PADDING = {"padding": "max_length", "max_length": 4, "pad_token": "<|endoftext|>"}


def findings(tokenizer, *inputs, **chosen):
    return {finding.code: finding for finding in tokenizer.inspect(*inputs, **chosen).findings}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "name", "inputs", "chosen", "words"),
    [
        ("unknown-token", BERT, ["x" * 101], {}, "101 characters"),
        ("unknown-token", BERT, ["a [UNK]"], {}, "itself says"),
        ("unknown-token", BERT, [["a", "b🦉"]], WORDS, "U+1F989 OWL"),
        ("unknown-token", ALBERT, ["a", "b 欢"], {}, "character 2 of the second text"),
        ("unknown-token", "google-bert/bert-base-chinese", ["GPU"], {}, "“gpu” is known"),
        ("unknown-token", T5, ["½"], {}, "U+2044 FRACTION SLASH, in the text as the normalizer"),
        ("deleted-characters", SMOLLM, ["a\x04b"], {}, "no unknown token"),
        ("typed-special-token", T5, ["a </s> b"], {}, "cannot stop this"),
        ("not-nfc", GPT2, ["e" + "\u0301\u0323" * 1000], {}, "U+0065 U+0301 U+0323"),
        ("deleted-characters", BERT, ["กิน"], {}, "U+0E34"),
        ("deleted-characters", BERT_CASED, ["a\ufffdb"], {}, "REPLACEMENT CHARACTER"),
        ("deleted-characters", T5, ["a\x07b"], {}, "U+0007 BELL"),
        ("invisible-characters", GPT2, ["a\u00a0b\u202ec\u200dd"], {}, "3 invisible"),
        ("not-nfc", GPT2, ["cafe\u0301"], {}, "U+0065 U+0301"),
        ("not-nfc", ROBERTA, ["tea " * 6000 + "cafe\u0301"], {}, "character 24,000"),
        ("split-character", BERT, ["안"], {}, "normalizer"),
        ("split-character", MODERNBERT, [["a", "🦉"]], WORDS, "UTF-8 bytes"),
        ("truncated", T5, [["a", "b c d e f"]], {"max_length": 4}, "row 2"),
        ("truncated", BERT, ["a " * 600], {"truncation": True}, "90 tokens"),
        ("over-model-limit", ROBERTA, ["a" + " a" * 510], {}, "513 tokens"),
        ("over-model-limit", BERT, ["a"], {"padding": "max_length", "max_length": 600}, "600 tokens"),
        ("max-length-not-applied", BERT, ["a b c d"], {"padding": "max_length", "max_length": 4}, "padding is set"),
        ("max-length-not-applied", BERT, ["a b c d"], {"truncation": False, "max_length": 4}, "turned off"),
        ("max-length-not-applied", BERT, ["a", "b"], {"max_length": 1}, "at least 5"),
        ("max-length-not-applied", BERT, ["a"], {"padding": True, "max_length": 5, "pad_to_multiple_of": 8}, "rounds"),
        ("limits-disagree", MINILM, ["a " * 130], {}, "256 for sentence-transformers"),
        ("typed-special-token", GPT2, ["a<|endoftext|>"], {}, "character 1"),
        ("typed-special-token", SMOLLM, ["<|im_start|>"], {}, "split_special_tokens"),
        ("doubled-special-token", T5, ["a</s>"], {}, "</s> appears twice"),
        ("doubled-special-token", BERT, ["a", "[SEP] b"], {}, "second text"),
        ("empty-pair", BERT, ["a", ""], {}, "Pass None"),
        ("empty-pair", ROBERTA, [["a", "b"], ["c", ""]], {}, "row 2"),
        ("token-type-ids-not-returned", ALBERT, ["a", "b"], {}, "return_token_type_ids"),
        ("pad-is-eos", GPT2, ["a"], EOS_PADDING, "attention_mask"),
        ("right-padding-decoder", SMOLLM, [["a", "a b"]], {"padding": True}, "Row 1"),
        ("trailing-space", ROBERTA, ["a", "b  "], {}, "second text"),
        ("missing-prefix-space", MODERNBERT, [["a", "cat"]], WORDS, "Start each word with a space"),
        ("file-disagrees", T5, ["a " * 3000 + "100000000000000"], {}, "break a tie"),
        ("vanished-word", BERT, [["a", "\u200b", "b"]], WORDS, "word 1"),
        ("vanished-word", GPT2, [["a", ""]], WORDS, "word 1"),
    ],
)
def test_finding_names_its_cause_and_its_fix_removes_it(code, name, inputs, chosen, words):
    finding = findings(loaded(name), *inputs, **chosen)[code]
    assert words in finding.message
    for fix in finding.to_dict()["fixes"]:
        assert code not in findings(loaded(name), *inputs, **chosen | fix["changes"])


@pytest.mark.parametrize(
    ("code", "name", "inputs", "chosen"),
    [
        ("unknown-token", GPT2, ["<|endoftext|>"], {}),
        ("typed-special-token", BERT, ["🦉"], {}),
        ("deleted-characters", BERT, ["café cafe\u0301\ttab\u00a0שָׁלוֹם"], {}),
        ("invisible-characters", GPT2, ["👩‍🔬 ❤️ a\tb\r\n"], {}),
        ("not-nfc", BERT, ["cafe\u0301"], {}),
        ("split-character", T5, ["é a"], {}),
        ("truncated", BERT, ["a b c d"], {"max_length": 4, "return_overflowing_tokens": True}),
        ("over-model-limit", ROBERTA, ["a" + " a" * 509], {}),
        ("limits-disagree", ROBERTA, ["a " * 600], {}),
        ("doubled-special-token", ROBERTA, ["a", "b </s> c"], {}),
        ("token-type-ids-not-returned", ROBERTA, ["a", "b"], {}),
        ("pad-is-eos", GPT2, ["a b c d"], EOS_PADDING),
        ("right-padding-decoder", T5, [["a", "a b"]], {"padding": True}),
        ("trailing-space", BERT, ["a "], {}),
        ("missing-prefix-space", T5, [["a", "cat"]], WORDS),
        ("missing-prefix-space", GPT2, [["a", " cat"]], WORDS),
    ],
)
def test_near_miss_gets_no_finding(code, name, inputs, chosen):
    assert code not in findings(loaded(name), *inputs, **chosen)


def test_prefix_space_fix_is_a_load_option():
    [fix] = findings(loaded(ROBERTA), ["a", "cat"], **WORDS)["missing-prefix-space"].fixes
    assert not findings(loaded(ROBERTA, **fix.changes), ["a", "cat"], **WORDS)


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(loaded(BERT).origin.folder, tmp_path / "bert")


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_id_outside_embedding(folder):
    edit(folder / "config.json", vocab_size=3000)
    assert "“paris” (ID 3000)" in findings(tokenloupe.load(folder), "the Paris")["id-outside-embedding"].message
    assert not findings(tokenloupe.load(folder), "the")


def test_no_length_limit(folder):
    edit(folder / "tokenizer_config.json", model_max_length=10**30)
    tokenizer = tokenloupe.load(folder)
    assert findings(tokenizer, "a", truncation=True)["no-length-limit"].fixes[0].changes == {"max_length": 512}
    assert not findings(tokenizer, "a", truncation=True, max_length=8)


def test_file_disagrees_only_where_the_ids_differ(folder):
    edit(folder / "tokenizer_config.json", do_lower_case=False)
    tokenizer = tokenloupe.load(folder)
    assert (
        "[101, 100, 102] and the file gives [101, 3000, 102]" in findings(tokenizer, "Paris")["file-disagrees"].message
    )
    assert not findings(tokenizer, "paris")


def test_wrong_do_lower_case_is_named_once(folder):
    edit(folder / "tokenizer_config.json", do_lower_case=False)
    message = findings(tokenloupe.load(folder), "Paris in France")["unknown-token"].message
    assert "“paris” and “france” are known. An uncased model needs do_lower_case=True." in message


def test_new_pad_token_is_named_as_padding(folder):
    tokenizer = loaded(BERT).private_pretrained()
    tokenizer.add_special_tokens({"pad_token": "<pad>"})
    for name in ("tokenizer.json", "tokenizer_config.json"):
        (folder / name).unlink()
    tokenizer.save_pretrained(folder)
    found = findings(tokenloupe.load(folder), ["a", "a b"], padding=True)
    assert "fails on the padding" in found["id-outside-embedding"].message


def test_bpe_without_an_unknown_token_loses_nothing_unseen(tmp_path):
    backend = tokenizers.Tokenizer(tokenizers.models.BPE({"a": 0, "b": 1, "ab": 2}, [("a", "b")]))
    backend.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    backend.add_tokens(["<x>"])
    import_transformers().PreTrainedTokenizerFast(tokenizer_object=backend).save_pretrained(tmp_path)
    tokenizer = tokenloupe.load(tmp_path)
    assert [place.start for place in findings(tokenizer, "ab x é <x>")["deleted-characters"].places] == [3, 5]
    assert not findings(tokenizer, "ab <x> ba")


def test_speech_tokenizer_in_capitals(tmp_path):
    vocabulary = {token: index for index, token in enumerate(["<pad>", "<s>", "</s>", "<unk>", "|", *"AHIOUY"])}
    (tmp_path / "vocab.json").write_text(json.dumps(vocabulary))
    import_transformers().Wav2Vec2CTCTokenizer(str(tmp_path / "vocab.json")).save_pretrained(tmp_path)
    tokenizer = tokenloupe.load(tmp_path)
    assert not findings(tokenizer, "HI YOU")
    assert "in upper case, “YOU” is known" in findings(tokenizer, "HI you")["unknown-token"].message
    assert findings(tokenizer, "HI <s>")["typed-special-token"].places[0].start == 3
    [row] = tokenizer.inspect(["HI"], [""], max_length=1, truncation_side="left").rows
    assert (row.tokens, row.dropped[0].tokens) == (["I"], ["H"])


def test_python_byte_tokenizer(python_tokenizer_folder):
    [finding] = loaded(python_tokenizer_folder).inspect("an owl 🦉 ").findings
    assert finding.code == "split-character" and finding.places[0].start == 7


@pytest.mark.parametrize(
    ("inputs", "chosen", "code", "labels"),
    [
        (["a b c d e"], {"max_length": 4, "stride": 3, "truncation": False}, "max-length-not-applied",
         ["Truncate to 4 and set stride to 1"]),
        (["a " * 600, "b " * 600], {"max_length": 700, "truncation": "only_second"}, "over-model-limit",
         ["Truncate to 512 and use longest_first"]),
        (["a " * 600, "b " * 600], {"max_length": 8}, "truncated", []),
    ],
)  # fmt: skip
def test_fix_brings_what_it_needs_or_is_not_offered(inputs, chosen, code, labels):
    assert [fix.label for fix in findings(loaded(BERT), *inputs, **chosen)[code].fixes] == labels


def test_smallest_max_length_works_for_every_row_and_the_stride():
    texts, chosen = (["a b c", "a b c d e f"], ["x " * 20] * 2), {"truncation": "only_second", "stride": 4}
    with pytest.raises(TokenloupeError, match="with this stride is 14"):
        loaded(BERT).inspect(*texts, max_length=5, **chosen)
    assert len(loaded(BERT).inspect(*texts, max_length=14, **chosen).rows[1]) == 14
    with pytest.raises(TokenloupeError):
        loaded(BERT).inspect(*texts, max_length=13, **chosen)


def test_many_of_a_kind_fold_into_one():
    [finding] = loaded(BERT).inspect("🦉 🦊 " * 200).findings
    assert "(400 tokens)" in finding.message and len(finding.message) < 500


@pytest.mark.parametrize("name", FAMILIES)
def test_ordinary_text_gets_none(name):
    lines = ["The cat sat on the mat, didn't it?", "Prices rose 3.5% in 2019 (see page 4).", "Two lines\nof text"]
    assert not findings(loaded(name), lines)


@pytest.mark.slow
@pytest.mark.parametrize("name", FAMILIES)
def test_real_queries_get_none(name):
    with shared_data("banking77/test.csv").open(encoding="utf-8") as file:
        queries = [row["text"] for row in csv.DictReader(file) if re.fullmatch(r"[\w\s.,?!'-]+", row["text"], re.ASCII)]
    assert not findings(loaded(name), [" ".join(query.split()) for query in queries])


@pytest.mark.slow
@pytest.mark.parametrize("name", [BERT, SMOLLM, ALBERT, "python"])
@settings(max_examples=150)
@given(call=calls())
def test_findings_point_inside_the_input(name, python_tokenizer_folder, call):
    text, pair, chosen = call
    result = accepted(loaded(python_tokenizer_folder if name == "python" else name).inspect, text, pair, **chosen)
    codes = [finding.code for finding in result.findings]
    assert len(codes) == len(set(codes))
    assert ("truncated" in codes) == any(row.dropped for row in result.rows)
    for place in (place for finding in result.findings if finding.code != "empty-pair" for place in finding.places):
        assert 0 <= place.start <= place.end <= len(result.segment(place.sample, place.sequence_id).text)
