"""One pass over a data set. This thread reads chunks and merges their summaries; others count their tokens."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from tokenloupe.auditing.arrays import Numbers
from tokenloupe.auditing.chunks import Chunk, ProblemLog, read_chunks
from tokenloupe.auditing.counting import Method, TokenCounter, explained_failure
from tokenloupe.auditing.duplicates import find_overlaps, first_alike
from tokenloupe.auditing.grouping import MAX_SPLITS, MAX_VALUES, GroupingBuilder, split_rows
from tokenloupe.auditing.result import Audit, AuditedFile, Rows
from tokenloupe.auditing.texts import TextWriter
from tokenloupe.auditing.words import WordTally, all_pieces, rank_words, suspect_pieces
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import count, quoted
from tokenloupe.data.data_file import Position

CHUNK_CHARACTERS: dict[Method, int] = {"words": 2_000_000, "texts": 1_000_000, "transformers": 100_000}
# Beyond this the reading thread cannot keep them fed. The Rust tokenizer has its own pool, of one thread a core.
_MAX_THREADS = 4
_FIRST_CHECK_ROWS, _LATER_CHECK_ROWS = 64, 8


@dataclass(frozen=True)
class Progress:
    share: float = 0.0
    rows: int = 0
    characters: int = 0


@dataclass(frozen=True)
class _Summary:
    """All that is kept of a chunk."""

    arrays: dict[str, Numbers]
    pieces: list[tuple[bytes, int]]
    suspects: list[tuple[bytes, int]]
    progress: Progress


class Scan:
    def __init__(self, tokenizer: LoadedTokenizer, method: Method, files: Sequence[AuditedFile]) -> None:
        self.tokenizer, self.method, self.files = tokenizer, method, list(files)
        self.counter = TokenCounter(tokenizer, method)
        columns = files[0].columns
        self.groups = [GroupingBuilder(name, MAX_VALUES) for name in columns.groups]
        split = columns.split or ("split" if len(files) > 1 else None)
        self.splits = GroupingBuilder(split, MAX_SPLITS) if split else None
        self.log, self.pieces, self.suspects = ProblemLog(), WordTally(), WordTally()
        self.arrays: dict[str, list[Numbers]] = {}

    def run(self, report: Callable[[Progress], None], texts: TextWriter | None) -> Audit:
        threads = min(_cores(), _MAX_THREADS) if self.tokenizer.has_backend else 1
        pending: deque[Future[_Summary]] = deque()
        pool = ThreadPoolExecutor(threads)
        try:
            for chunk, progress in self._chunks():
                pending.append(pool.submit(self._summarize, chunk, progress))
                if texts:
                    texts.add(chunk.texts)
                while pending and (len(pending) > threads or pending[0].done()):
                    report(self._merge(pending.popleft().result()))
            while pending:
                report(self._merge(pending.popleft().result()))
        finally:
            pool.shutdown(cancel_futures=True)
        return self._finish()

    def _chunks(self) -> Iterator[tuple[Chunk, Progress]]:
        sizes = [file.table.file.path.stat().st_size for file in self.files]
        rows = characters = 0
        for number, file in enumerate(self.files):
            position, before = Position(), rows
            for chunk in read_chunks(file.table, file.columns, CHUNK_CHARACTERS[self.method], self.log, position):
                for builder, cells in zip(self.groups, chunk.labels, strict=False):
                    builder.add(cells)
                if self.splits:
                    by_file = ["test" if number else "train"] * len(chunk.lines)
                    self.splits.add(by_file if file.columns.split is None else chunk.labels[-1])
                rows += len(chunk.lines)
                characters += sum(sum(map(len, column)) for column in chunk.texts)
                share = (sum(sizes[:number]) + position.share * sizes[number]) / sum(sizes)
                yield chunk, Progress(min(share, 1.0), rows, characters)
            if rows == before:
                raise self._no_rows(file)
            self.files[number] = replace(file, rows=rows - before)

    def _summarize(self, chunk: Chunk, progress: Progress) -> _Summary:
        is_first = progress.rows == len(chunk.lines)
        with explained_failure(self.tokenizer):
            self.counter.cross_check(chunk.texts, _FIRST_CHECK_ROWS if is_first else _LATER_CHECK_ROWS)
            counts = self.counter.count(chunk.texts)
        arrays = {name: getattr(counts, name) for name in ("lengths", "unknowns", "text_hashes", "id_hashes")}
        arrays["lines"] = np.array(chunk.lines, np.uint32)
        return _Summary(arrays, all_pieces(counts, self.pieces), suspect_pieces(counts, self.suspects), progress)

    def _merge(self, summary: _Summary) -> Progress:
        for name, array in summary.arrays.items():
            self.arrays.setdefault(name, []).append(array)
        self.pieces.add(summary.pieces)
        self.suspects.add(summary.suspects)
        return summary.progress

    def _finish(self) -> Audit:
        def whole(name: str) -> Numbers:
            return np.concatenate(self.arrays.pop(name))

        same_text, same_ids = first_alike(whole("text_hashes")), first_alike(whole("id_hashes"))
        rows = Rows(whole("lines"), whole("lengths"), whole("unknowns"), same_text, same_ids)
        splits = self.splits.finish() if self.splits else None
        with explained_failure(self.tokenizer):
            words = rank_words(self.tokenizer, self.pieces, self.suspects)
        return Audit(
            checkpoint=self.tokenizer.name,
            model_limit=self.tokenizer.facts.model_limit,
            special_tokens=special_tokens(self.tokenizer, pairs=self.files[0].columns.pair is not None),
            method=self.method,
            files=tuple(self.files),
            rows=rows,
            groups=tuple(builder.finish() for builder in self.groups),
            splits=splits,
            overlaps=find_overlaps(same_text, same_ids, split_rows(splits, len(rows))),
            words=words,
            problem_counts=+self.log.counts,
            problems=tuple(self.log.listed),
            notes=tuple(f"{file.table.file.title}: {note}" for file in self.files for note in file.table.notes),
        )

    def _no_rows(self, file: AuditedFile) -> TokenloupeError:
        own = [one for one in self.log.listed if one.file == file.table.file.name and one.kind != "blank"]
        cause = f"{own[0].unit} {own[0].line:,} {own[0].reason}" if own else "it has no rows"
        others = f", and {count(len(own) - 1, 'more row')} could not be used" if len(own) > 1 else ""
        return TokenloupeError(
            f"{file.table.file.title} has no text in the column {quoted(file.columns.names[0])}: {cause}{others}. "
            "Check the file, or choose another column (--text-column)."
        )


def special_tokens(tokenizer: LoadedTokenizer, *, pairs: bool) -> int:
    return int(tokenizer.private_pretrained().num_special_tokens_to_add(pair=pairs))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
