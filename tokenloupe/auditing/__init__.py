"""Which max length should a data set use, whose text does it cut, and which rows will not train as meant?

>>> from tokenloupe import load
>>> from tokenloupe.auditing.statistics.summary import group_rates
>>> result = audit(load("google-bert/bert-base-uncased"), SAMPLE, Columns("text", groups=("language",)))
>>> result.lengths.percentile(95), result.lengths.loss(32).truncated_rows
(47, 19)
>>> group_rates(result, result.groups[0], 32)[0].value  # The language that loses most.
'el'
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from tokenloupe.auditing.counting.bulk_encoder import methods_for
from tokenloupe.auditing.counting.counter import MismatchError
from tokenloupe.auditing.reading.batches import batch_columns
from tokenloupe.auditing.reading.columns import Columns
from tokenloupe.auditing.reading.guessing import resolve
from tokenloupe.auditing.reading.texts import write_texts
from tokenloupe.auditing.row_formats import ROW_FORMATS
from tokenloupe.auditing.running.cluster import summarize_on_cluster
from tokenloupe.auditing.running.finishing import finish
from tokenloupe.auditing.running.merging import Partial
from tokenloupe.auditing.running.scan import Scan
from tokenloupe.auditing.statistics.result import Audit
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.messages import Option
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import visible
from tokenloupe.data import open_table
from tokenloupe.data.data_file import DataFile
from tokenloupe.data.in_memory import HeldBatches
from tokenloupe.data.table import Table

__all__ = ["SAMPLE", "Audit", "Columns", "DataFile", "Progress", "audit"]

SAMPLE = DataFile(Path(__file__).parent.parent / "samples" / "tickets.csv", "tickets.csv")
"""Model-written support tickets, with the columns id, subject, text, label, language and split."""


@dataclass(frozen=True)
class Progress:
    share: float = 0.0
    rows: int = 0
    text_bytes: int = 0


def audit(
    tokenizer: LoadedTokenizer,
    data: DataFile | Sequence[DataFile],
    columns: Columns | None = None,
    *,
    test_files: Sequence[DataFile] = (),
    compare: Mapping[str, LoadedTokenizer] | None = None,
    texts_path: Path | None = None,
    scheduler: str | None = None,
    report: Callable[[Progress], None] = lambda _: None,
) -> Audit:
    """Read every row once. `report` may raise to stop the work. `texts_path` keeps the texts for `read_texts`."""
    columns, compare = columns or Columns(), compare or {}
    files = _with_splits([data] if isinstance(data, DataFile) else data, test_files, columns)
    first = open_table(files[0], columns.names)
    columns = batch_columns(columns, first) if isinstance(first, HeldBatches) else resolve(columns, first)
    for name, other in compare.items():
        if reason := ROW_FORMATS[columns.row_format].why_not_compared(other):
            raise TokenloupeError(f"{visible(name)} cannot be used.", f"{reason} Leave it out", Option("compare"), ".")
    tokenizers = [tokenizer, *compare.values()]
    methods = list(map(methods_for, tokenizers))
    while True:
        scan = Scan(tokenizers, [own[0] for own in methods], columns, splits_by_file=files[0].split is not None)
        try:
            return finish(scan, _summarize(scan, first, files, texts_path, scheduler, report), list(compare))
        except MismatchError as error:
            # One wrong row puts all earlier ones in doubt, so the next method starts again from the top.
            for one, own in zip(tokenizers, methods, strict=True):
                if one.name == str(error) and len(own) > 1:
                    del own[0]


def _with_splits(files: Sequence[DataFile], test_files: Sequence[DataFile], columns: Columns) -> list[DataFile]:
    if test_files and columns.split:
        raise TokenloupeError(
            "Splits come from a split column or from a second file, not both.", "Leave one of them out."
        )
    if test_files:
        training = [replace(file, split=file.split or "train") for file in files]
        return [*training, *(replace(file, split="test") for file in test_files)]
    return [replace(file, split=None) if columns.split else file for file in files]


def _summarize(
    scan: Scan,
    first: Table,
    files: Sequence[DataFile],
    texts_path: Path | None,
    scheduler: str | None,
    report: Callable[[Progress], None],
) -> Partial:
    sizes = [file.size for file in files]
    total = scan.nothing
    scan.counters  # noqa: B018 (a tokenizer that cannot take this format says so before any work is sent out)

    def report_file(number: int, part: Partial, share: float) -> None:
        done = (sum(sizes[:number]) + min(share, 1.0) * sizes[number]) / sum(sizes)
        report(Progress(done, total.rows + part.rows, total.text_bytes + part.text_bytes))

    with write_texts(texts_path, list(scan.columns.by_role)) if texts_path else nullcontext() as write:
        if scheduler:
            parts = summarize_on_cluster(scheduler, scan, files)
        else:
            sources: list[Table | DataFile] = [first, *files[1:]]
            parts = (scan.summarize_file(one, partial(report_file, n), write) for n, one in enumerate(sources))
        for number, part in enumerate(parts):
            report_file(number, part, 1.0)
            total = total.merge(part)
    # The first table has the notes on how its columns were chosen.
    own = [replace(one, table=first) if number == 0 else one for number, one in enumerate(total.files)]
    return replace(total, files=tuple(own))
