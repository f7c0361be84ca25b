"""Which importer reads a file."""

import pkgutil

from sichuan.importers.records import Importer

# Each is imported when it is first needed, so that a job on Parquet loads none of their libraries.
_IMPORTERS: dict[str | None, str] = {
    "adapter": "adapter:read_adapted",
    "table": "csv:read_csv",
    "json": "json:read_json",
    "jsonl": "json:read_json_lines",
    "xlsx": "xlsx:read_workbook",
    "yaml": "yaml:read_yaml",
    "asset": "yaml:read_yaml",
    "xml": "xml:read_xml",
    "javascript": "scripts:read_script",
    "typescript": "scripts:read_script",
}
_FOR_ANY_OTHER = "by_content:read_by_content"


def importer_of(file_format: str | None) -> Importer:
    name = _IMPORTERS.get(file_format, _FOR_ANY_OTHER)
    return pkgutil.resolve_name(f"sichuan.importers.{name}")
