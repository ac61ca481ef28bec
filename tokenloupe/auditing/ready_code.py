"""Training code for an audit's file, columns and max length: with `datasets`, and with PyTorch."""

from typing import Any

from tokenloupe.auditing.loading_code import loading_code
from tokenloupe.auditing.result import Audit
from tokenloupe.core.python_code import call_line, literal, loading_lines
from tokenloupe.core.settings import Settings
from tokenloupe.core.tokenizer import LoadedTokenizer


def datasets_code(tokenizer: LoadedTokenizer, audit: Audit, max_length: int | None) -> str:
    """Leaves a DatasetDict in `tokenized`."""
    texts = [f"batch[{literal(name)}]" for name in _text_columns(audit)]
    imports = ["from datasets import Dataset, DatasetDict", "from transformers import AutoTokenizer"]
    return f"""{_preamble(tokenizer, audit, imports, pads=False)}


def tokenize(batch):
{_indented(call_line("return tokenizer", texts, _truncation(max_length)), 1)}


dataset = DatasetDict(
    {{name: Dataset.from_pandas(frame, preserve_index=False) for name, frame in frames.items()}}
)
tokenized = dataset.map(tokenize, batched=True)
print(tokenized)
"""


def pytorch_code(
    tokenizer: LoadedTokenizer, audit: Audit, max_length: int | None, batch_size: int, *, labelled: bool = True
) -> str:
    """Leaves a DataLoader for each split in `loaders`. If `labelled`, the first group column gives the labels."""
    # Lists of one, because a lone call takes an empty second text for no pair at all.
    texts = [f"[row[{literal(name)}]]" for name in _text_columns(audit)]
    imports = ["from torch.utils.data import DataLoader, Dataset", "from transformers import AutoTokenizer"]
    imports[-1] += ", DataCollatorWithPadding"
    label_names = label = ""
    if labelled and audit.columns.groups:
        column = literal(audit.columns.groups[0])
        label_names = (
            f"\nlabel_names = sorted({{x.strip() for frame in frames.values() for x in frame[{column}]}})"
            "\nlabel_ids = {label: number for number, label in enumerate(label_names)}"
        )
        label = f'\n        item["labels"] = label_ids[row[{column}].strip()]'
    return f"""{_preamble(tokenizer, audit, imports, pads=True)}{label_names}


class TextDataset(Dataset):
    def __init__(self, frame):
        self.rows = frame.to_dict("records")

    def __len__(self):
        return len(self.rows)

    def __getitem__(self, index):
        row = self.rows[index]
{_indented(call_line("encoding = tokenizer", texts, _truncation(max_length)), 2)}
        item = {{name: values[0] for name, values in encoding.items()}}{label}
        return item


loaders = {{
    name: DataLoader(
        TextDataset(frame),
        batch_size={batch_size},
        shuffle=name == "train",
        collate_fn=DataCollatorWithPadding(tokenizer),  # Pads to each batch's longest row.
    )
    for name, frame in frames.items()
}}
for name, loader in loaders.items():
    print(name, next(iter(loader))["input_ids"].shape)
"""


def _preamble(tokenizer: LoadedTokenizer, audit: Audit, imports: list[str], *, pads: bool) -> str:
    modules, reading = loading_code(audit)
    standard = [*(f"import {module}" for module in modules), ""] if modules else []
    lines = [*standard, "import pandas as pd", *imports, "", *loading_lines(tokenizer.origin, Settings())]
    if pads and tokenizer.special_token("pad") is None:
        stand_in = "tokenizer.eos_token" if tokenizer.special_token("eos") else "tokenizer.convert_ids_to_tokens(0)"
        lines.append(f"tokenizer.pad_token = {stand_in}  # It has no pad token of its own.")
    return "\n".join([*lines, "", "", reading])


def _text_columns(audit: Audit) -> list[str]:
    return [name for name in (audit.columns.text, audit.columns.pair) if name is not None]


def _truncation(max_length: int | None) -> dict[str, Any]:
    return {"truncation": True, "max_length": max_length} if max_length else {}


def _indented(code: str, levels: int) -> str:
    return "\n".join("    " * levels + line for line in code.split("\n"))
