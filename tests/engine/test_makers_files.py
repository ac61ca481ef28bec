"""The presets on the files that SKEP's and BigBird's makers published, and on small files of the same forms."""

import json
import os

import pandas as pd
import pytest
import sentencepiece
from sentencepiece import sentencepiece_model_pb2

from tests.engine.own_files import MAKERS_FILES, SAMPLES, SENTENCE, content, ids, makers_files, trained, write, zipped
from tests.support import ALBERT, BERT, ROBERTA, T5, loaded, reference, shared_data
from tokenloupe import TokenloupeError, load
from tokenloupe.batching.masking import Masking, masked_examples
from tokenloupe.cli import main
from tokenloupe.describing.parts import fingerprint
from tokenloupe.loading.options import LoadOptions
from tokenloupe.loading.saving import save_zip
from tokenloupe.loading.screening import load_upload

pytestmark = pytest.mark.slow

TABLE = "[UNK]\t0\n[CLS]\t1\n[SEP]\t2\nowl\t3\n##s\t4\n7\t5\n"
BERT_CLASS = {"tokenizer_config.json": {"tokenizer_class": "BertTokenizer"}}
BPE = {"encoder.json": {"a": 0, "b": 1, "Ġ": 2, "ab": 3, "c": 4, "d": 5}, "vocab.bpe": "#version: 0.2\na b\n"}
ID_LIST = "[CLS]\n[PAD]\n[SEP]\n[UNK]\n3\n2\n1\n0\n5\n4\n[MASK]\n"


def makers(name):
    preset, path, _, _ = MAKERS_FILES[name]
    return loaded(str(shared_data(path)), preset=preset)


def xquad_texts():
    rows = pd.read_parquet(shared_data("xquad/xquad.parquet"))[:: 1 if os.environ.get("ALL_OF_XQUAD") else 8]
    return [*dict.fromkeys([*rows.question, *rows.context]), *SAMPLES]


def all_ids(tokenizer, texts):
    batches = (texts[start : start + 100] for start in range(0, len(texts), 100))
    return [row.input_ids for batch in batches for row in tokenizer.inspect(batch).rows]


