"""Columns of text that an audit leaves out. A max length that ignores one of them would be too short."""

from tokenloupe.auditing.reading.columns import Columns, UnusedColumn
from tokenloupe.auditing.reading.prose import may_be_prose, wordiness
from tokenloupe.auditing.reading.sample import Sample
from tokenloupe.auditing.row_formats import ROW_FORMATS
from tokenloupe.data import column_names as usual
from tokenloupe.data.table import column_key

_MAX_NAMED = 3
_WORDINESS_OF_A_SENTENCE = 50


def unused_columns(columns: Columns, sample: Sample) -> tuple[UnusedColumn, ...]:
    """Each comes with the role that it could take. The likeliest come first."""
    row_format = ROW_FORMATS[columns.row_format]
    if row_format.is_tokenized or (row_format.holds_lists and not columns.rejected):
        return ()
    used = "\n".join(str(value) for name in columns.by_role.values() for value in sample.values.get(name, ()))
    completion = None if columns.completion or columns.rejected else sample.completion_for(columns.text)
    found = []
    for name in sample.holding("text"):
        values = [value for value in sample.values.get(name, ()) if isinstance(value, str)]
        is_usual = name == completion or column_key(name) in usual.SECOND_TEXT_NAMES
        is_prose = may_be_prose(name, values) and sum(map(wordiness, values)) >= _WORDINESS_OF_A_SENTENCE * len(values)
        # Some data sets keep their parts beside a text that is made of them.
        is_inside = column_key(columns.text or "") == "text" and bool(values) and all(one in used for one in values)
        if name not in columns.names and (is_usual or is_prose) and not is_inside:
            found.append(
                UnusedColumn(
                    name,
                    "completion" if name == completion else None if columns.pair or columns.rejected else "pair",
                    is_usual,
                )
            )
    return tuple(sorted(found, key=lambda column: not column.is_likely)[:_MAX_NAMED])
