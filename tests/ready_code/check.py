"""Write the ready code for many audits, have another Python execute it, and compare. See .ci/ready-code."""

import io
import json
import subprocess
import sys
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.audit_support import HEADER, ROWS, SAME_DATA, as_csv, as_json_lines, as_parquet, saved
from tests.support import BERT, GPT2, ROBERTA, T5, loaded
from tokenloupe.auditing import SAMPLE, Columns, audit
from tokenloupe.auditing.grouping import split_rows
from tokenloupe.auditing.ready_code import datasets_code, pytorch_code
from tokenloupe.auditing.texts import read_texts
from tokenloupe.loading.demo import demo_tokenizer
from tokenloupe.loading.saving import save_zip

MAX_LENGTH, BATCH_SIZE = 12, 4


def cases(folder):
    """A tokenizer, a file, its columns and a test file."""
    tickets = saved(folder, "tickets.csv", SAMPLE.path.read_bytes())
    labelled = Columns(groups=("label",))
    for name in (BERT, ROBERTA, T5, GPT2):
        yield loaded(name), tickets, Columns("subject", "text", ("label",), "split"), None
    zipfile.ZipFile(io.BytesIO(save_zip(demo_tokenizer()))).extractall(folder)
    yield demo_tokenizer(), tickets, Columns(), None
    for name, content in SAME_DATA.items():
        yield loaded(BERT), saved(folder, name, content), labelled, None
    bert, nested = loaded(BERT), [{"pair": {"en": "a cat", "de": "Katze"}}]
    yield bert, saved(folder, "train.csv", as_csv()), labelled, saved(folder, "test.csv", SAME_DATA["header-case.csv"])
    yield bert, saved(folder, "bare.csv", as_csv(ROWS), header_line=0), Columns(), None
    yield (
        bert,
        saved(folder, "gaps.csv", as_csv([HEADER, ["1", "", "a"], ["", "b", " a "], ["", "", "d"]])),
        Columns("text", "id", ("label",)),
        None,
    )
    yield bert, saved(folder, "one.csv", "text\nYes, please\n\nNA\n"), Columns(), None
    yield bert, saved(folder, "raw.tsv", 'text\tlabel\n"Hi," she said\tx\n'), labelled, None
    yield bert, saved(folder, "lines.txt", "One, two\r\n\r\nThree\r\n"), Columns(), None
    yield bert, saved(folder, "strings.json", '["a", "", "b c"]'), Columns(), None
    yield bert, saved(folder, "nested.jsonl", as_json_lines(nested)), Columns("pair.en", "pair.de"), None
    yield bert, saved(folder, "nested.parquet", as_parquet(nested)), Columns("pair.en", "pair.de"), None


def expected_rows(tokenizer, result, texts_path):
    """Each split's IDs and labels. The lengths must be the audit's own, cut to the max length."""
    texts = read_texts(texts_path, range(len(result.rows)))
    ids = [
        list(row.input_ids)
        for row in tokenizer.inspect(*map(list, zip(*texts, strict=True)), truncation=True, max_length=MAX_LENGTH).rows
    ]
    assert list(map(len, ids)) == result.rows.lengths.clip(max=MAX_LENGTH).tolist()
    labels = [result.groups[0].values[code] for code in result.groups[0].codes] if result.groups else [None] * len(ids)
    return {
        "train" if split == "all" else split: [(ids[row], labels[row]) for row in rows.nonzero()[0]]
        for split, rows in split_rows(result.splits, len(ids)).items()
    }


def compare(expected, mapped, loaded_batches):
    assert mapped == {split: [ids for ids, _ in rows] for split, rows in expected.items()}
    assert loaded_batches.keys() == expected.keys()
    for split, batches in loaded_batches.items():
        rows = [row for batch in batches for row in zip(batch["rows"], batch["labels"], strict=True)]
        assert sorted(rows) == sorted(expected[split])
        assert all(batch["shape"][0] == BATCH_SIZE for batch in batches[:-1])
        assert all(batch["shape"][1] == max(map(len, batch["rows"])) for batch in batches)


def main(python):
    with TemporaryDirectory() as scratch:
        folder, expected = Path(scratch), []
        for number, (tokenizer, file, columns, test_file) in enumerate(cases(folder)):
            result = audit(tokenizer, file, columns, test_file=test_file, texts_path=folder / "texts")
            (folder / f"datasets_{number}.py").write_text(datasets_code(tokenizer, result, MAX_LENGTH), "utf-8")
            (folder / f"pytorch_{number}.py").write_text(
                pytorch_code(tokenizer, result, MAX_LENGTH, BATCH_SIZE), "utf-8"
            )
            expected.append(
                (f"{file.path.name} with {tokenizer.name}", expected_rows(tokenizer, result, folder / "texts"))
            )
        subprocess.run([Path(python).absolute(), Path(__file__).with_name("execute.py")], cwd=folder, check=True)
        for number, (name, rows) in enumerate(expected):
            outputs = [json.loads((folder / f"{kind}_{number}.out").read_bytes()) for kind in ("datasets", "pytorch")]
            try:
                compare(rows, *outputs)
            except AssertionError as error:
                error.add_note(f"The ready code for {name} gave {outputs[0]}")
                raise
    print(f"Both snippets gave the audit's rows in all {len(expected)} cases.")


if __name__ == "__main__":
    main(sys.argv[1])
