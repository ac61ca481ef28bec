"""Run in the environment that has datasets and PyTorch: execute each snippet, and save what it produced."""

import contextlib
import io
import json
import runpy
from pathlib import Path

import datasets
import torch


def from_datasets(names):
    return {split: list(rows["input_ids"]) for split, rows in names["tokenized"].items()}


def from_pytorch(names):
    def describe(batch):
        assert all(isinstance(values, torch.Tensor) for values in batch.values())
        rows = [
            ids[mask.bool()].tolist() for ids, mask in zip(batch["input_ids"], batch["attention_mask"], strict=True)
        ]
        labels = [names["label_names"][label] for label in batch["labels"]] if "labels" in batch else [None] * len(rows)
        return {"shape": list(batch["input_ids"].shape), "rows": rows, "labels": labels}

    return {split: list(map(describe, loader)) for split, loader in names["loaders"].items()}


datasets.disable_progress_bars()
for library, collect in (("datasets", from_datasets), ("pytorch", from_pytorch)):
    for snippet in sorted(Path().glob(f"{library}_*.py")):
        with contextlib.redirect_stdout(io.StringIO()):
            names = runpy.run_path(str(snippet))
        snippet.with_suffix(".out").write_text(json.dumps(collect(names)))
