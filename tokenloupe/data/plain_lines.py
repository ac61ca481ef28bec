"""One text a line."""

from collections.abc import Iterator, Sequence

from tokenloupe.data.data_file import DataFile, Position
from tokenloupe.data.decoding import find_encoding, read_lines
from tokenloupe.data.table import BLANK, Record, Table


class PlainLines(Table):
    def __init__(self, file: DataFile) -> None:
        super().__init__(file)
        self.encoding = find_encoding(file, self.notes)
        self.columns = ("text",)

    def records(self, columns: Sequence[str], position: Position) -> Iterator[Record]:
        for number, line in enumerate(read_lines(self.file, self.encoding, position), 1):
            yield number, BLANK if line.isspace() else [line.rstrip("\r\n")] * len(columns)
