"""Which reader reads a file."""

import pkgutil

from sichuan.inputs.formats.records import Reader

# Each is imported when it is first needed, so that a job on Parquet loads none of their libraries.
_READERS: dict[str | None, str] = {
    "adapter": "adapter:read_adapted",
    "table": "sheets.csv:read_csv",
    "json": "documents.json:read_json",
    "jsonl": "documents.json:read_json_lines",
    "xlsx": "sheets.xlsx:read_workbook",
    "yaml": "documents.yaml:read_yaml",
    "asset": "documents.yaml:read_yaml",
    "xml": "documents.xml:read_xml",
    "javascript": "scripts:read_script",
    "typescript": "scripts:read_script",
}
_FOR_ANY_OTHER = "by_content:read_by_content"


def reader_of(file_format: str | None) -> Reader:
    name = _READERS.get(file_format, _FOR_ANY_OTHER)
    return pkgutil.resolve_name(f"sichuan.inputs.formats.{name}")
