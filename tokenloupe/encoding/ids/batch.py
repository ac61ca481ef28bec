"""Sort given numbers into `input_ids`, `labels` and masks, whatever form they came in, and list what was not used."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from math import isfinite, prod
from numbers import Real
from typing import Any

from tokenloupe.core.columns import COLUMNS, MEDIA_FIELDS, MODEL_INPUTS
from tokenloupe.core.errors import LimitError, TokenloupeError
from tokenloupe.core.inputs import check_text
from tokenloupe.core.limits import MAX_POSITIONS, MAX_ROWS
from tokenloupe.core.wording import count, quoted
from tokenloupe.encoding.ids.pasted import UNRELATED, Fields, read_fields

Rows = list[list[Any]]
"""One list of numbers for each row. They are integers, except that labels may be floats."""

LOSS_MASKS = ("completion_mask", "assistant_masks")
PACKING_FIELDS = ("cu_seq_lens_q", "cu_seq_lens_k", "seq_idx", "seq_lengths")
_OTHER_FIELDS = (*LOSS_MASKS, *PACKING_FIELDS, "start_positions", "end_positions", "decoder_input_ids")
_COLUMN_OF = {
    **{alias: name for name in MODEL_INPUTS for alias in (name, *COLUMNS[name].aliases)},
    **{name: name for name in _OTHER_FIELDS},
    "label": "labels",
}
# These hold only the length of the longest example, so we do not report them as unread.
_IMPLIED_FIELDS = ("max_length_q", "max_length_k")
_ONE_FOR_A_ROW = ("labels", "start_positions", "end_positions")
WITH_PREFIX = re.compile("(?!decoder_)(.+_)input_ids")
_PART_OF_PAIR = re.compile("(prompt|chosen|rejected)_(.+)|(.+)_(chosen|rejected)")
_MAY_BE_IDS = re.compile("(?i)(ids|tokens)$")
_NEVER_IDS = re.compile("(?i)mask|label|type_ids|position|word_ids|offset|length|tags|sequence_ids|mapping")


@dataclass(frozen=True)
class Batch:
    columns: dict[str, Rows]
    """The rows of each column, under transformers' name for it."""
    names: dict[str, list[str]]
    """What the input called each column."""
    unread: list[str]
    is_paired: bool = False
    """Whether the rows came as chosen and rejected. The chosen ones are then the first half."""
    is_target: bool = False
    """Whether the model's input is sound or a picture, so that only the labels are tokens."""


def read_batch(value: Any) -> Batch:
    """Read a list, a list of lists, a tensor, a dict or a list of dicts, or the printed form of any of them."""
    if isinstance(value, str):
        check_text(value, "the pasted text")
    fields = read_fields(value) if isinstance(value, str) else _fields_of(value, "")
    names = list(dict.fromkeys([*(name for name, _ in fields.rows), *(name for name, _, _ in fields.broken)]))
    column_of, every = columns_of_pair(names), [*names, *fields.keys]
    has_ids = any(name.lower().endswith("input_ids") and name != "decoder_input_ids" for name in names)
    if is_target := not has_ids and "labels" in names and not set(every).isdisjoint(MEDIA_FIELDS):
        column_of = {name: name for name in ("labels", "decoder_input_ids") if name in names}
    elif not column_of:
        column_of = _columns_with_prefixes(names) or _columns_of(fields, names)
    is_paired = "chosen input_ids" in column_of.values()
    for name, problem, is_meant in fields.broken:
        if (name in column_of and is_meant) or not fields.rows:
            raise TokenloupeError(problem)
    columns: dict[str, Rows] = {}
    read = [(name, row) for name, row in fields.rows if name in column_of]
    if any(map(WITH_PREFIX.fullmatch, column_of)):  # Each mask must come in the same place as its IDs.
        read.sort(key=lambda entry: list(column_of).index(entry[0]))
    for name, row in read:
        columns.setdefault(column_of[name], []).append(row if "labels" in column_of[name] else whole_numbers(row))
    for rows in columns.values():
        _check_size(len(rows), sum(map(len, rows)))
    shown = {
        name: name if column != "input_ids" or is_paired or _MAY_BE_IDS.search(name) else "IDs"
        for name, column in column_of.items()
    }
    given_names = {column: [shown[name] for name in column_of if column_of[name] == column] for column in columns}
    seen = [*fields.keys, *(name for name, _ in fields.rows), *(name for name, _, _ in fields.broken if name)]
    seen = [name for name in seen if name not in _IMPLIED_FIELDS]
    unread = [quoted(name) if name else "a list with no name" for name in dict.fromkeys(seen) if name not in column_of]
    columns = joined_pair(columns) if is_paired else columns
    if (without_ids := fields.records - len(columns.get("input_ids") or columns.get("labels", ()))) > 0:
        unread.insert(0, f"{count(without_ids, 'record')} with no IDs")
    if fields.prefixes:
        unread.append(f"prefixes such as {quoted(fields.prefixes[0])}")
    return Batch(columns, given_names, unread, is_paired, is_target)