@pytest.mark.parametrize("name", MAKERS_FILES)
def test_they_load_from_python_the_command_and_an_upload(name, capsys, tmp_path):
    preset, path, text, expected = MAKERS_FILES[name]
    assert ids(makers(name), text) == expected
    assert main(["encode", text, "-c", str(shared_data(path)), "--preset", preset, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["rows"][0]["input_ids"] == expected
    loose = makers_files(name)
    for files in (loose, {"model.zip": zipped({f"model/{file}": data for file, data in loose.items()})}):
        upload = load_upload(files, LoadOptions(preset=preset))
        assert (ids(upload.tokenizer, text), upload.guesses) == (expected, {})
    assert ids(load(write(tmp_path, {"saved.zip": save_zip(makers(name))})), text) == expected


def test_bigbird_equals_sentencepiece_on_xquad():
    library, texts = sentencepiece.SentencePieceProcessor(str(shared_data("bigbird/gpt2.model"))), xquad_texts()
    texts += ["one <::::> two<t>", "!!!!!!!", "\ta\r\n\nb "]
    assert all_ids(makers("bigbird"), texts) == [[65, *row, 66] for row in library.encode(texts)]


def test_skeps_roberta_equals_roberta_on_xquad():
    texts = xquad_texts()
    assert all_ids(makers("skep-roberta"), texts) == reference(ROBERTA)(texts, verbose=False)["input_ids"]
    assert ids(makers("skep-roberta"), "a", "b") == reference(ROBERTA)("a", "b")["input_ids"]
    assert [makers("skep-roberta").token_to_id(token) for token in ("[PAD]", "[UNK]", "[MASK]")] == [1, 3, 50264]


def test_skeps_english_vocabulary_is_berts():
    assert makers("skep-english").vocabulary() == loaded(BERT).vocabulary()


def test_bigbirds_masked_lm_arrays():
    [example] = masked_examples(makers("bigbird"), [SENTENCE], Masking(max_seq_len=9, max_pred_len=6, masked_lm_prob=1))
    assert example.masked_lm_positions == (1, 2, 3, 4, 5, 0)
    assert example.masked_lm_ids == (780, 474, 358, 30196, 28254, 0)
    assert example.masked_lm_weights == (1, 1, 1, 1, 1, 0)
    assert (example.span_ids[0], example.span_ids[6:]) == (65, (66, 0, 0)) and 67 in example.span_ids
    examples = masked_examples(makers("bigbird"), [SENTENCE] * 40, Masking(max_pred_len=2))
    assert {one.masked_lm_positions for one in examples} == {(1, 0), (2, 0), (3, 0), (4, 5)}


MODELS = {
    "albert": lambda: content(ALBERT, "spiece.model"),
    "t5": lambda: content(T5, "spiece.model"),
    "bigbird": lambda: makers_files("bigbird")["gpt2.model"],
    "bpe": lambda: trained(model_type="bpe")[0],
    "char": lambda: trained(model_type="char")[0],
}


@pytest.mark.parametrize("name", MODELS)
def test_a_sentencepiece_file_that_is_cut_between_its_parts_is_refused(name, tmp_path):
    whole = MODELS[name]()
    model = sentencepiece_model_pb2.ModelProto.FromString(whole)
    parts = [{"pieces": model.pieces[:20]}, {"pieces": model.pieces}]
    parts.append({"pieces": model.pieces, "trainer_spec": model.trainer_spec})
    ends = {sentencepiece_model_pb2.ModelProto(**part).ByteSize() for part in parts}
    for end in (ends | {len(whole) // 2, len(whole) - 1}) - {len(whole)}:
        with pytest.raises(TokenloupeError, match="cut off"):
            load(write(tmp_path, {"spiece.model": whole[:end]}))


@pytest.mark.parametrize(("beside", "options"), [({}, {}), ({}, {"preset": "skep"}), (BERT_CLASS, {})])
@pytest.mark.parametrize(
    "table",
    [
        TABLE,
        TABLE.strip(),
        TABLE + "\n\n",
        "\ufeff" + TABLE.replace("\n", "\r\n"),
        TABLE.encode("utf-16"),
        "".join(reversed(TABLE.splitlines(keepends=True))),
    ],
    ids=["plain", "no last line end", "blank lines", "Notepad", "UTF-16", "another order"],
)
def test_stated_ids_are_read_wherever_a_vocab_txt_is(table, beside, options, tmp_path):
    write(tmp_path, {"vocab.txt": table} | beside)
    result = load(tmp_path, **options).inspect("Owls 7 cats")
    exec(result.snippet, scope := {})
    assert result.rows[0].input_ids == scope["encoding"]["input_ids"] == [1, 3, 4, 5, 0, 2]


@pytest.mark.parametrize("beside", [{}, BERT_CLASS])
def test_stated_ids_may_leave_some_free(beside, tmp_path):
    write(tmp_path, {"vocab.txt": TABLE + "[PAD]\t6\n[MASK]\t7\ncat\t20\n"} | beside)
    assert ids(load(tmp_path), "cat owl") == [1, 20, 3, 2] and len(load(tmp_path).vocabulary()) == 9


def test_stated_ids_are_read_in_an_uploaded_folder_and_on_the_hub(hub):
    files = {"vocab.txt": TABLE.encode(), "tokenizer_config.json": b'{"tokenizer_class": "BertTokenizer"}'}
    assert ids(load_upload(files, LoadOptions()).tokenizer, "owls") == [1, 3, 4, 2]
    hub.files = files
    assert ids(load("mock/bert"), "owls") == [1, 3, 4, 2]


def test_a_plain_vocabulary_may_hold_numbers_and_a_tab(tmp_path):
    path = write(tmp_path, {"vocab.txt": "[UNK]\n[CLS]\n[SEP]\na\t9\n" + "\n".join(map(str, range(500)))})
    assert ids(load(path), "0 499") == [1, 4, 503, 2] and load(path).token_to_id("a\t9") == 3


@pytest.mark.parametrize("options", [{}, {"preset": "skep-roberta"}])
@pytest.mark.parametrize("named", ["", "my.encoder.json", "my.vocab.bpe", "my.vocab.txt"])
def test_any_of_the_three_files_brings_the_other_two(named, options, tmp_path):
    files = BPE | {"vocab.txt": ID_LIST.replace("\n", "\r\n")}
    write(tmp_path, {f"my.{name}": data for name, data in files.items()})
    assert ids(load(tmp_path / named, **options), "ab a", "d") == [0, 4, 5, 7, 2, 2, 8, 2]


def test_an_ordinary_vocab_txt_beside_bpe_files_stays_apart(tmp_path):
    write(tmp_path, BPE | {"vocab.txt": TABLE})
    assert ids(load(tmp_path / "encoder.json"), "ab a") == ids(load(tmp_path), "ab a") == [3, 2, 0]
    assert ids(load(tmp_path / "vocab.txt"), "owl") == [1, 3, 2]


def test_a_folder_that_paddlenlp_saved_names_its_preset(tmp_path):
    plain = load(write(tmp_path, {"vocab.txt": TABLE}), preset="skep")
    write(tmp_path, {"tokenizer_config.json": {"tokenizer_class": "SkepTokenizer"}})
    with pytest.raises(TokenloupeError, match=r"Use the preset skep\."):
        load(tmp_path)
    assert fingerprint(load(tmp_path, preset="skep")) == fingerprint(plain)


BAD_FILES = [
    ({"vocab.txt": TABLE + "ca"}, None, "Line 7 of vocab.txt, “ca”, is not a token, a tab and an ID"),
    ({"vocab.txt": "token\tid\n" + TABLE}, "skep", "Line 1 of vocab.txt"),
    ({"vocab.txt": TABLE + "cat\t-1"} | BERT_CLASS, None, "Line 7 of vocab.txt"),
    ({"vocab.txt": TABLE + "cat\t3"}, None, "gives “cat” the ID 3, which “owl” already has"),
    ({"vocab.txt": TABLE + "cat\t4000000000"}, None, "4,000,000,000, which is too high"),
    (BPE, "skep-roberta", "in a third file, vocab.txt"),
    (BPE | {"vocab.txt": ID_LIST.partition("4")[0]}, "skep-roberta", "no line for 1 of the BPE vocabulary's 6 IDs"),
    (BPE | {"vocab.txt": ID_LIST + "6"}, None, "lists the ID “6”, which the BPE vocabulary does not have"),
    ({"vocab.txt": ID_LIST + "\n".join(map(str, range(6, 50_257)))}, "skep", "use the preset skep-roberta"),
]


@pytest.mark.parametrize(("files", "preset", "message"), BAD_FILES, ids=[case[2] for case in BAD_FILES])
def test_a_bad_vocab_txt_is_named(files, preset, message, tmp_path):
    with pytest.raises(TokenloupeError, match=message):
        load(write(tmp_path, files).parent, preset=preset)
