"""Which importer reads a file."""

import pkgutil

from sichuan.inputs.formats.records import Importer

# Each is imported when it is first needed, so that a job on Parquet loads none of their libraries.
_IMPORTERS: dict[str | None, str] = {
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


def importer_of(file_format: str | None) -> Importer:
    name = _IMPORTERS.get(file_format, _FOR_ANY_OTHER)
    return pkgutil.resolve_name(f"sichuan.inputs.formats.{name}")