def column_for(name: str) -> str | None:
    """Return transformers' name for a field that we can read, such as attention_mask for input_mask."""
    return _COLUMN_OF.get(name.lower())


def whole_numbers(row: list[Any]) -> list[int]:
    if float not in map(type, row):
        return row
    if fractions := [one for one in row if one % 1]:
        raise TokenloupeError(f"{quoted(str(fractions[0]))} is not an ID.", "Give whole numbers.")
    return list(map(int, row))


def read_column(value: Any, column: str) -> Rows:
    """Read labels or a mask that was given separately from the IDs."""
    columns = read_batch(value).columns
    if column not in columns and "input_ids" not in columns:
        raise TokenloupeError(f"There are no numbers in {column}.", "Give a list, such as [1, 1, 0].")
    return columns[column] if column in columns else columns["input_ids"]


def _columns_of(fields: Fields, names: list[str]) -> dict[str, str]:
    """Map each field name that we understand to the column that it holds."""
    column_of = {name: _COLUMN_OF[name.lower()] for name in names if name.lower() in _COLUMN_OF}
    # Beside a completion's mask, `label` is KTO's, which says whether the completion is a good one.
    if "labels" in names or not set(names).isdisjoint(LOSS_MASKS):
        column_of.pop("label", None)
    if "labels" in column_of.values():
        column_of = {name: column for name, column in column_of.items() if column not in LOSS_MASKS}
    else:
        column_of.pop("decoder_input_ids", None)
    if "input_ids" in column_of.values():
        return column_of
    # With no field called input_ids, take those named like IDs or, if there are none, all that could be.
    meant = {name for name, row in fields.rows if row} | {name for name, _, is_meant in fields.broken if is_meant}
    others = [name for name in names if name in meant and name not in column_of]
    possible = [name for name in others if not _NEVER_IDS.search(name) and not UNRELATED.match(name)]
    return column_of | dict.fromkeys([name for name in possible if _MAY_BE_IDS.search(name)] or possible, "input_ids")


def _columns_with_prefixes(names: list[str]) -> dict[str, str]:
    """Map names such as anchor_input_ids and anchor_attention_mask to columns, if there is no plain input_ids.

    The rows of each prefix follow those of the one before, so a prefix with other fields than the first is left out.
    """
    prefixes = [found[1] for found in map(WITH_PREFIX.fullmatch, names) if found]
    if not prefixes or any(name.lower() == "input_ids" for name in names):
        return {}
    groups = [
        {name: column for name in names if name.startswith(prefix) and (column := column_for(name[len(prefix) :]))}
        for prefix in prefixes
    ]
    alike = [group for group in groups if sorted(group.values()) == sorted(groups[0].values())]
    column_of = {name: column for group in alike for name, column in group.items()}
    if len(groups) == 1:  # Then the fields with no prefix can only be its own.
        plain = {
            name: column_for(name) for name in names if name != "label" or "completion_mask" not in column_of.values()
        }
        column_of |= {name: one for name, one in plain.items() if one and one not in column_of.values()}
    return column_of


def columns_of_pair(names: list[str]) -> dict[str, str]:
    """Map names such as chosen_ids to columns such as "chosen input_ids". The result is empty if there is no pair."""
    column_of = {}
    for found in filter(None, map(_PART_OF_PAIR.fullmatch, names)):
        part, name = found[1] or found[4], found[2] or found[3]
        if column := "input_ids" if name == "ids" else _COLUMN_OF.get(name):
            column_of[found[0]] = f"{part} {column}"
    return column_of if {"chosen input_ids", "rejected input_ids"} <= set(column_of.values()) else {}


