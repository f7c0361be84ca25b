"""A text file, or standard input, may hold any of the text formats. Its first lines tell which."""

import itertools
import re

from sichuan.inputs.files.input_file import InputFile
from sichuan.inputs.formats.documents.json import read_json, read_json_lines
from sichuan.inputs.formats.foreign import refuse_other_text
from sichuan.inputs.formats.lines import head_of, read_lines
from sichuan.inputs.formats.records import Items, no_levels
from sichuan.inputs.formats.sheets.csv import header_delimiter, read_csv
from sichuan.inputs.formats.sheets.tables import HEAD
from sichuan.inputs.formats.text.levels import read_text
from sichuan.inputs.formats.text.signs import MOST_PROSE, is_only_prose

_JSON_OBJECT = re.compile(r'(\s|//.*\n|\[)*+\{(\s|//.*\n)*+"[^"\n]*"\s*:')
_MAX_HEADER = 4096  # characters


def read_by_content(file: InputFile) -> Items:
    lines = read_lines(file)
    head = head_of(lines, HEAD)
    if _JSON_OBJECT.match("".join(head)):
        return read_json_lines(file) if _has_an_object_a_line(head) else read_json(file)
    start = head + head_of(lines, MOST_PROSE)
    if is_only_prose(start):
        raise no_levels("it holds only prose")
    refuse_other_text("".join(head))
    if _has_header(head, file):
        return read_csv(file)
    return read_text(itertools.chain(start, lines), file.options)


def _has_an_object_a_line(head: list[str]) -> bool:
    first, *others = (line.strip() for line in head if line.strip())
    return bool(others) and first.startswith("{") and first.endswith("}")


def _has_header(head: list[str], file: InputFile) -> bool:
    if not head or len(head[0]) >= _MAX_HEADER:
        return False
    return head[0].strip().lower() == "board" or bool(header_delimiter(head, file.options))
