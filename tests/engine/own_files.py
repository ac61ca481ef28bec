"""Real vocabulary files for the tests of loading, saving and uploading."""

import base64
import io
import json
import zipfile

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer, models, pre_tokenizers

from tests.support import ROOT, loaded, shared_data
from tokenloupe.encoding import encode

SENTENCE = "He was a puppeteer"
SAMPLES = [
    SENTENCE,
    "Unhappiness costs €5, doesn't it?",
    "  two  spaces\nand a line ",
    "café cafe\u0301 ﬁne ΟΔΟΣ 欢迎 🦉 안녕",
    "rules ------- and ---------- 2026",
    "",
]


MAKERS_FILES = {
    "bigbird": ("bigbird", "bigbird/gpt2.model", SENTENCE, [65, 780, 474, 358, 30196, 28254, 66]),
    "skep-english": ("skep", "skep/ernie_2.0_large_en.vocab.txt", SENTENCE, [101, 2002, 2001, 1037, 13997, 11510, 102]),
    "skep-chinese": ("skep", "skep/ernie_1.0_large_ch.vocab.txt", "欢迎使用", [1, 811, 1257, 175, 29, 2]),
    "skep-roberta": ("skep-roberta", "skep/roberta", SENTENCE, [0, 894, 21, 10, 32986, 9306, 254, 2]),
}
"""For each vocabulary: its preset, its place in the public data, a text, and the model's IDs for that text."""


def makers_files(name):
    path = shared_data(MAKERS_FILES[name][1])
    return {one.name: one.read_bytes() for one in (sorted(path.iterdir()) if path.is_dir() else [path])}


def content(checkpoint, name):
    path = loaded(checkpoint).origin.folder / name
    if not path.exists():
        hf_hub_download(checkpoint, name, revision=loaded(checkpoint).origin.commit)
    return path.read_bytes()


def trained(**settings):
    import sentencepiece  # The environments of older transformers lack it, and use the rest of this module.

    lines = (ROOT / "tokenloupe/samples/demo.txt").read_text(encoding="utf-8").splitlines()
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_writer=model,
        vocab_size=400,
        hard_vocab_limit=False,
        minloglevel=2,
        **settings,
    )
    return model.getvalue(), lines


def write(folder, files):
    """Write the files, and return the path of the first."""
    folder.mkdir(exist_ok=True)
    for name, data in files.items():
        (folder / name).write_bytes(as_bytes(data))
    return folder / next(iter(files))


def as_bytes(data):
    return data if isinstance(data, bytes) else (data if isinstance(data, str) else json.dumps(data)).encode()


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, as_bytes(data))
    return buffer.getvalue()


def tiny_pipeline(**changes):
    """The data of a tokenizer.json with three words."""
    backend = Tokenizer(models.WordLevel({"[UNK]": 0, "a": 1, "b": 2, "c": 3}, unk_token="[UNK]"))
    backend.pre_tokenizer = pre_tokenizers.Whitespace()
    return json.loads(backend.to_str()) | changes


TINY_RANKS = {bytes([byte]): byte for byte in range(256)} | {b"at": 256, b"12": 257, b"123": 258}


def rank_file(ranks):
    return b"".join(b"%s %d\n" % (base64.b64encode(entry), rank) for entry, rank in ranks.items())


def tiny_tekken(**changes):
    config = {"pattern": r"\S+|\s+", "default_vocab_size": 20 + 257, "default_num_special_tokens": 20}
    entries = [{"rank": rank, "token_bytes": base64.b64encode(entry).decode()} for entry, rank in TINY_RANKS.items()]
    return {"config": config, "vocab": entries} | changes


def ids(tokenizer, *texts, **settings):
    return list(encode(tokenizer, *texts, **settings).rows[0].input_ids)