def joined_pair(parts: dict[str, Rows]) -> dict[str, Rows]:
    """Lay out preference pairs as TRL's collators do: the chosen rows and then the rejected, each after its prompt."""
    names = [name for name in MODEL_INPUTS if f"chosen {name}" in parts and f"rejected {name}" in parts]
    columns = {name: parts[f"chosen {name}"] + parts[f"rejected {name}"] for name in names}
    prompts = parts.get("prompt input_ids", []) * 2
    if len(prompts) != len(columns["input_ids"]) or "labels" in columns:
        return columns
    pairs = list(zip(prompts, columns["input_ids"], strict=True))
    if all(row[: len(prompt)] == prompt for prompt, row in pairs):  # They already hold their prompts.
        return columns | {
            "completion_mask": [[0] * len(prompt) + [1] * len(row[len(prompt) :]) for prompt, row in pairs]
        }
    joined = {
        name: list(map(list.__add__, parts[f"prompt {name}"] * 2, rows))
        for name, rows in columns.items()
        if f"prompt {name}" in parts
    }
    own = columns.get("attention_mask") or [[1] * len(row) for _, row in pairs]
    return joined | {"completion_mask": [[0] * len(prompt) + mask for prompt, mask in zip(prompts, own, strict=False)]}


def _fields_of(value: Any, name: str, fields: Fields | None = None, depth: int = 0) -> Fields:
    fields = fields or Fields()
    _check_size(0, _size(value))
    if len(getattr(value, "shape", ())) == 2 and "int" in str(getattr(value, "dtype", "")) and hasattr(value, "tolist"):
        _check_size(len(value), 0)
        fields.rows += ((name, row) for row in value.tolist())  # Its type spares us a look at each number.
        return fields
    value = value.numpy() if hasattr(value, "numpy") and not hasattr(value, "tolist") else value
    value = value.tolist() if hasattr(value, "tolist") else value
    if depth > 4:
        fields.broken.append((name, "The IDs are nested too deeply. Give a list of rows, each a list of IDs.", True))
    elif isinstance(value, Mapping):
        if depth == 1 and not name:
            fields.records += 1
        fields.keys.extend(map(str, value))
        for key, item in value.items():
            is_wanted = key in _COLUMN_OF or ("input_ids" not in value and key not in MEDIA_FIELDS)
            if _is_collection(item) and is_wanted:  # Pictures and sound are not copied.
                _fields_of(item, str(key), fields, depth + 1)
            elif _COLUMN_OF.get(key) in _ONE_FOR_A_ROW and (isinstance(item, Real) or hasattr(item, "tolist")):
                _add_row(fields, key, [item])
    elif not isinstance(value, list | tuple | range):
        raise TokenloupeError(f"Give IDs as a list, a tensor, a batch or a string, not as {type(value).__name__}.")
    elif value and _is_collection(value[0]) and all(map(_is_collection, value)):
        _check_size(len(value) if depth < 2 else 0, 0)
        for item in value:
            _fields_of(item, name, fields, depth + 1)
    else:
        _add_row(fields, name, value)
    return fields


def _size(value: Any, depth: int = 0) -> int:
    """Count the positions in a value without copying it. Counting stops once it is past the limit."""
    if hasattr(value, "shape"):
        return int(prod(value.shape))
    if isinstance(value, Mapping):
        return _size(value.get("input_ids"), depth + 1) if 0 < depth < 4 else 0
    if not isinstance(value, list | tuple | range):
        return 0
    if not value or not _is_collection(value[0]) or depth > 4:
        return len(value)
    total = 0
    for item in value:
        if (total := total + max(_size(item, depth + 1), 1)) > MAX_POSITIONS:
            break
    return total


def _add_row(fields: Fields, name: str, values: Any) -> None:
    if set(map(type, values)) - {int}:
        values = [one.tolist() if hasattr(one, "tolist") else one for one in values]
        values = [int(one) if isinstance(one, str) and re.fullmatch("[0-9]{1,20}", one) else one for one in values]
        for one in values:
            if not isinstance(one, int) and not (isinstance(one, float) and isfinite(one)):
                fields.broken.append((name, f"{quoted(str(one))} is not an ID. Give whole numbers.", True))
                return
        values = [one if isinstance(one, float) else int(one) for one in values]
    fields.rows.append((name, list(values)))


def _is_collection(value: object) -> bool:
    return isinstance(value, list | tuple | Mapping) or len(getattr(value, "shape", ())) > 0


def _check_size(rows: int, positions: int) -> None:
    for size, limit, unit in ((rows, MAX_ROWS, "rows"), (positions, MAX_POSITIONS, "positions")):
        if size > limit:
            raise LimitError(
                f"There are at least {size:,} {unit}, and the limit is {limit:,}.",
                "Give fewer, or audit them as a data set.",
            )
