"""Which max length should a data set use, and whose text does it cut?

>>> result = audit(tokenizer, SAMPLE, Columns("text", groups=("language",)))
>>> result.lengths.percentile(95), result.lengths.loss(32).truncated_rows
>>> summary.group_rates(result, result.groups[0], 32)[0].value  # The language that loses most.
"""

from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path

from tokenloupe.auditing.columns import Columns, resolve
from tokenloupe.auditing.counting import Method, MismatchError, methods_for
from tokenloupe.auditing.result import Audit, AuditedFile
from tokenloupe.auditing.scan import Progress, Scan
from tokenloupe.auditing.texts import write_texts
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.data import open_table
from tokenloupe.data.data_file import DataFile

__all__ = ["SAMPLE", "Audit", "Columns", "DataFile", "Progress", "audit"]

SAMPLE = DataFile(Path(__file__).parent.parent / "samples" / "tickets.csv", "tickets.csv")
"""Model-written support tickets, with the columns id, subject, text, label, language and split."""


def audit(
    tokenizer: LoadedTokenizer,
    file: DataFile,
    columns: Columns | None = None,
    *,
    test_file: DataFile | None = None,
    texts_path: Path | None = None,
    report: Callable[[Progress], None] = lambda _: None,
) -> Audit:
    """Tokenize every row once. `report` may raise to stop the work. `texts_path` keeps the texts for `read_texts`."""
    files = _open(file, test_file, columns or Columns())

    def scan(method: Method) -> Audit:
        with write_texts(texts_path, pairs=files[0].columns.pair is not None) if texts_path else nullcontext() as texts:
            return Scan(tokenizer, method, files).run(report, texts)

    *faster, last = methods_for(tokenizer)
    for method in faster:
        # One wrong row puts all earlier ones in doubt, so the next method starts again from the top.
        with suppress(MismatchError):
            return scan(method)
    return scan(last)


def _open(file: DataFile, test_file: DataFile | None, columns: Columns) -> list[AuditedFile]:
    if test_file and columns.split:
        raise TokenloupeError("Splits come from a split column or from a second file, not both. Leave one of them out.")
    table = open_table(file, columns.names)
    files = [AuditedFile(table, resolve(columns, table), rows=0)]
    if test_file:
        chosen = files[0].columns
        table = open_table(test_file, chosen.names)
        # A file of one column, such as plain lines, can only mean that column.
        own = replace(chosen, text=None) if len(table.columns) == 1 else chosen
        files.append(AuditedFile(table, resolve(own, table), rows=0))
    return files
