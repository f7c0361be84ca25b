"""Which importer reads a file."""

import importlib
import itertools
import re

from sichuan.importers.csv import header_delimiter, read_csv
from sichuan.importers.foreign import refuse_other_text
from sichuan.importers.json import read_json, read_json_lines
from sichuan.importers.lines import head_of, read_lines
from sichuan.importers.records import Importer, Items, no_levels
from sichuan.importers.tables import HEAD
from sichuan.importers.text import read_text
from sichuan.importers.text_signs import MOST_PROSE, is_prose
from sichuan.readers.files.input_file import InputFile

# Each is imported when it is first needed, since the libraries of some are slow to load.
_IMPORTERS = {
    "adapter": "adapter.read_adapted",
    "table": "csv.read_csv",
    "json": "json.read_json",
    "jsonl": "json.read_json_lines",
    "xlsx": "xlsx.read_workbook",
    "xml": "xml.read_xml",
    "javascript": "scripts.read_script",
    "typescript": "scripts.read_script",
}
_JSON_OBJECT = re.compile(r'(\s|//.*\n|\[)*+\{(\s|//.*\n)*+"[^"\n]*"\s*:')


def importer_of(file_format: str | None) -> Importer:
    if file_format not in _IMPORTERS:
        return _read_by_content
    module, function = _IMPORTERS[str(file_format)].split(".")
    return getattr(importlib.import_module(f"sichuan.importers.{module}"), function)


def _read_by_content(file: InputFile) -> Items:
    """A text file, or standard input, may hold any of the text formats."""
    lines = read_lines(file)
    head = head_of(lines, HEAD)
    if _JSON_OBJECT.match("".join(head)):
        first, *others = (line.strip() for line in head if line.strip())
        is_one_a_line = others and first.startswith("{") and first.endswith("}")
        return read_json_lines(file) if is_one_a_line else read_json(file)
    start = head + head_of(lines, MOST_PROSE)
    if is_prose(start):
        raise no_levels("it holds only prose")
    refuse_other_text("".join(head))
    if _has_header(head, file):
        return read_csv(file)
    return read_text(itertools.chain(start, lines), file.options)


def _has_header(head: list[str], file: InputFile) -> bool:
    if not head or len(head[0]) >= 4096:
        return False
    return head[0].strip().lower() == "board" or bool(header_delimiter(head, file.options))
