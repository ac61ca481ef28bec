"""The pandas code that reads a file as the audit did: same dialect, same header, every cell as text."""

from typing import Any

from tokenloupe.auditing.grouping import NO_VALUE
from tokenloupe.auditing.result import Audit, AuditedFile
from tokenloupe.core.python_code import call_line, literal
from tokenloupe.core.wording import count
from tokenloupe.data.delimited import Delimited
from tokenloupe.data.excel import Excel
from tokenloupe.data.grid import Grid
from tokenloupe.data.json_cells import BY_COLUMN
from tokenloupe.data.json_records import JsonRecords
from tokenloupe.data.plain_lines import PlainLines
from tokenloupe.data.table import Table

_AS_TEXT = "parse_int=str, parse_float=str"


def loading_code(audit: Audit) -> tuple[list[str], str]:
    """The standard modules to import, and code that leaves a DataFrame for each split in `frames`."""
    columns = audit.columns
    texts = [name for name in (columns.text, columns.pair) if name is not None]
    has_text = " | ".join(f'(frame[{literal(name)}].str.strip() != "")' for name in texts)
    lines = [
        "def usable(frame):",
        f'    frame = frame[{literal(list(dict.fromkeys(columns.names)))}].fillna("").astype(str)',
        f"    return frame[{has_text if len(texts) > 1 else has_text[1:-1]}]",
        "",
        "",
    ]
    if malformed := audit.problem_counts.get("malformed"):
        lines.append(f"# The audit left out {count(malformed, 'malformed row')}. Correct the file before training.")
    for name, file in zip(("train", "test") if len(audit.files) > 1 else ("data",), audit.files, strict=False):
        lines += [*_read(name, file.table), *_rename(name, file, audit)]
    if len(audit.files) > 1:
        lines.append('frames = {"train": usable(train), "test": usable(test)}')
    elif columns.split:
        lines += [
            "data = usable(data)",
            f'splits = data[{literal(columns.split)}].str.strip().replace("", {literal(NO_VALUE)})',
            "frames = {name: frame for name, frame in data.groupby(splits)}",
        ]
    else:
        lines.append('frames = {"train": usable(data)}')
    tables = [file.table for file in audit.files]
    needs = {
        "gzip": any(table.is_gzipped and not isinstance(table, Delimited) for table in tables),
        "json": any(isinstance(table, JsonRecords) for table in tables),
    }
    return [module for module, is_needed in needs.items() if is_needed], "\n".join(lines)


def _read(name: str, table: Table) -> list[str]:
    path = literal(table.file.name)
    if isinstance(table, Delimited):
        dialect = table.dialect
        options: dict[str, Any] = {
            "sep": dialect.delimiter != "," and dialect.delimiter,
            "encoding": table.encoding != "utf-8" and table.encoding,
            "compression": table.is_gzipped and "gzip",
            "quoting": not dialect.quotes and 3,
            "skipinitialspace": dialect.space_after_delimiter,
        }
        chosen = {option: value for option, value in options.items() if value} | _header(table) | {"index_col": False}
        return [call_line(f"{name} = pd.read_csv", [path, "dtype=str"], chosen), *_names(name, table)]
    if isinstance(table, JsonRecords | PlainLines):
        opener = f'gzip.open({path}, "rt", ' if table.is_gzipped else f"open({path}, "
        opening = f"with {opener}encoding={literal(table.encoding)}) as file:"
        return [opening, *(f"    {line}" for line in _read_text(name, table))]
    source = f"gzip.open({path})" if table.is_gzipped else path
    if isinstance(table, Excel):
        chosen = {"sheet_name": table.sheet, "engine": "calamine"} | _header(table)
        return [call_line(f"{name} = pd.read_excel", [source, "dtype=str"], chosen), *_names(name, table)]
    flatten = [f'{name} = pd.json_normalize({name}.to_dict("records"))'] if "." in "".join(table.columns) else []
    return [f"{name} = pd.read_parquet({source})", *flatten]


def _read_text(name: str, table: JsonRecords | PlainLines) -> list[str]:
    if isinstance(table, PlainLines):
        return [f'{name} = pd.DataFrame({{"text": [line.rstrip("\\n") for line in file]}})']
    if table.layout == "lines":
        records = f"[json.loads(line, {_AS_TEXT}) for line in file if line.strip()]"
    else:
        key = "" if table.wrapper in (None, BY_COLUMN) else f"[{literal(table.wrapper)}]"
        records = f"json.load(file, {_AS_TEXT}){key}"
    if not table.has_objects:
        frame = 'pd.DataFrame({"text": records})'
    else:
        frame = "pd.DataFrame(records)" if table.wrapper == BY_COLUMN else "pd.json_normalize(records)"
    return [f"records = {records}", f"{name} = {frame}"]


def _header(table: Grid) -> dict[str, Any]:
    skipped = {"skiprows": table.header_line - 1} if table.header_line > 1 else {}
    return {"keep_default_na": False} | (skipped if table.header_line else {"header": None})


def _names(name: str, table: Grid) -> list[str]:
    return [] if tuple(table.header) == table.columns else [f"{name}.columns = {literal(table.columns)}"]


def _rename(name: str, file: AuditedFile, audit: Audit) -> list[str]:
    """The second file may spell its columns in another way."""
    spellings = zip(file.columns.names, audit.columns.names, strict=True)
    changes = ", ".join(f"{literal(own)}: {literal(first)}" for own, first in spellings if own != first)
    return [f"{name} = {name}.rename(columns={{{changes}}})"] if changes else []
