"""Run in the environment that has datasets and PyTorch: execute each snippet, and save what it produced."""

import contextlib
import io
import json
import runpy
from pathlib import Path

import datasets
import torch


def from_datasets(names):
    """Each row's IDs, and its labels if it has one for each token."""
    has_labels = "encode" in names
    return {
        split: [[row["input_ids"], row.get("labels") if has_labels else None] for row in rows]
        for split, rows in names["tokenized"].items()
    }


def from_pytorch(names):
    def describe(batch):
        assert all(isinstance(values, torch.Tensor) for values in batch.values())
        masks = batch["attention_mask"].bool()
        rows = [ids[mask].tolist() for ids, mask in zip(batch["input_ids"], masks, strict=True)]
        if "labels" not in batch:
            labels = [None] * len(rows)
        elif batch["labels"].ndim == 2:
            assert (batch["labels"][~masks] == -100).all()
            labels = [own[mask].tolist() for own, mask in zip(batch["labels"], masks, strict=True)]
        else:
            classes = dict(enumerate(names.get("label_names", ())))
            labels = [classes.get(label, str(label)) for label in batch["labels"].tolist()]
        return {"shape": list(batch["input_ids"].shape), "rows": rows, "labels": labels}

    return {split: list(map(describe, loader)) for split, loader in names["loaders"].items()}


datasets.disable_progress_bars()
for library, collect in (("datasets", from_datasets), ("pytorch", from_pytorch)):
    for snippet in sorted(Path().glob(f"{library}_*.py")):
        with contextlib.redirect_stdout(io.StringIO()):
            names = runpy.run_path(str(snippet))
        snippet.with_suffix(".out").write_text(json.dumps(collect(names)))
